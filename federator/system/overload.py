"""Whether federator itself is short of CPU, which shows in how late the event loop wakes it."""

import asyncio
import logging
from collections import deque
from time import monotonic

log = logging.getLogger(__name__)

NOTICE = (
    "federator is overloaded, so readings are late and timeouts blame no host; give it more CPU, or scrape less often"
)
_NAP_SECONDS = 0.2
_WINDOW_SECONDS = 5.0
_LATE_SHARE = 0.5
_CALM_SECONDS = 30.0  # so that the scrapes which were under way have ended, and have been tried again


class Overload:
    def __init__(self) -> None:
        self._naps: deque[tuple[float, float]] = deque()  # when each ended, and how late
        self._asleep_since: float | None = None
        self._until = 0.0

    @property
    def active(self) -> bool:
        """After a long stall, scrapes may time out before this task has had its turn."""
        now = monotonic()
        stalled = self._asleep_since is not None and now - self._asleep_since > _WINDOW_SECONDS * _LATE_SHARE
        return stalled or now < self._until

    async def run(self) -> None:
        was_active = False
        while True:
            self._asleep_since = monotonic()
            await asyncio.sleep(_NAP_SECONDS)
            now = monotonic()
            self._naps.append((now, now - self._asleep_since - _NAP_SECONDS))
            while self._naps[0][0] < now - _WINDOW_SECONDS:
                self._naps.popleft()
            if sum(late for _, late in self._naps) > _WINDOW_SECONDS * _LATE_SHARE:
                self._until = now + _CALM_SECONDS
            if was_active != (was_active := now < self._until):
                log.warning(NOTICE if was_active else "federator is no longer overloaded")
