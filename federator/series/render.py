"""Write selected series as Prometheus text 0.0.4, each family once under one header.

Python-level work is per family and per batch of snapshots. Whatever is per sample happens inside
`join`, `split` and slice assignment.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from io import BytesIO
from itertools import compress
from operator import iadd, itemgetter
from typing import NamedTuple

from federator.formats.families import COMPOUND, Family
from federator.formats.labels import escape_help
from federator.series.layout import Rows, suffix_of
from federator.series.selection import Group

_SNAPSHOTS_AT_ONCE = 128
_VALUE_BYTES_AT_ONCE = 2048  # so at most half as many lines


class _Table(NamedTuple):
    """A group's snapshots, unpacked once for all of its families."""

    rows: list[tuple[Rows, ...]]
    values: list[tuple[bytes, ...]]
    endings: list[bytes] | None  # for each snapshot, what ends its lines when timestamps are wanted


class _Column(NamedTuple):
    """One family's samples in one table."""

    family: Family
    table: _Table
    position: int
    only: str | None = None  # the one suffix to take from a histogram or summary that is broken up


def render(groups: Iterable[Group], *, timestamps: bool = False) -> Iterator[bytes]:
    """The page, in pieces of bounded size."""
    columns: list[_Column] = []
    for snapshots, indexes in groups:
        endings = [b" %d\n" % (each.time * 1000) for each in snapshots] if timestamps else None
        table = _Table([each.layout.rows for each in snapshots], [each.values for each in snapshots], endings)
        families = snapshots[0].layout.schema.families
        columns += [_Column(families[i], table, i) for i in indexes if any(map(itemgetter(i), table.rows))]
    for name, members in sorted(_by_name(columns).items()):
        header = _header(name, [column.family for column in members])
        for column in members:
            for piece in _lines(name.encode(), column):
                if header:
                    yield header
                    header = b""
                yield piece


def _by_name(columns: Sequence[_Column]) -> dict[str, list[_Column]]:
    """A histogram or summary whose names another family also uses is broken up into untyped ones."""
    kinds = {(c.family.name, c.family.type if c.family.type in COMPOUND else "") for c in columns}
    claims = Counter(name + suffix for name, kind in kinds for suffix in {"", *COMPOUND.get(kind, ())})
    named: dict[str, list[_Column]] = {}
    for column in columns:
        family = column.family
        if family.type in COMPOUND and any(claims[family.name + suffix] > 1 for suffix in ("", *family.suffixes)):
            for suffix in family.suffixes:
                part = column._replace(family=family._replace(type="conflict"), only=suffix)
                named.setdefault(family.name + suffix, []).append(part)
        else:
            named.setdefault(family.name, []).append(column)
    return named


def _header(name: str, families: Sequence[Family]) -> bytes:
    """A page with no TYPE line has no say in the type. Pages that disagree make it untyped."""
    types = {family.type for family in families} - {"untyped"}
    agreed = types.pop() if len(types) == 1 and "conflict" not in types else "untyped"
    text = min(filter(None, (family.help for family in families)), default="")
    about = f"# HELP {name} {escape_help(text)}\n" if text else ""
    return f"{about}# TYPE {name} {agreed}\n".encode()


def _lines(name: bytes, column: _Column) -> Iterator[bytes]:
    table, pick = column.table, itemgetter(column.position)
    for start in range(0, len(table.rows), _SNAPSHOTS_AT_ONCE):
        batch = slice(start, start + _SNAPSHOTS_AT_ONCE)
        runs = list(map(pick, table.rows[batch]))
        rows: Sequence[bytes] = runs[0] if len(runs) == 1 else reduce(iadd, runs, [])
        texts: Iterable[bytes] = map(pick, table.values[batch])
        if table.endings is not None:
            texts = [text.replace(b"\n", end) for text, end in zip(texts, table.endings[batch], strict=True)]
        values = BytesIO(b"".join(texts))
        if column.only is not None:
            mask = [suffix_of(row) == column.only for row in rows]
            rows = [row[len(column.only) :] for row in compress(rows, mask)]
            values = BytesIO(b"".join(compress(values, mask)))
        # Split as they are needed, or each reader that stalls would hold an object for every value of the family.
        at = 0
        while some := values.readlines(_VALUE_BYTES_AT_ONCE):
            parts = [name] * (3 * len(some))
            parts[1::3] = rows[at : at + len(some)]
            parts[2::3] = some
            at += len(some)
            yield b"".join(parts)
