"""Read another federator's `accel_*` series back into hosts, devices and findings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import cast, get_args

from msgspec import structs

from federator.config.check_files import builtin_checks
from federator.config.profile import Profile, Source
from federator.formats import readings
from federator.formats.labels import Labels
from federator.formats.readings import Reading
from federator.formats.verdicts import SEVERITIES, Action
from federator.model.findings import Doubt, Finding
from federator.model.identity import HostKey, Identity, State, finding_id
from federator.model.inputs import RelayedHost
from federator.model.nodes import IN_SERVICE, HostState, StateName
from federator.profiles.bound import BoundProfile
from federator.profiles.columns import Formula, Share, Slot, Values, make_column
from federator.profiles.devices import Device, Workload, index_order
from federator.series.layout import Layout
from federator.series.report import TARGET_DOWN
from federator.steps import Steps

_AS_IT_IS = Source.model_construct(terms=())
_DeviceKey = tuple[str, str]  # its index and UUID
_FindingKey = tuple[str, ...]
_Cell = tuple[int, int]  # family and row


@dataclass(slots=True)
class _Host:
    """Its rows on the page."""

    labels: Labels = field(default_factory=dict)
    states: dict[_DeviceKey, State] = field(default_factory=dict)
    info: dict[_DeviceKey, Labels] = field(default_factory=dict)
    workloads: dict[_DeviceKey, list[Workload]] = field(default_factory=dict)
    cells: dict[str, list[tuple[Labels, _Cell]]] = field(default_factory=dict)  # by reading
    findings: dict[_FindingKey, Labels] = field(default_factory=dict)
    details: dict[_FindingKey, Labels] = field(default_factory=dict)
    ended: set[_FindingKey] = field(default_factory=set)
    expected: _Cell | None = None
    under_maintenance: bool = False
    maintenance_drains: bool = True
    state: HostState = IN_SERVICE


class RelayedPage:
    """All but one figure of a host's verdict is in labels, and so follows from the layout."""

    def __init__(self, hosts: Sequence[tuple[RelayedHost, _Cell | None]]) -> None:
        self._hosts = hosts
        self._families = sorted({cell[0] for _, cell in hosts if cell})
        self._last: tuple[list[bytes], Sequence[RelayedHost]] | None = None

    def hosts(self, values: Values) -> Sequence[RelayedHost]:
        texts = [values[family] for family in self._families]
        if self._last is None or self._last[0] != texts:
            counts = {
                family: list(map(float, text.split())) for family, text in zip(self._families, texts, strict=True)
            }
            told = [counts[cell[0]][cell[1]] if cell else 0 for _, cell in self._hosts]
            hosts = [
                host._replace(expected=max(host.expected, int(count) if 0 <= count < 2**32 else 0))
                for (host, _), count in zip(self._hosts, told, strict=True)
            ]
            self._last = texts, hosts
        return self._last[1]


def read_relayed(layout: Layout, profile: Profile, known: Mapping[str, Reading]) -> Steps[RelayedPage]:
    names = {(each.family.name, *each.labels.values()): name for name, each in known.items() if each.family}
    hosts: dict[HostKey, _Host] = {}
    parsed: dict[bytes, Labels] = {}
    for number, (family, rows) in enumerate(layout.families()):
        is_of_hosts = family.name.startswith("accel_") and family.name != TARGET_DOWN.name
        for position, row in enumerate(rows if is_of_hosts else ()):
            labels = parsed.get(row) or parsed.setdefault(row, layout.summary.labels(row))
            if "host" in labels:
                key = HostKey(labels["host"], labels.get("vendor", ""), labels.get("cluster", ""))
                host = hosts.get(key) or hosts.setdefault(key, _Host())
                name = names.get((family.name,)) or names.get(
                    (family.name, labels.get("kind") or labels.get("reason", ""))
                )
                if name:
                    host.cells.setdefault(name, []).append((labels, (number, position)))
                else:
                    _add_verdict(host, family.name, labels, (number, position))
            yield
    found = []
    for key, host in hosts.items():
        found.append((_relayed_host(key, host, _of_vendor(profile, key.vendor), known), host.expected))
        yield
    return RelayedPage(found)


