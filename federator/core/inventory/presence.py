"""Whether a host and each of its devices is there, from what all of its targets show."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from federator.config.fleet import FleetConfig
from federator.core.state.draft import Draft
from federator.core.state.host import BOOTING_SECONDS, NEVER, NEXT_PAGE, Card, Condition, Host, Review
from federator.core.state.source import HostSource
from federator.formats.units import format_duration
from federator.model.findings import Finding, FindingKey

_SLIP_SECONDS = 7 * 86400.0


class Presence(NamedTuple):
    conditions: list[Condition]
    review: Review = NEVER


def known_sources(host: Host) -> list[HostSource]:
    """The targets known to have this host's devices. A change of config takes that knowledge away."""
    exporters, shown_by = host.exporters, dict(host.record.shown_by)
    confirmed = [
        each
        for each in exporters
        if each.confirmed
        and not each.target.ended
        and (each.status != "empty" or each.blank or each.unrecognised or shown_by.get(each.id) == each.target.config)
    ]
    return confirmed or [each for each in exporters if each.status in ("pending", "failing") or each.blank]


def is_complete(sources: Sequence[HostSource]) -> bool:
    """Whether a device that no target shows is really not there."""
    return all(each.status == "good" and each.bound and not each.bound.claimed_only for each in sources)


def expected(host: Host) -> int:
    served, told = len(host.cards), max((each.target.expected for each in host.exporters), default=0)
    retired = len(host.known) - served
    return max(served, told - retired) if served or not host.record.key.vendor else 0


def while_here(host: Host, sources: Sequence[HostSource], config: FleetConfig, draft: Draft, now: float) -> Presence:
    if host.record.gone_since is not None and any(each.status != "pending" for each in sources):
        if host.record.retired and not any(each.confirmed for each in sources):
            return Presence([])
        excused = now if host.record.retired else host.record.excused_until  # it may have booted while it was away
        host.update(gone_since=None, retired=False, excused_until=excused)
    conditions, review, cards = [], NEVER, host.cards.values()
    all_dead = len(cards) > 1 and all(each.has_no_sensors and not each.blanked for each in cards)
    for card in cards:
        if card.is_present:
            card.absent_since = None
            if card.record.lost_since is not None:
                finding = host.findings.get(FindingKey("device_lost", card.record.id))
                is_slip = finding and finding.is_open and not finding.reset_seen and not host.maintenance
                card.update(lost_since=None, beyond_reboot=False, slipped_at=now if is_slip else None)
        elif card.record.lost_since is None and not all_dead:
            # A push with no credential that has stopped must not keep a trusted exporter's loss from counting.
            judges = sources if card.record.anonymous else host.trusted(sources) or sources
            review |= _judge_absent(host, card, judges, config, draft, now)
        if card.record.lost_since is not None and not host.record.retired:
            review |= _judge_reboot(host, card, sources, now)
            conditions.append(_lost(card))
    conditions += _exporter_conditions(sources, config, now if all_dead else None)
    shortfall = _shortfall(host, sources, config, now)
    return Presence(conditions + shortfall.conditions, review | shortfall.review)


def _lost(card: Card) -> Condition:
    """A first return with no reset may have been the exporter's slip. A loss soon after that waits for a repair."""
    record, since = card.record, card.record.lost_since or 0
    what = "has no live sensor" if card.has_no_sensors else "repeats its last readings" if card.frozen else "is missing"
    is_again = record.slipped_at is not None and since < record.slipped_at + _SLIP_SECONDS
    lost = Condition(FindingKey("device_lost", record.id), since, f"{record.identity} {what}", until_repaired=is_again)
    if record.beyond_reboot:
        advice = "A reboot has not brought it back. Reseat it and clear the fault, or have it replaced."
        return lost._replace(evidence=f"{lost.evidence}, even after a reboot", action="replace", advice=advice)
    return lost


def _judge_reboot(host: Host, card: Card, sources: Sequence[HostSource], now: float) -> Review:
    """Note a lost card that its host's reboot has not brought back, though the others are there."""
    record, booted = card.record, host.record.booted_at
    if not record.rebooted or booted is None or (record.lost_since or 0) > booted:
        return NEVER
    has_had_time = is_complete(sources) and host.rows.heard >= max(each.since for each in sources) + BOOTING_SECONDS
    if has_had_time and now >= (host.record.boot_seen or 0) + BOOTING_SECONDS:
        card.update(beyond_reboot=True, rebooted=False)
    return NEXT_PAGE


