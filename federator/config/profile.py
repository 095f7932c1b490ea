"""What a profile file holds."""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    FiniteFloat,
    PlainValidator,
    ValidationInfo,
    model_validator,
)

from federator.config.error_codes import ErrorCodes, HealthCause
from federator.config.fields import HashableSection, KeyProblemError, Pattern, Selectors, one_or_many
from federator.config.new_readings import NewReading, NewReadingName
from federator.formats.labels import Labels
from federator.formats.readings import READINGS, Reading
from federator.formats.text import suggestion

Names = Annotated[tuple[str, ...], BeforeValidator(one_or_many)]
_UNCORRECTED = "link_uncorrected_errors"


def _reading(name: Any, info: ValidationInfo) -> str:
    if name not in (known := {**READINGS, **(info.data or {}).get("new_readings", {})}):
        raise ValueError(f"there is no reading {name!r}, and new_readings adds none; {suggestion(str(name), known)}")
    return str(name)


def _word(text: str) -> str:
    if not re.fullmatch(r"[a-z0-9][a-z0-9_.-]*", text) or text in ("auto", "none"):
        raise ValueError(f"{text!r} cannot be used; write lower-case letters, digits and hyphens, not auto or none")
    return text


ReadingName = Annotated[str, PlainValidator(_reading)]
Word = Annotated[str, AfterValidator(_word)]


class Source(HashableSection):
    """One way to get a reading."""

    terms: Selectors = Field(alias="from")
    """The rows that hold the value. The values of several selectors are added up."""
    partial: bool = False
    """Add up the selectors that have rows. Otherwise all of them are needed."""
    where: Selectors = ()
    """Every row of `from` must also match this."""
    when: Selectors = ()
    """Use this source only for devices that have a row matching this."""
    unless: Selectors = ()
    """Skip this source for devices that have a row matching this."""
    scale: Annotated[FiniteFloat, Field(gt=0)] = 1
    """The factor that converts the raw value to °C, W, Hz, bytes, seconds, or a ratio from 0 to 1."""
    blank: tuple[FiniteFloat, ...] = ()
    """More raw values that mean "no reading"."""
    zero: frozenset[FiniteFloat] = frozenset()
    """Raw values that are read as 0."""
    or_percent: bool = False
    """Take a raw value above 1 as a percentage."""
    packed: bool = False
    """Read a raw value of `256 * m + e` as `m / 10**e`, which is how NVIDIA packs a bit error ratio. One outside 0 to
    4095 is no reading."""
    map: Mapping[FiniteFloat, FiniteFloat] | None = None
    """A table from raw values to the reading's values."""
    value: FiniteFloat | None = None
    """A fixed value, which the reading has whenever a row matches."""
    rows: Literal["max", "mean"] = "max"
    """How a device's several rows are combined. `max` takes the worst."""
    slices: Literal["max", "sum", "mean"] | None = None
    """How a card's slices are combined, in place of the reading's usual way."""
    part: str = ""
    """The name of the link, sensor, code, watch or switch, such as `nvlink{link}`. A label's name in braces stands for
    its value. `{__name__}` is the metric's name, `{__number__}` is what follows its last underscore, and
    `{__numbers__}` is all the numbers that end it."""
    split_by: Names = ()
    """Devices that share this label's value each report the total for all of them, so each is given an equal part."""

    @property
    def link_kind(self) -> str:
        """How the names of its links start, such as pcie or nvlink. It is empty where a label gives the whole name."""
        return self.part.partition("{")[0]


def _sources(value: Any) -> Any:
    return [{"from": each} if isinstance(each, str) else each for each in one_or_many(value)]


class DeviceLabels(HashableSection):
    found_in: Selectors
    """The rows that prove that a device is there. Other rows only add readings to such a device."""
    index: Names = Field(min_length=1)
    """The label that holds the vendor's index."""
    uuid: Names = ()
    """The label that holds the UUID, on any row of the device."""
    serial: Names = ()
    """The label that holds the serial number."""
    bus_id: Names = ()
    """The label that holds the bus address."""
    model: Names = ()
    """The label that holds the model."""
    driver: Names = ()
    """The label that holds the driver's version."""
    slice: Names = ()
    """The label that names a slice of the card."""
    slice_size: Names = ()
    """A label that starts with the slice's size, such as `3g.40gb`."""
    reason: Names = ()
    """The label that holds the vendor's own words on the device's health."""
    peer: Names = ()
    """The label that names a link's neighbour."""
    peer_port: Names = ()
    """The label that names the neighbour's port."""
    firmware: Names = ()
    """The label that holds the VBIOS or firmware version."""
    minor: Names = ()
    """The label that holds the minor number of the card's device file."""
    uuid_prefix: str = ""
    """Text to put before a UUID that lacks it, such as `GPU-`."""
    # Four ways in which a row can belong to a device whose index it does not carry.
    join: Names = ()
    """If only some of a device's rows have the index, a label that all of them share."""
    card: Names = ()
    """If each slice has an index of its own, a label that a card's slices share. They go under the index of slice 0."""
    renumbered: Selectors = ()
    """Rows that may number the devices in another way. The two numberings are paired in order."""
    core: Names = ()
    """For rows about cores, the label that holds a core's number within the host."""
    cores_per_device: Names = ()
    """The label that says how many cores a device has."""


