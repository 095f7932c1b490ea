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
    healthy: int


class Trend:
    def __init__(self) -> None:
        self.points: deque[Point] = deque()

    def is_due(self, now: float) -> bool:
        return not self.points or now >= self.points[-1].time + SAMPLE_SECONDS / 3

    def sample(self, view: FleetView) -> Steps[None]:
        power, use = map(view.readings["device"].column, ("power", "utilization"))
        chassis = view.readings["host"].column("chassis_power")
        rows, whole, healthy = [np.zeros(0, np.int32)], [], 0
        for host in view.hosts:
            rows.append(own := host.rows["device"])
            healthy += sum([device.state == "ok" for device in host.devices])
            if (watts := chassis[host.rows["host"][0]]) >= 0 and np.isnan(power[own]).all():
                whole.append(watts)
            yield
        every = np.concatenate(rows)
        powers, uses = (each[~np.isnan(each)] for each in (np.append(power[every], whole), use[every]))
        total, mean = float(powers.sum()) if len(powers) else None, float(uses.mean()) if len(uses) else None
        if view.hosts and self.is_due(view.time):  # another sample may have ended meanwhile
            self.points.append(Point(view.time, total, mean, healthy))
        while self.points and self.points[0].time < view.time - STEPS * STEP_SECONDS:
            self.points.popleft()
