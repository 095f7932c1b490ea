"""The fleet as the core shows it. A view never changes."""

import math
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from federator.config.fleet import FleetConfig
from federator.formats.labels import Labels
from federator.formats.selectors import Selector, selects_target
from federator.model.findings import Finding, Fitness, Maintenance
from federator.model.identity import PRESENT, HostKey, Identity, State
from federator.model.inputs import TargetInfo
from federator.model.nodes import IN_SERVICE, HostState, NodeReport, OutOfService
from federator.profiles.devices import Workload

Rows = NDArray[np.int32]


class DeviceView(NamedTuple):
    card: str  # the same on every host that the card is ever in
    identity: Identity
    state: State
    workloads: tuple[Workload, ...]
    labels: Labels  # of the target that supplies it
    last_workloads: tuple[Workload, ...] = ()  # of one that is lost or unknown, as last seen


class Part(NamedTuple):
    """A link, a sensor or the like, which has a row of readings of its own."""

    position: int  # of its device among the host's; -1 if it has none
    device: str  # the index on the page, for a link whose device is not known
    name: str
    peer: str = ""
    peer_port: str = ""


class Blind(NamedTuple):
    """A check that cannot run, for want of a reading."""

    check: str
    link: str  # the kind of link, for a check on links
    remedy: str  # empty where the exporter has no such reading
    devices: int


@dataclass(frozen=True, slots=True, eq=False)
class HostView:
    """All that is known of a host, but for the values of its readings. A new one is made only when this changes."""

    id: str  # it stays through a change of name
    key: HostKey
    labels: Labels
    targets: tuple[TargetInfo, ...]
    target_key: int  # of the target that its series go with; -1 if it has none
    devices: tuple[DeviceView, ...]
    parts: Mapping[str, Sequence[Part]]  # by scope
    rows: Mapping[str, Rows]  # by scope: where the table has each device, each part, and the host itself
    known: int  # a digest of which of those readings have a value
    expected: int
    findings: tuple[Finding, ...]  # open ones first, then by severity and age
    fitness: Fitness
    note: str = ""  # why some devices are unknown
    warnings: tuple[str, ...] = ()  # about how it is set up
    blind: tuple[Blind, ...] = ()
    measures_allocation: bool = False  # the vendor says who holds a device; it is not inferred from labels
    via: str = ""  # the federator that it is read through
    passed_through: bool = False  # that federator's own series of it are being served
    maintenance: Maintenance | None = None
    # Until when a push with no credential had a say in it. It is infinite while one still has.
    anonymous_until: float = -math.inf
    anonymous_cards: frozenset[str] = frozenset()  # only such pushes have shown them
    minors: tuple[int, ...] = ()  # the minor number of each device's file, if all are known
    state: HostState = IN_SERVICE
    node: NodeReport | None = None
    node_is_old: bool = False  # its scheduler cannot be read now
    out_of_service: OutOfService | None = None
    tells_allocation: bool = False  # a device with no workload is known to be unallocated
    has_unplaced_job: bool = False  # a job holds some of its devices, and it is not known which

    @property
    def name(self) -> str:
        return self.key.name

    def owner(self, part: Part) -> Identity:
        return self.devices[part.position].identity if part.position >= 0 else Identity(part.device)

    @property
    def present(self) -> int:
        return sum(device.state in PRESENT for device in self.devices)

    @property
    def pods(self) -> set[tuple[str, str]]:
        """The namespace and name of each pod on its devices."""
        return {(each.namespace, each.pod) for device in self.devices for each in device.workloads if each.pod}

    @property
    def open_findings(self) -> Iterator[Finding]:
        return (finding for finding in self.findings if finding.ended is None)

    @property
    def in_trouble(self) -> bool:
        lacks_some = sum(device.state == "ok" for device in self.devices) < self.expected
        return lacks_some or any(self.open_findings) or self.state.name != "in_service"

    @property
    def is_worked_on(self) -> bool:
        """Whether it is under maintenance, or drained with no fault, so that its devices are not expected to show."""
        return bool(self.maintenance or (self.state.name == "out_of_use" and self.node and self.node.is_drained))

    def matches(self, selectors: Sequence[Selector], external: Labels) -> bool:
        """By the labels of any of its targets, with the external labels, `vendor` and any device's `model`."""
        models = {device.identity.model for device in self.devices} if selectors else ()
        return not selectors or any(
            selects_target(selectors, {**external, "model": model, **labels, "vendor": self.key.vendor})
            for labels in (self.labels, *(target.labels for target in self.targets))
            for model in models or [""]
        )


class Readings(NamedTuple):
    """One scope's part of the table, as it was at one moment. NaN stands for no value."""

    names: Sequence[str]
    values: NDArray[np.float64]  # a row for each device or part, and a column for each name

    def of(self, rows: Rows, wanted: Container[str]) -> list[dict[str, float]]:
        columns = [(name, column) for column, name in enumerate(self.names) if name in wanted]
        return [
            {name: row[at] for name, at in columns if not math.isnan(row[at])} for row in self.values[rows].tolist()
        ]

    def column(self, name: str) -> NDArray[np.float64]:
        return self.values[:, self.names.index(name)] if name in self.names else np.full(len(self.values), np.nan)


@dataclass(frozen=True, slots=True, eq=False)
class FleetView:
    """The whole fleet at one moment. Every output reads this and nothing else."""

    time: float  # Unix seconds
    config: FleetConfig
    hosts: Sequence[HostView]  # those that are served
    cells: NDArray[np.float64]  # the values of every scope, one scope after the other, and then a NaN
    readings: Mapping[str, Readings]  # by scope
    served: frozenset[str]  # the readings that have a series; the others only feed the checks
    idle: NDArray[np.bool_]  # by device row: no reading says that it is in use
    measured: NDArray[np.bool_]  # by device row: it has a reading of utilisation or memory
    temperature_limits: NDArray[np.float64]  # by device row: the config's, or else the card's own, or else the default
    machines_out: frozenset[tuple[str, str]]  # that are not in service, for any of their vendors' devices

    def free(self, host: HostView) -> list[bool]:
        """For each device, whether a job could start on it. One of which nothing is known is not free."""
        if host.key.machine in self.machines_out or host.has_unplaced_job:
            return [False] * len(host.devices)
        rows = host.rows["device"]
        known = self.measured[rows]
        if host.measures_allocation:
            known = known | ~np.isnan(self.readings["device"].column("allocated")[rows])
        unused = (self.idle[rows] & known).tolist()
        return [
            idle and device.state == "ok" and not device.workloads
            for idle, device in zip(unused, host.devices, strict=True)
        ]
