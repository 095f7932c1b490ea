"""Load checks. The built-in ones go through the same tests as users' own."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

from federator.config.check import EVIDENCE_WORDS, HIGHEST, PLACEHOLDER, Case, Check, CheckFile, Test
from federator.config.problems import ConfigError, ConfigFile
from federator.formats.document import Key, load_builtin_yaml
from federator.formats.readings import DEVICE_FACTS, READINGS, Reading
from federator.formats.text import suggestion

BUILTIN = Path(__file__).parent.parent / "core" / "checks" / "builtin.yaml"
_COMMON_KEYS = ("enabled", "severity", "action", "until", "for")

Checks = Mapping[str, Check]
_Faults = Iterator[tuple[Key, str]]


@cache
def builtin_checks() -> Checks:
    checks = _read(file := ConfigFile.read(BUILTIN, load_builtin_yaml), READINGS, {})
    if file.problems:
        raise ConfigError(file.problems)
    return checks


def read_checks(files: Sequence[ConfigFile], readings: Mapping[str, Reading]) -> Checks:
    """The built-in checks, then those of the files. Faults are left in each file's `problems`."""
    checks = dict(builtin_checks())
    for file in files:
        checks |= _read(file, readings, checks)
    return checks


def _read(file: ConfigFile, readings: Mapping[str, Reading], earlier: Checks) -> Checks:
    top = None if file.problems else file.section(CheckFile, file.document.data, ())
    found: dict[str, Check] = {}
    for name, data in top.checks.items() if top else ():
        at, before = ("checks", name), len(file.problems)
        check = file.section(Check, data, at)
        if name in earlier:
            file.report(at, "there is already a check of this name; rename it, or tune that one under fleet.findings")
        if check and len(file.problems) == before:
            check = check.model_copy(update={"alert": check.alert or "Accelerator" + name.title().replace("_", "")})
            for key, message in _faults(check, readings, {**earlier, **found}, own=file.path != BUILTIN):
                file.report((*at, *key), message)
            found[name] = check
    return found


def _faults(check: Check, readings: Mapping[str, Reading], others: Checks, *, own: bool) -> _Faults:
    for key in ("raised_for", "needs") if own else ():
        if getattr(check, key):
            yield (key,), "only built-in checks have it; remove it"
    if not check.all_cases() and not check.raised_for:
        yield (), "it has no condition; add `when`, such as {reading: temperature, above: 80}"
    if any(check.alert == other.alert for other in others.values()):
        yield ("alert",), f"another check has the alert {check.alert}; give this one its own"
    if check.replaces and check.replaces not in others:
        yield ("replaces",), f"there is no earlier check {check.replaces!r}; {suggestion(check.replaces, others)}"
    if check.when:
        yield from _case_faults(check, check, readings)
    for index, case in enumerate(check.cases):
        yield from ((("cases", index, *key), message) for key, message in _case_faults(check, case, readings))
    yield from _setting_faults(check, readings)


def _setting_faults(check: Check, readings: Mapping[str, Reading]) -> _Faults:
    tests = [test for case in check.all_cases() for test in (*case.when, case.unless_ever) if test]
    used = {bound for test in tests for bound in (test.above, test.below, test.times, test.within)}
    for name, setting in check.settings.items():
        if name in _COMMON_KEYS:
            yield ("settings", name), "every check has a key of this name; rename it"
        elif name not in used and not check.raised_for:
            yield ("settings", name), f"no condition uses it; write `above: {name}` or the like, or remove it"
        if setting.reading and setting.reading not in readings:
            yield ("settings", name, "reading"), _no_reading(setting.reading, readings)


def _no_reading(name: str, readings: Mapping[str, Reading]) -> str:
    return f"there is no reading {name!r}; a profile can add one under new_readings, or {suggestion(name, readings)}"


def _case_faults(check: Check, case: Case, readings: Mapping[str, Reading]) -> _Faults:
    if not case.when:
        yield (), "it has no condition; add `when`"
        return
    faults: list[tuple[Key, str]] = [
        (("when", index, key), message)
        for index, test in enumerate(case.when)
        for key, message in _test_faults(check, test, readings)
    ]
    if other := case.unless_ever:
        faults += [(("unless_ever", key), message) for key, message in _test_faults(check, other, readings)]
        if other.is_step or other.compares or other.per or case.is_step:
            faults.append(
                (("unless_ever",), "it must compare one reading with a number, beside a condition that lasts")
            )
    yield from faults
    if faults:
        return
    scope, *other_scopes = dict.fromkeys(
        readings[name].scope if name in readings else "device" for name in case.readings()
    )
    if other_scopes:
        yield ("when",), f"it mixes readings of a {scope} and of a {other_scopes[0]}; write one check for each"
    if len(case.when) > 1 and any(test.is_step for test in case.when):
        yield ("when",), "a rise or a fall must be the only condition; put the others in a case of their own"
    if case.is_step and case.for_ and not (case is check and check.cases):
        yield ("for",), "a rise or a fall is over at once, so it cannot last; use times and within, or per"
    if case.only_links and scope != "link":
        yield ("only_links",), "these are no readings of a link; remove it"
    if case.link and scope != "device":
        yield ("link",), "it is for a reading of the device that is about one link; remove it"
    known = [*readings, *DEVICE_FACTS, *check.settings, *EVIDENCE_WORDS]
    for name, _ in PLACEHOLDER.findall(case.evidence or ""):
        if name not in known or (name in readings and readings[name].scope != scope):
            choices = (*case.readings(), *check.settings, "value")
            yield ("evidence",), f"{{{name}}} is no setting, and no reading of a {scope}; {suggestion(name, choices)}"


def _test_faults(check: Check, test: Test, readings: Mapping[str, Reading]) -> Iterator[tuple[str, str]]:
    if test.reading in DEVICE_FACTS:
        if not test.differs:
            yield "reading", f"{test.reading} is text; compare it with `peers: model, differs: true`"
    elif test.reading not in readings:
        yield "reading", _no_reading(test.reading, readings)
    elif test.peers and (readings[test.reading].scope, test.peers) != ("link", "host"):
        if readings[test.reading].scope != "device":
            yield "peers", "only devices have peers, and links within their host; use a reading of the device"
    elif test.siblings and readings[test.reading].scope != "device":
        yield "siblings", "only devices have siblings; use a reading of the device"
    if test.like and test.like not in readings:
        yield "like", _no_reading(test.like, readings)
    if test.over not in ("", HIGHEST, *readings):
        yield "over", _no_reading(test.over, readings)
    for key in ("above", "below", "times", "within"):
        if isinstance(name := getattr(test, key), str) and name not in check.settings:
            yield key, f"there is no setting {name!r}; write a number, or add it under settings"
