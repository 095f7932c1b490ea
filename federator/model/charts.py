"""A stretch of one card's history. These fields are the stored format of the table `charts`."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

STEP_SECONDS = 60
STEPS = 60
STEPS_STORED = 20


@dataclass(frozen=True, slots=True)
class Band:
    """A reading's lowest and highest value in each step. None stands for a step with no value."""

    low: tuple[float | None, ...]
    high: tuple[float | None, ...]


@dataclass(frozen=True, slots=True)
class JobChange:
    time: float
    workloads: tuple[str, ...]  # those that held the card from then on


@dataclass(frozen=True, slots=True)
class Chart:
    version: Literal[1]
    card: str
    start: float  # of the first step, in Unix seconds
    end: float  # when it was taken, which is within the last step
    step: float
    readings: dict[str, Band]
    jobs: tuple[JobChange, ...] = ()


def showing(charts: Iterable[Chart], card: str, time: float) -> Chart | None:
    """Return the first of the card's charts that has this moment. Times in JSON are cut to milliseconds."""
    return next((each for each in charts if each.card == card and each.start - 1 <= time <= each.end + 1), None)
