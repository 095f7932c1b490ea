"""A report's rows as CSV, or as a table for a terminal. Text from outside stays text in both."""

import csv
import io
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from unicodedata import normalize

from federator.formats.text import align, printable
from federator.reports.catalog import Columns, Row

_FORMULA_STARTS = ("=", "+", "-", "@")
_NARROWEST = 36  # that a column of sentences can be read at


def _cell(value: object) -> object:
    """A spreadsheet runs a cell that starts with one of those signs, even after spaces or in its full-width form."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    return "'" + text if normalize("NFKC", text).lstrip().startswith(_FORMULA_STARTS) else text


def csv_lines(columns: Columns, rows: Iterable[Row]) -> Iterator[str]:
    """All text is quoted, so that a spreadsheet which splits at semicolons finds no formula inside a cell either."""
    names, line = columns.names, io.StringIO()
    writer = csv.writer(line, quoting=csv.QUOTE_NONNUMERIC)
    for row in chain([{name: name for name in names}], rows):
        writer.writerow([_cell(row.get(name)) for name in names])
        yield line.getvalue()
        line.seek(0)
        line.truncate()


def cell_text(name: str, value: object) -> str:
    if value is None or value == "":
        return "-"
    if isinstance(value, float):
        return f"{value:,.2f}" if name.endswith(("_hours", "_kwh")) else f"{value:.2%}"
    return printable(str(value))


def shown_columns(columns: Columns, rows: Sequence[Row]) -> list[str]:
    """Those that have a value in some row."""
    return [
        name
        for name in f"{columns.shown} {columns.last}".split()
        if any(row.get(name) not in (None, "") for row in rows)
    ]


def table_lines(columns: Columns, rows: Sequence[Row], width: int = 0) -> list[str]:
    """Return the rows as a table. To fit a width, its last column is wrapped, or put on lines of its own."""
    names = shown_columns(columns, rows)
    numbers = [at for at, name in enumerate(names) if any(isinstance(row.get(name), int | float) for row in rows)]
    cells = [[name.upper().replace("_", " "), *(cell_text(name, row.get(name)) for row in rows)] for name in names]
    lines = align(cells, right=numbers)
    if not width or max(map(len, lines)) <= width:
        return lines
    wrap = partial(textwrap.wrap, width=width, break_on_hyphens=False)
    starts = align(cells[:-1], right=numbers)
    if (indent := sum(max(map(len, each)) + 2 for each in cells[:-1])) <= width - _NARROWEST:
        wrapped = (
            wrap(last, initial_indent=start.ljust(indent), subsequent_indent=" " * indent)
            for start, last in zip(starts, cells[-1], strict=True)
        )
    else:
        lasts = ["", *cells[-1][1:]]
        wrapped = (
            [*wrap(start), *wrap(last, initial_indent="    ", subsequent_indent="    ")]
            for start, last in zip(starts, lasts, strict=True)
        )
    return list(chain.from_iterable(wrapped))
