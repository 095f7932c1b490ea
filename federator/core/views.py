"""Make a host's view from what is held of it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import cast

import numpy as np
from xxhash import xxh3_64_intdigest

from federator.core.inventory import anonymity, presence
from federator.core.readings.table import NO_DEVICE, NO_VALUES, Table, as_rows
from federator.core.state.host import Card, Host
from federator.core.state.source import HostSource
from federator.core.states import state_of
from federator.formats.verdicts import SEVERITIES
from federator.model.findings import Finding, Fitness, Maintenance
from federator.model.fitness import describe_faults, fit
from federator.model.identity import PRESENT
from federator.model.names import short_name
from federator.model.records import shared
from federator.model.views import Blind, DeviceView, HostView, Part, Rows

# While one of these is open, an exporter's readings cannot be trusted.
_BLINDING = frozenset("exporter_down exporter_empty exporter_ambiguous exporter_frozen host_gone host_down".split())
_DOUBTS = {
    "widespread": "most hosts have that, so the check or the driver may be at fault",
    "age": "it was there when the card was first seen, and may be long repaired",
}
Parts = Mapping[str, Sequence[Part]]
shared_part = lru_cache(maxsize=8192)(Part)


def known_digest(table: Table, rows: Mapping[str, Rows]) -> int:
    """Columns are only ever added, so a value keeps its place in this."""
    cells = (np.nonzero(~np.isnan(table.blocks[scope].values[own])) for scope, own in rows.items())
    return xxh3_64_intdigest(b"|".join(axis.tobytes() for each in cells for axis in each))


def worst_first(finding: Finding) -> tuple[object, ...]:
    return finding.ended is not None, SEVERITIES.index(finding.severity), finding.since


def view_of(host: Host, known: int, blind: tuple[Blind, ...], parts: Parts | None = None) -> HostView:
    """`parts` may be those of the view before, unless the host was bound since."""
    record = host.record
    labels = {source: source.labels_for(record.key.name) for source in host.exporters}
    devices = tuple(
        DeviceView(
            card,
            each.identity,
            each.state,
            each.holders if each.is_present else (),
            labels[each.source] if each.source else record.labels,
            () if each.is_present else each.workloads,
        )
        for card, each in host.cards.items()
    )
    good = [each for each in host.exporters if each.status == "good"]
    findings, expected = tuple(sorted(host.findings.values(), key=worst_first)), presence.expected(host)
    note = _why_unknown(host) if any(each.state == "unknown" for each in devices) or not record.key.vendor else ""
    fitness, runs = fitness_of(devices, expected, findings, note, host.maintenance), host.placement.runs
    minors = tuple([each.minor for each in host.cards.values()])
    return HostView(
        record.id,
        record.key,
        record.labels,
        tuple(each.target for each in labels),
        min((each.target.key for each in labels), default=-1),
        devices,
        _parts(host) if parts is None else parts,
        host.rows.rows,
        known,
        expected,
        findings,
        fitness,
        note,
        _warnings(host),
        blind,
        any(each.bound and "allocated" in each.bound.columns for each in good),
        maintenance=host.maintenance,
        anonymous_until=anonymity.until(record),
        anonymous_cards=shared(frozenset([name for name, each in host.cards.items() if each.record.anonymous])),
        minors=() if None in minors else shared(cast("tuple[int, ...]", minors)),
        state=state_of(fitness, findings, host.maintenance, record.node, host.out_of_service),
        node=record.node,
        node_is_old=record.node is not None and not host.node_is_heard,
        out_of_service=host.out_of_service,
        tells_allocation=record.tells_allocation or host.placement.complete,
        has_unplaced_job=any(each.is_unplaced for each in runs),
    )


def fitness_of(
    devices: Sequence[DeviceView], expected: int, findings: Sequence[Finding], note: str, planned: Maintenance | None
) -> Fitness:
    """Decide whether a host is fit for a job. A known fault stands while its exporter is down."""
    if planned and planned.drains:
        return Fitness("unfit", f"it is under maintenance: {planned.reason}")
    if faults := [each for each in findings if each.is_open and each.is_hardware_fault and not each.doubt]:
        return Fitness("unfit", describe_faults(faults))
    for doubt, why in _DOUBTS.items():
        if faults := [each for each in findings if each.is_open and each.needs_repair and each.doubt == doubt]:
            return Fitness("unknown", f"{describe_faults(faults)}; {why}")
    if blinding := next((each for each in findings if each.is_open and each.kind in _BLINDING), None):
        return Fitness("unknown", note or f"it {blinding.summary}")
    present = sum(each.state in PRESENT for each in devices)
    if note or not present:
        return Fitness("unknown", note or "it shows no device")
    return fit(present) if present >= expected else Fitness("unknown", f"only {present} of {expected} devices are seen")


def outline(host: Host) -> HostView:
    """Make the view of a departed host: enough to choose it by name or by labels, and to list its faults."""
    host.cards = {each.record.id: each for each in host.known.values() if not each.record.retired}
    return view_of(host, 0, ())


def _parts(host: Host) -> Parts:
    positions = {each.record.number: at for at, each in enumerate(host.cards.values())}
    owners: dict[int, Card | Host] = {**host.known, NO_DEVICE: host}
    peers = {(number, *at): peer for number, owner in owners.items() for at, peer in owner.record.peers}
    return {
        scope: shared(
            tuple([shared_part(positions.get(at.number, -1), at.device, at.part, *peers.get(at, ())) for at in places])
        )
        for scope, places in host.rows.places.items()
        if scope not in ("host", "device")
    }


def unseen(view: HostView, note: str) -> HostView:
    """Keep the view's findings and none of its readings, since its rows may be another host's by now."""
    devices = tuple(each._replace(state="unknown", workloads=()) for each in view.devices)
    rows = {"host": as_rows([NO_VALUES]), "device": as_rows([NO_VALUES] * len(devices))}
    verdict = fitness_of(devices, view.expected, view.findings, note, view.maintenance)
    return replace(view, devices=devices, parts={}, rows=rows, known=0, note=note, fitness=verdict)


def _why_unknown(host: Host) -> str:
    if host.record.gone_since is not None or not host.exporters:
        return "no target shows this host"
    for source in host.exporters:
        rule = source.bound.profile.claimed_only if source.bound and source.bound.claimed_only else None
        reasons = {
            "pending": "has not been heard from yet",
            "failing": f"is down: {source.error}",
            "empty": "shows no device",
            "swapped": "shows another machine's devices",
            "good": f"leaves devices out: {rule.cause}" if rule else "",
        }
        if reasons[source.status] and source.confirmed:
            return f"{source} {reasons[source.status]}"
    if any(each.frozen for each in host.cards.values()):
        return "some devices have lost readings, and the rest have not moved since"
    if any(each.has_no_sensors for each in host.cards.values()):
        return "some devices are listed with no live sensor"
    return "some devices are missing from the last readings"


def _warnings(host: Host) -> tuple[str, ...]:
    """What is wrong with the set-up, and not with the hardware."""
    good = [each for each in host.exporters if each.status == "good" and each.bound]
    found = [f"job {each.target.job}: {text}" for each in good if each.bound for text in each.bound.warnings]
    short = short_name(host.record.key.name)
    found += [
        f"{each} shows the cards of {host.record.key.name}, so they are counted once, under that name"
        for each in good
        if each.bound and short_name(each.bound.host) != short
    ]
    indexes: dict[str, HostSource] = {}
    for source in good if len(good) > 1 else ():
        for card in host.cards.values():
            own = card.record.identity
            if card.source is source and own.uuid and indexes.setdefault(own.device, source) is not source:
                found.append(
                    f"two machines seem to share the name {host.record.key.name}: {indexes[own.device]} and {source} "
                    "show different cards under the same numbers; give each its own `host` or `cluster` label"
                )
                break
    return tuple(dict.fromkeys(found))
