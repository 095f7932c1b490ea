"""The one serialiser of hosts, devices, findings and events. Every JSON route, and so the page and `status`, use it."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, datetime
from typing import Any, get_args

from federator.formats.verdicts import SEVERITIES
from federator.model.findings import LINK_DOWN, Event, Finding, Maintenance
from federator.model.identity import PRESENT, State
from federator.model.incidents import Incident, incidents
from federator.model.nodes import StateName
from federator.model.views import FleetView, HostView, Part
from federator.profiles.devices import Workload
from federator.reports.wording import what, what_happened
from federator.steps import Steps

Json = dict[str, Any]
# A machine with several vendors' devices is counted under the last of their states.
_RANKS: dict[StateName, int] = {"in_service": 0, "still_out": 1, "out_of_use": 2, "faulty": 3}


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def totals(fleet: FleetView, hosts: Sequence[HostView], worked_on: Sequence[HostView] = ()) -> Steps[Json]:
    """Add up the hosts. Of those that are `worked_on`, only their states and their free devices count."""
    states = Counter(dict.fromkeys(get_args(State), 0))
    findings = Counter(dict.fromkeys(SEVERITIES, 0))
    incidents_by_severity = findings.copy()
    free, unknown_allocation = sum(sum(fleet.free(host)) for host in worked_on), 0
    allocated = fleet.readings["device"].column("allocated")
    is_allocation_known = (allocated >= 0).tolist()
    for host in hosts:
        for device in host.devices:
            states[device.state] += 1
        if host.findings:
            findings.update(finding.severity for finding in host.open_findings)
            incidents_by_severity.update(each.gravest.severity for each in incidents(host.open_findings))
        free += sum(fleet.free(host))
        unknown_allocation += host.expected - sum([is_allocation_known[row] for row in host.rows["device"].tolist()])
        yield
    blind = [
        {"check": check, "vendor": vendor, "link": link, "remedy": remedy, "devices": count}
        for (check, vendor, link, remedy), count in sorted(blind_counts(hosts).items())
    ]
    by_state = _host_states([*hosts, *worked_on])
    return {
        "hosts": sum(by_state.values()),
        "host_states": by_state,
        "devices": sum(states[state] for state in PRESENT),
        "expected": sum(host.expected for host in hosts),
        "never_seen": sum(max(0, host.expected - len(host.devices)) for host in hosts),
        "never_answered": sum(not (host.key.vendor or host.devices) for host in hosts),
        "free": free,
        "allocation_unknown": unknown_allocation,
        "states": dict(states),
        "findings": dict(findings),
        "incidents": dict(incidents_by_severity),
        "blind": blind,
    }


def _host_states(hosts: Iterable[HostView]) -> dict[StateName, int]:
    """Count the machines in each state."""
    machines = {host.key.machine: host.state.name for host in sorted(hosts, key=lambda each: _RANKS[each.state.name])}
    return dict.fromkeys(_RANKS, 0) | Counter(machines.values())


def blind_counts(hosts: Iterable[HostView]) -> Counter[tuple[str, str, str, str]]:
    """Devices, by check, vendor, kind of link and remedy."""
    counts: Counter[tuple[str, str, str, str]] = Counter()
    for (vendor, blind), alike in Counter((host.key.vendor, host.blind) for host in hosts).items():
        for each in blind:
            counts[each.check, vendor, each.link, each.remedy] += each.devices * alike
    return counts


def describe_host(
    fleet: FleetView, host: HostView, *, links: bool = False, brief: Collection[str] | None = None
) -> Json:
    """With `brief`, only those readings, and only what the heatmap draws."""
    served = fleet.served if brief is None else fleet.served.intersection(brief)

    def readings(scope: str) -> list[dict[str, float]]:
        return fleet.readings[scope].of(host.rows[scope], served) if scope in host.rows else []

    devices, free = [], fleet.free(host)
    limits = fleet.temperature_limits[host.rows["device"]].tolist() if "temperature" in served else []
    for position, (device, own, is_free) in enumerate(zip(host.devices, readings("device"), free, strict=True)):
        card = device.identity
        named = (
            card._asdict() | {"card": device.card} if brief is None else {"device": card.device, "model": card.model}
        )
        workloads = [_workload(each) if brief is None else _searchable(each) for each in device.workloads]
        if limits:
            named = named | {"overheats_above": limits[position]}
        if device.last_workloads:
            named = named | {"last_workloads": list(map(_workload, device.last_workloads))}
        devices.append({**named, "state": device.state, "free": is_free, "workloads": workloads, "readings": own})
    chassis: Json = readings("host")[0]
    for part, own in zip(host.parts.get("sensor", ()), readings("sensor"), strict=True):
        for name, value in own.items():
            chassis.setdefault(name, {})[part.name] = value
    out = host.out_of_service
    described: Json = {
        "host": host.name,
        "vendor": host.key.vendor,
        "cluster": host.key.cluster,
        "present": host.present,
        "expected": host.expected,
        "free": sum(free),
        "note": host.note,
        "state": host.state.name,
        "state_is_old": host.node_is_old,
        "out": None if host.state.name == "in_service" else _out(host),
        "worked_on": host.is_worked_on,
        "maintenance": host.maintenance and describe_maintenance(host.maintenance),
        "out_of_service": out and out._asdict() | {"since": timestamp(out.since)},
        "devices": devices,
        "chassis": chassis,
        "findings": [describe_finding(each) for each in host.findings],
        "incidents": describe_incidents(host.findings),
        **({"labels": host.labels} if brief is None else {}),
        **({"via": host.via} if host.via else {}),
    }
    if links:
        described["links"] = [
            {"device": host.owner(part).device, "link": part.name, "peer": part.peer, "peer_port": part.peer_port}
            | {name.removeprefix("link_"): value for name, value in own.items()}
            | {"unused": own.get("link_up") == 0 and _is_unused(fleet, host, part)}
            for part, own in zip(host.parts.get("link", ()), readings("link"), strict=True)
            if own
        ]
    return described


def _is_unused(fleet: FleetView, host: HostView, link: Part) -> bool:
    """Whether a link that is not up is no fault, since it has never been up and most of its siblings are not."""
    device = host.owner(link).device
    is_faulty = any(
        each.link == link.name if each.link else each.kind == LINK_DOWN
        for each in host.open_findings
        if each.identity.device in (device, "")
    )
    return not is_faulty and fleet.config.changes.get(LINK_DOWN, {}).get("enabled", True)


def _out(host: HostView) -> Json:
    """Why it is not in service. `node` is its scheduler's own word, where the state has another reason."""
    state, outage = host.state, host.node and host.node.outage
    node = outage and outage.reason != state.reason and {"reason": outage.reason, "by": outage.by}
    since = None if state.since is None else timestamp(state.since)
    return {"reason": state.reason, "by": state.by, "since": since, "remedy": state.remedy, "node": node or None}


