"""Follows the fleet as its rows are filled, and stores a chart when a finding on a card opens or gets worse."""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from federator.core.history.chassis import Chassis
from federator.core.history.ring import SCALES, Ring
from federator.model.changes import CHARTS, Write
from federator.model.charts import STEP_SECONDS, STEPS, STEPS_STORED, Chart, JobChange
from federator.model.findings import Event, Finding
from federator.model.identity import PRESENT
from federator.model.views import DeviceView, HostView, Readings, Rows
from federator.profiles.devices import Workload

# Critical findings and warnings may each store this many charts at once, and one more for each step that passes. That
# is about 20,000 a week at most, so the table, which keeps 50,000, always reaches back further than a week.
CHARTS_AT_ONCE = 100
CHARTS_A_CARD = 5  # within STEPS, so that one noisy card cannot use up the others' share; one more if it is critical
_CHANGES_KEPT = 10_000


class _Change(NamedTuple):
    time: float
    cards: tuple[str, ...]
    workloads: tuple[Workload, ...]


class DevicePeak(NamedTuple):
    host: HostView
    device: DeviceView
    value: float
    time: float  # when the step began


class Recorder:
    readings = tuple(SCALES)

    def __init__(self, hosts: Iterable[HostView], now: float) -> None:
        self.began = now
        self.ring = Ring(_step_of(self.began))
        self._chassis = Chassis(self.ring.step)
        self._taken: dict[str, float] = {}  # by card, when its latest chart was last stored
        self._cards: list[str] = []  # by row, whose history it holds
        self._workloads: list[tuple[Workload, ...] | None] = []  # by row, as last seen
        self._changes: deque[_Change] = deque(maxlen=_CHANGES_KEPT)
        self._opened: dict[str, str] = {}  # the severity, by card, of findings that await their chart
        self._allowance = dict.fromkeys(("critical", "warning"), CHARTS_AT_ONCE)
        self._charted: dict[str, list[int]] = {}  # by card, the steps in which it stored one
        for host in hosts:
            self._follow(host, self.began)

    def record(
        self,
        tables: Mapping[str, Readings],
        rows: Mapping[str, Rows],
        changed: Sequence[HostView],
        events: Iterable[Event],
        now: float,
    ) -> list[Write]:
        """Take in the rows that were just filled, and return the charts of the findings that these events open.

        `changed` are the hosts among them of which more than values may differ.
        """
        for event in events:
            worth_a_chart = event.event == "opened" and event.card and event.severity in self._allowance
            if worth_a_chart and self._opened.get(event.card) != "critical":
                self._opened[event.card] = event.severity
        if (step := _step_of(now)) > self.ring.step:
            self._move_to(step)
        for host in changed:
            self._follow(host, now)
        self.ring.record(tables["device"], rows["device"])
        self._chassis.record(tables, rows, changed)
        charts: list[Write] = []
        for host in changed if self._opened or self._taken else ():
            worst = {each.card: each for each in host.findings if self._has_worsened(each)}
            for device, row in _with_rows(host) if worst or self._opened else ():
                if severity := self._opened.pop(device.card, ""):
                    charts += self._store(device.card, row, severity, now)
                elif finding := worst.get(device.card):
                    is_recent = step < self._charted[device.card][-1] + STEPS_STORED
                    charts += (
                        self._write(device.card, row, now)
                        if is_recent
                        else self._store(device.card, row, finding.severity, now)
                    )
        return charts

    def charts(self, host: HostView, now: float) -> list[Chart]:
        """The last hour of each of its devices."""
        return [
            self._chart(device.card, row, STEPS, now)
            for device, row in _with_rows(host)
            if row < len(self._cards) and self._cards[row] == _unique_name(host, device)
        ]

    def chassis_charts(self, host: HostView, now: float) -> list[Chart]:
        """The last hour of its chassis. Each chart has a sensor's name in place of a card's."""
        steps = self._steps(STEPS, now)
        start = steps[0] * STEP_SECONDS
        return [Chart(1, name, start, now, STEP_SECONDS, bands) for name, bands in self._chassis.bands(host, steps)]

    def peaks(self, hosts: Sequence[HostView], reading: str, count: int, now: float) -> list[DevicePeak]:
        """The devices with the last hour's highest values."""
        if not hosts:
            return []
        rows = np.concatenate([host.rows["device"] for host in hosts])
        starts = np.cumsum([0, *(len(host.devices) for host in hosts)])
        found = []
        for row, value, step in self.ring.peaks(reading, self._steps(STEPS, now), rows, count):
            position = int((rows == row).argmax())
            host = hosts[number := int(np.searchsorted(starts, position, "right")) - 1]
            found.append(DevicePeak(host, host.devices[position - starts[number]], value, step * STEP_SECONDS))
        return found

    def _move_to(self, step: int) -> None:
        for severity, left in self._allowance.items():
            self._allowance[severity] = min(CHARTS_AT_ONCE, left + step - self.ring.step)
        self.ring.move_to(step)
        self._chassis.move_to(step)
        recent = ((card, [each for each in steps if each > step - STEPS]) for card, steps in self._charted.items())
        self._charted = {card: steps for card, steps in recent if steps}
        self._taken = {card: time for card, time in self._taken.items() if card in self._charted}
        while self._changes and _step_of(self._changes[0].time) <= step - STEPS:
            self._changes.popleft()

    def _follow(self, host: HostView, now: float) -> None:
        taken: dict[tuple[Workload, ...], list[str]] = {}
        for device, row in _with_rows(host):
            if (more := row + 1 - len(self._cards)) > 0:
                self._cards += [""] * more
                self._workloads += [None] * more
            if self._cards[row] != (card := _unique_name(host, device)):
                # When a card goes, the table gives its row to another.
                if self._cards[row]:
                    self.ring.clear(row)
                self._cards[row], self._workloads[row] = card, None
            if device.state in PRESENT:
                if self._workloads[row] not in (None, device.workloads):
                    taken.setdefault(device.workloads, []).append(card)
                self._workloads[row] = device.workloads
        self._changes.extend(_Change(now, tuple(cards), workloads) for workloads, cards in taken.items())

    def _store(self, card: str, row: int, severity: str, now: float) -> Iterator[Write]:
        """Findings that open on one card within a step share its chart."""
        step, charted = self.ring.step, self._charted.get(card, [])
        if step not in charted:
            if not self._allowance[severity] or (len(charted) >= CHARTS_A_CARD + (severity == "critical")):
                return
            self._allowance[severity] -= 1
            self._charted[card] = [*charted, step]
        yield from self._write(card, row, now)

    def _has_worsened(self, finding: Finding) -> bool:
        """Whether its worst reading came after its card's latest chart."""
        return finding.severity in self._allowance and (finding.worst_at or 0) > self._taken.get(finding.card, math.inf)

    def _write(self, card: str, row: int, now: float) -> Iterator[Write]:
        """Store the card's latest chart, stretched up to now."""
        step, self._taken[card] = self._charted[card][-1], now
        if (chart := self._chart(card, row, STEPS_STORED + self.ring.step - step, now)).readings:
            # A restart within the step must not overwrite the chart from before it, hence `began`.
            yield CHARTS.put(f"{card}/{self.began}/{step}", chart, chart.end)

    def _steps(self, count: int, now: float) -> range:
        step = _step_of(now)
        return range(max(_step_of(self.began), step - count + 1), step + 1)

    def _chart(self, card: str, row: int, count: int, now: float) -> Chart:
        steps = self._steps(count, now)
        start = steps[0] * STEP_SECONDS
        jobs = tuple(
            JobChange(each.time, tuple(dict.fromkeys(map(str, each.workloads))))
            for each in self._changes
            if self._cards[row] in each.cards and each.time >= start
        )
        bands = self.ring.bands(row, steps)
        return Chart(1, card, start, now, STEP_SECONDS, bands, jobs)


def _step_of(time: float) -> int:
    return int(time // STEP_SECONDS)


def _unique_name(host: HostView, device: DeviceView) -> str:
    """A card behind another federator may be known by its index alone."""
    return ascii((*host.key, device.card)) if host.via else device.card


def _with_rows(host: HostView) -> Iterator[tuple[DeviceView, int]]:
    return zip(host.devices, host.rows["device"].tolist(), strict=True)
