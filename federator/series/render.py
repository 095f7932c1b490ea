"""Write selected series as Prometheus text 0.0.4, each family once under one header.

Python-level work is per family and per batch of snapshots. Whatever is per sample is in `federator.loops`.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from io import BytesIO
from itertools import chain, compress
from operator import itemgetter
from typing import NamedTuple

from federator.formats.families import COMPOUND, Family
from federator.formats.labels import escape_help
from federator.loops import lines
from federator.series.layout import Layout, Rows, suffix_of
from federator.series.selection import Group

_SNAPSHOTS_AT_ONCE = 128
_LINES_AT_ONCE = 512


class _Table(NamedTuple):
    """A group's snapshots, unpacked once for all of its families."""

    layouts: list[Layout]
    fronts: list[tuple[Rows, ...]]
    backs: list[tuple[Rows, ...]]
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
        layouts = [each.layout for each in snapshots]
        families = layouts[0].schema.families
        no_backs: tuple[Rows, ...] = ((),) * len(families)
        fronts, backs = [each.fronts for each in layouts], [each.backs or no_backs for each in layouts]
        table = _Table(layouts, fronts, backs, [each.values for each in snapshots], endings)
        columns += [_Column(families[i], table, i) for i in indexes if any(map(itemgetter(i), fronts))]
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
    for start in range(0, len(table.layouts), _SNAPSHOTS_AT_ONCE):
        batch = slice(start, start + _SNAPSHOTS_AT_ONCE)
        texts: Iterable[bytes] = map(pick, table.values[batch])
        if table.endings is not None:
            texts = [text.replace(b"\n", end) for text, end in zip(texts, table.endings[batch], strict=True)]
        values = b"".join(texts)
        if column.only is None:
            fronts, backs = map(pick, table.fronts[batch]), map(pick, table.backs[batch])
            yield from lines.interleave(name, fronts, backs, values, _LINES_AT_ONCE)
        else:
            rows = list(chain.from_iterable(pick(each.rows()) for each in table.layouts[batch]))
            mask = [suffix_of(row) == column.only for row in rows]
            taken = tuple([row[len(column.only) :] for row in compress(rows, mask)])
            yield from lines.interleave(name, [taken], [()], b"".join(compress(BytesIO(values), mask)), _LINES_AT_ONCE)
