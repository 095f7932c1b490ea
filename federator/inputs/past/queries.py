"""Write PromQL selectors. Every name and value is quoted, so text from a store stays text."""

import json
from collections.abc import Iterable, Iterator

from federator.formats.regex import any_of
from federator.formats.selectors import Matcher

_LONGEST_LIST = 6000  # bytes; VictoriaMetrics takes a query of 16 KiB


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def written(matcher: Matcher) -> str:
    operator = ("!~" if matcher.negated else "=~") if matcher.regex else "!=" if matcher.negated else "="
    return f"{matcher.label}{operator}{_quoted(matcher.value)}"


def one_of(label: str, values: Iterable[str]) -> str:
    """A matcher for exactly these values."""
    listed = sorted(set(values))
    if len(listed) == 1:
        return f"{label}={_quoted(listed[0])}"
    return f"{label}=~{_quoted(any_of(listed))}"


def in_parts(label: str, values: Iterable[str]) -> Iterator[str]:
    """Matchers that together take these values, each short enough for any store."""
    part, size = list[str](), 0
    for value in sorted(set(values)):
        if part and size + 2 * len(value) > _LONGEST_LIST:
            yield one_of(label, part)
            part, size = [], 0
        part.append(value)
        size += 2 * len(value)
    yield from [one_of(label, part)] if part else ()


def selector(metrics: Iterable[str], *matchers: str) -> str:
    return "{" + ",".join((one_of("__name__", metrics), *matchers)) + "}"
