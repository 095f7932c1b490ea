"""When each trouble comes and goes. A cycle is 24 scrape intervals, and every time here is in intervals."""

import math
import multiprocessing
import time
from typing import Literal, NamedTuple

CYCLE = 24
STORM = range(1, 9)
OUTAGE = range(4, 13)  # of the receiver
_SLURM_HANGS = (range(11, 14), range(2, 5))  # in turn: while nodes are due back, and while they are due out

Outage = Literal["refuses", "cuts", "hangs"]
OUTAGES: tuple[Outage, ...] = ("refuses", "cuts", "hangs")


class Moment(NamedTuple):
    cycle: int
    step: int  # CYCLE or more before the first cycle and after the last, when all is calm

    @property
    def storm(self) -> bool:
        return self.step in STORM

    @property
    def outage(self) -> Outage | None:
        return OUTAGES[OUTAGE.index(self.step) * len(OUTAGES) // len(OUTAGE)] if self.step in OUTAGE else None

    @property
    def slurm_hangs(self) -> bool:
        return self.step in _SLURM_HANGS[self.cycle % len(_SLURM_HANGS)]


class Timetable:
    """The simulated fleet's process shares it."""

    def __init__(self, cycles: int, interval: int) -> None:
        self.cycles, self.interval = cycles, interval
        self._started = multiprocessing.get_context("spawn").RawValue("d", math.inf)

    def start(self) -> None:
        self._started.value = time.monotonic()

    def elapsed(self) -> float:
        return (time.monotonic() - self._started.value) / self.interval

    def is_over(self) -> bool:
        return self.elapsed() >= self.cycles * CYCLE

    def now(self) -> Moment:
        if (elapsed := self.elapsed()) < 0:
            return Moment(-1, CYCLE)
        cycle = min(int(elapsed // CYCLE), self.cycles - 1)
        return Moment(cycle, int(elapsed - cycle * CYCLE))
