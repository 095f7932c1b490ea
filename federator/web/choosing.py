"""Which hosts a request means, and what to say when it means none."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from difflib import get_close_matches

from federator.fleet.model import HostView
from federator.fleet.names import UnknownHostError, resolve
from federator.formats.labels import Labels
from federator.formats.selectors import Selector
from federator.formats.text import suggestion
from federator.steps import Steps
from federator.web import queries


def resolve_all(asked: Sequence[str], names: Collection[str]) -> Steps[tuple[list[str], list[str]]]:
    """The names that are meant, and a message for each that is not known."""
    found, unknown = [], []
    for each in dict.fromkeys(asked):
        try:
            found.append(resolve(each, names))
        except UnknownHostError as error:
            unknown.append(str(error))
        yield
    return found, unknown


def _label_sets(hosts: Iterable[HostView]) -> Iterator[Labels]:
    """All that `HostView.matches` looks at, but for the external labels."""
    for host in hosts:
        yield from (host.labels, {"vendor": host.key.vendor}, *(target.labels for target in host.targets))
        yield from ({"model": model} for model in {device.identity.model for device in host.devices})


def unknown_label(selectors: Sequence[Selector], hosts: Iterable[HostView], more: Iterable[Labels]) -> str:
    """A misspelt label in `{rak!="r7"}` would match every host."""
    lenient = [each.label for selector in selectors for each in selector.labels if each.matches("")]
    names = {"vendor", "model"}.union(*more, *_label_sets(hosts)) if lenient else set()
    return next((f"no host has the label {n!r}; {suggestion(n, names)}" for n in lenient if n not in names), "")


def refuse_unknown_labels(selectors: Sequence[Selector], hosts: Iterable[HostView], more: Iterable[Labels]) -> None:
    if message := unknown_label(selectors, hosts, more):
        raise queries.bad_request(message)


def why_no_match(selectors: Sequence[Selector], hosts: Iterable[HostView], external: Labels) -> str:
    """With the nearest label or value."""
    sets, nothing = [external, *_label_sets(hosts)], f"no host matches {' or '.join(e.text for e in selectors)}"
    for matcher in (each for selector in selectors for each in selector.labels if not each.matches("")):
        values = {labels[matcher.label] for labels in sets if matcher.label in labels}
        if not values and len(sets) > 1:
            return f"{nothing}: none has the label {matcher.label!r}; {suggestion(matcher.label, set().union(*sets))}"
        if not any(map(matcher.matches, values)) and (close := get_close_matches(matcher.value, values, 1, 0.4)):
            return f"{nothing}; did you mean {matcher.label}={close[0]!r}?"
    return nothing
