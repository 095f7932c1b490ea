"""Whether a host and each of its devices is there, from what all of its targets show."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from federator.config.fleet import FleetConfig
from federator.core.findings.journal import Journal
from federator.core.inventory.host import Condition, Device, FindingKey, Host
from federator.core.inventory.source import HostSource
from federator.formats.units import format_duration

REMEMBER_SECONDS = 30 * 86400.0


@dataclass(slots=True)
class Presence:
    conditions: list[Condition] = field(default_factory=list)
    due: float = math.inf


def known_sources(host: Host) -> list[HostSource]:
    """The targets known to have this host's devices. A change of config takes that knowledge away."""
    exporters, shown_by = host.exporters, dict(host.record.shown_by)
    confirmed = [
        each
        for each in exporters
        if each.confirmed
        and not each.target.ended
        and (each.status != "empty" or each.blank or each.unrecognised or shown_by.get(each.id) == each.target.config)
    ]
    return confirmed or [each for each in exporters if each.status in ("pending", "failing") or each.blank]


def is_complete(sources: Sequence[HostSource]) -> bool:
    """Whether a device that no target shows is really not there."""
    return all(each.status == "good" and each.bound and not each.bound.claimed_only for each in sources)


def expected(host: Host) -> int:
    known, told = len(host.devices), max((each.target.expected for each in host.exporters), default=0)
    retired = len(host.record.devices) - known
    return max(known, told - retired) if known or not host.record.key.vendor else 0


def while_here(
    host: Host, sources: Sequence[HostSource], config: FleetConfig, journal: Journal, now: float
) -> Presence:
    record, presence = host.record, Presence()
    if record.gone_since is not None and any(each.status != "pending" for each in sources):
        if record.retired and not any(each.confirmed for each in sources):
            return presence
        record.gone_since, record.retired = None, False
        journal.host_changed(record)
    all_dark = len(host.devices) > 1 and all(each.dark and not each.blanked for each in host.devices.values())
    for device in host.devices.values():
        if device.is_present:
            device.absent_since = None
            if device.record.lost_since is not None:
                device.record.lost_since = None
                journal.host_changed(record)
        elif device.record.lost_since is None and not all_dark:
            presence.due = min(presence.due, _judge_absent(host, device, sources, config, journal, now))
        if device.record.lost_since is not None and not record.retired:
            presence.conditions.append(_lost(device))
    presence.conditions += _exporter_conditions(sources, config, now if all_dark else None)
    if shortfall := _shortfall(host, sources, config, now):
        presence.conditions.append(shortfall)
    return presence


def _lost(device: Device) -> Condition:
    what = "has no live sensor" if device.dark else "is missing"
    key = FindingKey("device_lost", device.record.card)
    return Condition(key, device.record.lost_since or 0, f"{device.record.identity} {what}")


def _judge_absent(
    host: Host, device: Device, sources: Sequence[HostSource], config: FleetConfig, journal: Journal, now: float
) -> float:
    """Returns when to look again. Failed scrapes neither start the device's clock nor stop it."""
    if not is_complete(sources):
        return math.inf
    record = device.record
    watchers = [each for each in sources if each.would_report(record)]
    silences = [each.silence for each in watchers if each.silence]
    stopped = [each.absent[record.identity.device] for each in silences if record.identity.device in each.absent]
    if device.absent_since is None:
        device.absent_since, device.absent_from_page = now, host.good_pages
    since = max(stopped) if stopped and len(silences) == len(watchers) else device.absent_since
    deadline = since + (config.lost_after if watchers else config.retire_after)
    # A pushing host that falls silent says nothing about one card, so its clock is its last push.
    overdue = min([now, *(each.newest for each in silences)]) >= deadline
    if not overdue or (host.good_pages == device.absent_from_page and not stopped):  # one page may be a glitch
        host.watchful = True
        return deadline if deadline > now else math.inf
    if watchers:
        record.lost_since = since
        journal.host_changed(host.record)
    else:
        record.retired = host.needs_wiring = True
        journal.record(
            host.record, "retired", f"{record.identity} is retired: no target is set up to show it", now, record
        )
    return math.inf


def _exporter_conditions(
    sources: Sequence[HostSource], config: FleetConfig, dark_at: float | None
) -> Iterator[Condition]:
    for source in sources:

        def about(kind: str, since: float, what: str, wait: float = 0, source: HostSource = source) -> Condition:
            return Condition(FindingKey(kind, source=source.id), since, f"{source} {what}", wait)

        if source.status == "failing" and not source.excused:
            yield about("exporter_down", source.since, f"is down: {source.error}", config.down_after)
        elif source.status == "empty":
            yield about("exporter_empty", source.since, "shows no device", config.down_after)
        elif source.status == "good" and dark_at is not None:
            yield about("exporter_empty", dark_at, "shows no live sensor on any device", config.down_after)
        if source.is_flaky:
            yield about("exporter_flaky", source.since, "fails most of its scrapes")
        if source.ambiguous_since is not None:
            yield about(
                "exporter_ambiguous", source.ambiguous_since, "shows the devices of one machine, then of another"
            )


def _shortfall(host: Host, sources: Sequence[HostSource], config: FleetConfig, now: float) -> Condition | None:
    """Cards that were expected and have never been seen."""
    told, known = max(each.target.expected for each in sources), len(host.record.devices)
    if not 0 < known < told:
        host.shortfall = None
    elif is_complete(sources):
        since, page = host.shortfall = host.shortfall or (now, host.good_pages)
        if host.good_pages > page or FindingKey("device_lost") in host.findings:
            evidence = f"{told} devices are expected, and only {known} have ever been seen"
            summary = "has fewer devices than expected"
            return Condition(FindingKey("device_lost"), since, evidence, config.lost_after, summary=summary)
        host.watchful = True
    return None


def while_gone(host: Host, config: FleetConfig, journal: Journal, now: float) -> Presence:
    """Lost cards and hardware faults stay open, since an exporter's pod may only be restarting."""
    record = host.record
    host.shortfall = None
    if record.gone_since is None:
        record.gone_since = now
        journal.host_changed(record)
        for finding in host.open_findings():
            if finding.until_repaired or (finding.kind == "device_lost" and finding.card):
                message = f"no longer watched, as the host has left discovery: {finding.evidence}"
                journal.record_finding(finding, "unwatched", now, message)
    for device in host.devices.values():
        device.absent_since = None
    presence = Presence([_lost(each) for each in host.devices.values() if each.record.lost_since is not None])
    if not record.retired and now < record.gone_since + config.retire_after:
        evidence = f"no target shows this host; it retires {format_duration(config.retire_after)} after it left"
        presence.conditions.append(Condition(FindingKey("host_gone"), record.gone_since, evidence))
        presence.due = record.gone_since + config.retire_after
        return presence
    if not record.retired:
        record.retired = True
        journal.record(record, "retired", "the host is retired: no target has shown it since it left", now)
    presence.due = record.gone_since + REMEMBER_SECONDS
    return presence
