"""A report's rows as CSV, or as a table for a terminal. Text from outside stays text in both."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from unicodedata import normalize

from federator.formats.text import align, printable
from federator.reports.catalog import Columns, Row

_FORMULA_STARTS = ("=", "+", "-", "@")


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


def _shown(name: str, value: object) -> str:
    if value is None or value == "":
        return "-"
    if isinstance(value, float):
        return f"{value:,.2f}" if name.endswith(("_hours", "_kwh")) else f"{value:.2%}"
    return printable(str(value))


def table_lines(columns: Columns, rows: Sequence[Row]) -> list[str]:
    """Return the rows as a table, less the columns that have no values."""
    names = [name for name in columns.shown.split() if any(row.get(name) not in (None, "") for row in rows)]
    numbers = [at for at, name in enumerate(names) if any(isinstance(row.get(name), int | float) for row in rows)]
    cells = [[name.upper().replace("_", " "), *(_shown(name, row.get(name)) for row in rows)] for name in names]
    return align(cells, right=numbers)
