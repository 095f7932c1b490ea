"""InfluxDB line protocol: `measurement[,tag=value...] field=value[,...] [timestamp]`.

Written by hand because line-protocol-parser 2 keeps the first of a repeated field where InfluxDB keeps
the last, and takes one line at a time, so cannot find the end of a string that spans lines.
"""

import math
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from federator.formats.exposition import MAX_LINE_BYTES
from federator.formats.text import encoding_fault

NANOSECONDS = {"n": 1, "ns": 1, "u": 10**3, "us": 10**3, "ms": 10**6, "s": 10**9, "m": 60 * 10**9, "h": 3600 * 10**9}
_INT64 = 2**63
_TOO_LONG = f"it is longer than the line limit of {MAX_LINE_BYTES} bytes"

# Any run of backslashes guards the next character, since Telegraf does not escape a backslash in a name or tag.
# The last of them is dropped if that character needed guarding.
_KEY = rb"(?:[^,= \\\n]++|\\++[^\n])++"
_SERIES = re.compile(rb"(?:[^ \\\n]++|\\++[^\n])++")
_MEASUREMENT = re.compile(rb"(?:[^, \\]++|\\++.)++")
_TAG = re.compile(rb",(%b)=(%b)" % (_KEY, _KEY))
_FIELD = re.compile(rb'(%b)=(?:"((?:[^"\\]++|\\(?s:.))*+)"|([^", \r\n]++))' % _KEY)
_ENDING = re.compile(rb"(?: ++(-?[0-9]{1,19}+))?+[ \r]*+(?:\n|\Z)")
_BLANK = re.compile(rb"(?:[ \t\r\n]++|#[^\n]*+)*+")
_SPACES = re.compile(rb" ++")
_FLOAT = re.compile(rb"-?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?")
_INTEGER = re.compile(rb"-?[0-9]{1,19}i|[0-9]{1,20}u")
# Fields that are all plain decimals, as most are, can be cut apart with no look at each.
_PLAIN = rb"[a-zA-Z0-9_]++=-?+[0-9]{1,18}+(?:\.[0-9]{1,30}+)?+"
_PLAIN_FIELDS = re.compile(rb"(?:%b,)*+%b(?=[ \r\n]|\Z)" % (_PLAIN, _PLAIN))
_BOOLEANS = dict.fromkeys(b"t T true True TRUE".split(), b"1") | dict.fromkeys(b"f F false False FALSE".split(), b"0")

Tags = tuple[tuple[str, str], ...]


class Point(NamedTuple):
    measurement: str
    tags: Tags  # sorted
    fields: dict[str, bytes | str]  # a number or a boolean as bytes that Prometheus reads; a string as text
    timestamp: int | None  # nanoseconds


class BadLine(NamedTuple):
    line: int
    reason: str
    text: str


def parse_lines(body: bytes, precision: str = "ns", *, shortcut: bool = True) -> Iterator[Point | BadLine]:
    """A bad line costs itself only, even if it opens a string that never ends."""
    body = body.removeprefix(b"\xef\xbb\xbf")
    at, line, counted = 0, 1, 0
    while (at := _skip(_BLANK, body, at)) < len(body):
        try:
            point, at = _point(body, at, NANOSECONDS[precision], shortcut)
        except ValueError as error:
            end = body.find(b"\n", at) % (len(body) + 1)
            invalid = isinstance(error, UnicodeDecodeError)  # perhaps in a string that goes on past this line
            reason = "invalid UTF-8" if invalid else encoding_fault(body[at:end]) or str(error)
            line, counted = line + body.count(b"\n", counted, at), at
            yield BadLine(line, reason, body[at : min(end, at + 400)].decode(errors="replace"))
            at = end
        else:
            yield point


