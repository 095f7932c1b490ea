"""Decide a host's one state, from its maintenance, its findings and its scheduler, in that order."""

from collections.abc import Sequence

from federator.config.schedulers import title_of
from federator.model.findings import HOST_DOWN, Finding, Fitness, Maintenance
from federator.model.nodes import IN_SERVICE, HostState, NodeReport, OutOfService


def state_of(
    fitness: Fitness,
    findings: Sequence[Finding],
    planned: Maintenance | None,
    report: NodeReport | None = None,
    action: OutOfService | None = None,
) -> HostState:
    """A host that merely cannot be seen is in service, since jobs go on starting there."""
    if planned and planned.drains:
        return HostState("out_of_use", f"maintenance: {planned.reason}", str(planned.by), planned.since)
    if fitness.answer == "unfit":
        since = min(each.since for each in findings if each.is_open and each.is_hardware_fault)
        return HostState("faulty", fitness.why, since=since)
    if down := next((each for each in findings if each.is_open and each.kind == HOST_DOWN), None):
        return HostState("faulty", "it is down", since=down.since)
    if report is None or (outage := report.outage) is None:
        return IN_SERVICE
    if outage.cause == "person":
        return HostState("out_of_use", outage.reason, outage.by, outage.since)
    by = "federator" if outage.cause == "federator" else title_of(report.scheduler)
    if fitness.answer != "fit":
        return HostState("out_of_use", outage.reason, by, outage.since)
    will_return = action and not action.dry_run and not action.needs_person
    return HostState("still_out", outage.reason, by, outage.since, "" if will_return else outage.remedy)