class WorkloadJoin(HashableSection):
    """For an exporter that names the workload on one family only."""

    metric: Pattern
    """The metric that names the workload."""
    on: Names = Field(min_length=1)
    """The labels by which other rows are matched to it."""


class Workloads(HashableSection):
    hpc_job: Names = ()
    """The label that holds a batch job's id."""
    no_job: Names = ()
    """Values of that label which stand for no job."""
    job_in_value: Selectors = ()
    """Scraped rows whose value is a job's id, or 0 for none. They count for a device whose labels name no workload."""
    user: Names = ()
    """The label that holds the job's user."""
    own_pod: Pattern | None = None
    """The names of the exporter's own pods, which are no workload."""
    join: WorkloadJoin | None = None
    """For an exporter that names the workload on one metric only."""
    always: bool = False
    """A device with no workload label is known to be unallocated."""


class Pushed(HashableSection):
    identity: Mapping[str, Names] = Field(default_factory=dict)
    """For each measurement, the tags that say what a point is about. A new value of any other tag replaces the old
    series."""
    presence: Selectors = ()
    """The fields that prove that a device is there."""


class ClaimedOnly(HashableSection):
    label: str
    """If every device has this label, a missing device is unknown and not lost."""
    cause: str
    """The words that say why it is unknown."""


class Virtual(HashableSection):
    """For virtual parts that come and go with workloads. Their rows are read only where no real part is listed."""

    listed_in: Selectors
    """The rows that list every part."""
    label: str
    """The label that names the part, there and on its other rows."""
    where: Selectors
    """What a virtual part's row in `listed_in` matches."""


class WhenDead(HashableSection):
    """What becomes of a card's readings when it dies, and its exporter goes on listing it."""

    observed: bool = False
    """This was seen on real cards, so one vanished reading is enough. Otherwise, with no error code, two must
    vanish."""
    stale: frozenset[ReadingName] = frozenset(
        "temperature memory_temperature power clock utilization sm_active tensor_active engine_active".split()
    )
    """The readings that stay on the page with their last values."""
    vanish: frozenset[ReadingName] = frozenset(("memory_used", "energy", "ecc_correctable", "ecc_uncorrectable"))
    """The readings that leave the page."""


