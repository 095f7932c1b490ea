"""How long to wait before trying again."""

import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(slots=True)
class Backoff:
    """A pause, in seconds, that doubles with each failure in a row. Either sleep for `fail()`, or poll `left()`."""

    first: float
    longest: float
    clock: Callable[[], float] = time.monotonic
    failures: int = 0
    _due: float = 0.0

    def fail(self) -> float:
        """Count a failure, and return the pause that follows it."""
        pause = min(self.first * 2.0 ** min(self.failures, 64), self.longest)
        self.failures, self._due = self.failures + 1, self.clock() + pause
        return pause

    def reset(self) -> None:
        self.failures = 0

    def left(self) -> float:
        """Return the seconds until the next try, which is zero once it is due."""
        return max(0.0, self._due - self.clock()) if self.failures else 0.0
