"""One host's devices of one vendor: its record, its targets, and what follows from both."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from federator.config.fleet import Checks, Thresholds
from federator.fleet import presence, roll
from federator.fleet.checks import Examination, is_calm
from federator.fleet.findings import Board, Cause
from federator.fleet.records import Finding, HostRecord, Record
from federator.fleet.reporter import UNPROVEN, Reporter, Sighting, Status
from federator.profiles.bound import BoundProfile
from federator.profiles.devices import Device, Workload, index_order

REMEMBER_SECONDS = 30 * 86400.0
State = Literal["ok", "degraded", "disabled", "lost", "unknown"]
PRESENT: tuple[State, ...] = ("ok", "degraded", "disabled")
# These stay open while the device cannot be seen, so that their history gives the true duration.
_LASTING = ("device_disabled", "link_down")
_SUSTAINED = ("overheating", "starved", "exporter_frozen")  # and these through a brief gap

Details = dict[str, str | float]


@dataclass(slots=True)
class Context:
    """What all hosts share."""

    thresholds: Thresholds
    log: Callable[[str, str, str, float, Details], None]  # host, event, message, time, details
    unsaved: set["Host"]
    started: bool = False  # discovery has been heard, so a host with no target has really left


class Host:
    __slots__ = (
        "_absences",
        "_board",
        "_code_gaps",
        "_context",
        "_last_workloads",
        "checks",
        "due",
        "judged",
        "record",
        "reporters",
        "series",
        "states",
        "suppliers",
    )

    def __init__(self, record: HostRecord, context: Context) -> None:
        self.record = record
        self.reporters: list[Reporter] = []
        self.suppliers: dict[Record, tuple[Reporter, int]] = {}  # of the devices that are present
        self.states: Mapping[Record, State] = {}
        self.checks = context.thresholds.config.findings
        self.due = 0.0  # when time alone may change the verdict
        self.series: object = None  # kept for `series.py`, and dropped when more than values change
        self._context = context
        self._board = Board(record.findings, self._finding_changed)
        self._absences = presence.Absences()
        self._code_gaps: dict[int, float] = {}
        self._last_workloads: dict[int, tuple[Workload, ...]] = {}
        self.judged = 0.0

    @property
    def expected(self) -> int:
        known = len(self.states)
        told = max((each.witness.expected for each in self.reporters), default=0)
        return max(known, told - (len(self.record.devices) - known)) if known else 0

    def checks_for(self, record: Record | None) -> Checks:
        thresholds = self._context.thresholds
        if not thresholds.config.overrides:
            return thresholds.config.findings
        own = record.labels() | record.info() if record else {}
        return thresholds.checks({**self.record.labels, "vendor": self.record.vendor, **own})

    def enabled_on(self, check: str, records: Iterable[Record]) -> int:
        return sum(self.checks_for(record).of(check).enabled for record in records)

    def observe(self, reporter: Reporter, unit: BoundProfile | None, sighting: Sighting, now: float) -> None:
        self.judged = now
        before = reporter.values if unit is reporter.unit and reporter.status == "good" else None
        same_absent = (sighting.lag and sighting.lag.absent) == (reporter.lag and reporter.lag.absent)
        same_absent &= (sighting.lag is UNPROVEN) == (reporter.lag is UNPROVEN)
        pushed = sighting.lag or sighting.filling or reporter.filling
        reporter.values, reporter.time, reporter.lag = sighting.values, sighting.time, sighting.lag
        reporter.filling = sighting.filling
        changed, reporter.relearn = before is None or not same_absent or reporter.relearn, False
        if changed:
            reporter.error, reporter.blank = sighting.error, sighting.blank
            reporter.unrecognised, reporter.filtered = sighting.unrecognised, sighting.filtered
            if not self._take(reporter, unit, now):
                return
        if unit and reporter.status == "good" and not changed and is_calm(reporter, unit, before):
            reporter.still_since = now
        elif unit and reporter.status == "good":
            quiet = not reporter.gauge_causes
            exam = Examination(self.record, self._board, reporter, unit, self._context.thresholds.config, self.checks)
            flags = reporter.flag_causes
            exam.run(before, self._code_gaps, now)
            if exam.changed:
                self._touch()
            changed |= exam.changed or flags is not reporter.flag_causes or not quiet or bool(reporter.gauge_causes)
        if changed or pushed:
            self.judge(now)

    def _take(self, reporter: Reporter, unit: BoundProfile | None, now: float) -> bool:
        """The target has a new layout or a new status. False if it is only failing as before."""
        others = [each for each in self.reporters if each is not reporter]
        status: Status = "failing" if reporter.error else "empty"
        if unit and (unit.devices or not self.record.devices):
            if unit is not reporter.unit:
                roll.doubt(self.record, reporter, unit, others, now, self._context.thresholds.config.lost_after)
            reporter.unit, reporter.firm = unit, True
            status = "doubted" if now < reporter.doubted_until else "good"
        elif status == reporter.status:
            if self.record.findings:  # their evidence has the latest error
                self.due = now
            return False
        if status == "good" and unit:
            reporter.ambiguous_since = None
            if roll.call(self.record, reporter, unit, others, self._note):
                self._touch()
            # A brief gap in the readings does not start a card's five hot minutes afresh.
            if reporter.status != "good" and now >= reporter.since + self._context.thresholds.config.down_after:
                reporter.gauge_causes = {}
        if status != reporter.status and not {status, reporter.status} <= {"failing", "empty"}:
            reporter.since = now
        reporter.status = status
        self.assign()
        return True

    def assign(self) -> None:
        """Choose who supplies and who checks each device. Call it when a target or the config changes."""
        host = self.record
        ranked = sorted(self.reporters, key=lambda each: (each.status != "good", not each.firm, each.rank))
        if ranked and ranked[0].firm and (labels := {**ranked[0].witness.labels, "host": host.name}) != host.labels:
            host.labels = ranked[0].witness.labels if labels == ranked[0].witness.labels else labels
            self._touch()
        self.checks, self.series = self.checks_for(None), None
        self.suppliers = {}
        checked: set[tuple[str, Record]] = set()
        for reporter in ranked:
            checks: list[Checks | None] = [None] * len(reporter.records)
            for position, record in reporter.present():
                if record in host.devices and reporter.unit:
                    if record not in self.suppliers:
                        self._supply(record, reporter, position, reporter.unit.devices[position])
                    # Two dialects see different faults. Two targets of one dialect would report each twice.
                    if (reporter.unit.profile.name, record) not in checked:
                        checked.add((reporter.unit.profile.name, record))
                        checks[position] = self.checks_for(record)
            reporter.checks, reporter.marks = checks, None
            reporter.all_checks = tuple({id(each): each for each in checks if each}.values())
        host.devices.sort(key=lambda record: (index_order(record.index), record.number))
        taken: set[tuple[str, str]] = set()
        for record in sorted(host.devices, key=lambda record: record not in self.suppliers):
            record.set_apart((record.index, record.uuid) in taken)
            taken.add((record.index, record.uuid))

    def _supply(self, record: Record, reporter: Reporter, position: int, device: Device) -> None:
        """Exporters may number a card differently. It goes by its supplier's index."""
        self.suppliers[record] = reporter, position
        self._last_workloads[record.number] = device.workloads
        if record.index != device.index_label:
            record.index = device.index_label
            self._touch()

    def judge(self, now: float) -> None:
        """Work out the states and findings."""
        self.judged, host, config = now, self.record, self._context.thresholds.config
        reporters = presence.witnesses(host, self.reporters)
        if reporters:
            causes, due = self._while_here(reporters, now)
        elif self._context.started:
            causes, due = self._while_gone(now)
        else:
            self._set_states(set())
            return
        waiting = any(each.status == "pending" for each in reporters)
        unseen = not presence.is_complete(reporters) if reporters else False
        seen = {record.number for record in self.suppliers}
        hidden = {record.number for record in host.devices if record.lost_since is None and not record.retired} - seen
        gap = any(each.status in ("failing", "empty") and now < each.since + config.down_after for each in reporters)

        def undecided(finding: Finding) -> bool:
            if finding.kind == "device_lost" and finding.record is None:
                return unseen
            lasting = (finding.kind in _LASTING and bool(reporters)) or (finding.kind in _SUSTAINED and gap)
            if lasting and any(each.awaits(finding) for each in reporters):
                return True
            return (waiting and finding.record not in seen) or (
                lasting and (unseen if finding.record is None else finding.record in hidden)
            )

        current = {each.key: each._replace(checks=self.checks_for(each.record)) for each in causes}
        self._board.remove((each for each in host.findings if not self._enabled(each) or host.retired), now)
        self.due = min(due, self._board.settle(current, undecided, now, config.hold))
        self._set_states({each.record for each in causes if each.kind == "device_disabled"})

    def _enabled(self, finding: Finding) -> bool:
        record = next((each for each in self.record.devices if each.number == finding.record), None)
        return (finding.record is not None and record is None) or self.checks_for(record).of(finding.kind).enabled

    def _while_here(self, reporters: Sequence[Reporter], now: float) -> tuple[list[Cause], float]:
        host, config = self.record, self._context.thresholds.config
        if host.gone_since is not None and any(each.status != "pending" for each in reporters):
            if host.retired and not any(each.firm for each in reporters):
                return [], math.inf
            host.gone_since, host.retired = None, False
            self._touch()
        for record in self.suppliers:
            if record.lost_since is not None or record.retired:
                record.lost_since, record.retired = None, False
                self._touch()
        absent = [each for each in host.devices if each not in self.suppliers and not each.retired]
        unsettled = [each for each in absent if each.lost_since is None]
        verdict = presence.judge_absent(unsettled, reporters, self._absences, config, now)
        for record in verdict.newly_lost:
            record.lost_since = self._absences.devices[record.number]
            self._touch()
        for record in verdict.unwatched:
            record.retired = True
            self._note("retired", f"{record} is retired: no target is set up to show it", record)
        causes = presence.exporter_causes(reporters, config, self.checks)
        for record in absent:
            if record.lost_since is not None and not host.retired:
                evidence = f"{record} is missing"
                workloads = self._last_workloads.get(record.number, ())
                checks = self.checks_for(record)
                causes.append(
                    Cause("device_lost", record.lost_since, evidence, checks, record=record, workloads=workloads)
                )
        if cause := presence.shortfall(host, reporters, self._absences, config, self.checks, now):
            causes.append(cause)
        for each in reporters:
            if each.status == "good":
                own = (*each.gauge_causes.values(), *each.flag_causes.values())
                causes += [cause for cause in own if cause.record is None or cause.record in self.suppliers]
        return causes, verdict.due

    def _while_gone(self, now: float) -> tuple[list[Cause], float]:
        host, config = self.record, self._context.thresholds.config
        self._absences = presence.Absences()
        if host.gone_since is None:
            host.gone_since = now
            self._touch()
        if not host.retired and now < host.gone_since + config.retire_after:
            return [presence.gone_cause(host.gone_since, config, self.checks)], host.gone_since + config.retire_after
        if not host.retired:
            host.retired = True
            self._note("retired", "the host is retired: no target has shown it since it left", None)
        return [], host.gone_since + REMEMBER_SECONDS

    def _set_states(self, disabled: set[Record | None]) -> None:
        host = self.record
        troubled = {finding.record for finding in host.findings if finding.severity != "info"}
        states: dict[Record, State] = {}
        for record in host.devices:
            if record in self.suppliers:
                states[record] = "disabled" if record in disabled else "degraded" if record.number in troubled else "ok"
            elif not record.retired and not host.retired:
                states[record] = "lost" if record.lost_since is not None and host.gone_since is None else "unknown"
        if states != self.states:
            self.states, self.series = states, None

    def forget(self, records: Sequence[Record], now: float) -> None:
        """A device that a target still shows is learned again from its next page."""
        self.judged = now
        numbers = {record.number for record in records}
        self._board.remove((each for each in self.record.findings if each.record in numbers), now)
        for record in records:
            self._note("forgotten", f"{record} was forgotten", record)
            roll.erase(self.record, record)
        for reporter in self.reporters:
            if reporter.status == "good" and any(record in reporter.records for record in records):
                reporter.relearn = True
        self.assign()
        self.judge(now)

    def close_findings(self, now: float) -> None:
        self._board.remove(self.record.findings, now)

    def _touch(self) -> None:
        self._context.unsaved.add(self)
        self.series = None

    def _note(self, event: str, message: str, record: Record | None) -> None:
        details = record.labels() | record.info() if record else {}
        self._log(event, message, self.judged, {**details})

    def _finding_changed(self, event: str, finding: Finding) -> None:
        self._touch()
        if event:
            named = {"finding": finding.kind, "severity": finding.severity, "link": finding.link, "code": finding.code}
            details: Details = {**named, **finding.device, "workload": ", ".join(finding.workloads)}
            ended = finding.ended if event == "closed" else None
            if ended is not None:
                details["duration"] = round(ended - finding.since, 3)
            began = self.judged if finding.code else finding.since  # the same code can strike again within one hold
            self._log(event, finding.evidence, began if ended is None else ended, details)

    def _log(self, event: str, message: str, time: float, details: Details) -> None:
        self._touch()
        kept: Details = {name: value for name, value in details.items() if value != ""}
        self._context.log(self.record.name, event, message, time, {"vendor": self.record.vendor, **kept})