def _add_verdict(host: _Host, family: str, labels: Labels, cell: _Cell) -> None:
    device = labels.get("device", ""), labels.get("uuid", "")
    finding = tuple(labels.get(name, "") for name in ("finding", "device", "uuid", "link", "code", "instance"))
    if family == readings.HOST_DEVICES_EXPECTED.name:
        host.expected, host.labels = cell, {name: value for name, value in labels.items() if name != "vendor"}
    elif family == readings.HOST_MAINTENANCE.name:
        host.under_maintenance, host.maintenance_drains = True, labels.get("drain") != "no"
    elif family == readings.HOST_OUT.name and labels.get("state") in get_args(StateName):
        name, reason, by, remedy = (labels.get(each, "") for each in ("state", "reason", "by", "remedy"))
        host.state = HostState(cast("StateName", name), reason, by, None, remedy)
    elif family == readings.DEVICE_STATE.name and labels.get("state") in get_args(State):
        host.states[device] = cast("State", labels["state"])
    elif family == readings.DEVICE_INFO.name:
        host.info[device] = labels
    elif family == readings.WORKLOAD_INFO.name:
        host.workloads.setdefault(device, []).append(Workload.from_labels(labels))
    elif family == readings.FINDING.name and labels.get("severity") in SEVERITIES:
        host.findings[finding] = labels
    elif family == readings.FINDING_INFO.name:
        host.details[finding] = labels
    elif family == readings.FINDING_ENDED.name:
        host.ended.add(finding)


@lru_cache(maxsize=64)
def _of_vendor(profile: Profile, vendor: str) -> Profile:
    return profile.model_copy(update={"vendor": vendor})


def _relayed_host(key: HostKey, host: _Host, profile: Profile, known: Mapping[str, Reading]) -> RelayedHost:
    order = sorted(host.states, key=lambda each: index_order(each[0]))
    positions = {each: position for position, each in enumerate(order)}
    facts = ("serial", "bus_id", "model", "driver")
    devices = tuple(
        Device(*each, *(host.info.get(each, {}).get(name, "") for name in facts))._replace(  # type: ignore[arg-type]
            workloads=tuple(sorted(host.workloads.get(each, ())))
        )
        for each in order
    )
    columns, peers = {}, {}
    for name, cells in host.cells.items():
        reading, formulas = known[name], {}
        for labels, cell in cells:
            index = labels.get("device", "") if reading.of_device else ""
            position = positions.get((index, labels.get("uuid", "")), -1) if index else -1
            slot = Slot(position, index, labels.get(reading.part, ""))
            if slot.part or (not reading.part and (position >= 0 or not reading.of_device)):
                formulas[slot] = Formula(_AS_IT_IS, ((Share((cell,), 1),),), "")
            if any(peer := (labels.get("peer", ""), labels.get("peer_port", ""))):
                peers[slot] = peer
        if formulas:
            columns[name] = make_column(name, reading, formulas)
    bound = BoundProfile(profile, key.name, devices, columns, peers, False, False, tuple)
    findings = [_finding(key, host, each) for each in host.findings]
    labels = host.labels or {"host": key.name}
    states = [host.states[each] for each in order]
    use = host.under_maintenance, host.maintenance_drains, host.state
    return RelayedHost(key, labels, bound, states, len(order), findings, *use)


def _finding(key: HostKey, host: _Host, which: _FindingKey) -> Finding:
    labels, device = host.findings[which], (which[1], which[2])
    details = {**host.info.get(device, {}), **host.details.get(which, {})}
    check = builtin_checks().get(which[0])
    action = details.get("action") or (check.action if check else "inspect")
    identity = Identity(*device, *(details.get(name, "") for name in Identity._fields[2:]))
    hit = Workload.named(details.get("workload", ""), details.get("user", ""))
    finding = Finding(
        id=finding_id(key, which),
        kind=which[0],
        severity=next(each for each in SEVERITIES if each == labels["severity"]),
        action=cast("Action", action if action in get_args(Action) else "inspect"),
        summary=details.get("summary") or (check.summary if check else ""),
        evidence="reported by the federator of its site, which has the evidence",
        advice=check.advice if check else "",
        host=key,
        since=0,
        last=0,
        identity=identity,
        link=which[3],
        peer=details.get("peer", ""),
        peer_port=details.get("peer_port", ""),
        code=which[4],
        workloads=hit if which in host.details else tuple(host.workloads.get(device, ())),
        incident=details.get("incident", ""),
        follows=details.get("follows", ""),
        devices=tuple(filter(None, details.get("devices", "").split(","))),
        doubt=next((each for each in get_args(Doubt) if each == details.get("doubt")), ""),
    )
    return structs.replace(finding, ended=0, ending="stopped") if which in host.ended else finding
