"""Which `accel_*` series one host has, with their labels."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from federator.fleet.model import Finding, FleetView, HostView, Identity, Rows
from federator.formats import readings
from federator.formats.families import Family
from federator.formats.labels import Labels
from federator.formats.readings import Reading
from federator.relabel.samples import merge
from federator.series.layout import Layout, RowMaker, Snapshot, schema_of

COLUMNS_AT_MOST = 4096  # in one block of the table
_END_OF_FAMILY = -1
_ERROR_EVENTS = Reading(readings.ERROR_EVENTS, 0, 0)


class HostSeries(NamedTuple):
    """The families whose values are in the table come first."""

    layout: Layout
    measured: int  # how many those are
    # For each of their series, and for the end of each family: its block and column as one number, and its row.
    columns: NDArray[np.int32]
    rows: Rows
    constants: tuple[bytes, ...]  # the values of the other families


class _Lines:
    def __init__(self, fleet: FleetView, host: HostView) -> None:
        self._maker = RowMaker(fleet.config.external_labels)
        self._vendor = host.key.vendor
        self.families: dict[Family, dict[bytes, tuple[int, int]]] = {}

    def row(self, target: Labels, labels: Labels) -> bytes:
        own = {name: text for name, text in labels.items() if text}
        if self._vendor:
            own["vendor"] = self._vendor
        if target.keys().isdisjoint(own):
            return self._maker.row({**target, **own})
        # A target label such as `model` gives way where the series has one of its own.
        kept = {name: text for name, text in target.items() if own.get(name) != text}
        return self._maker.row(merge(kept, own, honor=False))

    def add(self, family: Family, row: bytes, value: int, column: int = 0) -> None:
        """With a column, `value` is the row of the table."""
        self.families.setdefault(family, {}).setdefault(row, (column, value))

    def layout(self) -> Layout:
        shared: dict[tuple[bytes, ...], tuple[bytes, ...]] = {}
        rows = tuple([shared.setdefault(each, each) for each in map(tuple, self.families.values())])
        return Layout(schema_of(self.families), rows, self._maker.summary({}))

    def constants(self, skipped: int = 0) -> tuple[bytes, ...]:
        members = list(self.families.values())[skipped:]
        return _shared(tuple([b"".join([b"%d\n" % value for _, value in each.values()]) for each in members]))


@lru_cache(maxsize=64)
def _shared(constants: tuple[bytes, ...]) -> tuple[bytes, ...]:
    return constants


@lru_cache(maxsize=64)
def _shared_columns(columns: tuple[int, ...]) -> NDArray[np.int32]:
    return np.array(columns, dtype=np.int32)


def _named(identity: Identity) -> Labels:
    return {"device": identity.device, "uuid": identity.uuid}


def host_series(fleet: FleetView, host: HostView, *, verdicts: bool) -> HostSeries:
    lines = _Lines(fleet, host)
    _add_readings(lines, fleet, host, verdicts=verdicts)
    cells = [cell for each in lines.families.values() for cell in (*each.values(), (_END_OF_FAMILY, 0))]
    measured = len(lines.families)
    for device in host.devices:
        lines.add(readings.DEVICE_INFO, lines.row(device.labels, device.identity._asdict()), 1)
    for device in host.devices:
        for workload in device.workloads:
            labels = {**_named(device.identity), **workload.labels(scheduled=fleet.config.scheduled)}
            lines.add(readings.WORKLOAD_INFO, lines.row(device.labels, labels), 1)
    for device in host.devices if verdicts else ():
        lines.add(
            readings.DEVICE_STATE, lines.row(device.labels, {**_named(device.identity), "state": device.state}), 1
        )
    if verdicts and host.expected:
        row = lines.row(host.labels, {})
        lines.add(readings.HOST_DEVICES, row, host.present)
        lines.add(readings.HOST_DEVICES_EXPECTED, row, host.expected)
    if verdicts and host.maintenance:
        lines.add(readings.HOST_MAINTENANCE, lines.row(host.labels, {}), 1)
    columns, rows = _shared_columns(tuple([column for column, _ in cells])), np.array([r for _, r in cells], np.int32)
    return HostSeries(lines.layout().packed(), measured, columns, rows, lines.constants(measured))


def _add_readings(lines: _Lines, fleet: FleetView, host: HostView, *, verdicts: bool) -> None:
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
        yield from ((each.labels, _named(each.identity)) for each in host.devices)
    else:
        for part in host.parts[scope]:
            own = {**_named(host.owner(part)), scope: part.name, "peer": part.peer, "peer_port": part.peer_port}
            yield host.devices[part.position].labels if part.position >= 0 else host.labels, own


def with_states(series: HostSeries, old: HostView, new: HostView) -> HostSeries | None:
    """For a view that differs from the old one in its devices' states alone. None if the series must be made afresh."""
    layout, families = series.layout, series.layout.schema.families
    if old.present != new.present or readings.DEVICE_STATE not in families or "state" in layout.summary.external:
        return None
    at = families.index(readings.DEVICE_STATE)
    if len(layout.backs[at]) != len(new.devices) or any("state" in each.labels for each in new.devices):
        return None
    # A quote inside a label's value is escaped, so this can only match the label itself. It sorts into the back.
    backs = tuple(
        row.replace(b',state="%b"' % before.state.encode(), b',state="%b"' % after.state.encode())
        for row, before, after in zip(layout.backs[at], old.devices, new.devices, strict=True)
    )
    return series._replace(layout=replace(layout, backs=(*layout.backs[:at], backs, *layout.backs[at + 1 :])))


