"""The health checks on one target's readings. They run on every snapshot, so the healthy case is kept short."""

from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from operator import itemgetter
from sys import intern
from typing import Any

from federator.config.fleet import Checks, FleetConfig
from federator.fleet import identity
from federator.fleet.findings import Board, Cause, Key
from federator.fleet.records import HostRecord, Link, Record
from federator.fleet.reporter import Reporter
from federator.fleet.roll import owner
from federator.profiles.bound import BoundProfile
from federator.profiles.columns import Column, Slot, Values

_FLAGS = ("disabled", "error_code", "ecc_uncorrectable", "link_up", "link_errors")
_GAUGES = ("temperature", "power", "power_limit", "sm_active", "utilization")
# What each check needs.
NEEDS = {
    "device_disabled": ("disabled",),
    "error_code": ("error_code",),
    "ecc_uncorrectable": ("ecc_uncorrectable",),
    "power_over_limit": ("power_limit", "power"),
    "overheating": ("temperature",),
    "link_down": ("link_up",),
    "link_errors": ("link_errors",),
    "starved": ("sm_active", "utilization"),
}


def _marks(unit: BoundProfile) -> Callable[[Values], object]:
    return _families_of(tuple(map(unit.columns.get, _FLAGS)))


@lru_cache(maxsize=256)
def _families_of(columns: tuple[Column | None, ...]) -> Callable[[Values], object]:
    families = sorted({family for column in columns if column for family in column.families})
    return itemgetter(*families) if families else bool


def is_calm(reporter: Reporter, unit: BoundProfile, before: Values | None) -> bool:
    """A quick proof that an `Examination` would find nothing and change nothing. False proves nothing."""
    values, columns = reporter.values, unit.columns
    if before is None or reporter.gauge_causes or reporter.marks != _marks(unit)(values):
        return False
    heat, power, limit, active, use = map(columns.get, _GAUGES)
    for checks in reporter.all_checks:
        if heat and not heat.highest(values) <= checks.overheating.above:
            return False
        if power and limit and not power.highest(values) <= limit.lowest(values) * checks.power_over_limit.factor:
            return False
        low = active and use and not active.lowest(values) >= checks.starved.sm_active_below
        if low and use and not use.highest(values) <= checks.starved.utilization_above:
            return False
    return unit.moving(before) != unit.moving(values)


