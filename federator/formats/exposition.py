"""The streaming parser for exposition pages: chunks in, cut anywhere; one `Page` out."""

import re
from array import array
from codecs import BOM_UTF8
from collections.abc import Iterable
from dataclasses import dataclass, field
from io import BytesIO
from typing import NamedTuple

from xxhash import xxh3_128_intdigest

from federator.formats.grammar import BARE_TAIL, METRIC_NAME, Grammar, LineError, OpenQuoteError
from federator.formats.shape import BLOCK_BYTES, Block, Shape, head_key
from federator.formats.text import encoding_fault

MAX_LINE_BYTES = 1024 * 1024
SKIPPED_LINES_KEPT = 100
_SHOWN_BYTES = 400
_MAX_LINES_IN_VALUE = 32
_FIRST_LETTER = ord("A")  # no comment starts with a byte from here up
_PROSE = re.compile(r"\s*(<|[A-Z][a-z]+[,:]? [a-zA-Z][a-z]+)")


class PageError(ValueError):
    """The page as a whole cannot be used."""


class SkippedLine(NamedTuple):
    line: int
    reason: str
    text: str


@dataclass(slots=True)
class Page:
    """Samples as parallel lists. Labels are held once per distinct set, and samples point to them."""

    names: list[str] = field(default_factory=list)
    sets: list[int] = field(default_factory=list)
    values: list[bytes] = field(default_factory=list)  # as spelt, each with a newline
    tails: list[bytes] = field(default_factory=list)  # the same, with timestamp and exemplar
    label_sets: list[dict[str, str]] = field(default_factory=list)
    types: dict[str, str] = field(default_factory=dict)
    helps: dict[str, str] = field(default_factory=dict)
    skipped: list[SkippedLine] = field(default_factory=list)  # the first few
    skipped_count: int = 0
    label_count: int = 0  # in all of the sets


