"""The rule groups, as Prometheus and its operator both take them."""

from typing import Any

from federator.config.check_files import Checks
from federator.monitoring import alerts, own_alerts, paging, recording
from federator.monitoring.alerts import Alert
from federator.monitoring.recording import Record
from federator.system.errors import SetupError


def groups(checks: Checks, page_url: str, runbook_url: str) -> list[dict[str, Any]]:
    """Raises SetupError if two alerts would have one name."""

    def alerting(alert: Alert) -> dict[str, Any]:
        rule = {
            "alert": alert.name,
            "expr": alert.expression,
            "for": alert.wait,
            "labels": {"severity": alert.severity} if alert.severity else {},
            "annotations": {
                "summary": alert.summary,
                "description": alert.description,
                "page_url": f"{page_url}/" + ("?host={{ $labels.host | urlquery }}" if alert.of_host else ""),
                "runbook_url": f"{runbook_url}#{alert.name.lower()}",
            },
        }
        return {key: value for key, value in rule.items() if value}

    _refuse_taken_names(checks)
    health = [
        *map(_recording, (recording.DETAILED, *paging.records(checks))),
        *(alerting(alerts.of_check(name, check)) for name, check in checks.items()),
        *map(alerting, alerts.of_fleet(checks)),
    ]
    return [
        {"name": "accelerator-health", "rules": health},
        {"name": "accelerator-usage", "rules": list(map(_recording, recording.USAGE))},
        {"name": "federator", "rules": list(map(alerting, own_alerts.ALERTS))},
    ]


def _recording(record: Record) -> dict[str, Any]:
    return {"record": record.name, "expr": record.expression}


def _refuse_taken_names(checks: Checks) -> None:
    """Case does not count, since the runbook's anchors have none."""
    taken = {each.name.lower(): each.name for each in (*alerts.of_fleet(checks), *own_alerts.ALERTS)}
    for name, check in checks.items():
        if other := taken.get(check.alert.lower()):
            raise SetupError(f"check {name}: the rules already have an alert {other}; give the check another `alert`")
        taken[check.alert.lower()] = check.alert
