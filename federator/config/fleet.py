"""The `fleet` section: how long to wait, and how each check is tuned. The keys under a check come from its entry."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field, FiniteFloat, create_model

from federator.config.check import Check, Line
from federator.config.check_files import Checks, builtin_checks
from federator.config.error_codes import ErrorCode
from federator.config.fields import Duration, Section, Selectors, Size
from federator.config.problems import ConfigFile
from federator.config.profile import Profile
from federator.config.profile_files import all_readings, builtin_profiles
from federator.config.schedulers import SchedulerTraits
from federator.formats.document import Key
from federator.formats.labels import Labels
from federator.formats.readings import READINGS, Reading
from federator.formats.selectors import Selector, selects_target
from federator.formats.text import suggestion
from federator.formats.verdicts import Action, Severity, Subject, needs_repair


class Idle(Section):
    utilization_below: Annotated[FiniteFloat, Field(ge=0, le=1)] = 0.05
    """A device is idle below this utilisation, from 0 to 1."""
    memory_below: Size = 1024**3
    """To be free, it must also use less memory than this. An idle Gaudi card holds 768 MiB."""


class CodeOverride(Section):
    meaning: Line | None = None
    severity: Severity | None = None
    action: Action | None = None


class _Override(Section):
    match: Selectors
    """The hosts or devices that it applies to. It sees target labels, external labels, `vendor`, `device`, `uuid`,
    `model`, `driver`, `bus_id` and `serial`. For a finding about a host, one matching device is enough."""
    findings: Mapping[str, object]
    """The same keys as under `fleet.findings`."""


@dataclass(frozen=True, slots=True)
class Tuning:
    """What the config says of one check. None leaves the check's own value."""

    enabled: bool = True
    severity: Severity | None = None
    action: Action | None = None
    until: Literal["hold", "repaired"] | None = None
    wait: float | None = None
    settings: Mapping[str, float] = field(default_factory=dict)

    def number(self, check: Check, bound: float | str) -> float:
        return self.settings.get(bound, check.settings[bound].default) if isinstance(bound, str) else bound


Changes = Mapping[str, Mapping[str, Any]]  # by check, the fields of its Tuning that one place in the config sets


class Override(NamedTuple):
    match: tuple[Selector, ...]
    changes: Changes


@dataclass(frozen=True)
class FleetConfig:
    lost_after: float = 30
    down_after: float = 120
    retire_after: float = 900
    hold: float = 300
    idle: Idle = field(default_factory=Idle)
    checks: Checks = field(default_factory=builtin_checks)
    readings: Mapping[str, Reading] = field(default_factory=lambda: READINGS)
    profiles: tuple[Profile, ...] = field(default_factory=builtin_profiles)
    changes: Changes = field(default_factory=dict)
    overrides: tuple[Override, ...] = ()
    error_codes: Mapping[tuple[str, str], CodeOverride] = field(default_factory=dict)  # by vendor and code
    external_labels: Labels = field(default_factory=dict)
    schedulers: Mapping[str, SchedulerTraits] = field(default_factory=dict)  # those whose jobs are followed
    acted_in: frozenset[str] = frozenset()  # the schedulers of the actions, which read their nodes
    history: bool = True  # whether the last hour's readings are kept for the page's charts

    @cached_property
    def node_sources(self) -> frozenset[str]:
        """The schedulers whose nodes are read."""
        return self.acted_in.union(self.schedulers)

    @cached_property
    def replacing(self) -> Mapping[str, list[str]]:
        """For a check, those whose findings take the place of its own."""
        replaced = {check.replaces for check in self.checks.values() if check.replaces}
        return {old: [name for name, check in self.checks.items() if check.replaces == old] for old in replaced}

    @cached_property
    def _code_subjects(self) -> Mapping[tuple[str | None, str], Subject]:
        found: dict[tuple[str | None, str], Subject] = {}
        for profile in reversed(self.profiles):
            causes = {name: each.subject for name, each in profile.health_causes.items() if each.subject}
            found |= {(profile.vendor, code): each for code, each in (causes | profile.error_codes.subjects()).items()}
        return found

    def subject_of(self, kind: str, vendor: str, code: str, action: Action) -> Subject:
        """Whose fault a finding is. Its check says so, or for an error code that needs no repair, its profile."""
        declared = check.subject if (check := self.checks.get(kind)) else None
        if code and not needs_repair(action):
            declared = self._code_subjects.get((vendor, code))
        return declared or ("application" if action == "restart_workload" else "hardware")

    def overridden(self, vendor: str, code: ErrorCode) -> ErrorCode:
        """The code with what the config says of it on top."""
        override = self.error_codes.get((vendor, code.text))
        return code._replace(**override.model_dump(exclude_none=True)) if override else code

    def matching(self, label_sets: Iterable[Labels]) -> tuple[int, ...]:
        """The positions of the overrides that take any of these label sets."""
        seen = [{**self.external_labels, **labels} for labels in label_sets]
        return tuple(n for n, each in enumerate(self.overrides) if any(selects_target(each.match, s) for s in seen))

    def tunings(self, matching: Iterable[int] = ()) -> Mapping[str, Tuning]:
        """Of every check, under those overrides. Later ones win, key by key."""
        tunings = dict.fromkeys(self.checks, Tuning())
        for changes in (self.changes, *(self.overrides[number].changes for number in matching)):
            for name, keys in changes.items():
                settings = {**tunings[name].settings, **keys["settings"]}
                tunings[name] = replace(tunings[name], **{**keys, "settings": settings})
        return tunings


