"""The whole fleet's power, utilisation and healthy devices over the last hour."""

from collections import deque
from typing import NamedTuple

import numpy as np

from federator.model.charts import STEP_SECONDS, STEPS
from federator.model.views import FleetView
from federator.steps import Steps

SAMPLE_SECONDS = 30.0


class Point(NamedTuple):
    time: float
    power: float | None  # of the devices, or of the chassis where its devices give none
    utilization: float | None  # the mean over the devices that give it
    healthy: int  # like the page's headline, it leaves out the hosts that are being worked on


class Trend:
    def __init__(self) -> None:
        self._points: deque[Point] = deque()

    def sample(self, view: FleetView) -> Steps[list[Point]]:
        """Return the last hour. It ends with the present, so that it agrees with the figures beside it."""
        power, use = map(view.readings["device"].column, ("power", "utilization"))
        chassis = view.readings["host"].column("chassis_power")
        rows, whole, healthy = [np.zeros(0, np.int32)], [], 0
        for host in view.hosts:
            rows.append(own := host.rows["device"])
            healthy += 0 if host.is_worked_on else sum([device.state == "ok" for device in host.devices])
            if (watts := chassis[host.rows["host"][0]]) >= 0 and np.isnan(power[own]).all():
                whole.append(watts)
            yield
        every = np.concatenate(rows)
        powers, uses = (each[~np.isnan(each)] for each in (np.append(power[every], whole), use[every]))
        total, mean = float(powers.sum()) if len(powers) else None, float(uses.mean()) if len(uses) else None
        while self._points and self._points[0].time < view.time - STEPS * STEP_SECONDS:
            self._points.popleft()
        earlier = [each for each in self._points if each.time < view.time]  # a later sample may have ended meanwhile
        if not view.hosts:
            return earlier
        present = Point(view.time, total, mean, healthy)
        if not self._points or view.time >= self._points[-1].time + SAMPLE_SECONDS / 3:
            self._points.append(present)
        return [*earlier, present]
