"""Remember when a push with no credential had a say in a host, since anyone may have sent it.

Such a push can raise a fault, feign a reset or claim another host's card. So the host keeps the time until which one
had a say, and the actions trust no fault that began before then, and no repair of a node that was already out.
"""

import math

from federator.core.state.host import Host
from federator.core.state.source import HostSource
from federator.model.records import HostRecord


def until(record: HostRecord) -> float:
    """The time until which such a push had a say. It is infinite while one still has."""
    return math.inf if record.anonymous else record.anonymous_until or -math.inf


def take(host: Host, source: HostSource) -> None:
    """Note whether the source's latest values came with a credential."""
    others = host.record.anonymous_sources - {source.id}
    if source.anonymous:
        host.update(anonymous=True, anonymous_sources=others | {source.id})
    elif not source.error and source.id in host.record.anonymous_sources:
        host.update(anonymous_sources=others)


def review(host: Host, now: float) -> None:
    """End its say once its values have expired, and a scrape or a push with a credential shows the host."""
    is_over = host.record.anonymous and not any(each.anonymous for each in host.sources)
    if is_over and any(each.status == "good" for each in host.exporters):
        host.update(anonymous=False, anonymous_until=now)


def share(one: Host, other: Host, now: float) -> None:
    """Pass it on with a card that moves, since the card takes its faults from the one host to the other."""
    if (latest := min(now, max(until(one.record), until(other.record)))) > 0:
        one.update(anonymous_until=latest)
        other.update(anonymous_until=latest)
