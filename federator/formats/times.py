"""Moments, as people type them."""

from contextlib import suppress
from datetime import UTC, datetime

from federator.formats.units import parse_duration


def parse_time(text: str, now: float) -> float:
    """Unix seconds, from a duration ago or from ISO 8601. A time with no zone is in UTC. Raises ValueError."""
    text = text.strip()
    with suppress(ValueError):
        return now - parse_duration(text)
    try:
        moment = datetime.fromisoformat(text.upper())
    except ValueError:
        raise ValueError(
            f"{text[:60]!r} is not a time; write a duration ago such as 90m or 7d, or a date such as 2026-03-01T14:00Z"
        ) from None
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
