"""Series selectors, as `/federate` takes them: `name{label="value",other=~"re.*"}`.

Written by hand because promql-parser refuses `{}`, `{job=~".*"}` and raw strings with `\\.`, all of
which Prometheus's `/federate` accepts, and this grammar is smaller than the workarounds.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from federator.formats.labels import Labels, classic_label_name, classic_metric_name
from federator.formats.regex import Regex

MAX_SELECTORS = 500
MAX_MATCHERS = 50
# Regular expressions are compiled on the event loop. In RE2's instructions, for all selectors of a request.
MAX_REGEX_SIZE = 200_000
_LEAST_REGEX_SIZE = 100  # what the smallest costs to set up

_BLANK = re.compile(r"(?:\s++|#[^\n]*+)*+")
_METRIC = re.compile(r"[a-zA-Z_:][a-zA-Z0-9_:]*")
_LABEL = re.compile(r"[a-zA-Z_][a-zA-Z0-9_]*")
_OPERATOR = re.compile(r"=~|!~|!=|=")
_STRING = re.compile(r""""(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'|`[^`]*+`""")
_ESCAPE = re.compile(rb"\\(?:x([0-9a-fA-F]{2})|([0-3][0-7]{2})|(u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})|(.))")
_SIMPLE = dict(zip(b"abfnrtv\\\"'", b"\a\b\f\n\r\t\v\\\"'", strict=True))


class SelectorError(ValueError):
    """The message gives the selector, the position and the cause."""


@dataclass(frozen=True, slots=True)
class Matcher:
    label: str
    value: str
    negated: bool = False
    regex: Regex | None = None

    def matches(self, value: str) -> bool:
        found = value == self.value if self.regex is None else self.regex.match(value) is not None
        return found != self.negated


@dataclass(frozen=True, slots=True)
class Selector:
    names: tuple[Matcher, ...]  # on the metric name
    labels: tuple[Matcher, ...]
    text: str

    def __hash__(self) -> int:
        return hash(self.text)

    def matches_name(self, name: str) -> bool:
        """`{}` selects nothing, as in Prometheus."""
        return bool(self.names or self.labels) and all(matcher.matches(name) for matcher in self.names)

    def exactly(self, label: str) -> str | None:
        """The one value that it allows for the label, if it says."""
        return next((m.value for m in self.labels if m.label == label and not m.negated and not m.regex), None)

    def matches_labels(self, labels: Labels) -> bool:
        return all(matcher.matches(labels.get(matcher.label, "")) for matcher in self.labels)


def selects_target(selectors: Sequence[Selector], labels: Labels) -> bool:
    """Whether any selector takes these target labels. With no selectors, every target is taken."""
    return not selectors or any(each.matches_name("") and each.matches_labels(labels) for each in selectors)


def parse_selector(text: str) -> Selector:
    """Raises SelectorError."""
    return parse_selectors([text])[0]


def parse_selectors(texts: Sequence[str]) -> list[Selector]:
    """Those of one request, which share the limits. Raises SelectorError."""
    if len(texts) > MAX_SELECTORS:
        raise SelectorError(f"{len(texts)} selectors are past the limit of {MAX_SELECTORS}; join them with =~")
    selectors, room = [], MAX_REGEX_SIZE
    for text in texts:
        selectors.append(_selector(reader := _Reader(text, room)))
        room = reader.regex_room
    return selectors


def _selector(reader: "_Reader") -> Selector:
    matchers: list[Matcher] = []
    if name := reader.take(_METRIC):
        matchers.append(Matcher("__name__", name))
    if reader.skip("{"):
        while not reader.skip("}"):
            if len(matchers) >= MAX_MATCHERS:
                raise reader.error(f"it is past the limit of {MAX_MATCHERS} matchers; join them with !~")
            matchers.append(reader.matcher())
            if name and matchers[-1].label == "__name__":
                raise reader.error("the metric name is given twice")
            if not reader.skip(",") and not reader.sees("}"):
                raise reader.error("expected ',' or '}'")
    elif not name:
        raise reader.error("expected a metric name or '{'")
    if not reader.at_end():
        raise reader.error('expected the end; a selector is name{label="value"}, with no operators or ranges')
    return Selector(
        tuple(matcher for matcher in matchers if matcher.label == "__name__"),
        tuple(matcher for matcher in matchers if matcher.label != "__name__"),
        reader.text,
    )


class _Reader:
    def __init__(self, text: str, regex_room: int) -> None:
        self.regex_room = regex_room
        self.text = text
        self._at = 0

    def error(self, cause: str, at: int | None = None) -> SelectorError:
        position = (self._at if at is None else at) + 1
        return SelectorError(f"bad selector {self.text[:500]!r} at character {position}: {cause}")

    def sees(self, token: str) -> bool:
        if blank := _BLANK.match(self.text, self._at):
            self._at = blank.end()
        return self.text.startswith(token, self._at)

    def at_end(self) -> bool:
        return self.sees("") and self._at == len(self.text)

    def skip(self, token: str) -> bool:
        if found := self.sees(token):
            self._at += len(token)
        return found

    def take(self, pattern: re.Pattern[str]) -> str:
        match = None if self.at_end() else pattern.match(self.text, self._at)
        if match is None:
            return ""
        self._at = match.end()
        return match[0]

    def matcher(self) -> Matcher:
        # Quoted names are escaped as the served names are, so that either spelling finds a series.
        plain = self.take(_LABEL)
        label = plain or self._string("expected a label name or '}'")
        operator = self.take(_OPERATOR)
        if not operator and not plain:
            return Matcher("__name__", classic_metric_name(label))
        if not operator:
            raise self.error("expected one of = != =~ !~")
        self.sees("")
        start = self._at
        value = self._string("expected a value in quotes")
        try:
            regex = Regex(value) if operator.endswith("~") else None
        except ValueError as error:
            raise self.error(str(error), start) from None
        self.regex_room -= max(regex.size, _LEAST_REGEX_SIZE) if regex else 0
        if self.regex_room < 0:
            cause = f"the regular expressions are past the limit of {MAX_REGEX_SIZE} RE2 instructions"
            raise self.error(f"{cause}; use fewer or shorter ones", start)
        return Matcher(classic_label_name(label), value, operator.startswith("!"), regex)

    def _string(self, otherwise: str) -> str:
        quoted = self.take(_STRING)
        if not quoted:
            raise self.error("the string has no closing quote" if self._sees_quote() else otherwise)
        try:
            body = quoted[1:-1].encode()
            return (body if quoted[0] == "`" else _ESCAPE.sub(_unescape, body)).decode()
        except (ValueError, OverflowError):
            cause = "the string has an unknown escape or is not UTF-8; double the backslash or use backticks"
            raise self.error(cause, self._at - len(quoted)) from None

    def _sees_quote(self) -> bool:
        return any(self.sees(quote) for quote in "\"'`")


def _unescape(match: re.Match[bytes]) -> bytes:
    hexadecimal, octal, code_point, other = match.groups()
    if hexadecimal or octal:
        return bytes([int(hexadecimal, 16) if hexadecimal else int(octal, 8)])
    if code_point:
        return chr(int(code_point[1:], 16)).encode()
    if other[0] not in _SIMPLE:
        raise ValueError(other)
    return bytes([_SIMPLE[other[0]]])