class _FleetSection(Section):
    lost_after: Duration = FleetConfig.lost_after
    """How long a card must be missing, while its host still answers, before it is lost."""
    down_after: Duration = FleetConfig.down_after
    """How long an exporter must be down, or show no device, before that is a finding."""
    retire_after: Duration = FleetConfig.retire_after
    """How long a host is still served after it has left discovery."""
    hold: Duration = FleetConfig.hold
    """How long a finding is still served after it has ended, so that a slower Prometheus sees a short one."""
    history: bool = FleetConfig.history
    """Keep the last hour of readings in memory, for the fleet page's charts."""
    idle: Idle = Field(default_factory=Idle)
    """When a device counts as idle, and as free."""
    findings: Mapping[str, object] = Field(default_factory=dict)
    """For each check by name: `enabled`, `severity`, `action` and its own settings. Where they apply, also `for` and
    `until`."""
    overrides: tuple[_Override, ...] = ()
    """Other settings for some hosts or devices. Later entries win, key by key."""
    error_codes: Mapping[str, object] = Field(default_factory=dict)
    """For each vendor and code, another `meaning`, `severity` or `action`."""


def read_fleet(
    file: ConfigFile, data: object, checks: Checks, profiles: tuple[Profile, ...], external_labels: Labels
) -> FleetConfig:
    """Faults are left in the file's `problems`."""
    section = file.section(_FleetSection, data, ("fleet",)) or _FleetSection()
    overrides = (
        Override(each.match, _changes(file, each.findings, ("fleet", "overrides", index, "findings"), checks))
        for index, each in enumerate(section.overrides)
    )
    return FleetConfig(
        **{key: value for key, value in section if key not in ("findings", "overrides", "error_codes")},
        checks=checks,
        readings=all_readings(profiles),
        profiles=profiles,
        changes=_changes(file, section.findings, ("fleet", "findings"), checks),
        overrides=tuple(overrides),
        error_codes=_error_codes(file, section.error_codes, profiles),
        external_labels=external_labels,
    )


def _changes(file: ConfigFile, findings: Mapping[str, object], at: Key, checks: Checks) -> Changes:
    changes = {}
    for name, data in findings.items():
        if name not in checks:
            file.report((*at, name), f"unknown key; {suggestion(name, checks)}")
        elif keys := file.section(_keys_of(checks[name]), data, (*at, name)):
            given = keys.model_dump(exclude_unset=True)
            own = {key.removeprefix("setting_"): given.pop(key) for key in list(given) if key.startswith("setting_")}
            changes[name] = {**given, "settings": own}
    return changes


def _keys_of(check: Check) -> type[Section]:
    fields: dict[str, Any] = {"enabled": (bool, True), "severity": (Severity, None), "action": (Action, None)}
    if check.can_wait:
        fields["wait"] = (Duration, Field(None, alias="for"))
    if check.has_occurrences:
        fields["until"] = (Literal["hold", "repaired"], None)
    for name, setting in check.settings.items():
        number = Annotated[FiniteFloat, Field(ge=setting.min, le=setting.max)]
        fields["setting_" + name] = (Duration if setting.duration else number, Field(None, alias=name))
    return create_model("Keys", __base__=Section, **fields)


def _error_codes(
    file: ConfigFile, vendors: Mapping[str, object], profiles: tuple[Profile, ...]
) -> dict[tuple[str, str], CodeOverride]:
    styles = {each.vendor: each.error_codes for each in profiles if each.vendor and each.has_error_codes}
    found = {}
    for vendor, codes in vendors.items():
        at = ("fleet", "error_codes", vendor)
        if vendor not in styles:
            file.report(at, f"no profile reads error codes of this vendor; {suggestion(vendor, styles)}")
        elif not isinstance(codes, dict):
            file.report(at, "expected a mapping from codes, such as {94: {severity: critical}}")
        else:
            for text, data in codes.items():
                if (code := styles[vendor].parse(str(text))) is None:
                    file.report((*at, text), "it is no error code; write the number as a finding shows it")
                elif override := file.section(CodeOverride, data, (*at, text)):
                    found[vendor, styles[vendor].describe(code).text] = override
    return found
