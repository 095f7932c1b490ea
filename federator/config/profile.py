"""What a profile file holds. docs/profiles.md explains each key."""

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

    terms: Selectors = Field(alias="from")  # added up
    partial: bool = False  # add the terms that are there, and do not wait for all
    where: Selectors = ()  # narrows every term
    when: Selectors = ()
    unless: Selectors = ()
    scale: Annotated[FiniteFloat, Field(gt=0)] = 1
    blank: tuple[FiniteFloat, ...] = ()
    zero: frozenset[FiniteFloat] = frozenset()  # raw values that are read as 0
    or_percent: bool = False  # a raw value above 1 is a percentage
    packed: bool = False  # a raw value is 256 * m + e, and stands for m / 10**e
    map: Mapping[FiniteFloat, FiniteFloat] | None = None
    value: FiniteFloat | None = None
    rows: Literal["max", "mean"] = "max"
    slices: Literal["max", "sum", "mean"] | None = None
    part: str = ""
    split_by: Names = ()  # devices that share this label each report the figure for all of them

    @property
    def link_kind(self) -> str:
        """How the names of its links start, such as pcie or nvlink. It is empty where a label gives the whole name."""
        return self.part.partition("{")[0]


def _sources(value: Any) -> Any:
    return [{"from": each} if isinstance(each, str) else each for each in one_or_many(value)]


class DeviceLabels(HashableSection):
    found_in: Selectors
    index: Names = Field(min_length=1)
    uuid: Names = ()
    serial: Names = ()
    bus_id: Names = ()
    model: Names = ()
    driver: Names = ()
    slice: Names = ()
    slice_size: Names = ()
    reason: Names = ()
    peer: Names = ()
    peer_port: Names = ()
    firmware: Names = ()
    minor: Names = ()
    uuid_prefix: str = ""
    # Four ways in which a row can belong to a device whose index it does not carry.
    join: Names = ()
    card: Names = ()
    renumbered: Selectors = ()
    core: Names = ()
    cores_per_device: Names = ()


class WorkloadJoin(HashableSection):
    """For an exporter that names the workload on one family only."""

    metric: Pattern
    on: Names = Field(min_length=1)


class Workloads(HashableSection):
    hpc_job: Names = ()
    no_job: Names = ()  # values of that label which stand for no job
    job_in_value: Selectors = ()  # rows whose value is a job's id, where they lack that label
    user: Names = ()
    own_pod: Pattern | None = None  # the names of the exporter's pods, which are no workload
    join: WorkloadJoin | None = None
    always: bool = False  # a device with no workload label is known to be unallocated


class Pushed(HashableSection):
    identity: Mapping[str, Names] = Field(default_factory=dict)  # for each measurement, the tags that identify
    presence: Selectors = ()


class ClaimedOnly(HashableSection):
    label: str
    cause: str


class WhenDead(HashableSection):
    """What becomes of a card's readings when it dies, and its exporter goes on listing it."""

    observed: bool = False  # on real cards, so that the loss of even one of `vanish` counts
    stale: frozenset[ReadingName] = frozenset(
        "temperature memory_temperature power clock utilization sm_active tensor_active engine_active".split()
    )
    vanish: frozenset[ReadingName] = frozenset(("memory_used", "energy", "ecc_correctable", "ecc_uncorrectable"))


class Profile(HashableSection):
    version: Literal["1", "2"]  # what a file may say; one of version 1 is converted before it gets here
    name: Word
    like: str = ""  # the built-in profile that this one started from
    vendor: Word | None = None
    # The page is this dialect if, in any one list, every pattern matches some metric name.
    recognise: tuple[Annotated[tuple[Pattern, ...], BeforeValidator(one_or_many), Field(min_length=1)], ...]
    needs_label: str = ""
    accompanies: bool = False  # it has no devices, and adds to what is known of a host that has some
    relayed: bool = False  # the page holds other exporters' series, which have their labels already
    unwrap: Pattern | None = None  # its first group is the exporter's own name for a metric
    prefix: str = ""
    labels: Mapping[str, str] = Field(default_factory=dict)  # federator's label: the one it is copied from
    device: DeviceLabels | None = None
    workloads: Workloads = Field(default_factory=Workloads)
    blank: tuple[FiniteFloat, ...] = ()
    new_readings: Mapping[NewReadingName, NewReading] = Field(default_factory=dict)
    readings: Mapping[ReadingName, Annotated[tuple[Source, ...], BeforeValidator(_sources)]] = Field(
        default_factory=dict
    )
    enable: Mapping[ReadingName, str] = Field(default_factory=dict)
    pushed: Pushed = Field(default_factory=Pushed)
    ticks: Pattern | None = None
    profiling_off: str = ""
    disabled_by_any_code: bool = False  # the exporter calls a device unhealthy for the mildest code too
    claimed_only: ClaimedOnly | None = None
    error_codes: ErrorCodes = Field(default_factory=ErrorCodes)
    when_dead: WhenDead = Field(default_factory=WhenDead)
    health_causes: Mapping[str, HealthCause] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.device and not self.vendor:
            raise KeyProblemError("vendor", "a profile with devices needs it; name the vendor")
        if self.accompanies and (self.device or self.vendor):
            raise KeyProblemError("accompanies", "such a profile has no vendor and no device; remove them")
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

    def recognises(self, names: Collection[str], label_sets: Iterable[Labels] = ()) -> bool:
        named = any(all(any(map(pattern.match, names)) for pattern in needed) for needed in self.recognise)
        return named and (not self.needs_label or any(self.needs_label in labels for labels in label_sets))

    def field_name(self, metric: str) -> str:
        """A metric's name as this profile's selectors see it."""
        groups = self.unwrap.match(metric) if self.unwrap else None
        return (groups[1] if groups and len(groups) > 1 else metric).removeprefix(self.prefix)
