"""The grammar of one line of Prometheus text 0.0.4 or OpenMetrics 1.0.

A sample line is a *head* (name, labels and the blanks after them) and a *tail* (value, timestamp,
exemplar and the newline). A valid tail never changes how its head parses, which is what lets
`shape.py` check the two apart.

Strict grammars refuse what Prometheus refuses. The lenient one takes whatever has only one reading.
"""

import math
import re
from dataclasses import dataclass
from functools import cache, lru_cache
from io import BytesIO
from typing import NamedTuple

from federator.formats.labels import unescape

_NAME = rb"[a-zA-Z_:][a-zA-Z0-9_:]*+"
_LABEL = rb"[a-zA-Z_][a-zA-Z0-9_]*+"
_STRING = rb'(?:[^"\\]++|\\.)*+'
_NUMBER = rb"[-+]?+(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?:[eE][-+]?+[0-9]++)?+"
_VALUE = rb"(?:%b|(?i:[-+]?inf(?:inity)?|nan))" % _NUMBER
# The usual spellings of a value, bounded so that none can overflow a float.
_USUAL = rb"(?:-?+[0-9]{1,40}+(?:\.[0-9]{1,40}+)?+(?:e[-+][0-9][0-9])?+|NaN|[-+]Inf)"

METRIC_NAME = re.compile(_NAME)
BARE_TAIL = re.compile(_USUAL + b"\n")
_BARE_TAILS = re.compile(rb"(?:%b\n)*+" % _USUAL)
# A head with no escape and no spare blank or comma, which every dialect reads alike.
_TIDY_HEAD = re.compile(rb'(%b)\{(%b="[^"\\]*+"(?:,%b="[^"\\]*+")*+)\} (?![ \t])' % (_NAME, _LABEL, _LABEL))
_TIDY_PAIR = re.compile(r'([^=]++)="([^"]*+)",?')
_AFTER_VALUE = re.compile(rb"[ \r][^\n]*+")
_OPEN_STRING = re.compile(rb'[ \t]*+%b[ \t]*+=[ \t]*+"%b' % (_LABEL, _STRING))
_EXEMPLAR_END = re.compile(rb" (%b)(?: (%b))?" % (_VALUE, _NUMBER))
_LONGEST_KNOWN = 400
_MAX_EXEMPLAR_LABELS = 128  # code points, from the OpenMetrics specification

_TEXT_TYPES = frozenset({"counter", "gauge", "histogram", "summary", "untyped"})
_OPENMETRICS_TYPES = _TEXT_TYPES - {"untyped"} | {"unknown", "info", "stateset", "gaugehistogram"}


class LineError(ValueError):
    """Why one line does not parse."""


class OpenQuoteError(LineError):
    """The line ends inside a label value, which may go on in the next line."""


# Plain tuples, since a named one takes as long to make as the line takes to match.
Head = tuple[str, dict[str, str], int]  # name, labels, and where the tail starts
Metadata = tuple[str, str, str]  # keyword, name and text


class Tail(NamedTuple):
    value: bytes
    timestamp: bytes | None
    exemplar: bytes | None


