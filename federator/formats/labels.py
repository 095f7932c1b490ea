"""Names and label sets as federator writes them."""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from operator import itemgetter

Labels = Mapping[str, str]

_MOST_KNOWN = 40  # labels in a set whose template is kept
_ESCAPE = re.compile(r'\\([\\n"])')
_PAIR = re.compile(r'([a-zA-Z0-9_]++)="((?:[^"\\]++|\\.)*+)"')
_NOT_METRIC = re.compile(r"^[0-9]|[^a-zA-Z0-9_:]")
_NOT_LABEL = re.compile(r"^[0-9]|[^a-zA-Z0-9_]")


class CollisionError(ValueError):
    """Two labels with different values have one name after escaping."""


def unescape(text: str, *, quotes: bool = True) -> str:
    """Undo exposition escapes. An unknown escape keeps its backslash, as in Prometheus."""
    if "\\" not in text:
        return text
    meaning = {"\\": "\\", "n": "\n", '"': '"' if quotes else '\\"'}
    return _ESCAPE.sub(lambda match: meaning[match[1]], text)


def escape_help(text: str) -> str:
    return text.replace("\\", "\\\\").replace("\n", "\\n")


def classic_metric_name(name: str) -> str:
    """The name with every character outside the classic set turned into an underscore."""
    return _NOT_METRIC.sub("_", name)


@lru_cache(maxsize=4096)
def classic_label_name(name: str) -> str:
    return _NOT_LABEL.sub("_", name)


def classic_labels(labels: Labels) -> Labels:
    """The labels under their classic names. Raises CollisionError."""
    joined = "".join(labels)
    if joined.isascii() and all(map(str.isidentifier, labels)):
        return labels
    escaped: dict[str, str] = {}
    for name, value in labels.items():
        classic = classic_label_name(name)
        if classic == "__name__" or escaped.setdefault(classic, value) != value:
            raise CollisionError(
                f"two labels are both named {classic!r} after escaping; rename or drop one with a relabel rule"
            )
    return escaped


def format_labels(labels: Labels) -> str:
    """`{a="1",b="2"}`, sorted, so that equal sets give equal text."""
    joined = "".join(labels.values())
    if "\\" in joined or '"' in joined or "\n" in joined:
        labels = {name: escape_help(value).replace('"', '\\"') for name, value in labels.items()}
    template, values = (_known_template if len(labels) <= _MOST_KNOWN else _template)(tuple(labels))
    return template % values(labels)


def _template(names: tuple[str, ...]) -> tuple[str, Callable[[Labels], object]]:
    """Return the text of any set with these names, and what picks the values to fill it with."""
    ordered = sorted(names)
    text = ",".join([f'{name.replace("%", "%%")}="%s"' for name in ordered])
    return "{" + text + "}", itemgetter(*ordered) if ordered else tuple


_known_template = lru_cache(maxsize=512)(_template)


def read_labels(text: str) -> dict[str, str]:
    """The inverse of `format_labels`, for classic names."""
    pairs = _PAIR.findall(text)
    return {name: unescape(value) for name, value in pairs} if "\\" in text else dict(pairs)