class Examination:
    """One snapshot under the checks."""

    __slots__ = ("_board", "_checks", "_config", "_host", "_now", "_reporter", "_unit", "_values", "changed")

    def __init__(
        self,
        host: HostRecord,
        board: Board,
        reporter: Reporter,
        unit: BoundProfile,
        config: FleetConfig,
        checks: Checks,
    ) -> None:
        self.changed = False  # whether anything that is stored did
        self._host = host
        self._board = board
        self._reporter = reporter
        self._unit = unit
        self._values = reporter.values
        self._config = config
        self._checks = checks  # the host's own
        self._now = 0.0

    def run(self, before: Values | None, code_gaps: dict[int, float], now: float) -> None:
        """`before` is the last snapshot, if it had the same layout."""
        reporter, unit = self._reporter, self._unit
        self._now = now
        causes = self._gauges()
        if before is None or unit.moving(before) != unit.moving(self._values):
            reporter.still_since = now
        elif frozen := self._frozen():
            causes.append(frozen)
        if causes or reporter.gauge_causes:
            reporter.gauge_causes = _carried(causes, reporter.gauge_causes)
        marks = _marks(unit)(self._values)
        if marks != reporter.marks:
            self._error_codes(code_gaps)
            self._counters("ecc_uncorrectable", "uncorrectable ECC errors")
            self._counters("link_errors", "errors")
            reporter.flag_causes = _carried([*self._disabled(), *self._links()], reporter.flag_causes)
        reporter.marks = marks

    def _cause(self, kind: str, position: int, checks: Checks, evidence: str, **more: Any) -> Cause:
        if position >= 0:
            more |= {"record": self._reporter.records[position], "workloads": self._unit.devices[position].workloads}
        return Cause(kind, self._now, evidence, checks, **more)

    def _gauges(self) -> list[Cause]:
        unit, values, columns, each = self._unit, self._values, self._unit.columns, self._reporter.checks
        causes = []
        if "temperature" in columns:
            for position, (heat, checks) in enumerate(zip(unit.by_device("temperature", values), each, strict=True)):
                if heat and checks and heat > checks.overheating.above:
                    evidence = f"{heat:g} °C, above {checks.overheating.above:g} °C"
                    causes.append(self._cause("overheating", position, checks, evidence, after=checks.overheating.for_))
        if "power_limit" in columns:
            rows = zip(unit.by_device("power", values), unit.by_device("power_limit", values), each, strict=True)
            for position, (power, limit, checks) in enumerate(rows):
                if power and limit and checks and power > limit * checks.power_over_limit.factor:
                    evidence = f"{power:g} W against a cap of {limit:g} W"
                    causes.append(self._cause("power_over_limit", position, checks, evidence))
        if "sm_active" in columns:
            causes += self._starved()
        return causes

    def _starved(self) -> Iterator[Cause]:
        unit, values = self._unit, self._values
        rows = enumerate(zip(unit.by_device("sm_active", values), self._reporter.checks, strict=True))
        low = [
            (n, sm, checks)
            for n, (sm, checks) in rows
            if sm is not None and checks and sm < checks.starved.sm_active_below
        ]
        use = unit.by_device("utilization", values) if low else ()
        for position, active, checks in low:
            busy = use[position] or 0
            if busy > checks.starved.utilization_above and (active or position not in unit.profiling_off(values)):
                evidence = f"{busy:.0%} utilisation with {active:.0%} SM activity"
                yield self._cause("starved", position, checks, evidence, after=checks.starved.for_)

    def _frozen(self) -> Cause | None:
        """Only an exporter whose devices are busy has reason to change."""
        unit, reporter = self._unit, self._reporter
        busy = unit.by_device("utilization" if "utilization" in unit.columns else "allocated", self._values)
        if not any(value and value >= self._config.idle.utilization_below for value in busy):
            return None
        since, after = reporter.still_since or self._now, self._checks.exporter_frozen.for_
        evidence = f"{reporter} repeats the same readings while its devices are busy"
        return Cause("exporter_frozen", since, evidence, self._checks, after, source=reporter.source)

    def _slots(self, name: str) -> Iterator[tuple[int, Slot, float, Record | None, Checks]]:
        """The reading's values that are this target's to check."""
        column, reporter = self._unit.columns.get(name), self._reporter
        for number, value in enumerate(column.read(self._values) if column else ()):
            slot = self._unit.columns[name].slots[number]
            checks = reporter.checks[slot.device] if slot.device >= 0 else self._checks
            if value is not None and checks:
                yield number, slot, value, reporter.records[slot.device] if slot.device >= 0 else None, checks

    def _disabled(self) -> Iterator[Cause]:
        for _, slot, value, _, checks in self._slots("disabled"):
            if value:
                reason = self._unit.devices[slot.device].reason
                evidence = "the vendor reports it as unhealthy" + (f": {reason}" if reason else "")
                yield self._cause("device_disabled", slot.device, checks, evidence)

    def _error_codes(self, gaps: dict[int, float]) -> None:
        """`gaps` holds since when a device's latched code has been missing from the page."""
        unit, reporter, codes = self._unit, self._reporter, self._unit.profile.error_codes
        if "error_code" not in unit.profile.readings:
            return
        rows = zip(unit.by_device("error_code", self._values), reporter.records, reporter.checks, strict=True)
        for position, (shown, record, checks) in enumerate(rows):
            if checks is None:
                continue
            last = record.code
            code = (last or 0) if shown is None else shown
            if shown is None:
                if last:
                    gaps.setdefault(record.number, self._now)
            elif self._now - gaps.pop(record.number, self._now) >= max(self._config.lost_after, 1e-3):
                last = 0  # it had been cleared, as by a reboot, so the same code is a new error
            self.changed |= code != record.code
            record.code = code
            if code and last is not None and code != last:
                record.error_events += 1
                self.changed = True
                evidence = ": ".join(filter(None, (f"{codes.name} {code:.0f}", codes.meanings.get(int(code)))))
                severity = "warning" if code in codes.from_applications else None
                cause = self._cause("error_code", position, checks, evidence, code=f"{code:.0f}", severity=severity)
                self._board.strike(cause)

    def _counters(self, name: str, what: str) -> None:
        """A first count is a baseline, and a lower one is a reset."""
        baselines = self._host.baselines
        for number, slot, count, record, checks in self._slots(name):
            place = identity.bus(self._unit.devices[slot.device].bus_id) if record else ""
            signature = self._unit.columns[name].formulas[number].signature
            key = intern(f"{owner(record, slot.index_label)}{slot.part} {signature} {place}")
            last = baselines.get(key)
            if count != last:
                baselines[key], self.changed = count or 0.0, True
            if last is not None and count > last:
                evidence = f"{what} rose from {last:.0f} to {count:.0f}"
                if slot.part:
                    evidence = f"{self._link_name(slot, record)}: {evidence}"
                cause = self._cause(name, slot.device, checks, evidence, index_label=slot.index_label, link=slot.part)
                self._board.strike(cause)

    def _link(self, slot: Slot, record: Record | None) -> Link:
        """With its neighbour as last known: a link that is down has none."""
        link = self._host.links.setdefault(intern(owner(record, slot.index_label) + slot.part), Link())
        if (peer := self._unit.peers.get(slot)) and peer != (link.peer, link.peer_port):
            (link.peer, link.peer_port), self.changed = peer, True
        return link

    def _link_name(self, slot: Slot, record: Record | None) -> str:
        link = self._link(slot, record)
        return f"link {slot.part}" + (
            f" to {link.peer} {link.peer_port}".rstrip() if link.peer or link.peer_port else ""
        )

    def _links(self) -> Iterator[Cause]:
        for _, slot, up, record, checks in self._slots("link_up"):
            link = self._link(slot, record)
            if up and not link.was_up:
                link.was_up = self.changed = True
            elif not up and link.was_up:
                evidence = f"{self._link_name(slot, record)} is down"
                yield self._cause(
                    "link_down", slot.device, checks, evidence, index_label=slot.index_label, link=slot.part
                )


def _carried(causes: list[Cause], before: Mapping[Key, Cause]) -> dict[Key, Cause]:
    """A cause that goes on keeps its start."""
    return {cause.key: cause._replace(since=before.get(cause.key, cause).since) for cause in causes}
