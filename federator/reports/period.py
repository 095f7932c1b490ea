"""The time that a report covers, and how times are written in it."""

from datetime import UTC, datetime
from typing import NamedTuple


class Period(NamedTuple):
    """On the fleet's clock."""

    since: float
    now: float
    clock_error: float = 0.0  # what to add to get the system's time

    def stamp(self, time: float | None) -> str | None:
        return None if time is None else f"{datetime.fromtimestamp(time + self.clock_error, UTC):%Y-%m-%dT%H:%M:%SZ}"


def hours(seconds: float) -> float:
    return round(seconds / 3600, 4)
