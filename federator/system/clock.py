"""The one time base: Unix seconds that follow the system's clock, and never go backwards."""

import time

_CATCH_UP_RATE = 0.9
_SMALLEST_JUMP = 1.0


class Clock:
    """It follows a step forward at once. After a step back it runs a tenth slower, until the system has caught up.

    It does not stand still meanwhile, since no wait would end and no faulty node would be drained.
    """

    def __init__(self, not_before: float = 0.0) -> None:
        """`not_before` is the latest time that is stored, in case the system's clock was set back since."""
        self._now, self._read_at = max(time.time(), not_before), time.monotonic()
        self.jumped = 0.0  # the sum of the steps forward

    def now(self) -> float:
        system, read_at = time.time(), time.monotonic()
        elapsed, self._read_at = read_at - self._read_at, read_at
        if (jump := system - self._now - elapsed) > _SMALLEST_JUMP:
            self.jumped += jump
        self._now = max(system, self._now + elapsed * _CATCH_UP_RATE)
        return self._now

    def steady(self) -> float:
        """The time less its steps forward, for what must expire only when time has really passed."""
        return self.now() - self.jumped

    def system(self) -> float:
        """The system's own time, with which series are stamped."""
        return time.time()

    def ahead(self) -> float:
        """What to add to another program's time, such as a job's start. It is zero unless the clock was set back."""
        return lead if (lead := self.now() - self.system()) > _SMALLEST_JUMP else 0.0
