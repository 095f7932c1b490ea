"""The runbook: a section for each alert. It links to no other file, so that it can be served alone."""

from collections.abc import Iterator
from importlib.resources import files

from federator.config.check import Check
from federator.config.fleet import FleetConfig, Tuning
from federator.formats.units import format_duration
from federator.monitoring import alerts, own_alerts, paging, recording
from federator.monitoring.alerts import Alert
from federator.monitoring.markdown import page, plain, table


def runbook(config: FleetConfig) -> str:
    parts: dict[str, list[str]] = {"Devices": [], "Links": [], "Exporters and hosts": []}
    for name, tuning in config.tunings().items():
        parts[_part(config, config.checks[name])] += _of_check(name, config.checks[name], tuning)
    keys = ("lost_after", "down_after", "retire_after", "hold")
    times = (f"`{key}` is {format_duration(getattr(config, key))}" for key in keys)
    records = (*recording.USAGE, recording.DETAILED, *paging.records(config.checks))
    return page(
        files(__package__).joinpath("runbook.md").read_text(encoding="utf-8"),
        f"The sections below name these times from the config's `fleet` section: {', '.join(times)}.",
        *(block for title, blocks in parts.items() for block in (f"## {title}", *blocks)),
        *(block for alert in alerts.of_fleet(config.checks) for block in _of_alert(alert)),
        "## federator",
        "All but the first three of these need federator's `/metrics` to be scraped.",
        *(block for alert in own_alerts.ALERTS for block in _of_alert(alert)),
        "## Recording rules",
        "Each counts a device once, however many slices, pods or federators report it. Each keeps a `cluster` label, "
        "if there is one. A figure that no device reports is absent, not 0.",
        table(("Series", "Value"), ((f"`{each.name}`", each.about) for each in records)),
    )


def verdict(check: Check, tuning: Tuning) -> str:
    """The severity, the action and the wait, with those that the check's cases have in their place."""
    severities = (tuning.severity or case.severity or check.severity for case in (check, *check.cases))
    actions = (tuning.action or case.action or check.action for case in (check, *check.cases))
    severity, action = (" or ".join(f"`{word}`" for word in dict.fromkeys(each)) for each in (severities, actions))
    text = f"Its severity is {severity}, and its action is {action}."
    if wait := check.for_ if tuning.wait is None else tuning.wait:
        text += f" It opens once its cause has lasted for {format_duration(wait)}."
    if (tuning.until or check.until) == "repaired":
        text += " A hardware fault stays open until it is repaired."
    return text if tuning.enabled else f"{text} The config turns this check off."


def settings(name: str, check: Check, tuning: Tuning) -> str:
    def shown(key: str) -> str:
        setting, value = check.settings[key], tuning.number(check, key)
        own = f" where the device reports no `{setting.reading}`" * bool(setting.reading and key not in tuning.settings)
        return f"`{key}` is {format_duration(value) if setting.duration else f'{value:g}'}{own}"

    return f"Under `fleet.findings.{name}`, {', and '.join(map(shown, check.settings))}." if check.settings else ""


def _part(config: FleetConfig, check: Check) -> str:
    links = [
        case.link or any(name in config.readings and config.readings[name].scope == "link" for name in case.readings())
        for case in check.all_cases()
    ]
    return "Exporters and hosts" if check.of_host else "Links" if links and all(links) else "Devices"


def _of_check(name: str, check: Check, tuning: Tuning) -> Iterator[str]:
    yield f"### {check.alert}"
    yield f'The finding is `{name}`, which reads "{plain(check.summary)}". {verdict(check, tuning)}'
    yield check.runbook or f"{plain(check.advice)}\n\n```sh\nfederator status --host HOST\n```"
    yield settings(name, check, tuning)


def _of_alert(alert: Alert) -> Iterator[str]:
    yield f"### {alert.name}"
    if alert.severity:
        yield f"Its severity is `{alert.severity}`, and it fires {f'after {alert.wait}' if alert.wait else 'at once'}."
    yield alert.runbook
