"""How much CPU the verdict may take, so that serving the series never waits for it."""

from dataclasses import dataclass

# Shares of one core: what the verdict always gets, and how busy it may make the whole process.
_LEAST_SHARE, _BUSIEST = 0.1, 0.9
_SHARE_OF_THE_REST = 0.5  # of what scraping and serving take. On a healthy fleet it needs about a fifth.
_SAVED_SECONDS, _OWED_SECONDS = 3.0, 1.0
_STEP_SECONDS = 0.02
_FEWEST_PAGES, _MOST_PAGES = 4, 128


class Allowance:
    """Seconds of CPU, which are earned as time passes. Savings let a burst of faults be judged at once."""

    def __init__(self, now: float, cpu: float) -> None:
        self._left = _SAVED_SECONDS
        self._then, self._cpu_then = now, cpu

    @property
    def is_spent(self) -> bool:
        return self._left <= 0

    def spend(self, seconds: float) -> None:
        self._left = max(self._left - seconds, -_OWED_SECONDS)
        self._cpu_then += seconds

    def earn(self, now: float, cpu: float, *, hurried: bool) -> None:
        """`cpu` is the whole process's. A verdict that is `hurried` may have all the time that nothing else needs."""
        passed, rest = now - self._then, cpu - self._cpu_then
        spare = _BUSIEST * passed - rest
        earned = max(_LEAST_SHARE * passed, spare if hurried else min(spare, _SHARE_OF_THE_REST * rest))
        self._left, self._then, self._cpu_then = min(self._left + earned, _SAVED_SECONDS), now, cpu


@dataclass(slots=True)
class BatchSize:
    """How many pages to give one step, so that it does not hold the event loop for long."""

    pages: int = 16

    def learn(self, pages: int, seconds: float) -> None:
        """Take in how long a step with this many pages took."""
        if pages and seconds > _STEP_SECONDS:
            self.pages = max(_FEWEST_PAGES, int(pages * _STEP_SECONDS / seconds))
        elif 2 * seconds * self.pages <= _STEP_SECONDS * pages:
            self.pages = min(_MOST_PAGES, 2 * self.pages)
