"""The one life cycle of every finding.

A condition is *pending* until it has lasted for its check's wait. The finding is then *open*. It has *ended* when the
condition stops or, for a hardware fault, when that is repaired. An ended finding is held for `hold`, and opens again
under the same id if the condition returns meanwhile.
"""

import math
from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import chain
from typing import Literal

from msgspec.structs import replace

from federator.config.fleet import FleetConfig
from federator.core.checks.results import CheckResults
from federator.core.findings import incidents, offenders
from federator.core.readings.table import NO_DEVICE, Place
from federator.core.state.draft import Draft
from federator.core.state.host import NEVER, Condition, Host, Review
from federator.formats.verdicts import ADVICE
from federator.model.findings import HOST_DOWN, NOBODY, Author, Ending, Finding, FindingKey, StoredFinding
from federator.model.identity import Identity, finding_id
from federator.model.records import shared
from federator.profiles.devices import Workload

# An occurrence stays open this long, so that a counter which its exporter refreshes every 30 s reads as one rise.
OCCURRENCE_SECONDS = 60.0
CODES_OF_A_KIND = 3  # on one card, of one severity and, if they are critical, of one action
_WORKLOADS_KEPT = _FOLDED_KEPT = 16

# Whether a condition would be seen if it held. If so, and it is not, it has stopped.
Visibility = Literal["visible", "briefly_hidden", "unwatched"]
Look = Callable[[FindingKey], Visibility]