@dataclass(frozen=True, slots=True, eq=False)
class Grammar:
    """One dialect. Get it from `grammar()`, so that equal dialects are the same object."""

    openmetrics: bool
    strict: bool
    _start: re.Pattern[bytes]
    _item: re.Pattern[bytes]
    _close: re.Pattern[bytes]
    _gap: re.Pattern[bytes]
    _tail: re.Pattern[bytes]
    _usual_tails: re.Pattern[bytes]
    _comment: re.Pattern[bytes]
    _metadata: re.Pattern[bytes]

    def head(self, line: bytes) -> Head:
        """Parse a sample line up to its value. On a DCGM line the shortcut takes half the CPU of `any_head`."""
        if (tidy := _TIDY_HEAD.match(line)) and (text := tidy[2]).isascii():
            pairs = _TIDY_PAIR.findall(text.decode())
            if len(labels := dict(pairs)) == len(pairs) and "__name__" not in labels:
                return tidy[1].decode(), labels, tidy.end()
        return self.any_head(line)

    def any_head(self, line: bytes) -> Head:
        """The plain way to `head`."""
        start = self._start.match(line)
        if start is None:
            raise LineError("expected a metric name")
        name = start["name"].decode() if start["name"] else ""
        labels: dict[str, str] = {}
        end = start.end()
        if start["brace"]:
            name, end = self._labels(line, end, name, labels)
        if not name:
            raise LineError("the sample has no metric name")
        gap = self._gap.match(line, end)
        if gap is None or (gap.end() == end and not start["brace"]):
            raise LineError("expected a space and a value after the metric name and labels")
        return name, labels, gap.end()

    def _labels(self, line: bytes, at: int, name: str, labels: dict[str, str]) -> tuple[str, int]:
        while item := self._item.match(line, at):
            plain, quoted, value = item.groups()
            key = plain.decode() if plain else _decode(quoted)
            if value is None:
                if plain or name:
                    raise LineError(f'expected ="value" after {key!r}')
                name = key
            elif key in labels or key == "__name__":
                raise LineError(f"label {key!r} is repeated")
            elif not key:
                raise LineError("a label has an empty name")
            else:
                labels[key] = _decode(value)
            at = item.end()
        if close := self._close.match(line, at):
            return name, close.end()
        if not self.openmetrics and _OPEN_STRING.fullmatch(line, at):
            raise OpenQuoteError("a label value has no closing quote")
        raise LineError(f'expected name="value" or "}}" at column {at + 1}; is a quote stray or missing?')

    def tail(self, text: bytes) -> Tail:
        """Parse the rest of a sample line, newline included."""
        match = self._tail.fullmatch(text)
        if match is None:
            shown = text.strip()[:60].decode(errors="replace")
            if not shown:
                raise LineError("the sample has no value")
            if self.strict and text.endswith(b"\r\n"):
                raise LineError("the line ends in CRLF")
            raise LineError(f"{shown!r} is not a number with an optional timestamp")
        value, timestamp, exemplar = match.groups()
        for number in (value, timestamp):
            if number and not number[-1:].isalpha() and math.isinf(float(number)):
                raise LineError(f"{number[:60].decode()!r} overflows a 64-bit float")
        if exemplar is not None and self.strict:
            self.exemplar(exemplar)
        return Tail(value, timestamp, exemplar)

    def value(self, tail: bytes) -> bytes:
        """The value in a tail, as it was spelt, with a newline."""
        return tail if BARE_TAIL.fullmatch(tail) else self.tail(tail).value + b"\n"

    def values(self, tails: bytes) -> bytes:
        """`value` for many tails, with one C-level check where all have a usual form."""
        if _BARE_TAILS.fullmatch(tails):
            return tails
        if self._usual_tails.fullmatch(tails):
            return _AFTER_VALUE.sub(b"", tails)
        return b"".join(map(self.value, BytesIO(tails)))

    def exemplar(self, text: bytes) -> tuple[dict[str, str], bytes, bytes | None]:
        """Labels, value and timestamp from the text after a tail's `#`."""
        labels: dict[str, str] = {}
        if not text.startswith(b"{"):
            raise LineError("an exemplar starts with '{'")
        _, at = self._labels(text, 1, "exemplar", labels)
        end = _EXEMPLAR_END.fullmatch(text, at)
        if end is None:
            raise LineError("an exemplar ends with a value and an optional timestamp")
        if sum(len(key) + len(value) for key, value in labels.items()) > _MAX_EXEMPLAR_LABELS:
            raise LineError(f"an exemplar's labels have over {_MAX_EXEMPLAR_LABELS} characters")
        return labels, end[1], end[2]

    def bars_exemplar(self, name: str) -> bool:
        """The one way in which a head bears on its tail."""
        return self.strict and self.openmetrics and not name.endswith(("_total", "_bucket"))

    def is_comment(self, line: bytes) -> bool:
        """Whether the line is a comment, metadata or blank."""
        return self._comment.match(line) is not None

    def is_eof(self, line: bytes) -> bool:
        return (line if self.strict else line.strip() + b"\n") == b"# EOF\n"

    def metadata(self, line: bytes) -> Metadata | None:
        """A HELP, TYPE or UNIT line. None for any other comment."""
        return _known_metadata(self, line) if len(line) <= _LONGEST_KNOWN else self.any_metadata(line)

    def any_metadata(self, line: bytes) -> Metadata | None:
        """The plain way to `metadata`."""
        match = self._metadata.fullmatch(line)
        if match is None:
            if self.strict and (self.openmetrics or re.match(rb"#[ \t]+(?:HELP|TYPE)[ \t]", line)):
                raise LineError("expected '# HELP name text', '# TYPE name type' or a sample")
            return None
        word, plain, quoted, rest = match.groups(b"")
        try:
            keyword, name, text = word.decode(), plain.decode() or _decode(quoted), rest.decode()
        except (LineError, UnicodeDecodeError):
            if self.strict:
                raise LineError("the line is not valid UTF-8") from None
            return None
        if self.strict:
            self._check(keyword, name, text)
        text = text.strip()
        return keyword, name, unescape(text, quotes=self.openmetrics) if keyword == "HELP" else text.lower()

    def _check(self, keyword: str, name: str, text: str) -> None:
        known = _OPENMETRICS_TYPES if self.openmetrics else _TEXT_TYPES
        if keyword == "TYPE" and text not in known:
            raise LineError(f"{text!r} is not one of the types {', '.join(sorted(known))}")
        if keyword == "UNIT" and text and not name.endswith("_" + text):
            raise LineError(f"the unit {text!r} is not a suffix of {name!r}")


