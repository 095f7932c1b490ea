"""Look at the fleet's readings once a step, for each card's idle time and for a chart round each incident."""

from collections import deque
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from federator.model.findings import StoredFinding
from federator.model.identity import HostKey, Identity
from federator.model.views import FleetView, HostView
from federator.profiles.extraction import Floats

CHARTED = ("temperature", "power", "utilization", "memory_used", "clock")
CHARTS_KEPT = {"critical": 200, "warning": 100}  # those of the latest incidents
_STEPS_BEFORE, _STEPS_AFTER = 36, 18


class CardUse(NamedTuple):
    host: HostKey
    identity: Identity
    measured_seconds: float
    idle_seconds: float


class IncidentChart(NamedTuple):
    start: float
    step: float
    lines: dict[str, Floats]  # by a card's index: a row for each step, and a column for each of CHARTED


class _Look(NamedTuple):
    step: int
    hosts: tuple[HostView, ...]
    values: NDArray[np.float32]  # a row for each row of the table


class Watcher:
    def __init__(self, step: float) -> None:
        self.due = 0.0
        self._step = step
        self._looks: deque[_Look] = deque(maxlen=2 * (_STEPS_BEFORE + _STEPS_AFTER))
        self._waiting: dict[str, StoredFinding] = {}  # by incident
        self._charts: dict[str, dict[str, IncidentChart]] = {each: {} for each in CHARTS_KEPT}
        self._cards: dict[str, tuple[int, HostKey, Identity]] = {}  # each with its number, and where it last was
        self._numbers: dict[HostView, NDArray[np.intp]] = {}
        self._counts = np.zeros((2, 0))  # by number: the looks that measured the card, and those that found it idle

    def want_chart(self, stored: StoredFinding) -> None:
        finding = stored.finding
        if finding.subject == "hardware" and finding.incident not in self._charts[finding.severity]:
            self._waiting.setdefault(finding.incident, stored)

    def look(self, view: FleetView) -> None:
        step, readings = int(view.time // self._step), view.readings["device"]
        self.due = (step + 1) * self._step
        values = np.stack([readings.column(each) for each in CHARTED], axis=1, dtype=np.float32)
        self._looks.append(_Look(step, tuple(view.hosts), values))
        self.draw_charts(view.time - _STEPS_AFTER * self._step)
        if view.hosts:
            self._count_idle(view)

    def _count_idle(self, view: FleetView) -> None:
        """A card with no reading of its use counts as idle while nothing holds it."""
        known = self._numbers
        self._numbers = {host: known[host] if host in known else self._number(host) for host in view.hosts}
        numbers = np.concatenate(list(self._numbers.values()))
        rows, readings = np.concatenate([host.rows["device"] for host in view.hosts]), view.readings["device"]
        use = readings.column("utilization" if "utilization" in readings.names else "allocated")[rows]
        if (more := len(self._cards) - self._counts.shape[1]) > 0:
            self._counts = np.pad(self._counts, ((0, 0), (0, more)))
        self._counts[:, numbers] += [~np.isnan(use), use < view.config.idle.utilization_below]

    def _number(self, host: HostView) -> NDArray[np.intp]:
        numbers = []
        for device in host.devices:
            name = device.identity.uuid or device.card
            numbers.append(self._cards[name][0] if name in self._cards else len(self._cards))
            self._cards[name] = numbers[-1], host.key, device.identity
        return np.array(numbers, np.intp)

    def uses(self) -> list[CardUse]:
        seconds = (self._counts * self._step).T.tolist()
        return [CardUse(host, identity, *seconds[number]) for number, host, identity in self._cards.values()]

    def draw_charts(self, began_before: float) -> None:
        """Make the waiting charts of the incidents that began before this time."""
        for incident, stored in list(self._waiting.items()):
            if stored.finding.since <= began_before:
                del self._waiting[incident]
                charts = self._charts[stored.finding.severity]
                charts[incident] = self._chart(stored.host_id, int(stored.finding.since // self._step))
                if len(charts) > CHARTS_KEPT[stored.finding.severity]:
                    del charts[next(iter(charts))]

    def _chart(self, host_id: str, middle: int) -> IncidentChart:
        looks = [each for each in self._looks if middle - _STEPS_BEFORE <= each.step <= middle + _STEPS_AFTER]
        first, last = (looks[0].step, max(middle, looks[-1].step)) if looks else (middle, middle)
        first, lines = min(first, middle), dict[str, Floats]()
        for look in looks:
            for host in (each for each in look.hosts if each.id == host_id):
                for device, row in zip(host.devices, host.rows["device"].tolist(), strict=True):
                    if device.identity.device not in lines:
                        lines[device.identity.device] = np.full((last - first + 1, len(CHARTED)), np.nan)
                    lines[device.identity.device][look.step - first] = look.values[row]
        return IncidentChart(first * self._step, self._step, lines)

    def chart(self, incident: str) -> IncidentChart | None:
        return next((each[incident] for each in self._charts.values() if incident in each), None)
