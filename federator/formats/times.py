"""Moments, as people type them."""

from contextlib import suppress
from datetime import UTC, datetime

from federator.formats.units import parse_duration


def parse_time(text: str, now: float, *, ahead: bool = False) -> float:
    """Unix seconds, from ISO 8601 or from a duration ago or `ahead`. With no zone it is UTC. Raises ValueError."""
    text = text.strip()
    with suppress(ValueError):
        return now + parse_duration(text) * (1 if ahead else -1)
    try:
        moment = datetime.fromisoformat(text.upper().replace(" UTC", ""))  # as the page writes it
    except ValueError:
        forms = f"a duration {'from now' if ahead else 'ago'} such as 90m or 7d, or a date such as 2026-03-01T14:00Z"
        raise ValueError(f"{text[:60]!r} is not a time; write {forms}") from None
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
