"""Gather one host's conditions, settle its findings, and give each device its state."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from federator.config.fleet import FleetConfig
from federator.core.checks.engine import Engine
from federator.core.findings.lifecycle import Lifecycle, Visibility
from federator.core.findings.repair import Repairs
from federator.core.inventory import presence
from federator.core.readings.table import Table
from federator.core.state.draft import Draft
from federator.core.state.host import NEVER, Condition, Host, Review
from federator.core.state.source import RECENT_SCRAPES, HostSource
from federator.formats.units import format_duration
from federator.model.findings import FindingKey

# Ports and fabric managers come up some time after a host's exporters do.
_BOOTING_SECONDS = 300.0
_SLOW_TO_BOOT = ("link_down", "link_degraded", "fabric_unhealthy")


class HostEvaluator:
    def __init__(
        self, config: FleetConfig, table: Table, engine: Engine, repairs: Repairs, lifecycle: Lifecycle, draft: Draft
    ) -> None:
        self._config = config
        self._table = table
        self._engine = engine
        self._repairs = repairs
        self._lifecycle = lifecycle
        self._draft = draft

    def evaluate(self, host: Host, now: float, *, started: bool) -> Review:
        """Judge the host, and return when to do so again. Once `started`, one with no target has really left."""
        config, sources, review = self._config, presence.known_sources(host), NEVER
        self._drop_unwanted(host, now)
        if sources or started:
            if sources:
                here = presence.while_here(host, sources, config, self._draft, now)
            else:
                here = presence.while_gone(host, config, self._draft, now)
            offences, expiry = self._offenders(host, now)
            checked = (
                host.conditions[at] for at in sorted(host.conditions, key=lambda at: self._engine.order[at.case])
            )
            conditions: dict[FindingKey, Condition] = {}
            for each in (*here.conditions, *checked, *self._frozen(host, sources, now), *offences):
                if host.tuning(each.key).enabled and not self._is_replaced(host, each.key):
                    conditions.setdefault(each.key, self._after_boot(host, each))
            severe = {key.card for key, each in conditions.items() if self._is_critical(each) and key.card}
            review = self._repairs.review(host, severe, now) | here.review | expiry
            review |= self._lifecycle.settle(host, conditions, partial(self._visibility, host, sources), now)
        _set_states(host)
        return review

    def _drop_unwanted(self, host: Host, now: float) -> None:
        for key, finding in list(host.findings.items()):
            if key.card and key.card not in host.cards:
                self._lifecycle.remove(host, [finding], now, "unwatched", "no target is set up to show its card")
            elif not host.tuning(key).enabled:
                self._lifecycle.remove(host, [finding], now, "unwatched", "its check was turned off")
            elif self._is_replaced(host, key):
                self._lifecycle.remove(host, [finding], now, "stopped")

    def _is_replaced(self, host: Host, key: FindingKey) -> bool:
        for kind in self._config.replacing.get(key.kind, ()):
            if (other := host.findings.get(key._replace(kind=kind))) and other.is_open:
                return True
        return False

    def _is_critical(self, condition: Condition) -> bool:
        return (condition.severity or self._config.checks[condition.key.kind].severity) == "critical"

    def _after_boot(self, host: Host, condition: Condition) -> Condition:
        if condition.key.kind not in _SLOW_TO_BOOT:
            return condition
        return condition._replace(
            wait=max(condition.wait, min(_BOOTING_SECONDS, host.booted + _BOOTING_SECONDS - condition.since))
        )

    def _frozen(self, host: Host, sources: Sequence[HostSource], now: float) -> Iterator[Condition]:
        """Only an exporter whose devices are busy has reason to change."""
        wait = host.tunings["exporter_frozen"].wait
        host.frozen_after = (self._config.checks["exporter_frozen"].for_ or 0) if wait is None else wait
        block, busy = self._table.blocks["device"], self._config.idle.utilization_below
        for source in sources:
            source.frozen = False
            if (
                source.status == "good"
                and source.still_since < host.rows.heard >= source.still_since + host.frozen_after
            ):
                source.judged_still = now
                rows = [each.row for each in host.cards.values() if each.record.number in source.numbers]
                name = "allocated" if source.bound and "utilization" not in source.bound.columns else "utilization"
                measured = bool(source.bound and name in source.bound.columns)
                source.frozen = measured and any((block.get(name, row) or 0) >= busy for row in rows)
            if source.frozen:
                evidence = f"{source} repeats the same readings while its devices are busy"
                yield Condition(FindingKey("exporter_frozen", source=source.id), source.still_since, evidence)

    def _offenders(self, host: Host, now: float) -> tuple[Sequence[Condition], Review]:
        """The cards that keep failing, or else the host, and when the first of those counts runs out."""
        kind = "repeat_offender"
        if not host.record.faults and not any(each.record.faults for each in host.cards.values()):
            return (), NEVER
        check, found, expiry = self._config.checks[kind], list[Condition](), NEVER
        histories = [(FindingKey(kind, card), each.record.faults, "faults") for card, each in host.cards.items()]
        for key, faults, setting in (*histories, (FindingKey(kind), host.record.faults, "host_faults")):
            tuning = host.tuning(key)
            within, least = tuning.number(check, "within"), max(2, round(tuning.number(check, setting)))
            recent = [time for time in faults if time > now - within]
            if len(recent) >= least and (key.card or not found):  # one bad card does not make a bad host
                evidence = f"{len(recent)} hardware faults within {format_duration(within)}, each after a repair"
                found.append(Condition(key, recent[least - 1], evidence, value=len(recent), value_at=recent[-1]))
                expiry |= Review(recent[-least] + within)
        return found, expiry

    def _visibility(self, host: Host, sources: Sequence[HostSource], key: FindingKey) -> Visibility:
        check, card = self._config.checks[key.kind], host.cards.get(key.card)
        if not sources:
            return "visible"
        waiting = any(each.status == "pending" for each in sources)
        if key.source:
            return _visibility_of_exporter(key, sources, waiting=waiting)
        if check.raised_for:
            unsure = key == FindingKey("device_lost") and not presence.is_complete(sources)
            return "unwatched" if unsure or (waiting and not key.card) else "visible"
        if self._engine.can_check(host, key):
            return self._visibility_of_dormant(host, key)
        hidden = not card.is_present if card else any(each.status != "good" for each in host.sources)
        lasting = check.stays_while_unseen and (
            (hidden and not (card and card.record.lost_since is not None)) or any(each.filling for each in sources)
        )
        return "unwatched" if lasting or (waiting and hidden) else "briefly_hidden"

    def _visibility_of_dormant(self, host: Host, key: FindingKey) -> Visibility:
        """Some faults show only under load. An idle card does not end them, and a checkpoint restarts no wait."""
        dormant, finding = list(self._engine.dormant(host, key)), host.findings.get(key)
        unmended = finding and finding.is_open and finding.last > host.booted
        if dormant and unmended and self._config.checks[key.kind].stays_while_unseen:
            return "unwatched"
        return "briefly_hidden" if any(each.peers for each in dormant) else "visible"


def _visibility_of_exporter(key: FindingKey, sources: Sequence[HostSource], *, waiting: bool) -> Visibility:
    """After a restart, an exporter must be watched for a while before it can be cleared of these."""
    source = next((each for each in sources if each.id == key.source), None)
    if source is None:
        return "unwatched" if waiting else "visible"
    unproven: Mapping[str, bool] = {
        "exporter_flaky": source.scrapes < RECENT_SCRAPES,
        "exporter_frozen": not source.has_moved,
    }
    return "unwatched" if source.status == "pending" or source.excused or unproven.get(key.kind) else "visible"


def _set_states(host: Host) -> None:
    troubled = {each.card for each in host.open_findings() if each.severity != "info" and each.spread == 1}
    disabled = {each.key.card for each in host.conditions.values() if each.key.kind == "device_disabled"}
    for name, card in host.cards.items():
        if card.is_present:
            card.state = "disabled" if name in disabled else "degraded" if name in troubled else "ok"
        else:
            card.state = "unknown" if card.record.lost_since is None else "lost"
