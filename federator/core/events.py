"""The history of events, within a bound."""

from collections import deque
from collections.abc import Iterable, Iterator
from heapq import merge
from itertools import count
from operator import attrgetter

from msgspec.structs import replace

from federator.model.changes import EVENTS, FINDINGS, Changes, Stored, Write
from federator.model.findings import Event, Finding

EVENTS_KEPT = 10_000  # of each of three kinds, so that a storm evicts neither what is critical nor what people did


class EventHistory:
    def __init__(self, stored: Stored) -> None:
        self.evicted = 0
        self._open = {each.finding.id for each in stored[FINDINGS].values() if each.finding.is_open}
        self._major: deque[Event] = deque()
        self._minor: deque[Event] = deque()
        self._authored: deque[Event] = deque()
        self._pinned: dict[str, Event] = {}  # the first of each open finding, once too old for its queue
        self._ids = count(stored.last_event + 1)
        self._deleted: list[Write] = []
        for event in stored[EVENTS].values():
            self._keep(event)

    def __iter__(self) -> Iterator[Event]:
        """The newest first."""
        by_id = attrgetter("id")
        pinned = sorted(self._pinned.values(), key=by_id, reverse=True)
        return merge(*map(reversed, (self._major, self._minor, self._authored)), pinned, key=by_id, reverse=True)

    def follow(self, finding: Finding) -> None:
        """Note whether a finding is open, since its first event is kept for as long."""
        if finding.ended is None:
            self._open.add(finding.id)
        else:
            self._open.discard(finding.id)
            if pinned := self._pinned.pop(finding.id, None):
                self._deleted.append(EVENTS.put(pinned.id, None))

    def add(self, drafts: Iterable[Event], changes: Changes) -> None:
        """Number and keep new events, and put them in `changes` with the deletion of those that give way."""
        for draft in drafts:
            changes.events.append(event := replace(draft, id=next(self._ids)))
            changes.writes.append(EVENTS.put(event.id, event))
            self._keep(event)
        changes.writes += self._deleted
        self._deleted.clear()

    def _keep(self, event: Event) -> None:
        queue = (
            self._authored if event.author.name else self._major if event.severity in ("", "critical") else self._minor
        )
        queue.append(event)
        if len(queue) > EVENTS_KEPT:
            oldest = queue.popleft()
            if oldest.finding_id in self._open and oldest.finding_id not in self._pinned:
                self._pinned[oldest.finding_id] = oldest
            else:
                self.evicted += 1
                self._deleted.append(EVENTS.put(oldest.id, None))
