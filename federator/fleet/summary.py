"""Hosts, devices and findings as plain data, for the API."""

from collections import Counter
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Any, get_args

from federator.config.fleet import Idle
from federator.fleet.blind import Blind, blind_checks
from federator.fleet.findings import KINDS, SEVERITIES
from federator.fleet.host import PRESENT, Host, State
from federator.fleet.records import Event, Finding, Link, Record
from federator.fleet.reporter import Reporter
from federator.fleet.roll import owner
from federator.formats.readings import READINGS
from federator.steps import Steps

Json = dict[str, Any]
Wall = Callable[[float], float]


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def is_free(attached: float | None, utilization: float | None, memory: float | None, idle: Idle) -> bool:
    """For a device that is ok and has no workload. With none of these readings it is not free."""
    if attached is None and utilization is None and memory is None:
        return False
    return not attached and (utilization or 0) < idle.utilization_below and (memory or 0) < idle.memory_below


def free_devices(host: Host, idle: Idle) -> set[Record]:
    free = set()
    columns: dict[Reporter, list[Sequence[float | None]]] = {}
    for record, (reporter, position) in host.suppliers.items():
        unit = reporter.unit
        if unit and not unit.devices[position].workloads and host.states.get(record) == "ok":
            if reporter not in columns:
                columns[reporter] = [
                    unit.by_device(name, reporter.values) for name in ("allocated", "utilization", "memory_used")
                ]
            attached, utilization, memory = columns[reporter]
            if is_free(attached[position], utilization[position], memory[position], idle):
                free.add(record)
    return free


def totals(hosts: Sequence[Host], idle: Idle, relayed: Sequence[Json] = ()) -> Steps[Json]:
    states = Counter(dict.fromkeys(get_args(State), 0))
    findings = Counter(dict.fromkeys(SEVERITIES, 0))
    blind: Counter[Blind] = Counter()
    expected = free = 0
    for host in hosts:
        states.update(host.states.values())
        findings.update(finding.severity for finding in host.record.findings)
        blind.update(blind_checks(host))
        expected += host.expected
        free += len(free_devices(host, idle))
        yield
    states.update(device["state"] for each in relayed for device in each["devices"])
    findings.update(finding["severity"] for each in relayed for finding in each["findings"])
    return {
        "hosts": len({host.record.name for host in hosts} | {each["host"] for each in relayed}),
        "devices": sum(states[state] for state in PRESENT),
        "expected": expected + sum(each["expected"] for each in relayed),
        "free": free + sum(each["free"] for each in relayed),
        "states": dict(states),
        "findings": dict(findings),
        "blind": [{**each._asdict(), "devices": count} for each, count in sorted(blind.items())],
    }


def in_trouble(host: Host) -> bool:
    return bool(host.record.findings) or sum(state == "ok" for state in host.states.values()) < host.expected


def describe_host(host: Host, idle: Idle, wall: Wall, *, links: bool) -> Json:
    free, readings, found_links = free_devices(host, idle), *_values(host)
    findings = sorted(host.record.findings, key=lambda each: (SEVERITIES.index(each.severity), each.since))
    devices = []
    for record, state in host.states.items():
        reporter, position = host.suppliers.get(record, (None, 0))
        workloads = reporter.unit.devices[position].workloads if reporter and reporter.unit else ()
        devices.append(
            {
                **record.labels(),
                **record.info(),
                "state": state,
                "free": record in free,
                "workloads": [{"name": str(workload), **workload._asdict()} for workload in workloads],
                "readings": readings.get(record, {}),
            }
        )
    return {
        "host": host.record.name,
        "vendor": host.record.vendor,
        "labels": host.record.labels,
        "present": sum(state in PRESENT for state in host.states.values()),
        "expected": host.expected,
        "free": len(free),
        "note": _why_unknown(host) if "unknown" in host.states.values() else "",
        "devices": devices,
        "chassis": readings.get(None, {}),
        **({"links": found_links} if links else {}),
        "findings": [_finding(host, finding, wall) for finding in findings],
    }


def _values(host: Host) -> tuple[dict[Record | None, Json], list[Json]]:
    """Each device's readings, the chassis's under None, and the links."""
    readings: dict[Record | None, Json] = {}
    links: dict[str, Json] = {}
    for reporter in sorted(host.reporters, key=lambda each: each.rank):
        unit = reporter.unit
        for name, values in unit.read(reporter.values).items() if unit and reporter.status == "good" else ():
            for slot, value in zip(unit.columns[name].slots if unit else (), values, strict=True):
                record = reporter.records[slot.device] if slot.device >= 0 else None
                if value is None or not READINGS[name].family or (record and record not in host.suppliers):
                    continue
                number = float(f"{value:.15g}")
                if READINGS[name].part == "link":
                    key = owner(record, slot.index_label) + slot.part
                    known = host.record.links.get(key, Link())
                    about = {
                        "device": slot.index_label,
                        "link": slot.part,
                        "peer": known.peer,
                        "peer_port": known.peer_port,
                    }
                    links.setdefault(key, about).setdefault(name.removeprefix("link_"), number)
                elif slot.part:
                    readings.setdefault(record, {}).setdefault(name, {}).setdefault(slot.part, number)
                else:
                    readings.setdefault(record, {}).setdefault(name, number)
    return readings, list(links.values())


def _why_unknown(host: Host) -> str:
    if host.record.gone_since is not None or not host.reporters:
        return "no target shows this host"
    for reporter in host.reporters:
        rule = reporter.unit.profile.claimed_only if reporter.unit and reporter.unit.claimed_only else None
        reasons = {
            "pending": "has not been heard from yet",
            "failing": f"is down: {reporter.error}",
            "empty": "shows no device",
            "doubted": "shows another machine's devices",
            "good": f"leaves devices out: {rule.cause}" if rule else "",
        }
        if reasons[reporter.status] and reporter.firm:
            return f"{reporter} {reasons[reporter.status]}"
    return "some devices are missing from the last readings"


def _finding(host: Host, finding: Finding, wall: Wall) -> Json:
    return {
        "finding": finding.kind,
        "severity": finding.severity,
        "host": host.record.name,
        **{name: finding.device.get(name, "") for name in ("device", "uuid", "serial", "bus_id", "model")},
        "link": finding.link,
        "code": finding.code,
        "workloads": finding.workloads,
        "since": timestamp(wall(finding.since)),
        "ended": None if finding.ended is None else timestamp(wall(finding.ended)),
        "evidence": finding.evidence,
        "advice": KINDS[finding.kind].advice,
    }


def describe_event(event: Event) -> Json:
    fixed = {"id": event.id, "time": timestamp(event.time), "host": event.host, "event": event.event}
    return {**fixed, "message": event.message, **event.details}
