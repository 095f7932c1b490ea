"""What a check file holds. docs/checks.md explains each key."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, model_validator

from federator.config.fields import Duration, HashableSection, KeyProblemError, Pattern, Period, Section, one_or_many
from federator.formats.units import parse_duration
from federator.formats.verdicts import Action, Severity, Subject

HIGHEST = "highest"  # as `over`: the highest value that the reading has had
# What evidence may name besides readings and settings. docs/checks.md says what each is.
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
    duration: bool = False
    reading: str = ""  # while the config is silent, a device that has this reading uses it in place of the default
    min: float | None = None
    max: float | None = None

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
    # At most one of these four changes the figure that is compared.
    over: str = ""
    per: Period | None = None
    peers: Literal["job", "host", "model"] | None = None
    siblings: Literal["lowest"] | None = None
    like: str = ""  # a reading of which those siblings must have at least about as much
    own: bool = False  # only the device itself must meet it, and not the peers that another condition compares it with
    # Exactly one of these is the comparison.
    above: Bound | None = None
    below: Bound | None = None
    is_: Annotated[tuple[float, ...], BeforeValidator(one_or_many)] = Field(default=(), alias="is")
    mask: Annotated[int, PlainValidator(_mask)] = 0
    differs: bool = False
    rises: bool = False
    falls: bool = False
    # For a rise or a fall: how many, in what time.
    times: Bound | None = None
    within: Annotated[float | str, PlainValidator(_period_or_name)] | None = None

    @model_validator(mode="after")
    def _one_of_each(self) -> Self:
        comparisons = (self.above is not None, self.below is not None, self.is_, self.mask, self.differs)
        if sum(map(bool, (*comparisons, self.rises, self.falls))) != 1:
            raise ValueError("give exactly one of above, below, is, mask, differs, rises and falls")
        changes = [key for key in ("over", "per", "peers", "siblings") if getattr(self, key)]
        if len(changes) > 1:
            raise KeyProblemError(changes[1], f"it cannot go with {changes[0]}; keep one")
        if self.like and not self.siblings:
            raise KeyProblemError("like", "it chooses among siblings; add siblings: lowest")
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
        if self.like:
            yield self.like
        if self.over not in ("", HIGHEST):
            yield self.over


class Case(HashableSection):
    """One way for a check to find something. What it leaves out comes from its check."""

    when: Annotated[tuple[Test, ...], BeforeValidator(one_or_many)] = ()
    evidence: Line | None = None
    summary: Line | None = None
    severity: Severity | None = None
    action: Action | None = None
    for_: Duration | None = Field(default=None, alias="for")
    until: Literal["hold", "repaired"] | None = None
    link: str = ""  # the link that a reading of the device is about
    only_links: Pattern | None = None
    unless_ever: Test | None = None  # once this has held too, `when` counts for nothing until it has stopped
    shared: bool = False  # if all of a host's devices meet it, that is one finding of the host

    def readings(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for test in self.when for name in test.readings()))

    @property
    def is_step(self) -> bool:
        return self.when[0].is_step


class Check(Case):
    summary: Line
    severity: Severity
    action: Action
    subject: Subject | None = None  # with None, it follows from each finding's action
    advice: Line
    alert: Annotated[str, AfterValidator(_alert_name)] = ""
    runbook: str = ""
    cases: tuple[Case, ...] = ()
    settings: Mapping[Name, Setting] = Field(default_factory=dict)
    stays_while_unseen: bool = False
    bursts: bool = False  # occurrences within one hold are one entry in the history
    recurs_within: Period | None = None  # a condition that returns this soon is the same finding
    advice_by_action: bool = False  # each finding's advice starts with that for its action
    replaces: str = ""
    # For the built-in checks that federator's own code raises: what each is about, and the readings that it can use.
    raised_for: Literal["device", "host", "cluster"] | None = None
    needs: tuple[str, ...] = ()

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
    checks: Mapping[Name, object] = Field(min_length=1)  # read one by one, so that every fault is named
