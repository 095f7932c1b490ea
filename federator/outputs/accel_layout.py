"""Which `accel_*` series one host has, with their labels."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from federator.formats import readings
from federator.formats.families import Family
from federator.formats.labels import Labels
from federator.formats.readings import Reading
from federator.model.identity import Identity
from federator.model.views import FleetView, HostView, Rows
from federator.relabel.samples import merge
from federator.series.layout import Layout, RowMaker, schema_of

COLUMNS_AT_MOST = 4096  # in one block of the table
_END_OF_FAMILY = -1
_REASON_LENGTH = 200
_ERROR_EVENTS = Reading(readings.ERROR_EVENTS, 0, 0)


class HostSeries(NamedTuple):
    """The families whose values are in the table come first."""

    layout: Layout
    measured: int  # how many those are
    # For each of their series, and for the end of each family: its block and column as one number, and its row.
    columns: NDArray[np.int32]
    rows: Rows
    constants: tuple[bytes, ...]  # the values of the other families


class Lines:
    def __init__(self, fleet: FleetView, host: HostView) -> None:
        self.maker = RowMaker(fleet.config.external_labels)
        self._vendor = host.key.vendor
        self.families: dict[Family, dict[bytes, tuple[int, int]]] = {}

    def row(self, target: Labels, labels: Labels) -> bytes:
        own = {name: text for name, text in labels.items() if text}
        if self._vendor:
            own["vendor"] = self._vendor
        if target.keys().isdisjoint(own):
            return self.maker.row({**target, **own})
        # A target label such as `model` gives way where the series has one of its own.
        kept = {name: text for name, text in target.items() if own.get(name) != text}
        return self.maker.row(merge(kept, own, honor=False))

    def add(self, family: Family, row: bytes, value: int, column: int = 0) -> None:
        """With a column, `value` is the row of the table."""
        self.families.setdefault(family, {}).setdefault(row, (column, value))

    def layout(self) -> Layout:
        return Layout(
            schema_of(self.families), tuple(map(tuple, self.families.values())), self.maker.summary({})
        ).packed()

    def constants(self, skipped: int) -> tuple[bytes, ...]:
        members = list(self.families.values())[skipped:]
        return _shared(tuple([b"".join([b"%d\n" % value for _, value in each.values()]) for each in members]))


@lru_cache(maxsize=64)
def _shared(constants: tuple[bytes, ...]) -> tuple[bytes, ...]:
    return constants


@lru_cache(maxsize=64)
def _shared_columns(columns: tuple[int, ...]) -> NDArray[np.int32]:
    return np.array(columns, dtype=np.int32)


def named(identity: Identity) -> Labels:
    return {"device": identity.device, "uuid": identity.uuid}


def host_series(fleet: FleetView, host: HostView, *, verdicts: bool) -> HostSeries:
    lines = Lines(fleet, host)
    _add_readings(lines, fleet, host, verdicts=verdicts)
    cells = [cell for each in lines.families.values() for cell in (*each.values(), (_END_OF_FAMILY, 0))]
    measured = len(lines.families)
    for device in host.devices:
        lines.add(readings.DEVICE_INFO, lines.row(device.labels, device.identity._asdict()), 1)
    for part in _CHANGING if verdicts else _CHANGING[:1]:
        part.add(lines, fleet, host)
    columns, rows = _shared_columns(tuple([column for column, _ in cells])), np.array([r for _, r in cells], np.int32)
    return HostSeries(lines.layout(), measured, columns, rows, lines.constants(measured))


def _add_workloads(lines: Lines, fleet: FleetView, host: HostView) -> None:
    for device in host.devices:
        for workload in device.workloads:
            labels = {**named(device.identity), **workload.labels(scheduled=bool(fleet.config.schedulers))}
            lines.add(readings.WORKLOAD_INFO, lines.row(device.labels, labels), 1)


def _add_states(lines: Lines, _: FleetView, host: HostView) -> None:
    for device in host.devices:
        labels = {**named(device.identity), "state": device.state}
        lines.add(readings.DEVICE_STATE, lines.row(device.labels, labels), 1)


def _add_standing(lines: Lines, _: FleetView, host: HostView) -> None:
    if host.expected:
        row = lines.row(host.labels, {})
        lines.add(readings.HOST_DEVICES, row, host.present)
        lines.add(readings.HOST_DEVICES_EXPECTED, row, host.expected)
    if host.maintenance:
        labels = {} if host.maintenance.drains else {"drain": "no"}
        lines.add(readings.HOST_MAINTENANCE, lines.row(host.labels, labels), 1)
    if out := _out_labels(host):
        lines.add(readings.HOST_OUT, lines.row(host.labels, out), 1)


class _Part(NamedTuple):
    """Families that change more often than a host's others, and can be made again alone."""

    families: tuple[Family, ...]
    facts: Callable[[HostView], object]  # from which they follow
    add: Callable[[Lines, FleetView, HostView], None]


