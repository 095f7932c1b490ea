"""The pages that wait to be judged while federator is short of time, and which of them may be skipped.

A page that waits is skipped when its target's next one comes. So a page that may show a new critical fault never
waits, and neither the page before it nor a target's first page is ever skipped.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress, islice, takewhile

from federator.core.checks.urgency import Succession
from federator.model.inputs import (
    Input,
    Lag,
    Observation,
    Observed,
    RemoveTarget,
    Resume,
    Started,
    Stopping,
    TargetInfo,
)

LONGEST_WAIT = 120.0  # after which a host's readings are no longer served, and the gate cannot tell


@dataclass(slots=True)
class _Entry:
    since: float  # when the oldest page came that has not been judged
    first: Observation | None = None
    latest: Observation | None = None
    is_overdue: bool = False


class WaitingPages:
    def __init__(self) -> None:
        self._entries: dict[int, _Entry] = {}  # by target, the longest wait first
        self._last: dict[int, Observation] = {}  # each target's latest page, judged or not
        self._firsts = 0
        self._skipped = 0

    def __bool__(self) -> bool:
        return bool(self._entries)

    def __contains__(self, target: int) -> bool:
        return target in self._entries

    def lag(self, now: float) -> Lag:
        oldest = next(iter(self._entries.values()), None)
        return Lag(len(self._entries), self._firsts, now - oldest.since if oldest else 0.0, self._skipped)

    def admit(
        self, inputs: Sequence[Input], find_urgent: Callable[[Sequence[Succession]], Iterable[bool]], now: float
    ) -> Iterator[Input]:
        """Yield what must be taken in now, in its order, and keep the other pages."""
        successions = list(self._successions(inputs))
        flags = list(find_urgent(successions))
        # The checks must see the change that made a page urgent. The pages before are judged first, and together.
        yield from self._release(each.target for each in compress(successions, flags))
        urgent = iter(flags)
        for each in inputs:
            match each:
                case Observed():
                    is_urgent = next(urgent) if each.may_wait else True
                    yield from self._offer(each, now, is_urgent=is_urgent)
                    continue
                case Resume(count):
                    yield from self._release(list(islice(self._entries, count)))
                    continue
                case TargetInfo(key):  # its pages were read under the settings before
                    yield from self._release([key])
                case RemoveTarget(key):
                    yield from self._release([key])
                    self._last.pop(key, None)
                case Started() | Stopping():
                    yield from self._release([key for key, entry in self._entries.items() if entry.first])
            yield each

    def take(self, target: int) -> Observation | None:
        """Remove and return the older of the target's pages, if any waits."""
        if not (entry := self._entries.get(target)):
            return None
        page, self._firsts = entry.first or entry.latest, self._firsts - bool(entry.first)
        if entry.first and entry.latest:
            entry.first, entry.is_overdue = None, False  # judging the first page shows its hosts again
        else:
            del self._entries[target]
        return page

    def newly_overdue(self, now: float) -> Iterator[int]:
        """Yield each target once, when its page has waited for too long."""
        for key, entry in takewhile(lambda item: item[1].since < now - LONGEST_WAIT, self._entries.items()):
            if not entry.is_overdue:
                entry.is_overdue = True
                yield key

    def skip(self, seconds: float) -> None:
        """Take in that the clock was set forward, while no time has really passed."""
        for entry in self._entries.values():
            entry.since += seconds

    def _successions(self, inputs: Sequence[Input]) -> Iterator[Succession]:
        """Pair each page that may wait with the one before it."""
        before: dict[int, Observation | None] = {}
        for each in inputs:
            if isinstance(each, Observed):
                if each.may_wait:
                    last = before.get(each.target, self._last.get(each.target))
                    yield Succession(each.target, last, each.observation)
                before[each.target] = each.observation
            elif isinstance(each, RemoveTarget):
                before[each.key] = None

    def _offer(self, given: Observed, now: float, *, is_urgent: bool) -> Iterator[Observed]:
        key, page = given.target, given.observation
        is_first, self._last[key] = key not in self._last, page
        if is_urgent:
            if key in self._entries:
                yield from self._release([key])
            yield given
        elif is_first:
            self._entries[key], self._firsts = _Entry(now, first=page), self._firsts + 1
        else:
            entry = self._entries.setdefault(key, _Entry(now))
            entry.latest, self._skipped = page, self._skipped + bool(entry.latest)

    def _release(self, targets: Iterable[int]) -> Iterator[Observed]:
        """Yield the first pages before the later ones, so that each lot is judged together."""
        entries = [(key, entry) for key in targets if (entry := self._entries.pop(key, None))]
        self._firsts -= sum(bool(entry.first) for _, entry in entries)
        yield from (Observed(key, entry.first) for key, entry in entries if entry.first)
        yield from (Observed(key, entry.latest) for key, entry in entries if entry.latest)