class Parser:
    """Parses one page. `feed` and `close` raise PageError."""

    def __init__(self, grammar: Grammar, *, skipped_kept: int = SKIPPED_LINES_KEPT) -> None:
        self._grammar = grammar
        self._skipped_kept = skipped_kept
        self._page = Page()
        self._number = 0
        self._ended = False
        self._partial = bytearray()
        self._open: list[bytes] = []  # lines held because a label value is still open
        self._had_open = False
        # Text that has already parsed on this page, so that it need not parse again.
        self._names: dict[bytes, str] = {}
        self._sets: dict[bytes, int] = {}
        # The shape so far.
        self._blocks: list[Block] = []
        self._heads: list[bytes] = []
        self._head_keys = array("Q")
        self._gap = bytearray()
        self._block_bytes = 0

    @property
    def so_far(self) -> Page:
        return self._page

    @property
    def other_lines(self) -> int:
        """How many so far hold no sample."""
        return self._number - len(self._page.names)

    def feed(self, chunk: bytes) -> None:
        end = chunk.rfind(b"\n") + 1
        if end:
            self._lines(b"".join((self._partial, chunk[:end])))
            self._partial.clear()
        self._partial += chunk[end:]
        if len(self._partial) >= MAX_LINE_BYTES:
            raise _too_long(self._number + 1)

    def close(self) -> tuple[Page, Shape | None]:
        """There is no shape if a quote was left open: a value could then change how lines parse."""
        if self._partial:
            self._lines(bytes(self._partial) + b"\n")
        self._abandon_open(self._number + 1)
        self._check_whole()
        return self._page, None if self._had_open else self._shape()

    def _shape(self) -> Shape:
        self._end_block()
        ending = len(self._gap), xxh3_128_intdigest(self._gap)
        return Shape(self._grammar, tuple(self._blocks), *ending, self._head_keys or None)

    def _check_whole(self) -> None:
        page, grammar = self._page, self._grammar
        if not page.names and re.search(rb"\r[^\r\n]", self._gap):
            raise PageError("no line of the page is a sample: its lines end in CR alone. End them in LF or CRLF")
        if page.skipped_count and (not page.names or _is_prose(page)):
            first = page.skipped[0]
            what = "the page is mostly prose or markup" if page.names else "no line of the page is a sample"
            raise PageError(
                f"{what}; line {first.line} is {first.text[:120]!r} ({first.reason}). "
                "Check the port and the metrics path, and that the page is Prometheus text in UTF-8"
            )
        if grammar.openmetrics and not self._ended and (page.names or (grammar.strict and self._number)):
            raise PageError("the OpenMetrics page is cut short: it has no '# EOF' line")

    def _lines(self, text: bytes) -> None:
        self._parse_lines(BytesIO(text))
        self._block_bytes += len(text)
        if self._block_bytes >= BLOCK_BYTES:
            self._end_block()

    def _parse_lines(self, lines: Iterable[bytes]) -> None:
        page, names, sets, heads, is_bare = self._page, self._names, self._sets, self._heads, BARE_TAIL.fullmatch
        for line in lines:
            self._number += 1
            if len(line) > MAX_LINE_BYTES:
                raise _too_long(self._number)
            # The shortcut: this very name and this very label text have both parsed before on this page.
            brace, cut = line.find(b"{"), line.rfind(b"} ") + 2
            index = sets.get(line[brace:cut]) if brace > 0 and not (self._open or self._ended) else None
            if index is None:
                self._line(line)
            elif (name := names.get(line[:brace])) and not self._gap and is_bare(tail := line[cut:]):
                page.names.append(name)
                page.sets.append(index)
                page.values.append(tail)
                page.tails.append(tail)
                heads.append(line[:cut])
            elif not self._add_with_known_labels(line, brace, cut, index):
                self._line(line)

    def _add_with_known_labels(self, line: bytes, brace: int, cut: int, index: int) -> bool:
        """The rest of the shortcut, for a new name or an unusual tail."""
        prefix = line[:brace]
        if prefix not in self._names:
            if not METRIC_NAME.fullmatch(prefix):
                return False
            self._names[prefix] = prefix.decode()
        try:
            self._add(self._names[prefix], index, line, cut)
        except LineError:
            return False
        return True

    def _line(self, line: bytes) -> None:
        if self._number == 1 and line.startswith(BOM_UTF8) and not self._grammar.strict:
            self._gap += BOM_UTF8
            line = line.removeprefix(BOM_UTF8)
        if self._open and self._continues_value(line):
            return
        try:
            if self._ended and (self._grammar.strict or line.strip()):
                raise LineError("text after '# EOF'")
            if line[0] < _FIRST_LETTER and self._grammar.is_comment(line):
                self._comment(line)
            else:
                self._sample(line)
        except OpenQuoteError:
            self._open.append(line)
            self._had_open = True
        except LineError as error:
            self._skip(self._number, line, str(error))

    def _continues_value(self, line: bytes) -> bool:
        """Prometheus takes a raw newline in a label value, and old dcgm-exporters write them.

        Unless strict, a line that is valid alone is never swallowed, so that a stray quote costs only its own line.
        """
        if self._grammar.strict or not (self._is_sample(line) or line.startswith(b"#")):
            try:
                self._sample(b"".join((*self._open, line)))
            except OpenQuoteError:
                if len(self._open) < _MAX_LINES_IN_VALUE:
                    self._open.append(line)
                    return True
            except LineError:
                pass
            else:
                self._open.clear()
                return True
        self._abandon_open(self._number)
        return False

    def _is_sample(self, line: bytes) -> bool:
        try:
            self._grammar.value(line[self._grammar.head(line)[2] :])
        except LineError:
            return False
        return True

    def _abandon_open(self, next_number: int) -> None:
        for number, line in enumerate(self._open, next_number - len(self._open)):
            if line.strip():
                self._skip(number, line, "a label value has no closing quote")
            else:
                self._gap += line
        self._open.clear()

    def _comment(self, line: bytes) -> None:
        if self._grammar.openmetrics and self._grammar.is_eof(line):
            self._ended = True
        elif found := self._grammar.metadata(line):
            keyword, name, text = found
            if keyword != "UNIT":
                (self._page.types if keyword == "TYPE" else self._page.helps).setdefault(name, text)
        self._gap += line

    def _sample(self, line: bytes) -> None:
        name, labels, cut = self._grammar.head(line)
        label_sets = self._page.label_sets
        # Only text that follows a plain name may be reused: a quoted name stands inside the braces.
        brace = len(name)
        text = None if line[0] in b"{ \t" else line[brace:cut]
        index = len(label_sets) if text is None else self._sets.get(text, len(label_sets))
        self._add(name, index, line, cut)
        if index == len(label_sets):
            label_sets.append(labels)
            self._page.label_count += len(labels)
            if text is not None:
                self._sets[text] = index

    def _add(self, name: str, index: int, line: bytes, cut: int) -> None:
        page, tail = self._page, line[cut:]
        if self._grammar.strict and b"#" in tail and self._grammar.bars_exemplar(name):
            raise LineError("only a _total or _bucket sample may have an exemplar")
        page.values.append(self._grammar.value(tail))
        page.names.append(name)
        page.sets.append(index)
        page.tails.append(tail)
        if self._gap:
            self._heads.append(b"".join((self._gap, line[:cut])))
            self._gap.clear()
        else:
            self._heads.append(line[:cut])

    def _skip(self, number: int, line: bytes, reason: str) -> None:
        text = line[:_SHOWN_BYTES].rstrip(b"\n").decode(errors="replace")
        reason = encoding_fault(line) or reason
        if self._grammar.strict:
            raise PageError(
                f"line {number}: {reason}: {text[:120]!r}. Mend the exporter, or set strict: false to skip bad lines"
            )
        self._page.skipped_count += 1
        if len(self._page.skipped) < self._skipped_kept:
            self._page.skipped.append(SkippedLine(number, reason, text))
        self._gap += line

    def _end_block(self) -> None:
        if self._heads:
            tails = self._page.tails[-len(self._heads) :]
            names = self._page.names[-len(self._heads) :] if self._grammar.strict else []
            no_exemplar = bytes(map(self._grammar.bars_exemplar, names))
            self._blocks.append(Block.of(self._heads, sum(map(len, tails)), no_exemplar))
            if self._head_keys or self._block_bytes >= BLOCK_BYTES:
                self._head_keys.extend(map(head_key, self._heads))
            self._heads = []
        self._block_bytes = 0


def _is_prose(page: Page) -> bool:
    """An error page can hold a line such as `Error 503`, which is a valid sample."""
    if page.types or page.helps or any(page.label_sets):
        return False
    return sum(bool(_PROSE.match(each.text)) for each in page.skipped) >= len(page.names)


def _too_long(number: int) -> PageError:
    return PageError(
        f"line {number} is longer than the line limit of {MAX_LINE_BYTES} bytes. Check the port and the metrics path"
    )
