"""What a check file holds."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, model_validator

from federator.config.fields import Duration, HashableSection, KeyProblemError, Pattern, Period, Section, one_or_many
from federator.formats.units import parse_duration
from federator.formats.verdicts import Action, Severity, Subject

HIGHEST = "highest"  # as `over`: the highest value that the reading has had
# What evidence may name besides readings and settings. docs/reference/checks.md says what each is.
EVIDENCE_WORDS = ("value", "usual", "from", "link", "reason", "cause")
PLACEHOLDER = re.compile(r"\{(\w+)(:%|:MHz)?\}")
_NAME = re.compile(r"[a-z][a-z0-9_]{0,63}")


def _name(text: str) -> str:
    if not _NAME.fullmatch(text):
        raise ValueError(f"{text!r} cannot be a name; write lower-case letters, digits and underscores")
    return text


def _alert_name(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", text):
        raise ValueError(f"{text!r} cannot name an alert; write one word such as AcceleratorFanStopped")
    return text


def _bound(value: Any) -> float | str:
    if isinstance(value, str):
        with suppress(ValueError):
            if abs(number := float(value)) < 1e300:
                return number
        if _NAME.fullmatch(value):
            return value
    raise ValueError("expected a number with no unit, such as 0.8, or the name of one of the check's settings")


def _period_or_name(text: Any) -> float | str:
    return text if isinstance(text, str) and _NAME.fullmatch(text) else parse_duration(str(text))


def _mask(value: Any) -> int:
    with suppress(ValueError, TypeError):
        if 0 < (mask := int(value, 0)) < 2**53:
            return mask
    raise ValueError("expected the bits to test, such as 0x48")


Name = Annotated[str, AfterValidator(_name)]
Bound = Annotated[float | str, PlainValidator(_bound)]  # a number, or the name of a setting
Line = Annotated[str, Field(min_length=1), AfterValidator(lambda text: " ".join(text.split()))]


class Setting(HashableSection):
    """A number that the config may change, under `fleet.findings`."""

    default: float = Field(allow_inf_nan=False)
    """The value while the config sets none."""
    duration: bool = False
    """Whether the value is a time in seconds, which the config writes as a duration."""
    reading: str = ""
    """While the config sets no value, a device that has this reading uses it in place of the default."""
    min: float | None = None
    """The lowest value that the config may set."""
    max: float | None = None
    """The highest value that the config may set."""

    @model_validator(mode="before")
    @classmethod
    def _short_form(cls, data: Any) -> Any:
        data = data if isinstance(data, dict) else {"default": data}
        if isinstance(text := data.get("default"), str) and text[-1:].isalpha():
            return {**data, "default": parse_duration(text), "duration": True}
        return data


class Test(HashableSection):
    """One thing that must be true of a reading."""

    reading: str
    """The reading to test, in base units."""
    # At most one of these four changes the figure that is compared.
    over: str = ""
    """Test its ratio to this other reading. `highest` stands for the highest value that it has ever had there."""
    per: Period | None = None
    """Test how much a counter rose in this period."""
    peers: Literal["job", "host", "model"] | None = None
    """Test its ratio to the median of the devices of its model in the same job, the same host or the whole fleet."""
    siblings: Literal["lowest"] | None = None
    """Test how far it exceeds the lowest among the devices of its model in its host. Two devices are enough."""
    like: str = ""
    """With `siblings`, count only those that have at least four fifths of the device's own value of this reading.
    With `peers: job`, it allows for the load of a small job, as [Peers](checks.md#peers) explains."""
    own: bool = False
    """Only the device itself must meet this condition, and not the peers that another condition compares it with."""
    # Exactly one of these is the comparison.
    above: Bound | None = None
    """It holds above this number, or above the setting of this name."""
    below: Bound | None = None
    """It holds below this number, or below the setting of this name."""
    is_: Annotated[tuple[float, ...], BeforeValidator(one_or_many)] = Field(default=(), alias="is")
    """It holds at any of these values."""
    mask: Annotated[int, PlainValidator(_mask)] = 0
    """It holds if any of these bits is set."""
    differs: bool = False
    """With `peers`, it holds if the value is not the one that four in five of them have. `driver` and `firmware` can be
    compared in this way too."""
    rises: bool = False
    """It holds when the reading has just risen. A first value is only a baseline. It must be the only condition of its
    `when`."""
    falls: bool = False
    """The same as `rises`, for a fall."""
    times: Bound | None = None
    """With `rises` or `falls`, how often that must happen."""
    within: Annotated[float | str, PlainValidator(_period_or_name)] | None = None
    """The time in which it must happen so often."""

    @model_validator(mode="after")
    def _one_of_each(self) -> Self:
        comparisons = (self.above is not None, self.below is not None, self.is_, self.mask, self.differs)
        if sum(map(bool, (*comparisons, self.rises, self.falls))) != 1:
            raise ValueError("give exactly one of above, below, is, mask, differs, rises and falls")
        changes = [key for key in ("over", "per", "peers", "siblings") if getattr(self, key)]
        if len(changes) > 1:
            raise KeyProblemError(changes[1], f"it cannot go with {changes[0]}; keep one")
        if self.like and not (self.siblings or self.peers == "job"):
            raise KeyProblemError("like", "it chooses among other devices; add siblings: lowest, or peers: job")
        if self.differs and not self.peers:
            raise KeyProblemError("differs", "say from what; add peers: model, host or job")
        if changes and not (self.differs or any(comparisons[:2])):
            raise KeyProblemError(changes[0], "it gives a figure to compare; use above or below")
        if (self.times is None) != (self.within is None) or (self.times is not None and not self.is_step):
            key = "within" if self.times is None else "times"
            raise KeyProblemError(key, "times and within go together, with rises or falls")
        return self

    @property
    def is_step(self) -> bool:
        """Whether it is about a change, which is over as soon as it is seen."""
        return self.rises or self.falls

    @property
    def compares(self) -> bool:
        """Whether it is about other devices too."""
        return bool(self.peers or self.siblings)

    def readings(self) -> Iterator[str]:
        yield self.reading
        if self.like and self.siblings:  # peers do without it
            yield self.like
        if self.over not in ("", HIGHEST):
            yield self.over


class Case(HashableSection):
    """One way for a check to find something. What it leaves out comes from its check."""

    when: Annotated[tuple[Test, ...], BeforeValidator(one_or_many)] = ()
    """A condition, or a list of conditions that must all hold. They must all be about the device, a link or the
    host."""
    evidence: Line | None = None
    """What was seen, with placeholders. Without it, federator words the first condition plainly."""
    summary: Line | None = None
    """In place of the check's summary."""
    severity: Severity | None = None
    """In place of the check's severity."""
    action: Action | None = None
    """In place of the check's action."""
    for_: Duration | None = Field(default=None, alias="for")
    """How long the condition must last. By default there is no wait."""
    until: Literal["hold", "repaired"] | None = None
    """`repaired` keeps the finding open until the card is reset or cleared. The default is `hold`."""
    link: str = ""
    """For a reading of the device that is about one link, that link's name, such as `pcie`."""
    only_links: Pattern | None = None
    """For a reading of a link, the names of the links to test."""
    unless_ever: Test | None = None
    """Once this condition has held together with `when`, that counts for nothing until it has stopped holding."""
    shared: bool = False
    """If all of a host's devices meet the condition, raise one finding for the host."""

    def readings(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for test in self.when for name in test.readings()))

    @property
    def is_step(self) -> bool:
        return self.when[0].is_step


