"""The hosts behind another federator, read back from its `accel_*` series. Nothing is judged again."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, get_args

from federator.config.fleet import FleetConfig
from federator.fleet.findings import KINDS, SEVERITIES
from federator.fleet.host import PRESENT, State
from federator.fleet.records import HostKey
from federator.fleet.reporter import Sighting, Witness
from federator.fleet.summary import Json, Wall, is_free, timestamp
from federator.formats import readings
from federator.formats.families import Family
from federator.formats.labels import Labels, classic_labels
from federator.formats.readings import OWN_LABELS, READINGS
from federator.profiles.devices import Workload, index_order
from federator.series.layout import Layout, RowMaker, Snapshot, schema_of
from federator.steps import Steps

_READINGS = {
    (reading.family.name, *reading.labels.values()): name for name, reading in READINGS.items() if reading.family
}
_INFO = ("model", "driver", "bus_id", "serial")


@dataclass(slots=True, eq=False)
class Relay:
    """One target that is a federator."""

    witness: Witness
    snapshot: Snapshot  # its last good page
    error: str = ""
    failing_since: float = 0.0
    _first_seen: dict[bytes, float] = field(default_factory=dict)  # of each finding, by its row
    _described: tuple[object, dict[HostKey, Json]] = (None, {})

    def observe(self, sighting: Sighting, now: float) -> None:
        if sighting.error and not self.error:
            self.failing_since = now
        self.error = sighting.error
        if sighting.relayed:
            self.snapshot = sighting.relayed
            rows = next(
                (rows for family, rows in self.snapshot.layout.families() if family.name == "accel_finding"), ()
            )
            self._first_seen = {row: self._first_seen.get(row, now) for row in rows}

    def hosts(self, config: FleetConfig, now: float, wall: Wall) -> Steps[dict[HostKey, Json]]:
        """In the shape of `summary.describe_host`."""
        snapshot, overdue = self.snapshot, bool(self.error) and now >= self.failing_since + config.down_after
        state = (id(snapshot.values), snapshot.time, self.error, overdue)
        if self._described[0] != state:
            builder = _Builder(self.witness.labels.get("instance", ""))
            for family, row, labels, value in _samples(snapshot):
                builder.add(family, labels, value, timestamp(wall(self._first_seen.get(row, now))))
                yield
            hosts = builder.finish(config)
            for host in hosts.values() if self.error else ():
                self._hide(host, timestamp(wall(self.failing_since)) if overdue else "", config)
            self._described = state, hosts
        return self._described[1]

    def _hide(self, host: Json, down_since: str, config: FleetConfig) -> None:
        note = f"the federator {host['via']} is down: {self.error}"
        host |= {"present": 0, "free": 0, "note": note, "chassis": {}, "links": [], "findings": []}
        for device in host["devices"]:
            device |= {"state": "unknown", "free": False, "workloads": [], "readings": {}}
        check = config.findings.exporter_down
        if down_since and check.enabled:
            labels = {"finding": "exporter_down", "severity": check.severity or KINDS["exporter_down"].severity}
            host["findings"].append(_finding(host, labels, down_since, note))


def _samples(snapshot: Snapshot) -> Iterator[tuple[str, bytes, Labels, float]]:
    known: dict[bytes, Labels] = {}
    for (family, rows), values in zip(snapshot.layout.families(), snapshot.values, strict=True):
        if family.name.startswith("accel_"):
            for row, value in zip(rows, values.split(), strict=True):
                labels = known.get(row) or known.setdefault(row, snapshot.layout.summary.labels(row))
                yield family.name, row, labels, float(value)


class _Builder:
    def __init__(self, via: str) -> None:
        self._via = via
        self._hosts: dict[HostKey, Json] = {}

    def add(self, family: str, labels: Labels, value: float, since: str) -> None:
        if "host" not in labels or not abs(value) < 1e300:
            return
        host = self._host(labels)
        if family == readings.FINDING.name and labels.get("severity") in SEVERITIES:
            host["findings"].append(_finding(host, labels, since, f"reported by {self._via}, which has the evidence"))
        elif family == readings.HOST_DEVICES_EXPECTED.name:
            host["expected"] = int(value) if 0 <= value < 2**32 else 0
        elif family == readings.DEVICE_STATE.name and labels.get("state") in get_args(State):
            self._device(host, labels)["state"] = labels["state"]
        elif family == readings.DEVICE_INFO.name:
            self._device(host, labels).update({name: labels.get(name, "") for name in _INFO})
        elif family == readings.WORKLOAD_INFO.name:
            workload = Workload(*(labels.get(name, "") for name in Workload._fields))
            self._device(host, labels)["workloads"].append({"name": str(workload), **workload._asdict()})
        elif name := _READINGS.get((family,)) or _READINGS.get(
            (family, labels.get("kind") or labels.get("reason", ""))
        ):
            self._reading(host, name, labels, value)

    def _reading(self, host: Json, name: str, labels: Labels, value: float) -> None:
        if READINGS[name].part == "link":
            about = {each: labels.get(each, "") for each in ("device", "link", "peer", "peer_port")}
            host["links"].setdefault((about["device"], about["link"]), about)[name.removeprefix("link_")] = value
        elif READINGS[name].part:
            host["chassis"].setdefault(name, {})[labels.get("sensor", "")] = value
        else:
            (self._device(host, labels)["readings"] if READINGS[name].of_device else host["chassis"])[name] = value

    def _host(self, labels: Labels) -> Json:
        key = (labels["host"], labels.get("vendor", ""))
        if key not in self._hosts:
            own = {name: value for name, value in labels.items() if name not in OWN_LABELS}
            empty: Json = {"expected": 0, "note": "", "devices": {}, "chassis": {}, "links": {}, "findings": []}
            self._hosts[key] = {"host": key[0], "vendor": key[1], "labels": own, "via": self._via, **empty}
        return self._hosts[key]

    def _device(self, host: Json, labels: Labels) -> Json:
        key = (labels.get("device", ""), labels.get("uuid", ""))
        if key not in host["devices"]:
            empty: Json = {**dict.fromkeys(_INFO, ""), "state": "", "workloads": [], "readings": {}}
            host["devices"][key] = {"device": key[0], "uuid": key[1], **empty}
        device: Json = host["devices"][key]
        return device

    def finish(self, config: FleetConfig) -> dict[HostKey, Json]:
        for host in self._hosts.values():
            for finding in host["findings"]:
                device = host["devices"].get((finding["device"], finding["uuid"]), {})
                finding |= {name: device.get(name, "") for name in ("serial", "bus_id", "model")}
                finding["workloads"] = [each["name"] for each in device.get("workloads", ())]
            host["findings"].sort(key=lambda finding: SEVERITIES.index(finding["severity"]))
            devices = sorted(
                (each for each in host["devices"].values() if each["state"]),
                key=lambda each: index_order(each["device"]),
            )
            for device in devices:
                unused = device["state"] == "ok" and not device["workloads"]
                shown = device["readings"]
                # `allocated` may only restate that there is no workload, which alone does not make a device free.
                attached = shown.get("allocated") if "utilization" not in shown and "memory_used" not in shown else None
                device["free"] = unused and is_free(
                    attached, shown.get("utilization"), shown.get("memory_used"), config.idle
                )
            host["devices"], host["links"] = devices, list(host["links"].values())
            host["present"] = sum(device["state"] in PRESENT for device in devices)
            host["expected"], host["free"] = (
                max(host["expected"], len(devices)),
                sum(device["free"] for device in devices),
            )
        return self._hosts


def _finding(host: Json, labels: Labels, since: str, evidence: str) -> Json:
    kind = KINDS.get(labels.get("finding", ""))
    names = ("finding", "severity", "device", "uuid", "serial", "bus_id", "model", "link", "code")
    fixed: Json = {"host": host["host"], "workloads": [], "since": since, "ended": None, "evidence": evidence}
    return {name: labels.get(name, "") for name in names} | fixed | {"advice": kind.advice if kind else ""}


def unknown_snapshot(hosts: list[Json], external: Labels, time: float) -> Snapshot:
    """What is served for the hosts of a federator that is down."""
    maker = RowMaker(external)
    families: dict[Family, dict[bytes, int]] = {}

    def add(family: Family, host: Json, value: int, *parts: Mapping[str, Any]) -> None:
        labels = {**host["labels"], "vendor": host["vendor"], **{k: v for part in parts for k, v in part.items()}}
        families.setdefault(family, {})[maker.row(classic_labels({k: v for k, v in labels.items() if v}))] = value

    for host in hosts:
        for device in host["devices"]:
            own = {name: device[name] for name in ("device", "uuid")}
            add(readings.DEVICE_INFO, host, 1, own, {name: device[name] for name in _INFO})
            add(readings.DEVICE_STATE, host, 1, own, {"state": "unknown"})
        if host["devices"]:
            add(readings.HOST_DEVICES, host, 0)
            add(readings.HOST_DEVICES_EXPECTED, host, host["expected"])
        for finding in host["findings"]:
            add(readings.FINDING, host, 1, {name: finding[name] for name in ("finding", "severity")})
    layout = Layout(schema_of(families), tuple(map(tuple, families.values())), maker.summary({}))
    return Snapshot(
        layout, tuple(b"".join(b"%d\n" % value for value in each.values()) for each in families.values()), time
    )
