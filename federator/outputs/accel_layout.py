"""Which `accel_*` series one host has, with their labels."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import compress
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from federator.formats import readings
from federator.formats.families import Family
from federator.formats.labels import Labels
from federator.formats.readings import Reading
from federator.model.findings import Finding
from federator.model.identity import Identity
from federator.model.views import FleetView, HostView, Rows
from federator.relabel.samples import merge
from federator.series.layout import Layout, RowMaker, Snapshot, schema_of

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


class _Lines:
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
            labels = {**_named(device.identity), **workload.labels(scheduled=bool(fleet.config.schedulers))}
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
        lines.add(
            readings.HOST_MAINTENANCE, lines.row(host.labels, {} if host.maintenance.drains else {"drain": "no"}), 1
        )
    if verdicts and (out := out_labels(host)):
        lines.add(readings.HOST_OUT, lines.row(host.labels, out), 1)
    columns, rows = _shared_columns(tuple([column for column, _ in cells])), np.array([r for _, r in cells], np.int32)
    return HostSeries(lines.layout(), measured, columns, rows, lines.constants(measured))


def out_labels(host: HostView) -> Labels:
    """Of `accel_host_out`. A faulty host's reason is left out, since its findings have series of their own."""
    name, reason, by, _, remedy = host.state
    if name == "in_service":
        return {}
    return {"state": name, "reason": "" if name == "faulty" else reason[:_REASON_LENGTH], "by": by, "remedy": remedy}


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


class _Rendered(NamedTuple):
    finding: Finding
    target: Labels
    row: bytes
    info: bytes


# All else that a label shows is fixed by the id.
_labelled_by = attrgetter("severity", "action", "follows", "devices", "doubt", "identity")
_SCHEMAS = [schema_of(readings.OF_FINDINGS[:count]) for count in range(4)]


class FindingSeries:
    """The findings of one host with these targets. In a storm only the new ones are rendered."""

    def __init__(self, fleet: FleetView, host: HostView) -> None:
        self.targets = host.targets
        self._lines = _Lines(fleet, host)
        self._known: dict[str, _Rendered] = {}
        self._rows: set[bytes] = set()

    def snapshot(self, host: HostView) -> Snapshot:
        """A fault that is repaired has been seen for long enough, so it is not held."""
        by_card = {each.card: each.labels for each in host.devices}
        by_source = {each.source_id(host.name): {**each.labels, "host": host.name} for each in host.targets}
        before, self._known = self._known, {}
        for finding in host.findings:
            if finding.ending != "repaired":
                target = (by_source.get(finding.source) if finding.source else by_card.get(finding.card)) or host.labels
                known = before.get(finding.id)
                if known is None or known.finding is not finding or known.target is not target:
                    known = self._render(finding, target, known)
                self._known[finding.id] = known
        every = self._known.values()
        ended = [each.row for each in every if each.finding.ended is not None]
        runs = [
            tuple(dict.fromkeys(run))
            for run in ([each.row for each in every], [each.info for each in every], ended)
            if run
        ]
        rows, maker = set().union(*runs), self._lines.maker
        maker.forget(self._rows - rows)
        self._rows = rows
        layout = Layout(_SCHEMAS[len(runs)], tuple(runs), maker.summary({}))
        return Snapshot(layout, tuple([b"1\n" * len(run) for run in runs]), 0)

    def _render(self, finding: Finding, target: Labels, old: _Rendered | None) -> _Rendered:
        if old and old.target == target and _labelled_by(old.finding) == _labelled_by(finding):
            return _Rendered(finding, target, old.row, old.info)
        labels = {"finding": finding.kind, "severity": finding.severity, "link": finding.link, "code": finding.code}
        labels |= _named(finding.identity)
        row = self._lines.row
        return _Rendered(finding, target, row(target, labels), row(target, labels | _details(finding)))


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
        "incident": finding.incident,
        "devices": ",".join(finding.devices),
        "doubt": finding.doubt,
    }