class Check(Case):
    summary: Line
    """A few words that follow the device's name, as in "gpu-01 device 3 *is too hot*"."""
    severity: Severity
    """How grave the finding is. A critical one pages."""
    action: Action
    """What a person should do about it."""
    subject: Subject | None = None
    """Whose fault it is. Only a hardware finding makes a host unfit. The default is `application` for the action
    `restart_workload`, and otherwise `hardware`."""
    advice: Line
    """A sentence or two on what to do."""
    alert: Annotated[str, AfterValidator(_alert_name)] = ""
    """The alert's name. The default for `fan_stopped` is `AcceleratorFanStopped`."""
    runbook: str = ""
    """Markdown for the alert's section of the runbook."""
    cases: tuple[Case, ...] = ()
    """Other ways to raise the same finding. The first case that holds gives the finding its words."""
    settings: Mapping[Name, Setting] = Field(default_factory=dict)
    """Named values that the config can change under `fleet.findings`. A bare number or duration stands for its
    `default`."""
    stays_while_unseen: bool = False
    """Keep the finding open for as long as its device cannot be seen. Otherwise it ends after `down_after`."""
    bursts: bool = False
    """Make all occurrences within one `hold` a single entry in the history."""
    recurs_within: Period | None = None
    """A condition that returns within this time is the same finding, with a higher `count`. From then on it ends only
    after so long without."""
    advice_by_action: bool = False
    """Put the usual advice for each finding's action before `advice`."""
    replaces: str = ""
    """Another check, whose finding on the same device or link is dropped while this one is open."""
    raised_for: Literal["device", "host", "cluster"] | None = None
    """For a built-in check that federator's own code raises: what its findings are about."""
    needs: tuple[str, ...] = ()
    """For such a check, the readings without which it is blind."""

    def all_cases(self) -> tuple[Case, ...]:
        return (self, *self.cases) if self.when else self.cases

    @property
    def can_wait(self) -> bool:
        return self.for_ is not None or any(not case.is_step for case in self.all_cases())

    @property
    def has_occurrences(self) -> bool:
        """Whether any finding of it would end by time alone, were it not held until repaired."""
        return self.until == "repaired" or any(case.is_step or case.until == "repaired" for case in self.all_cases())

    @property
    def of_host(self) -> bool:
        return self.raised_for == "host"


class CheckFile(Section):
    version: Literal["1"]
    """The version of the format."""
    checks: Mapping[Name, object] = Field(min_length=1)
    """The checks, by the name of their finding."""
