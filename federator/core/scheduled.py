"""Join what a host's pages say of its workloads with what the schedulers say."""

import math

from msgspec.structs import replace

from federator.core.findings.lifecycle import Lifecycle
from federator.core.placement import NO_PLACEMENT, Placement, Run
from federator.core.state.host import Card, Host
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
    before, was_complete = [each.holders for each in host.cards.values()], host.placement.complete
    known = {run.workload.run for run in host.placement.runs if run.trusted_until == math.inf}
    host.placement = placement
    assign(host, now)
    # A job can start and be killed between two snapshots, so a finding may be older than the news of its job.
    amended = False
    for finding in list(host.findings.values()):
        if (card := host.cards.get(finding.card)) and not finding.source:
            named = {each.run for each in finding.workloads if each.run and each.hpc_job}
            late = [each for each in card.runs_hit(finding.since) if each.run not in named | known]
            if late and named <= {run.workload.run for run in card.runs}:  # or a forgotten job may have been first
                lifecycle.put(host, replace(finding, workloads=(*finding.workloads, *late)))
                amended = True
    return amended or was_complete != placement.complete or before != [each.holders for each in host.cards.values()]
