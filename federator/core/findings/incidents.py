"""Put a host's hardware faults into incidents, and choose the one finding of each that pages."""

from collections.abc import Iterator

from msgspec.structs import replace

from federator.core.state.host import Host
from federator.model.findings import HOST_DOWN, WIDESPREAD, Finding, FindingKey
from federator.model.incidents import Incident, incidents

_TOGETHER_SECONDS = 120.0  # a card's code and its loss may show a few pages apart


def join(host: Host, finding: Finding) -> Finding:
    """Give a new finding its incident: its card's open one, one that began with it on this host, or its own."""
    if finding.joins_incidents:
        current = incidents(each for each in host.open_findings() if each.joins_incidents and each.id != finding.id)
        own = (each for each in current if finding.card and finding.card in each.cards)
        together = (each for each in current if abs(each.since - finding.since) <= _TOGETHER_SECONDS)
        if found := next(own, None) or next(together, None):
            return replace(finding, incident=found.id, follows=found.findings[0].follows or found.findings[0].id)
    # Two exporters that fail are two incidents, unless the whole host is down.
    silent = [each for each in host.open_findings() if each.is_silence] if finding.is_silence else []
    if silent and any(each.kind == HOST_DOWN for each in (finding, *silent)):
        first = min(silent, key=lambda each: (bool(each.follows), each.kind != HOST_DOWN))
        return replace(finding, incident=first.incident, follows=first.follows or first.id)
    return replace(finding, incident=finding.id, follows="")


def regroup(host: Host) -> Iterator[Finding]:
    """Yield the open findings whose part in their incident has changed."""
    spread = host.findings.get(FindingKey(WIDESPREAD))
    members = (each for each in host.open_findings() if each.joins_incidents or each.follows or each.is_silence)
    for incident in incidents(members):
        leader = _leader(host, incident) or spread
        devices = incident.devices if len(incident.cards) > 1 else ()
        for each in incident.findings:
            part = ("", devices) if each is leader or not leader else (leader.id, ())
            if (each.follows, each.devices) != part:
                yield replace(each, follows=part[0], devices=part[1])


def _leader(host: Host, incident: Incident) -> Finding | None:
    """One that has paged stays the leader, unless the card has since turned out to need replacing."""
    if not (own := [each for each in incident.findings if each.doubt != "widespread"]):
        return None
    gravest = Incident(tuple(own)).gravest
    known = {each.id for each in host.saved_findings.values()}
    paged = next((each for each in own if each.id in known and not each.follows), None)
    return paged if paged and (gravest.action != "replace" or paged.action == "replace") else gravest