class Profile(HashableSection):
    version: Literal["1", "2"]
    """The version of the format. A file of version 1 is converted as it loads, and cannot have `like`."""
    name: Word
    """The name by which a job's `profile` can ask for it."""
    like: str = ""
    """A built-in profile to start from. This file's keys go on top of that one's, and a reading replaces the one of its
    name whole."""
    vendor: Word | None = None
    """The value of the `vendor` label."""
    recognise: tuple[Annotated[tuple[Pattern, ...], BeforeValidator(one_or_many), Field(min_length=1)], ...]
    """Ways to recognise the page, of which one must hold. Each is a pattern that some metric's name must match, or a
    list of them that must all be matched."""
    needs_label: str = ""
    """A label that some row must also have. It tells apart two exporters that use the same names."""
    accompanies: bool = False
    """The exporter has no vendor or devices, and adds links and readings to a host that has some, as node_exporter
    does."""
    relayed: bool = False
    """The page is another federator's, so its series have their labels already."""
    unwrap: Pattern | None = None
    """For metric names that an agent has added to: its first group is the exporter's own name."""
    prefix: str = ""
    """Text that is taken off the start of metric names before the selectors see them."""
    labels: Mapping[str, str] = Field(default_factory=dict)
    """Labels to add to the exporter's own series, each with the label to copy, as in `{pod: pod_name}`."""
    device: DeviceLabels | None = None
    """Which rows are devices, and which labels describe them."""
    workloads: Workloads = Field(default_factory=Workloads)
    """Which labels name the job on a device."""
    blank: tuple[FiniteFloat, ...] = ()
    """Raw values that mean "no reading"."""
    new_readings: Mapping[NewReadingName, NewReading] = Field(default_factory=dict)
    """Readings that this profile adds. Each is served as `accel_NAME`, and a counter as `accel_NAME_total`. Two
    profiles that define one name must define it alike."""
    readings: Mapping[ReadingName, Annotated[tuple[Source, ...], BeforeValidator(_sources)]] = Field(
        default_factory=dict
    )
    """For each reading, its sources. A device uses the first that has rows, and a bare selector stands for `from`. If
    `link_errors` is the only count of a link's errors, they are all taken as uncorrected."""
    enable: Mapping[ReadingName, str] = Field(default_factory=dict)
    """For each reading, advice on how to make the exporter send it."""
    pushed: Pushed = Field(default_factory=Pushed)
    """For data that Telegraf pushes."""
    ticks: Pattern | None = None
    """The metrics that go on changing even when the exporter is frozen."""
    profiling_off: str = ""
    """The advice to give if the exporter reports zeros because it is not allowed to profile."""
    disabled_by_any_code: bool = False
    """The exporter calls a device unhealthy for any code. `disabled` is then 0 while all its codes in `error_active`
    are listed as needing no repair."""
    claimed_only: ClaimedOnly | None = None
    """For an exporter that may list only the devices in use."""
    virtual: Virtual | None = None
    """For an exporter that lists virtual network adapters beside real ones."""
    error_codes: ErrorCodes = Field(default_factory=ErrorCodes)
    """What the vendor's error codes mean."""
    when_dead: WhenDead = Field(default_factory=WhenDead)
    """What becomes of the readings of a card that has fallen off the bus."""
    health_causes: Mapping[str, HealthCause] = Field(default_factory=dict)
    """What the causes that DCGM's health watches name mean. On a PCIe card with no bridge, and under MIG,
    `DCGM_FR_NVLINK_DOWN` is looked up as `NVLINK_UNUSED`."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.device and not self.vendor:
            raise KeyProblemError("vendor", "a profile with devices needs it; name the vendor")
        if self.accompanies and (self.device or self.vendor):
            raise KeyProblemError("accompanies", "such a profile has no vendor and no device; remove them")
        if self.virtual and not self.accompanies:
            raise KeyProblemError("virtual", "it is only for a profile that accompanies; remove it")
        if self.unwrap and "(" not in self.unwrap.pattern.replace("(?:", ""):
            raise KeyProblemError("unwrap", "it has no group; put the exporter's own name in parentheses")
        if self.readings and not self.device and not self.accompanies:
            raise KeyProblemError("device", "readings belong to devices; say how the page names one")
        for name, sources in self.readings.items():
            if self.accompanies and self.reading(name).of_device and self.reading(name).part != "link":
                raise KeyProblemError(
                    ("readings", name), "it belongs to a device, and this profile has none; remove it"
                )
            for index, source in enumerate(sources):
                if bool(source.part) != bool(self.reading(name).part):
                    remedy = "remove it" if source.part else f"name the {self.reading(name).part}, as in '{{port}}'"
                    raise KeyProblemError(("readings", name, index, "part"), f"it does not fit {name}; {remedy}")
        return self

    @model_validator(mode="after")
    def _judge_link_errors(self) -> Self:
        """Where a profile does not say which link errors were corrected, every one counts."""
        if "link_errors" not in self.readings or self.readings.keys() & {"link_corrected_errors", _UNCORRECTED}:
            return self
        for table in (self.readings, self.enable):
            if isinstance(table, dict) and "link_errors" in table:
                table[_UNCORRECTED] = table["link_errors"]
        return self

    @model_validator(mode="after")
    def _maps_its_new_readings(self) -> Self:
        for name in self.new_readings.keys() - self.readings.keys():
            raise KeyProblemError(("new_readings", name), "nothing gives it a value; name its field under readings")
        return self

    def reading(self, name: str) -> Reading:
        return READINGS.get(name) or self.new_readings[name].reading(name)

    @property
    def has_error_codes(self) -> bool:
        return not self.readings.keys().isdisjoint(("error_code", "error_count", "error_recent", "error_active"))

    def recognises(self, names: Collection[str], label_sets: Iterable[Labels]) -> bool:
        named = any(all(any(map(pattern.match, names)) for pattern in needed) for needed in self.recognise)
        return named and (not self.needs_label or any(self.needs_label in labels for labels in label_sets))

    def field_name(self, metric: str) -> str:
        """A metric's name as this profile's selectors see it."""
        groups = self.unwrap.match(metric) if self.unwrap else None
        return (groups[1] if groups and len(groups) > 1 else metric).removeprefix(self.prefix)
