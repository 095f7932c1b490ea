"""The calls to the gate that were refused. A prolog lets its job run then, so the gate protects nothing there."""

from collections.abc import Iterator
from typing import NamedTuple

from federator.formats.units import format_duration

SHOWN_SECONDS = 3600.0
_KEPT = 10_000
_LISTED = 3
_CAUSES = {
    400: "the request was malformed",
    401: "the token is missing or wrong",
    403: "the credential lacks the role gate, or its certificate is not allowed",
}


class Asker(NamedTuple):
    address: str
    host: str  # empty unless it asked about a known one, so that a stranger's words never reach `status`

    def __str__(self) -> str:
        return f"{self.address} for {self.host}" if self.host else self.address


class GateRefusals:
    def __init__(self) -> None:
        self.total = 0
        self._latest: dict[Asker, tuple[float, int]] = {}  # the time and the HTTP status, the oldest first

    def __bool__(self) -> bool:
        return bool(self._latest)

    def refused(self, asker: Asker, status: int, now: float) -> None:
        if status not in _CAUSES:
            return
        self.total += 1
        self._latest.pop(asker, None)
        self._latest[asker] = now, status
        if len(self._latest) > _KEPT:
            del self._latest[next(iter(self._latest))]

    def answered(self, asker: Asker) -> None:
        self._latest.pop(asker, None)

    def problems(self, now: float) -> Iterator[str]:
        """One line for each cause, naming the latest callers that have had no answer since."""
        for status, cause in _CAUSES.items():
            askers = [
                asker
                for asker, (time, own) in reversed(self._latest.items())
                if own == status and now < time + SHOWN_SECONDS
            ]
            if askers:
                more = f" and {len(askers) - _LISTED} more" if len(askers) > _LISTED else ""
                yield (
                    f"gate calls were refused in the last {format_duration(SHOWN_SECONDS)}, so jobs may start "
                    f"unchecked: {cause} ({status}), from {', '.join(map(str, askers[:_LISTED]))}{more}"
                )