def _judge_absent(
    host: Host, card: Card, sources: Sequence[HostSource], config: FleetConfig, draft: Draft, now: float
) -> Review:
    """Call the card lost or retired once its time is up. Failed scrapes neither start its clock nor stop it."""
    if not is_complete(sources):
        return NEVER
    record = card.record
    watchers = [each for each in sources if host.would_report(each, record)]
    silences = [each.silence for each in watchers if each.silence]
    stopped = [each.absent[record.identity.device] for each in silences if record.identity.device in each.absent]
    if card.absent_since is None:
        card.absent_since, card.absent_from_page = now, host.good_pages
    since = max(stopped) if stopped and len(silences) == len(watchers) else card.absent_since
    if card.frozen:  # it is on the page, so only its pages can tell how long it has stood still
        if not card.frozen.wait or host.rows.heard >= since + max(card.frozen.wait, config.lost_after):
            card.update(lost_since=since)
        return NEXT_PAGE
    deadline = since + (config.lost_after if watchers else config.retire_after)
    # A pushing host that falls silent says nothing about one card, so its clock is its last push.
    overdue = min([now, *(each.newest for each in silences)]) >= deadline
    if not overdue or (host.good_pages == card.absent_from_page and not stopped):  # one page may be a glitch
        return Review(deadline if deadline > now else math.inf, on_every_page=True)
    if watchers:
        card.update(lost_since=since)
    else:
        card.update(retired=True)
        draft.record(host, "retired", f"{record.identity} is retired: no target is set up to show it", now, record)
    return NEVER


def _exporter_conditions(
    sources: Sequence[HostSource], config: FleetConfig, dead_at: float | None
) -> Iterator[Condition]:
    for source in sources:

        def about(kind: str, since: float, what: str, wait: float = 0, source: HostSource = source) -> Condition:
            return Condition(FindingKey(kind, source=source.id), since, f"{source} {what}", wait)

        if source.status == "failing" and not source.excused:
            yield about("exporter_down", source.since, f"is down: {source.error}", config.down_after)
        elif source.status == "empty":
            yield about("exporter_empty", source.since, "shows no device", config.down_after)
        elif source.status == "good" and dead_at is not None:
            yield about("exporter_empty", dead_at, "shows no live sensor on any device", config.down_after)
        if source.is_flaky:
            yield about("exporter_flaky", source.since, "fails most of its scrapes")
        if source.ambiguous_since is not None:
            yield about(
                "exporter_ambiguous", source.ambiguous_since, "shows the devices of one machine, then of another"
            )


def _shortfall(host: Host, sources: Sequence[HostSource], config: FleetConfig, now: float) -> Presence:
    """Report the cards that were expected and have never been seen."""
    told, known, key = max(each.target.expected for each in sources), len(host.known), FindingKey("device_lost")
    if not 0 < known < told:
        host.shortfall = None
    elif is_complete(sources):
        since, page = host.shortfall = host.shortfall or (now, host.good_pages)
        if host.good_pages == page and key not in host.findings:
            return Presence([], NEXT_PAGE)
        evidence = f"{told} devices are expected, and only {known} have ever been seen"
        return Presence([Condition(key, since, evidence, config.lost_after, summary="has fewer devices than expected")])
    return Presence([])


def while_gone(host: Host, config: FleetConfig, draft: Draft, now: float) -> Presence:
    """Lost cards and hardware faults stay open, since an exporter's pod may only be restarting."""
    host.shortfall, since = None, host.record.gone_since
    if since is None:
        host.update(gone_since=(since := now))
        for finding in filter(outlasts_its_host, host.open_findings()):
            message = f"no longer watched, as the host has left discovery: {finding.evidence}"
            draft.record_finding(finding, "unwatched", now, message)
    for card in host.cards.values():
        card.absent_since = None
    lost = [_lost(each) for each in host.cards.values() if each.record.lost_since is not None]
    if not host.record.retired and now < since + config.retire_after:
        evidence = f"no target shows this host; it retires {format_duration(config.retire_after)} after it left"
        gone = Condition(FindingKey("host_gone"), since, evidence)
        return Presence([*lost, gone], Review(since + config.retire_after))
    if not host.record.retired:
        host.update(retired=True)
        draft.record(host, "retired", "the host is retired: no target has shown it since it left", now)
    return Presence(lost)


def outlasts_its_host(finding: Finding) -> bool:
    """Whether the finding stays open after its host has left discovery."""
    return finding.awaits_repair or (finding.kind == "device_lost" and bool(finding.card))
