"""Join what a host's pages say of its workloads with what the schedulers say, and take in their word on its node."""

import math

from msgspec.structs import replace

from federator.config.schedulers import title_of
from federator.core.checks.resets import BOOT_DRIFT_SECONDS
from federator.core.findings import host_failures
from federator.core.findings.lifecycle import Lifecycle
from federator.core.nodes import Heard
from federator.core.placement import NO_PLACEMENT, Placement, Run
from federator.core.state.draft import Draft
from federator.core.state.host import Card, Host
from federator.model.findings import Event, FindingKey
from federator.profiles.devices import Workload


def assign(host: Host, now: float) -> None:
    """Give each card its workloads and its runs."""
    placement = host.placement
    if placement is NO_PLACEMENT:
        for card in host.cards.values():
            card.set_workloads(card.named, now)
            card.runs = ()
        return
    by_label = {label: run for run in placement.runs for label in (run.number, run.workload.hpc_job)}
    for card in host.cards.values():
        card.set_workloads(tuple([_completed(each, card, by_label, placement) for each in card.named]), now)
    # Once an exporter has named a job's cards, its scheduler's indexes are not used, even after the label has gone.
    labelled = host.labelled_runs.union(each.run for card in host.cards.values() for each in card.workloads)
    host.labelled_runs = labelled.intersection(run.workload.run for run in placement.runs)
    unlabelled = [run for run in placement.runs if run.workload.run not in labelled]
    for card in host.cards.values():
        card.runs = tuple([run for run in unlabelled if run.holds(card.record.identity.device)])


def _completed(named: Workload, card: Card, by_label: dict[str, Run], placement: Placement) -> Workload:
    if run := by_label.get(named.hpc_job):
        known = run.workload
        return named._replace(user=named.user or known.user, account=known.account, run=known.run)
    if owner := placement.owners.get((named.namespace, named.pod)):
        return named._replace(owner=f"{owner.kind}/{owner.name}", run="" if named.hpc_job else str(owner.job))
    # A label may outlast the scheduler's memory of its job.
    return next((each for each in card.workloads if each.is_same_label(named)), named)


def allocation(host: Host) -> list[float]:
    """For each card, what its workloads say of the reading `allocated`."""
    told = host.record.tells_allocation or host.placement.complete
    held = ((each, bool(each.holders)) for each in host.cards.values())
    return [taken if each.source and (told or (taken and each.runs)) else math.nan for each, taken in held]


def place(host: Host, placement: Placement, lifecycle: Lifecycle, now: float) -> bool:
    """Returns whether the host's view has to change."""

    def shown() -> object:
        unplaced = any(run.is_unplaced for run in host.placement.runs)
        return host.placement.complete, unplaced, [each.holders for each in host.cards.values()]

    before, known = shown(), {run.workload.run for run in host.placement.runs if run.trusted_until == math.inf}
    host.placement = placement
    assign(host, now)
    # A job can start and be killed between two snapshots, so a finding may be older than the news of its job.
    amended = False
    for finding in list(host.findings.values()):
        cards = host.cards_hit(FindingKey.of(finding), finding.subject)
        named = {each.run for each in finding.workloads if each.run and each.hpc_job}
        hit = (each for card in cards for each in card.runs_hit(finding.since, finding.subject))
        late = dict.fromkeys(each for each in hit if each.run not in named | known)
        if late and named <= {run.workload.run for card in cards for run in card.runs}:  # or a forgotten job was first
            lifecycle.put(host, replace(finding, workloads=(*finding.workloads, *late)))
            amended = True
    return amended or before != shown()


def take_report(host: Host, heard: Heard, draft: Draft, lifecycle: Lifecycle, now: float) -> None:
    """Keep the report. An outage that the actions did not make is history, and a later boot time is a reboot."""
    before, (report, is_old) = host.record.node, heard
    if host.is_drained:
        host.update(excused_until=now)
    host.update(node=report)
    host.node_is_heard = not is_old
    draft.edit(host)
    if not report:
        return
    was, outage = before and before.outage, report.outage
    key, place = host.record.key, f"{title_of(report.scheduler)} node {report.node}"
    if outage and outage.cause != "federator" and not (was and was[:2] == outage[:2]):
        message = f"{place} is out of use{outage.by and ', by '}{outage.by}: {outage.reason}"
        draft.events.append(Event(0, now, key, "node_out", message, severity="info"))
    elif was and not outage and was.cause != "federator":
        draft.events.append(Event(0, now, key, "node_back", f"{place} is in use again", severity="info"))
    if before and before.booted and report.booted and report.booted > before.booted + BOOT_DRIFT_SECONDS:
        host_failures.note_reboot(host, min(now, report.booted), lifecycle, now)