_known_metadata = lru_cache(maxsize=1024)(Grammar.any_metadata)  # like targets have the same lines


def _decode(text: bytes) -> str:
    try:
        return unescape(text.decode())
    except UnicodeDecodeError:
        raise LineError("a label is not valid UTF-8") from None


@cache
def grammar(*, openmetrics: bool, strict: bool) -> Grammar:
    """The dialect for one format and strictness."""
    stamp = rb"(?: [0-9]{1,18}+)?+"
    seconds = rb"(?: [0-9]{1,18}+(?:\.[0-9]{1,18}+)?+(?:e\+[0-9][0-9])?+)?+"
    named = rb'(?:(%b)|"(%b)")' % (_NAME, _STRING)
    blank, gap, comma = rb"[ \t]*+", rb"[ \t]*+", rb"[ \t]*+,?+"
    if not strict:
        indent, comment = blank, rb"[ \t\r]*+[#\n]"
        tail = rb"(%b)(?:[ \t]++(%b))?(?:[ \t]++#[ \t]*+([^\r\n]*+))?[ \t\r]*+\n" % (_VALUE, _NUMBER)
        usual = seconds + rb"(?: # [^\r\n]{0,1000}+)?+\r?+"
        metadata = rb"[ \t]*+#[ \t]*+(HELP|TYPE)[ \t]++%b([ \t\r].*+)?\n" % named
    elif openmetrics:
        indent, comment, blank, gap, comma = b"", b"#", b"", b" ", rb"(?:,(?!\})|(?=\}))"
        tail = rb"(%b)(?: (%b))?(?: # (.*+))?\n" % (_VALUE, _NUMBER)
        usual = seconds
        metadata = rb"# (HELP|TYPE|UNIT) %b (.*+)\n" % named
    else:
        indent, comment = b"", rb"#|[ \t]*+\n"
        no_exemplar = rb"((?!))?"  # keeps the groups of all dialects alike
        tail = rb"(%b)(?:[ \t]++([0-9]{1,18}+))?%b[ \t]*+\n" % (_VALUE, no_exemplar)
        usual = stamp
        metadata = rb"#[ \t]++(HELP|TYPE)[ \t]++%b(?:[ \t](.*+))?\n" % named
    item = rb'%b(?:(%b)|"(%b)")(?:%b=%b"(%b)"|(?!%b=))%b'
    return Grammar(
        openmetrics,
        strict,
        _start=re.compile(rb"%b(?=[a-zA-Z_:{])(?P<name>%b)?(?P<brace>%b\{)?" % (indent, _NAME, blank)),
        _item=re.compile(item % (blank, _LABEL, _STRING, blank, blank, _STRING, blank, comma)),
        _close=re.compile(blank + rb"\}"),
        _gap=re.compile(gap),
        _tail=re.compile(tail),
        _usual_tails=re.compile(rb"(?:%b%b\n)*+" % (_USUAL, usual)),
        _comment=re.compile(comment),
        _metadata=re.compile(metadata),
    )
