"""Pieces of the Go templates in which Prometheus writes an alert's text."""

from collections.abc import Sequence

_MOST_LISTED = 50


def literal(text: str) -> str:
    """A template that prints this text, whatever it holds."""
    return text.replace("{", '{{ "{" }}')


def label(name: str) -> str:
    return "{{ $labels." + name + " }}"


def if_any(name: str, before: str, after: str = "") -> str:
    return "{{ with $labels." + name + " }}" + before + "{{ . }}" + after + "{{ end }}"


def listing(title: str, shown: str, query: str, names: Sequence[str]) -> str:
    """A sentence that lists the label `shown` of a query's results.

    It is for facts that change while an alert fires, and so cannot be its labels. In the query, MATCH stands for
    matchers that give each of `names` the alert's own value, which %q keeps a string whatever it holds.
    """
    query = query.replace("MATCH", ",".join(f"{name}=%q" for name in names))
    values = " ".join(f"$labels.{name}" for name in names)
    found = f'printf "group by ({shown}) ({query})" {values} | query | sortByLabel "{shown}"'
    each = "{{ if $n }},{{ end }} {{ $each.Labels." + shown + " }}"
    some = "{{ if lt $n N }}EACH{{ else if eq $n N }} and more{{ end }}".replace(" N ", f" {_MOST_LISTED} ")
    items = "{{ range $n, $each := . }}" + some.replace("EACH", each) + "{{ end }}"
    return "{{ with " + found + " }}" + f"{title}:{items}. " + "{{ end }}"
