"""Make a host's view from what is held of it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
from xxhash import xxh3_64_intdigest

from federator.core.inventory import anonymity, presence
from federator.core.inventory.host import Device, Host
from federator.core.inventory.records import HostRecord, Peer, shared
from federator.core.inventory.source import HostSource
from federator.core.readings.table import NO_VALUES, Table, as_rows
from federator.formats.verdicts import SEVERITIES
from federator.model.findings import Finding
from federator.model.views import Blind, DeviceView, HostView, Part, Rows

_NO_PEER = Peer()
Parts = Mapping[str, Sequence[Part]]
shared_part = lru_cache(maxsize=8192)(Part)


def known_digest(table: Table, rows: Mapping[str, Rows]) -> int:
    """Columns are only ever added, so a value keeps its place in this."""
    cells = (np.nonzero(~np.isnan(table.blocks[scope].values[own])) for scope, own in rows.items())
    return xxh3_64_intdigest(b"|".join(axis.tobytes() for each in cells for axis in each))


def worst_first(finding: Finding) -> tuple[object, ...]:
    return finding.ended is not None, SEVERITIES.index(finding.severity), finding.since


def view_of(host: Host, known: int, blind: tuple[Blind, ...], parts: Parts | None = None) -> HostView:
    """`parts` may be those of the view before, unless the host was wired since."""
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
        for card, each in host.devices.items()
    )
    good = [each.bound for each in host.exporters if each.bound and each.status == "good"]
    return HostView(
        record.id,
        record.key,
        record.labels,
        tuple(each.target for each in host.exporters),
        min((each.target.key for each in host.exporters), default=-1),
        devices,
        _parts(host) if parts is None else parts,
        host.rows.rows,
        known,
        presence.expected(host),
        tuple(sorted(host.findings.values(), key=worst_first)),
        _why_unknown(host) if any(each.state == "unknown" for each in devices) or not record.key.vendor else "",
        _warnings(host),
        blind,
        any("allocated" in each.columns for each in good),
        maintenance=host.maintenance,
        anonymous_until=anonymity.until(record),
    )


def outline(record: HostRecord) -> HostView:
    """Of a host that is on disk only: enough to choose it by name or by labels."""
    return view_of(
        Host(record, devices={each.card: Device(each) for each in record.devices if not each.retired}), 0, ()
    )


def _parts(host: Host) -> Parts:
    positions, peers = {each.record.number: at for at, each in enumerate(host.devices.values())}, host.record.peers
    return {
        scope: shared(
            tuple(
                [
                    shared_part(positions.get(at.number, -1), at.device, at.part, *peers.get(at, _NO_PEER))
                    for at in places
                ]
            )
        )
        for scope, places in host.rows.places.items()
        if scope not in ("host", "device")
    }


def unseen(view: HostView, note: str) -> HostView:
    """With its findings, and no readings: its rows may be another's by now."""
    devices = tuple(each._replace(state="unknown", workloads=()) for each in view.devices)
    rows = {"host": as_rows([NO_VALUES]), "device": as_rows([NO_VALUES] * len(devices))}
    return replace(view, devices=devices, parts={}, rows=rows, known=0, note=note)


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
    if any(each.dark for each in host.devices.values()):
        return "some devices are listed with no live sensor"
    return "some devices are missing from the last readings"


def _warnings(host: Host) -> tuple[str, ...]:
    """What is wrong with the set-up, and not with the hardware."""
    good = [each for each in host.exporters if each.status == "good" and each.bound]
    found = [f"job {each.target.job}: {text}" for each in good if each.bound for text in each.bound.warnings]
    short = host.record.key.name.lower().partition(".")[0]
    found += [
        f"{each} shows the cards of {host.record.key.name}, so they are counted once, under that name"
        for each in good
        if each.bound and each.bound.host.lower().partition(".")[0] != short
    ]
    indexes: dict[str, HostSource] = {}
    for source in good if len(good) > 1 else ():
        for device in host.devices.values():
            own = device.record.identity
            if device.source is source and own.uuid and indexes.setdefault(own.device, source) is not source:
                found.append(
                    f"two machines seem to share the name {host.record.key.name}: {indexes[own.device]} and {source} "
                    "show different cards under the same numbers; give each its own `host` or `cluster` label"
                )
                break
    return tuple(dict.fromkeys(found))
