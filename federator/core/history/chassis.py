"""The last hour of the readings that belong to a host's chassis, and to none of its cards."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from federator.core.history.ring import Ring, Scale
from federator.model.charts import Band
from federator.model.views import HostView, Readings, Rows

_SCALES = {"host": {"chassis_power": Scale(1, np.uint16)}, "sensor": {"chassis_temperature": Scale(1, np.uint8)}}


class Chassis:
    def __init__(self, step: int) -> None:
        self._rings = {scope: Ring(step, scales) for scope, scales in _SCALES.items()}
        self._owners: dict[tuple[str, int], tuple[str, str]] = {}  # by scope and row, the host's id and the part's name

    def move_to(self, step: int) -> None:
        for ring in self._rings.values():
            ring.move_to(step)

    def record(self, tables: Mapping[str, Readings], rows: Mapping[str, Rows], changed: Iterable[HostView]) -> None:
        scopes = [
            each for each in _SCALES if each in tables and not _SCALES[each].keys().isdisjoint(tables[each].names)
        ]
        for host in changed if scopes else ():
            for scope, name, row in _parts(host, scopes):
                if self._owners.setdefault((scope, row), (host.id, name)) != (host.id, name):
                    self._owners[scope, row] = host.id, name
                    self._rings[scope].clear(row)
        for scope in rows.keys() & scopes:
            self._rings[scope].record(tables[scope], rows[scope])

    def bands(self, host: HostView, steps: range) -> Iterator[tuple[str, dict[str, Band]]]:
        """Yield the name of the chassis and of each of its sensors, with what was recorded of it."""
        for scope, name, row in _parts(host, _SCALES):
            if bands := self._rings[scope].bands(row, steps):
                yield name, bands


def _parts(host: HostView, scopes: Iterable[str]) -> Iterator[tuple[str, str, int]]:
    for scope in (each for each in scopes if each in host.rows):
        names = ["chassis"] if scope == "host" else [each.name for each in host.parts.get(scope, ())]
        yield from ((scope, name, row) for name, row in zip(names, host.rows[scope].tolist(), strict=True))
