"""The reference of findings, error codes, readings and simulated faults, from their data."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

from federator.config.check import HIGHEST, Case, Check, Test
from federator.config.error_codes import ErrorCodes
from federator.config.fleet import FleetConfig, Tuning
from federator.formats.readings import Reading
from federator.formats.units import format_duration
from federator.lab.kinds import KINDS, REPAIRS
from federator.monitoring.markdown import codes, page, plain, table
from federator.monitoring.runbook import settings, verdict


def findings(config: FleetConfig) -> str:
    overview = (
        (f"[`{name}`](#{name})", plain(check.summary), check.severity, f"`{check.action}`")
        for name, check in config.checks.items()
    )
    return page(
        "# Findings",
        "A finding is federator's verdict that something is wrong with a device, a link or a host. Each built-in check "
        "below raises the finding of its name. Conditions name [readings](readings.md), and the "
        "[runbook](../alerts.md#reading-an-alert) explains the actions. An [error code](error-codes.md) has its own "
        "severity and action.",
        "Every check takes `enabled`, `severity` and `action` under `fleet.findings` in the config, and some have "
        "settings of their own. For example:",
        "```yaml\nfleet:\n  findings:\n    overheating: {above: 83, for: 2m}\n```",
        table(("Finding", "The device, link or host", "Severity", "Action"), overview),
        *(block for name, check in config.checks.items() for block in _finding(name, check)),
    )


def _finding(name: str, check: Check) -> Iterator[str]:
    yield f"## {name}"
    yield f"{verdict(check, Tuning())} Its alert is [{check.alert}](../alerts.md#{check.alert.lower()})."
    if cases := check.all_cases():
        yield table(("When", "It", "Severity", "Action"), (_case(check, case) for case in cases))
    else:
        yield _opening(check.runbook)  # federator's own code raises it, and this says when
    yield f"It takes the place of `{check.replaces}`." if check.replaces else ""
    yield plain(check.advice)
    yield settings(name, check, Tuning())


def _opening(runbook: str) -> str:
    """Return the first paragraph, with the commands that it leads up to."""
    first, *rest = runbook.split("\n\n")
    return f"{first}\n\n{rest[0]}" if first.endswith(":") else first


def _case(check: Check, case: Case) -> tuple[str, ...]:
    when = ", and ".join(map(_condition, case.when))
    when += f", for {format_duration(case.for_)}" if case.for_ and case is not check else ""
    when += f", unless meanwhile {_condition(case.unless_ever)}" if case.unless_ever else ""
    summary, action = case.summary or check.summary, case.action or check.action
    return when, plain(summary), case.severity or check.severity, f"`{action}`"


def _bound(bound: float | str) -> str:
    return f"`{bound}`" if isinstance(bound, str) else f"{bound:g}"


def _condition(test: Test) -> str:
    figure = f"`{test.reading}`"
    if test.differs:
        return f"{figure} differs from that of its {test.peers}'s other devices"
    if test.is_step:
        step = f"{figure} {'rises' if test.rises else 'falls'}"
        if test.times is None or test.within is None:
            return step
        within = _bound(test.within) if isinstance(test.within, str) else format_duration(test.within)
        return f"{step} {_bound(test.times)} times within {within}"
    if test.over:
        figure += " divided by " + ("its highest value so far" if test.over == HIGHEST else f"`{test.over}`")
    elif test.siblings:
        figure += " less the lowest among its host's devices" + (test.like and f" with about as much `{test.like}`")
    elif test.peers:
        figure += f" divided by the usual value among its {test.peers}'s devices"
    elif test.per:
        figure = f"the rise of {figure} in {format_duration(test.per)}"
    for word, bound in (("above", test.above), ("below", test.below)):
        if bound is not None:
            return f"{figure} is {word} {_bound(bound)}"
    if test.mask:
        return f"{figure} has any of the bits {test.mask:#x}"
    return f"{figure} is {' or '.join(map(_bound, test.is_))}"


def error_codes(config: FleetConfig) -> str:
    blocks = []
    for profile in config.profiles:
        if profile.like or not (profile.has_error_codes or profile.health_causes):
            continue
        blocks.append(f"## {profile.name}")
        if like := profile.error_codes.like:
            blocks.append(f"Its codes are those of [{like}](#{like}).")
        elif rows := list(_codes(profile.error_codes)):
            blocks.append(table(("Code", *_VERDICT), rows))
        else:
            blocks.append(f"No {profile.error_codes.name} is listed, so each is judged as an unlisted code.")
        if causes := profile.health_causes.items():
            blocks.append("The exporter's health watches name these causes:")
            rows = [(f"`{name}`", plain(each.meaning), each.severity, f"`{each.action}`") for name, each in causes]
            blocks.append(table(("Cause", *_VERDICT), rows))
    unlisted = ErrorCodes().describe(0)
    return page(
        "# Error codes",
        "An error code on a device raises the finding [`error_code`](findings.md#error_code), with the meaning, the "
        f"severity and the action below. A code that is not listed is a {unlisted.severity} with the action "
        f"`{unlisted.action}`. To judge a code otherwise, name its vendor and its number in the config:",
        "```yaml\nfleet:\n  error_codes:\n    nvidia: {94: {severity: critical, action: reset_device}}\n```",
        *blocks,
    )


_VERDICT = ("Meaning", "Severity", "Action")


def _codes(known: ErrorCodes) -> Iterator[tuple[str, ...]]:
    """Codes that are judged alike share a row."""
    alike: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for number in known.listed:
        code = known.describe(number)
        meaning = plain(code.meaning) + " (it often follows another code)" * code.follows
        alike[meaning, code.severity, f"`{code.action}`"].append(number)
    for row, numbers in alike.items():
        runs = (list(run) for _, run in groupby(enumerate(numbers), lambda each: each[1] - each[0]))
        texts = ([known.describe(number).text for _, number in run] for run in runs)
        yield ", ".join(f"{run[0]} to {run[-1]}" if len(run) > 8 else ", ".join(run) for run in texts), *row


def readings(config: FleetConfig) -> str:
    def row(name: str, reading: Reading) -> tuple[str, ...]:
        labels = ",".join(f'{label}="{value}"' for label, value in reading.labels.items())
        series = f"`{reading.family.name}{f'{{{labels}}}' if labels else ''}`" if reading.family else ""
        return (
            f"`{name}`",
            plain(reading.family.help if reading.family else reading.about),
            reading.scope,
            f"{reading.low:g} to {reading.high:g}",
            series,
            codes(each for each, check in config.checks.items() if name in _needs(check)),
        )

    own = (each for each in config.profiles if each.readings and not each.like)
    return page(
        "# Readings",
        "A reading is one figure that federator takes from an exporter's page, under the same name and unit for every "
        "vendor. Checks are written in terms of readings. A value outside the possible range is left out. Some "
        "readings only feed the checks, and have no series. A flag is set when it is above 0.",
        table(
            ("Reading", "Meaning", "One for each", "Possible", "Series", "Checks that use it"),
            (row(name, reading) for name, reading in config.readings.items()),
        ),
        "## Readings by exporter",
        "Many of these are off in an exporter's default settings. `federator scrape URL` says which readings a page "
        "has, and how to turn on the others.",
        table(("Profile", "Readings"), ((f"`{each.name}`", codes(each.readings)) for each in own)),
    )


def _needs(check: Check) -> set[str]:
    tested = {name for case in check.all_cases() for name in case.readings()}
    return tested | set(check.needs) | {setting.reading for setting in check.settings.values()}


def simulated_faults() -> str:
    rows = (
        (
            f"`{name}`",
            kind.strikes,
            kind.raises and f"[`{kind.raises}`](findings.md#{kind.raises})",
            kind.mended_by or "",
        )
        for name, kind in KINDS.items()
        if name not in REPAIRS
    )
    return page(
        "# Simulated faults",
        "[The simulator](simulator.md) can show these. One that raises no finding is something that healthy hardware "
        "does too. A reboot mends whatever a reset does, and a replacement mends whatever a reboot does to that card. "
        "A fault with no repair ends only by DELETE or by its duration.",
        table(("Fault", "It strikes a", "Finding", "Mildest repair"), rows),
    )