class Lifecycle:
    def __init__(self, config: FleetConfig, draft: Draft) -> None:
        self.config = config
        self._draft = draft

    def apply(self, results: CheckResults) -> None:
        """Take in what the checks have returned. A new baseline and its finding are thus committed together."""
        for (host, owner), baselines in results.baselines.items():
            owner.update(baselines=shared(tuple(baselines.items())))
            self._draft.edit(host)
        for host, where, condition in results.conditions:
            old = host.conditions.pop(where, None)
            if condition:
                host.conditions[where] = condition._replace(since=old.since) if old else condition
            self._draft.edit(host)
        for host, where, times in results.steps:
            host.steps[where] = times
        for (host, _), condition in results.occurrences.items():
            self.record_occurrence(host, condition)

    def record_occurrence(self, host: Host, condition: Condition) -> None:
        """Record something that is over as soon as it is seen, such as an error code."""
        if not host.tuning(condition.key).enabled:
            return
        now, finding = condition.since, host.findings.get(condition.key)
        hit = self._workloads_hit(host, condition)
        if finding and _is_another_fault(finding, condition, hit):
            self.remove(host, [finding], now, "stopped")
            finding = None
        lasts = min(OCCURRENCE_SECONDS, self.config.hold) if condition.lasts is None else condition.lasts
        if finding is None:
            if not self._folded(host, condition):
                self._open(host, condition, open_until=now + lasts)
            return
        again = replace(
            self._restated(host, finding, condition),
            last=now,
            count=finding.count + condition.times,
            workloads=tuple(dict.fromkeys((*finding.workloads, *hit)))[:_WORKLOADS_KEPT],
            open_until=now + lasts,
            reset_seen=False,
            ended=None,
            ending=None,
        )
        self.put(host, again)
        if condition.key.code or again.workloads != finding.workloads:  # each of these is history
            self._draft.record_finding(again, "opened", now, condition.evidence, workloads=hit)

    def settle(self, host: Host, conditions: Mapping[FindingKey, Condition], look: Look, now: float) -> Review:
        """Bring the findings into line with the conditions that there are now. Returns when to look again."""
        due, review = math.inf, NEVER
        for key, condition in conditions.items():
            due = min(due, self._hold_open(host, condition, now))
            host.unseen.pop(key, None)
        for key in [key for key in host.pending if key not in conditions]:
            # An exporter must fail for its whole wait, with nothing to excuse it.
            if key.source or (deadline := self._waits_until(host, key, look, now)) <= now:
                del host.pending[key]
            else:
                review |= Review(deadline, on_every_page=True)
        for key, finding in list(host.findings.items()):
            if finding.ended is None and key not in conditions and not finding.until_repaired:
                review |= self._end_if_over(host, key, look, now)
            if (ended := host.findings[key].ended) is not None:
                if now >= ended + self.config.hold:
                    self._drop(host, host.findings[key])
                else:
                    due = min(due, ended + self.config.hold)
        return Review(due) | review

    def end(
        self, host: Host, finding: Finding, time: float, ending: Ending, message: str = "", author: Author = NOBODY
    ) -> Finding:
        ended = replace(finding, ended=time, ending=ending, reset_seen=False, cleared=author != NOBODY)
        self.put(host, ended)
        host.unseen.pop(FindingKey.of(finding), None)
        if ending != "stopped" or not self.config.checks[finding.kind].bursts:
            self._record_end(ended, message, author)
        return ended

    def remove(self, host: Host, findings: Iterable[Finding], now: float, ending: Ending, why: str = "") -> None:
        """End the findings and drop them, with no hold."""
        for finding in list(findings):
            message = f"{finding.evidence}; {why}" if why else ""
            self._drop(host, finding if finding.ended is not None else self.end(host, finding, now, ending, message))

    def retune(self, host: Host) -> None:
        """Apply a new config to the faults that wait for repair, since no condition would restate them."""
        for finding in [each for each in host.open_findings() if each.until_repaired and each.doubt != "age"]:
            tuning = host.tuning(FindingKey.of(finding))
            own_severity = (finding.host.vendor, finding.code) in self.config.error_codes
            action = tuning.action or finding.action
            tuned = replace(
                finding,
                severity=finding.severity if own_severity else tuning.severity or finding.severity,
                action=action,
                subject=self.config.subject_of(finding.kind, finding.host.vendor, finding.code, action),
                until_repaired=tuning.until != "hold",
            )
            if tuned != finding:
                self.put(host, tuned)

    def regroup(self, host: Host, widespread: Collection[Finding]) -> None:
        """Mark the faults that are widespread, and choose which findings page."""
        for finding in [each for each in host.open_findings() if each.doubt in ("", "widespread")]:
            if (is_widespread := finding in widespread) != bool(finding.doubt):
                self.put(host, replace(finding, doubt="widespread" if is_widespread else ""))
                offenders.let_off(host, finding)
        for finding in list(incidents.regroup(host)):
            self.put(host, finding)

    def put(self, host: Host, finding: Finding) -> None:
        host.findings[FindingKey.of(finding)] = finding
        self._draft.edit(host)

    def _folded(self, host: Host, condition: Condition) -> bool:
        """A card that reports one code after another gets only so many findings. The latest counts the others."""
        key = condition.key
        alike = [
            each
            for each in host.findings.values()
            if each.card == key.card
            and (each.kind, each.severity) == (key.kind, condition.severity)
            and (each.severity != "critical" or (each.is_open and each.action == condition.action))
        ]
        if not key.code or len(alike) < CODES_OF_A_KIND:
            return False
        latest = replace(alike[-1], count=alike[-1].count + condition.times)
        if latest.is_hardware_fault:  # it is a new fault all the same, which no earlier repair or resume covers
            latest = replace(latest, last=condition.since, reset_seen=False)
            if key.code not in latest.folded and len(latest.folded) < _FOLDED_KEPT:
                latest = replace(latest, folded=(*latest.folded, key.code))
                self._draft.record_finding(
                    replace(latest, code=key.code), "opened", condition.since, condition.evidence
                )
        self.put(host, latest)
        self._draft.folded += condition.times
        return True

    def _hold_open(self, host: Host, condition: Condition, now: float) -> float:
        key, finding, check = condition.key, host.findings.get(condition.key), self.config.checks[condition.key.kind]
        if finding and finding.ended is None:
            restated = replace(self._restated(host, finding, condition), reset_seen=False)
            is_loss = key.kind == "device_lost" and key.card
            if (is_loss or (check.recurs_within and key in host.unseen)) and condition.since > finding.last:
                restated = replace(restated, count=finding.count + 1, last=condition.since)
                if restated.joins_incidents:
                    offenders.count(host, restated, condition.since)
            if restated != finding:
                self.put(host, restated)
            if is_loss and (restated.count, restated.action) != (finding.count, finding.action):
                self._draft.record_finding(restated, "opened", now)
            return math.inf
        since = host.pending.setdefault(key, condition.since)
        if now < since + condition.wait:
            return since + condition.wait
        del host.pending[key]
        if (earlier := host.recent.pop(key, None)) and since < (earlier.ended or 0) + (check.recurs_within or 0):
            finding = finding or earlier
        if finding is None:
            self._open(host, condition._replace(since=since))
        elif finding.ending == "repaired" or (finding.joins_incidents and not check.bursts):
            self._drop(host, finding)  # it is a further fault, or it was cleared and its cause is still there
            self._open(host, condition._replace(since=max(since, finding.ended or 0)), counts=since > finding.since)
        else:
            again = replace(self._restated(host, finding, condition), count=finding.count + 1, ended=None, ending=None)
            is_same_spell = check.bursts or check.recurs_within
            self.put(host, again := replace(again, since=finding.since if is_same_spell else since, last=since))
            if not check.bursts:
                self._draft.record_finding(again, "opened", since, condition.evidence)
        return math.inf

    def _end_if_over(self, host: Host, key: FindingKey, look: Look, now: float) -> Review:
        finding = host.findings[key]
        if finding.count > 1 and (quiet := self.config.checks[key.kind].recurs_within) and not host.record.retired:
            # One that keeps coming back is over only after so long without, while its card was there to show it.
            card = host.cards.get(key.card)
            host.unseen[key] = host.unseen.get(key, now) if not card or card.is_present else now
            if now < host.unseen[key] + quiet:
                return Review(host.unseen[key] + quiet, on_every_page=bool(card and not card.is_present))
            self.end(host, finding, now, "stopped")
            return NEVER
        if finding.open_until is None:
            if (deadline := self._waits_until(host, key, look, now)) > now:
                return Review(deadline, on_every_page=True)
            has_left = host.record.gone_since is not None and key.kind != "host_gone"
            self.end(host, finding, now, "unwatched" if has_left else "stopped")
            return NEVER
        # With a long scrape interval, the next page may well show it again.
        checked_since = host.rows.heard > finding.last
        deadline = finding.open_until if checked_since else max(finding.open_until, finding.last + self.config.hold)
        if now < deadline:
            return Review(deadline, on_every_page=not checked_since)
        lasted = finding.open_until - finding.last > OCCURRENCE_SECONDS
        self.end(host, finding, finding.open_until if lasted else finding.last, "stopped")
        return NEVER

    def _waits_until(self, host: Host, key: FindingKey, look: Look, now: float) -> float:
        """When a condition that is not seen counts as over. A short gap in the readings ends nothing."""
        visibility = look(key)
        deadline = {"visible": now, "unwatched": math.inf}.get(visibility)
        if deadline is None:
            deadline = host.unseen.setdefault(key, now) + self.config.down_after
        if deadline <= now or visibility == "unwatched":
            host.unseen.pop(key, None)
        return deadline

    def _open(self, host: Host, condition: Condition, open_until: float | None = None, *, counts: bool = True) -> None:
        key, since = condition.key, condition.since
        check, card = self.config.checks[key.kind], host.cards.get(key.card)
        peer = host.peer_at(Place(card.record.number if card else NO_DEVICE, key.device, key.link))
        hit = self._workloads_hit(host, condition)
        blank = Finding(
            id=finding_id(host.record.id, key, since),
            kind=key.kind,
            severity=check.severity,
            action=check.action,
            summary=condition.summary or check.summary,
            evidence="",
            advice="",
            host=host.record.key,
            since=since,
            last=since,
            card=key.card,
            identity=card.identity if card else Identity(key.device),
            link=key.link,
            peer=peer.name,
            peer_port=peer.port,
            code=key.code,
            source=key.source,
            workloads=hit,
            first_hit=len(hit),
            count=condition.times,
            baseline=condition.baseline,
            open_until=open_until,
        )
        finding = incidents.join(host, self._restated(host, blank, condition))
        if counts and finding.joins_incidents:
            offenders.count(host, finding, since)
        self.put(host, finding)
        self._draft.record_finding(finding, "opened", since)

    def _restated(self, host: Host, finding: Finding, condition: Condition) -> Finding:
        """The evidence stays that of the worst reading."""
        check, tuning = self.config.checks[finding.kind], host.tuning(condition.key)
        severity = (condition.severity if condition.overridden else tuning.severity) or condition.severity
        until = check.until == "repaired" if condition.until_repaired is None else condition.until_repaired
        if tuning.until == "hold" or (tuning.until and check.until is None and condition.until_repaired is None):
            until = tuning.until == "repaired"
        value, worst = condition.value, finding.worst
        worse = value is None or worst is None or (value < worst if condition.lower_is_worse else value > worst)
        worse |= condition.baseline is not None  # a counter's latest count, even after a reset
        action, severity = tuning.action or condition.action or check.action, severity or check.severity
        until |= (severity, action) == ("critical", "replace") and tuning.until != "hold"
        return replace(
            finding,
            severity=severity,
            action=action,
            subject=self.config.subject_of(finding.kind, finding.host.vendor, finding.code, action),
            advice=condition.advice or (f"{ADVICE[action]} {check.advice}" if check.advice_by_action else check.advice),
            doubt=finding.doubt if finding.doubt == "widespread" else condition.doubt,
            until_repaired=until,
            spread=max(finding.spread, condition.spread),
            evidence=condition.evidence if worse else finding.evidence,
            worst=value if worse and value is not None else worst,
            worst_at=condition.value_at if worse and value is not None else finding.worst_at,
        )

    def _workloads_hit(self, host: Host, condition: Condition) -> tuple[Workload, ...]:
        key, is_sudden = condition.key, condition.wait <= OCCURRENCE_SECONDS or condition.key.kind == HOST_DOWN
        action = host.tuning(key).action or condition.action or self.config.checks[key.kind].action
        subject = self.config.subject_of(key.kind, host.record.key.vendor, key.code, action)
        hit = (card.workloads_hit(condition.since, subject, sudden=is_sudden) for card in host.cards_hit(key, subject))
        return tuple(dict.fromkeys(chain.from_iterable(hit)))[:_WORKLOADS_KEPT]

    def _drop(self, host: Host, finding: Finding) -> None:
        del host.findings[FindingKey.of(finding)]
        self._draft.edit(host)
        self._draft.unlisted.append(StoredFinding(host.record.id, finding, listed=False))
        if finding.ending == "stopped" and self.config.checks[finding.kind].recurs_within:
            host.recent[FindingKey.of(finding)] = finding
        if finding.ending == "stopped" and self.config.checks[finding.kind].bursts:
            self._record_end(finding, "")

    def _record_end(self, finding: Finding, message: str, author: Author = NOBODY) -> None:
        ended = finding.ended or finding.since
        event = "unwatched" if finding.ending == "unwatched" else "closed"
        if event == "unwatched" and not message:
            message = f"no longer watched: {finding.evidence}"
        lasted = round(ended - finding.since, 3)
        self._draft.record_finding(finding, event, ended, message, duration=lasted, author=author)


def _is_another_fault(finding: Finding, condition: Condition, hit: tuple[Workload, ...]) -> bool:
    """Whether an occurrence needs a finding of its own, whose labels say what is true of it."""
    if finding.ended is None:  # a code of unknown age has now really occurred
        is_hint = finding.doubt == "age" or (finding.severity == "info" and finding.until_repaired)
        return is_hint and (condition.severity, condition.doubt) != (finding.severity, finding.doubt)
    return finding.ending == "repaired" or hit != finding.workloads
