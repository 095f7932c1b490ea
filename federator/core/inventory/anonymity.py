"""Remember when a push with no credential had a say in a host, since anyone may have sent it.

Such a push can raise a fault, feign a reset or claim another host's card. So the host keeps the time until which one
had a say, and the actions trust no fault that began before then, and no repair of a node that was already out.
"""

import math

from federator.core.findings.journal import Journal
from federator.core.inventory.host import Host
from federator.core.inventory.records import HostRecord


def until(record: HostRecord) -> float:
    """The time until which such a push had a say. It is infinite while one still has."""
    return math.inf if record.anonymous else record.anonymous_until or -math.inf


def mark(host: Host, journal: Journal) -> None:
    if not host.record.anonymous:
        host.record.anonymous = host.needs_verdict = True
        journal.host_changed(host.record)


def review(host: Host, journal: Journal, now: float) -> None:
    """Its say ends once its values have expired, and a scrape or a push with a credential shows the host."""
    record = host.record
    if not record.anonymous or any(each.anonymous for each in host.sources):
        return
    if any(each.status == "good" for each in host.exporters):
        record.anonymous, record.anonymous_until = False, now
        journal.host_changed(record)


def share(one: HostRecord, other: HostRecord, now: float) -> None:
    """Pass it on with a card that moves, since the card takes its faults from the one host to the other."""
    if (latest := min(now, max(until(one), until(other)))) > 0:
        one.anonymous_until = other.anonymous_until = latest