class FindingSeries:
    """One host's findings. Their labels seldom change, so in a storm only the new ones are rendered."""

    def __init__(self, fleet: FleetView, host: HostView) -> None:
        self._lines = _Lines(fleet, host)
        self._rows: dict[tuple[object, ...], tuple[bytes, bytes]] = {}
        self._rendered = 0

    @property
    def is_outgrown(self) -> bool:
        """Whether it holds on to many rows of findings that have gone."""
        return self._rendered > 4 * len(self._rows) + 16

    def snapshot(self, host: HostView) -> Snapshot:
        """A fault that is repaired has been seen for long enough, so it is not held."""
        lines, known, self._rows = self._lines, self._rows, {}
        lines.families = {}
        for finding, target in _with_targets(host, (each for each in host.findings if each.ending != "repaired")):
            key = (finding.id, finding.severity, finding.action, finding.follows, finding.identity, *target.items())
            row, info = self._rows[key] = known.get(key) or self._render(finding, target)
            lines.add(readings.FINDING, row, 1)
            lines.add(readings.FINDING_INFO, info, 1)
            if not finding.is_open:
                lines.add(readings.FINDING_ENDED, row, 1)
        return Snapshot(lines.layout(), lines.constants(), 0)

    def _render(self, finding: Finding, target: Labels) -> tuple[bytes, bytes]:
        self._rendered += 1
        labels = {"finding": finding.kind, "severity": finding.severity, "link": finding.link, "code": finding.code}
        labels |= _named(finding.identity)
        return self._lines.row(target, labels), self._lines.row(target, labels | _details(finding))


def _with_targets(host: HostView, findings: Iterable[Finding]) -> Iterator[tuple[Finding, Labels]]:
    by_card = {each.card: each.labels for each in host.devices}
    by_source = {each.source_id(host.name): {**each.labels, "host": host.name} for each in host.targets}
    for finding in findings:
        own = by_source.get(finding.source) if finding.source else by_card.get(finding.card)
        yield finding, own or host.labels


def _details(finding: Finding) -> dict[str, str]:
    card, first = finding.identity, finding.workloads[: finding.first_hit]
    return {
        "action": finding.action,
        "summary": finding.summary,
        "model": card.model,
        "serial": card.serial,
        "bus_id": card.bus_id,
        "peer": finding.peer,
        "peer_port": finding.peer_port,
        "workload": ", ".join(dict.fromkeys(map(str, first))),
        "user": ", ".join(dict.fromkeys(each.user for each in first if each.user)),
        "follows": finding.follows,
    }
