"""Gather one host's conditions, settle its findings, and give each device its state."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from federator.config.fleet import FleetConfig
from federator.core.checks.engine import Engine
from federator.core.findings import host_failures, merging, offenders
from federator.core.findings.lifecycle import Visibility
from federator.core.findings.repair import Repairs
from federator.core.inventory import presence
from federator.core.readings.table import Table
from federator.core.registry import Inventory
from federator.core.state.host import BOOTING_SECONDS, NEVER, NEXT_PAGE, Condition, Host, Review
from federator.core.state.source import RECENT_SCRAPES, HostSource
from federator.model.findings import LINK_DOWN, REPEAT_OFFENDER, FindingKey
from federator.model.records import shared

_SLOW_TO_BOOT = (LINK_DOWN, "link_degraded", "fabric_unhealthy")


class HostEvaluator:
    def __init__(
        self, config: FleetConfig, table: Table, engine: Engine, repairs: Repairs, inventory: Inventory
    ) -> None:
        self._config = config
        self._table = table
        self._engine = engine
        self._repairs = repairs
        self._inventory = inventory
        self._lifecycle, self._draft, self._widespread = inventory.lifecycle, inventory.draft, inventory.widespread

    def evaluate(self, host: Host, now: float, *, started: bool) -> Review:
        """Judge the host, and return when to do so again. Once `started`, one with no target has really left."""
        config, sources, review = self._config, presence.known_sources(host), NEVER
        self._drop_unwanted(host, now)
        if sources or started:
            if sources:
                here = presence.while_here(host, sources, config, self._draft, now)
            else:
                here = presence.while_gone(host, config, self._draft, now)
            checked = (
                host.conditions[at] for at in sorted(host.conditions, key=lambda at: self._engine.order[at.case])
            )
            conditions: dict[FindingKey, Condition] = {}
            unwanted = []
            heard = self._inventory.targets.heard if len(self._inventory.hosts) > 1 else None
            own = (*host_failures.down(host, sources, config, self._table, heard), *host_failures.lost_ports(host, now))
            for each in (*own, *here.conditions, *checked, *host.stalls, *self._frozen(host, sources, now)):
                if host_failures.is_expected(host, each, self._table):
                    continue
                if self._is_wanted(host, each.key):
                    conditions.setdefault(each.key, each)
                else:
                    unwanted.append(each.key)
            conditions = self._after_boot(host, merging.merged(host, conditions, self._table), now)
            severe = {key.card for key, each in conditions.items() if self._is_critical(each) and key.card}
            review = self._repairs.review(host, conditions, severe, now) | here.review
            review |= self._settle(host, conditions, sources, now)
            if any(self._is_wanted(host, key) for key in unwanted):  # the finding that took its place has ended
                review |= NEXT_PAGE
        _set_states(host)
        return review

    def _settle(
        self, host: Host, conditions: Mapping[FindingKey, Condition], sources: Sequence[HostSource], now: float
    ) -> Review:
        """Some conditions follow from the host's findings, so those may have to be settled twice."""
        derived, review = self._derived(host, now)
        for _ in range(2):
            look = partial(self._visibility, host, sources)
            settled, before = self._lifecycle.settle(host, {**conditions, **derived}, look, now), derived
            derived, review = self._derived(host, now)
            if derived == before:
                break
        self._lifecycle.regroup(host, self._widespread.of(host))
        return review | settled

    def _derived(self, host: Host, now: float) -> tuple[dict[FindingKey, Condition], Review]:
        found, expiry = offenders.conditions(host, self._config.checks[REPEAT_OFFENDER], now)
        spread = [self._widespread.condition(host, now)] if self._widespread.of(host) else []
        return {each.key: each for each in (*found, *spread)[::-1] if self._is_wanted(host, each.key)}, expiry

    def _is_wanted(self, host: Host, key: FindingKey) -> bool:
        is_on = host.tuning(key).enabled or ((known := host.findings.get(key)) and known.is_open)
        return bool(is_on) and not self._is_replaced(host, key)

    def _drop_unwanted(self, host: Host, now: float) -> None:
        """Hiding a card, or turning a check off, repairs nothing. A fault that would not show again stays open."""
        for key, finding in list(host.findings.items()):
            stays = finding.is_open and (finding.is_hardware_fault or (finding.doubt == "age" and finding.needs_repair))
            if key.card and key.card not in host.cards and not stays:
                self._lifecycle.remove(host, [finding], now, "unwatched", "no target is set up to show its card")
            elif not host.tuning(key).enabled and not (stays and finding.until_repaired):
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

    def _after_boot(
        self, host: Host, conditions: dict[FindingKey, Condition], now: float
    ) -> dict[FindingKey, Condition]:
        """Give links and fabrics time to come up. A first page may be of a host that booted while nobody watched."""
        slow = frozenset(key for key in conditions if key.kind in _SLOW_TO_BOOT)
        is_first = slow and any(
            each.good_pages == each.good_from_page + 1 and each.heard[1] == now for each in host.sources
        )
        down = {key for key in slow if key.kind == LINK_DOWN} if is_first and not self._has_long_run(host) else ()
        host.early = shared((slow & host.early).union(down))
        for key in slow:
            each = conditions[key]
            left = BOOTING_SECONDS if key in host.early else host.booted + BOOTING_SECONDS - each.since
            conditions[key] = each._replace(wait=max(each.wait, min(BOOTING_SECONDS, left)))
        return conditions

    def _has_long_run(self, host: Host) -> bool:
        """Whether the cards have used more energy than they could have since a recent boot."""
        block = self._table.blocks["device"]
        used = [(block.get("energy", each.row), block.get("power", each.row)) for each in host.cards.values()]
        return any(energy and power and energy > 2 * power * BOOTING_SECONDS for energy, power in used)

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

    def _visibility(self, host: Host, sources: Sequence[HostSource], key: FindingKey) -> Visibility:
        check, card = self._config.checks[key.kind], host.cards.get(key.card)
        is_fault = (finding := host.findings.get(key)) and finding.is_open and finding.awaits_repair
        if not sources or host.record.retired:
            return "unwatched" if is_fault else "visible"
        waiting = any(each.status == "pending" for each in sources)
        if key.source:
            return _visibility_of_exporter(key, sources, waiting=waiting)
        if check.raised_for:
            unsure = key == FindingKey("device_lost") and not presence.is_complete(sources)
            return "unwatched" if unsure or (waiting and not key.card) else "visible"
        if can_check := self._engine.can_check(host, key):
            return self._visibility_of_dormant(host, key)
        if can_check is None and is_fault:  # a field that leaves the page repairs nothing
            return "unwatched"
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
        return "briefly_hidden" if any(each.compares for each in dormant) else "visible"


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
