"""A tenth of the DCGM nodes have a new XID on every card at every scrape, until their cards are reset."""

import re
from dataclasses import dataclass

from benchmarks.scenarios import Scenario
from benchmarks.soak.timetable import CYCLE, STORM, Timetable

_ENERGY = re.compile(r"(?m)^(DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION\{.*\}) .*$")
_MILLIWATTS = 600_000


@dataclass(frozen=True, kw_only=True)
class StormyScenario(Scenario):
    timetable: Timetable

    @property
    def nodes(self) -> list[str]:
        return [f"gpu-{n + 1:02}" for n in range(self.spec().dcgm)]

    @property
    def stormy(self) -> int:
        """How many of `nodes`, from the first."""
        return max(2, (self.targets - self.targets // 2) // 10)

    def edit(self, page: str, dcgm_number: int | None, now: float) -> str:
        if dcgm_number is not None and dcgm_number < self.stormy:
            moment = self.timetable.now()
            if moment.storm:
                page = Scenario(interval=self.interval, storm=True).edit(page, dcgm_number, now)
            page = _ENERGY.sub(rf"\1 {_since_reset(moment.cycle, moment.step) * self.interval * _MILLIWATTS}", page)
        return super().edit(page, dcgm_number, now)


def _since_reset(cycle: int, step: int) -> int:
    """In intervals. The energy counter starts again when a storm ends, which is how federator sees the reset."""
    step = step if cycle >= 0 else 0
    return step - STORM.stop + (CYCLE if step < STORM.stop else 0)