def describe_maintenance(planned: Maintenance) -> Json:
    return {
        "reason": planned.reason,
        "author": planned.author,
        "claimed_author": planned.claimed_author,
        "since": timestamp(planned.since),
        "until": None if planned.until is None else timestamp(planned.until),
        "drains": planned.drains,
    }


def _workload(workload: Workload) -> Json:
    return {"name": str(workload), **workload._asdict()}


def _searchable(workload: Workload) -> Json:
    others = {"hpc_job": workload.hpc_job, "user": workload.user}
    return {"name": str(workload), **{name: value for name, value in others.items() if value}}


def _names(workloads: Iterable[Workload]) -> list[str]:
    return list(dict.fromkeys(map(str, workloads)))


def describe_finding(finding: Finding) -> Json:
    def when(time: float | None) -> str | None:
        return None if time is None else timestamp(time)

    card = finding.identity
    return {
        "id": finding.id,
        "finding": finding.kind,
        "state": "open" if finding.is_open else "ended",
        "subject": finding.subject,
        "severity": finding.severity,
        "action": finding.action,
        "summary": finding.summary,
        "what": what(finding),
        "host": finding.host.name,
        "card": finding.card,
        **{name: getattr(card, name) for name in ("device", "uuid", "serial", "bus_id", "model")},
        "link": finding.link,
        "code": finding.code,
        "workloads": _names(finding.workloads),
        "since": when(finding.since),
        "last": when(finding.last),
        "ended": when(finding.ended),
        "ending": finding.ending,
        "until": "repaired" if finding.until_repaired else "hold",
        "count": finding.count,
        "worst": finding.worst,
        "worst_at": when(finding.worst_at),
        "incident": finding.incident or finding.id,
        "follows": finding.follows,
        "doubt": finding.doubt or None,
        "spread": finding.spread,
        "evidence": finding.evidence,
        "advice": finding.advice,
    }


def describe_incidents(findings: Iterable[Finding]) -> list[Json]:
    return [_incident(each) for each in incidents(findings)] if findings else []


def _incident(whole: Incident) -> Json:
    """While any of its findings is open, the incident is told by those alone."""
    still_open = tuple(each for each in whole.findings if each.is_open)
    incident = Incident(still_open or whole.findings)
    one, is_of_one_card = incident.as_one(), len(incident.devices) == 1
    card = next(each for each in (one, *incident.findings) if each.identity.device) if is_of_one_card else None
    return {
        "id": whole.id,
        "finding": one.kind,
        "findings": [each.id for each in whole.findings],
        "severity": one.severity,
        "action": one.action,
        "host": one.host.name,
        "card": card.card if card else "",
        "device": card.identity.device if card else "",
        "what": what_happened(incident),
        "workloads": _names(one.workloads),
        "since": timestamp(whole.since),
        "ended": None if one.ended is None else timestamp(one.ended),
        "ending": one.ending,
    }


def describe_event(event: Event) -> Json:
    """What is empty is left out."""
    details = {
        "vendor": event.host.vendor,
        "cluster": event.host.cluster,
        "finding": event.finding,
        "finding_id": event.finding_id,
        "severity": event.severity,
        "action": event.action,
        "link": event.link,
        "code": event.code,
        **event.identity._asdict(),
        "card": event.card,
        "workload": ", ".join(_names(event.workloads)),
        "duration": event.duration,
        "author": event.author.name,
        "claimed_author": event.author.claimed,
    }
    fixed = {"id": event.id, "time": timestamp(event.time), "host": event.host.name, "event": event.event}
    return {**fixed, "message": event.message, **{name: v for name, v in details.items() if v not in ("", None)}}