def looks_like_lines(body: bytes) -> bool:
    """Whether it starts with line protocol, and with nothing like an exposition sample."""
    items = list(islice(parse_lines(body), 20))
    return any(isinstance(item, Point) for item in items) and not re.search(
        rb"(?m)^[\w:]+(\{|[ \t]+[-+0-9])", body[:8192]
    )


def _skip(pattern: re.Pattern[bytes], body: bytes, at: int) -> int:
    match = pattern.match(body, at)
    return match.end() if match else at


def _point(body: bytes, at: int, nanoseconds: int, shortcut: bool) -> tuple[Point, int]:
    last = at + MAX_LINE_BYTES
    if last < len(body) and body.find(b"\n", at, last) < 0:
        raise ValueError(_TOO_LONG)
    end = _skip(_SERIES, body, at)
    measurement, tags = (_known_series if end - at < 512 else _series)(body[at:end])
    at = _skip(_SPACES, body, end)
    if at == end or body[at : at + 1] in (b"", b"\n", b"\r"):
        raise ValueError("missing fields")
    fields: dict[str, bytes | str]
    if shortcut and (plain := _PLAIN_FIELDS.match(body, at)):
        parts = plain[0].replace(b"=", b",").split(b",")
        fields, at = dict(zip(map(bytes.decode, parts[0::2]), parts[1::2], strict=True)), plain.end()
    else:
        fields, at = _fields(body, at, last)
    ending = _ENDING.match(body, at)
    if ending is None:
        raise ValueError("bad timestamp" if body.startswith(b" ", at) else "invalid field format")
    timestamp = int(ending[1]) * nanoseconds if ending[1] else None
    if timestamp is not None and not -_INT64 + 2 <= timestamp <= _INT64 - 2:
        raise ValueError("time outside range; check the precision")
    fields.pop("time", None)  # InfluxDB reserves the name
    if not fields:
        raise ValueError('invalid field name "time"')
    return Point(measurement, tags, fields, timestamp), ending.end()


def _series(text: bytes) -> tuple[str, Tags]:
    at = _skip(_MEASUREMENT, text, 0)
    if not at:
        raise ValueError("missing measurement")
    measurement = _unescape(text[:at], b", ")
    tags: dict[str, str] = {}
    while at < len(text):
        tag = _TAG.match(text, at)
        if tag is None:
            raise ValueError("invalid tag format; each tag needs a key and a value")
        if (key := _unescape(tag[1], b",= ")) in tags:
            raise ValueError("duplicate tags")
        tags[key], at = _unescape(tag[2], b",= "), tag.end()
    if "time" in tags:
        raise ValueError('invalid tag key "time"')
    return measurement, tuple(sorted(tags.items()))


_known_series = lru_cache(maxsize=16384)(_series)


def _fields(body: bytes, at: int, last: int) -> tuple[dict[str, bytes | str], int]:
    fields: dict[str, bytes | str] = {}
    while field := _FIELD.match(body, at):
        if field.end() > last:  # a string may have carried the line past its first newline
            raise ValueError(_TOO_LONG)
        key, text, bare = field.groups()
        fields[_unescape(key, b',= "')] = _number(bare) if bare else _unescape(text, b'"\\')
        if not body.startswith(b",", field.end()):
            return fields, field.end()
        at = field.end() + 1
    raise ValueError("invalid field format; write key=value, with a string in closed quotes")


def _number(text: bytes) -> bytes:
    if text in _BOOLEANS:
        return _BOOLEANS[text]
    if _INTEGER.fullmatch(text):
        if -_INT64 <= int(text[:-1]) < (_INT64 if text.endswith(b"i") else 2 * _INT64):
            return text[:-1]
    elif _FLOAT.fullmatch(text) and math.isfinite(float(text)):
        return text
    raise ValueError(f"invalid number or boolean {text[:40].decode(errors='replace')!r}")


def _unescape(text: bytes, guarded: bytes) -> str:
    if b"\\" in text:
        text = re.sub(rb"\\([%b])" % re.escape(guarded), rb"\1", text)
    return text.decode()
