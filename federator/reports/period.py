"""The time that a report covers, and how times are written in it."""

from datetime import UTC, datetime
from typing import NamedTuple


class Period(NamedTuple):
    since: float
    until: float  # it is never later than now


def stamp(time: float | None) -> str | None:
    return None if time is None else f"{datetime.fromtimestamp(time, UTC):%Y-%m-%dT%H:%M:%SZ}"


def hours(seconds: float) -> float:
    return round(seconds / 3600, 4)