_CHANGING = (
    _Part((readings.WORKLOAD_INFO,), lambda host: [each.workloads for each in host.devices], _add_workloads),
    _Part((readings.DEVICE_STATE,), lambda host: [each.state for each in host.devices], _add_states),
    _Part(
        (readings.HOST_DEVICES, readings.HOST_DEVICES_EXPECTED, readings.HOST_MAINTENANCE, readings.HOST_OUT),
        lambda host: (host.present, host.expected, host.maintenance, _out_labels(host)),
        _add_standing,
    ),
)
_UNMEASURED = (readings.DEVICE_INFO, *(family for part in _CHANGING for family in part.families))


def _out_labels(host: HostView) -> Labels:
    """Of `accel_host_out`. A faulty host's reason is left out, since its findings have series of their own."""
    name, reason, by, _, remedy = host.state
    if name == "in_service":
        return {}
    return {"state": name, "reason": "" if name == "faulty" else reason[:_REASON_LENGTH], "by": by, "remedy": remedy}


def _add_readings(lines: Lines, fleet: FleetView, host: HostView, *, verdicts: bool) -> None:
    served = {**fleet.config.readings, **({"error_events": _ERROR_EVENTS} if verdicts else {})}
    for number, (scope, block) in enumerate(fleet.readings.items()):
        if scope not in host.rows:
            continue
        rows, owners = host.rows[scope].tolist(), list(_owners(host, scope))
        known = (~np.isnan(block.values[host.rows[scope]])).T.tolist()
        plain: dict[int, bytes] = {}
        for column, (name, flags) in enumerate(zip(block.names, known, strict=True)):
            if (reading := served.get(name)) is None or reading.family is None:
                continue
            for at in compress(range(len(rows)), flags):
                target, labels = owners[at]
                if reading.labels:
                    row = lines.row(target, {**labels, **reading.labels})
                else:
                    row = plain.get(at) or plain.setdefault(at, lines.row(target, labels))
                lines.add(reading.family, row, rows[at], number * COLUMNS_AT_MOST + column)


def _owners(host: HostView, scope: str) -> Iterator[tuple[Labels, Labels]]:
    """For each of the host's rows in that scope, its target's labels and its own."""
    if scope == "host":
        yield host.labels, {}
    elif scope == "device":
        yield from ((each.labels, named(each.identity)) for each in host.devices)
    else:
        for part in host.parts[scope]:
            own = {**named(host.owner(part)), scope: part.name, "peer": part.peer, "peer_port": part.peer_port}
            yield host.devices[part.position].labels if part.position >= 0 else host.labels, own


def updated(series: HostSeries, fleet: FleetView, old: HostView, new: HostView, *, verdicts: bool) -> HostSeries | None:
    """Bring the series of the old view up to the new one. Returns None if they must be made afresh."""
    if old.rows is not new.rows or _steady_facts(old) != _steady_facts(new):
        return None
    parts = [each for each in (_CHANGING if verdicts else _CHANGING[:1]) if each.facts(old) != each.facts(new)]
    if not parts:
        return series
    lines, layout, measured = Lines(fleet, new), series.layout, series.measured
    for part in parts:
        part.add(lines, fleet, new)
    fresh, stale = lines.layout(), {family for part in parts for family in part.families}
    if not (summary := layout.summary.joined(fresh.summary) if lines.families else layout.summary):
        return None
    found = {family: own for family, own in _families(layout, measured, series.constants) if family not in stale}
    found.update(_families(fresh, 0, lines.constants(0)))
    families = [each for each in _UNMEASURED if each in found]
    layout = Layout(
        schema_of((*layout.schema.families[:measured], *families)),
        (*layout.fronts[:measured], *(found[each].fronts for each in families)),
        summary,
        (*layout.backs[:measured], *(found[each].backs for each in families)),
    )
    return series._replace(layout=layout, constants=_shared(tuple([found[each].values for each in families])))


def _steady_facts(host: HostView) -> object:
    return host.known, host.labels, host.parts, [(each.identity, each.labels) for each in host.devices]


class _Series(NamedTuple):
    fronts: tuple[bytes, ...]
    backs: tuple[bytes, ...]
    values: bytes


def _families(layout: Layout, first: int, values: Sequence[bytes]) -> Iterator[tuple[Family, _Series]]:
    """Yield the families of a packed layout from this one on, with these values."""
    return zip(
        layout.schema.families[first:], map(_Series, layout.fronts[first:], layout.backs[first:], values), strict=True
    )
