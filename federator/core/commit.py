"""The one place where what the stages have done becomes final, or is undone.

It compares each edited host with its last committed state. So no stage has to say what must be stored, and a baseline
cannot be stored without its finding.
"""

from federator.core.events import EventHistory
from federator.core.inventory.hosts import Hosts
from federator.core.inventory.targets import Targets
from federator.core.state.draft import Draft
from federator.model.changes import FINDINGS, HOSTS, Changes
from federator.model.findings import StoredFinding


def commit(draft: Draft, hosts: Hosts, events: EventHistory, changes: Changes) -> None:
    """Add the draft's events and records to `changes`, and empty it."""
    findings = list(draft.unlisted)  # first, since one that opens again at once keeps its id
    for host in draft.edited:
        number, before = host.record.id, host.saved_findings
        stored = host.stored() if host in hosts else None
        if stored != host.saved:
            host.saved = stored
            changes.writes.append(HOSTS.put(number, stored))
        if host.findings != before:
            findings += [StoredFinding(number, each) for key, each in host.findings.items() if before.get(key) != each]
            host.saved_findings = dict(host.findings)
    for each in findings:
        finding = each.finding
        events.follow(finding)
        is_kept = each.listed or finding.severity != "info"
        changes.writes.append(
            FINDINGS.put(finding.id, each if is_kept else None, None if each.listed else finding.ended)
        )
    changes.writes += draft.writes
    events.add(draft.events, changes)
    draft.clear()


def roll_back(draft: Draft, hosts: Hosts, targets: Targets) -> None:
    """Put each edited host back as it was last committed, and drop the draft's events."""
    for host in list(draft.edited):
        if host.saved is None:
            targets.release(host)
            hosts.drop(host)
        else:
            host.restore(host.saved, host.saved_findings)
            hosts.add(host)
            for source in host.sources:
                source.outdated = True
    draft.clear()
