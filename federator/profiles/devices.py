"""The physical devices on a page, and the workloads on each."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from sys import intern
from typing import NamedTuple

from federator.config.profile import DeviceLabels, Profile
from federator.formats.labels import Labels
from federator.profiles.rows import first
from federator.relabel.targets import WORKLOAD_LABELS

_INDEX = re.compile(r"[\w.:-]+")
_MINOR = re.compile(r"[0-9]{1,6}")
_PLACEHOLDER = re.compile(r"(?i)(?:gpu-|mlu-)?[-0xf_ :.*]*|\[?(?:n/?a|none|null|unknown|not[ _].*)\]?|<<<.*>>>")
_PAGE_LABELS = (*WORKLOAD_LABELS, "hpc_job", "slice")
_ALL_LABELS = (*_PAGE_LABELS, "user", "account", "owner")

Index = Callable[[Labels], str]  # gives the index of the device that a row is about


class Workload(NamedTuple):
    pod: str
    namespace: str
    container: str
    hpc_job: str
    slice: str
    user: str = ""
    # What a scheduler adds:
    account: str = ""
    owner: str = ""  # a pod's top owner, such as JobSet/llama
    run: str = ""  # tells this run from all others, even from one with the same number or name
    assumed: bool = False  # the job has part of the node, and the scheduler's index is taken for the exporter's

    @classmethod
    def from_labels(cls, labels: Labels) -> "Workload":
        """The reverse of `labels`."""
        pod, namespace, container, job, part, user, account, owner = (labels.get(name, "") for name in _ALL_LABELS)
        return cls(pod, namespace, container, job, part, user, account, owner)

    def labels(self, *, scheduled: bool) -> dict[str, str]:
        """Of `accel_workload_info`. `scheduled` says that the config names a scheduler."""
        return dict(zip(_ALL_LABELS if scheduled else _PAGE_LABELS, map(str, self), strict=False))

    @classmethod
    def named(cls, names: str, user: str = "") -> tuple["Workload", ...]:
        """The workloads that a label such as `ml/train, job 4711` lists."""

        def one(name: str) -> Workload:
            if name.startswith("job "):
                return cls("", "", "", name.removeprefix("job "), "", user)
            namespace, _, pod = name.rpartition("/")
            return cls(pod, namespace, "", "", "", user)

        return tuple(map(one, filter(None, names.split(", "))))

    def is_same_label(self, other: "Workload") -> bool:
        """Whether the two differ only in what a scheduler adds."""
        return self[: len(_PAGE_LABELS)] == other[: len(_PAGE_LABELS)]

    @property
    def job(self) -> str:
        """What the devices of one run have in common."""
        if self.run or self.hpc_job:
            return self.run or f"job {self.hpc_job}"
        return f"{self.namespace}/{self.owner}" if self.owner else str(self)

    def __str__(self) -> str:
        return "/".join(filter(None, (self.namespace, self.pod))) or self.container or f"job {self.hpc_job}"


class Device(NamedTuple):
    """As one page shows it. What the page does not say is empty."""

    index_label: str
    uuid: str
    serial: str
    bus_id: str
    model: str
    driver: str
    reason: str = ""  # the vendor's word on its health
    workloads: tuple[Workload, ...] = ()
    firmware: str = ""
    minor: int | None = None


def real(value: str) -> str:
    """The UUID, serial or bus address, unless it only stands in for one."""
    return "" if _PLACEHOLDER.fullmatch(value) else value


def _pod_of(labels: Labels, profile: Profile) -> list[str]:
    """A scraper on the way may have put the exporter's pod on the row. The workload's is then under another name."""
    pattern = profile.workloads.own_pod

    def is_own(pod: str) -> bool:
        return pod == labels.get("exporter_pod") or bool(pattern and pattern.match(pod))

    if not is_own(labels.get("pod", "")):
        return [labels.get(name, "") for name in WORKLOAD_LABELS]
    for spelling in ({name: "exported_" + name for name in WORKLOAD_LABELS}, profile.labels):
        if (pod := labels.get(spelling.get("pod", ""))) and not is_own(pod):
            return [labels.get(spelling.get(name, "exported_" + name), "") for name in WORKLOAD_LABELS]
    return ["", "", ""]


@lru_cache(maxsize=256)
def _naming_workloads(profile: Profile) -> frozenset[str]:
    """Return the labels of which a row with a workload has at least one."""
    names = (*WORKLOAD_LABELS, *profile.workloads.hpc_job)
    return frozenset((*names, *("exported_" + name for name in names), *profile.labels.values()))


def _workload_of(labels: Labels, profile: Profile, names: DeviceLabels) -> Workload | None:
    pod, namespace, container = map(intern, _pod_of(labels, profile))
    job = first(labels, profile.workloads.hpc_job)
    job = "" if job in profile.workloads.no_job else intern(job)
    if not (pod or container or job):
        return None
    return Workload(pod, namespace, container, job, first(labels, names.slice), first(labels, profile.workloads.user))


class Roster:
    """Which device each label set of one host is about."""

    def __init__(self, profile: Profile, names: DeviceLabels, found: Sequence[Labels], index: Index) -> None:
        """`found` are the label sets that prove a device to be there. Every set must live as long as the roster."""
        self._profile = profile
        self._naming_workloads = _naming_workloads(profile)
        self._workloads: dict[int, Workload | None] = {}  # by the id of a set
        self._places: dict[int, int] = {}  # likewise
        self._names = names
        self._found = found
        self.index_of = index
        # An index is one device, unless whole-card rows give it several UUIDs. A slice may have its own.
        uuids: dict[str, dict[str, None]] = {}
        for labels in found:
            if _INDEX.fullmatch(own := index(labels)):
                uuid = "" if first(labels, names.slice) else real(first(labels, names.uuid))
                uuids.setdefault(own, {}).update({uuid: None} if uuid else {})
        self._uuids = {own: list(each) if len(each) > 1 else [""] for own, each in uuids.items()}
        self.keys = [(own, uuid) for own in sorted(uuids, key=index_order) for uuid in self._uuids[own]]
        self._positions = {key: position for position, key in enumerate(self.keys)}

    def position(self, labels: Labels) -> int:
        """-1 if the labels name no device that is there."""
        if (position := self._places.get(id(labels))) is None:
            index = self.index_of(labels)
            uuid = first(labels, self._names.uuid) if len(self._uuids.get(index, ())) > 1 else ""
            position = self._places[id(labels)] = self._positions.get((index, uuid), -1)
        return position

    def workload(self, labels: Labels) -> Workload | None:
        if id(labels) not in self._workloads:
            is_named = not self._naming_workloads.isdisjoint(labels)
            self._workloads[id(labels)] = _workload_of(labels, self._profile, self._names) if is_named else None
        return self._workloads[id(labels)]

    def devices(self, every: Iterable[Labels]) -> tuple[Device, ...]:
        sets: list[list[Labels]] = [[] for _ in self.keys]
        # A row with no index, such as a chassis's, describes all of the devices.
        general = [labels for labels in self._found if not self.index_of(labels)]
        for labels in every:
            if (position := self.position(labels)) >= 0:
                sets[position].append(labels)
        return tuple(self._device(key[0], own, general) for key, own in zip(self.keys, sets, strict=True))

    def _device(self, index: str, own: list[Labels], general: list[Labels]) -> Device:
        names = self._names
        own.sort(key=lambda labels: bool(first(labels, names.slice)))
        uuid, bus_id = _any(own, names.uuid, real), _any(own, names.bus_id, real)
        if names.card and len({first(labels, names.index) for labels in own}) > 1:
            uuid = ""  # each partition has one of its own, and none of them is the card's
        if uuid and not uuid.startswith(names.uuid_prefix):
            uuid = names.uuid_prefix + uuid
        described = own + general
        serial, firmware = _any(described, names.serial, real), _any(described, names.firmware, real)
        model, driver = intern(_any(described, names.model)), intern(_any(described, names.driver))
        workloads = tuple(sorted(set(filter(None, map(self.workload, own)))))
        reason, minor = _any(own, names.reason), _any(own, names.minor)
        more = reason, workloads, intern(firmware), int(minor) if _MINOR.fullmatch(minor) else None
        return Device(intern(index), uuid, serial, intern(bus_id), model, driver, *more)


def index_order(index: str) -> tuple[int, str]:
    """So that 10 comes after 9."""
    return len(index), index


def _any(sets: Iterable[Labels], names: Sequence[str], clean: Callable[[str], str] = str) -> str:
    for labels in sets if names else ():
        if (value := first(labels, names)) and clean(value):
            return value
    return ""
