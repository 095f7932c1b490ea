"""An audit's report as lines that fit a terminal."""

import textwrap
from collections.abc import Iterator

from federator.audit.sections import Json, opening, sections
from federator.formats.text import printable
from federator.reports.text import table_lines

ROWS_SHOWN = 20


def lines(report: Json, width: int) -> Iterator[str]:
    def wrapped(text: str) -> list[str]:
        return textwrap.wrap(printable(text), width, break_on_hyphens=False)

    for sentence in opening(report):
        yield from wrapped(sentence)
    for section in sections(report):
        yield from ("", f"{section.title}:", *wrapped(section.note if section.rows else section.otherwise))
        if section.rows:
            yield from table_lines(section.columns, section.rows[:ROWS_SHOWN], width)
        if (more := len(section.rows) - ROWS_SHOWN) > 0:
            yield f"{more:,} more are in --format html and json."
