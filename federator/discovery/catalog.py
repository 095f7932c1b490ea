"""What one source of one job has found, relabelled, with the last good list kept through failures."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from federator.config.jobs import Job
from federator.discovery.source import Update
from federator.formats.target_lists import Discovered, Listing, without_secrets
from federator.relabel.targets import Dropped, Refused, Target, make_target
from federator.steps import Steps

Outcome = Target | Dropped | Refused


@dataclass(frozen=True, slots=True)
class _RelabelledList:
    listing: Listing
    outcomes: Mapping[Discovered, Outcome]

    def faults(self) -> list[str]:
        refused = (
            f"target {without_secrets(dict(found))['__address__']!r}: {outcome.reason}"
            for found, outcome in self.outcomes.items()
            if isinstance(outcome, Refused)
        )
        return [*self.listing.skipped, *refused]

    def usable(self) -> bool:
        """A list that is empty on purpose is usable. One that has only faults is not."""
        return not self.faults() or not all(isinstance(each, Refused) for each in self.outcomes.values())


@dataclass(eq=False)
class Catalog:
    job: Job
    source: str
    # Why a list is not current, by origin; by the source's name if it cannot be reached at all.
    failures: dict[str, str] = field(default_factory=dict)
    # Entries left out of lists that are otherwise in use, as (origin, message).
    skipped: list[tuple[str, str]] = field(default_factory=list)
    _lists: dict[str, _RelabelledList] = field(default_factory=dict)
    _last: Update = field(default_factory=Update)  # the latest that reached the source
    _error: str = ""

    def apply(self, update: Update) -> Steps[None]:
        self._error = update.error
        if update.error:
            self.failures = {self.source: update.error}
            return
        lists: dict[str, _RelabelledList] = {}
        failures: dict[str, str] = {}
        for origin, listing in update.lists.items():
            last = self._lists.get(origin)
            if isinstance(listing, Listing):
                new = yield from self._relabel(listing, last)
                if new.usable():
                    lists[origin] = new
                    continue
                failures[origin] = "no entry is usable: " + "; ".join(new.faults()[:5])
                last = last or new
            else:
                failures[origin] = listing
            if last:
                lists[origin] = last
        self._lists, self.failures, self._last = lists, failures, update
        current = ((origin, each) for origin, each in lists.items() if origin not in failures)
        self.skipped = [(origin, fault) for origin, each in current for fault in each.faults()]
        self.skipped += update.left_out.items()

    def for_job(self, job: Job) -> Steps["Catalog"]:
        """The same lists and the same faults, with another job's rules."""
        other = Catalog(job, self.source)
        for origin, each in self._lists.items():
            same = job.targets == self.job.targets
            other._lists[origin] = each if same else (yield from other._relabel(each.listing, None))
        yield from other.apply(self._last)
        if self._error:
            yield from other.apply(Update(error=self._error))
        return other

    def _relabel(self, listing: Listing, last: _RelabelledList | None) -> Steps[_RelabelledList]:
        if last and last.listing is listing:
            return last
        known = last.outcomes if last else {}
        outcomes: dict[Discovered, Outcome] = {}
        for found in listing.targets:
            outcome = known.get(found)
            if outcome is None:
                outcome = make_target(found, self.job.targets)
                yield
            outcomes[found] = outcome
        return _RelabelledList(listing, outcomes)

    @property
    def stands_in(self) -> bool:
        """Whether there is a last good list for everything that fails."""
        good = {origin for origin, each in self._lists.items() if each.usable()}
        return bool(good) and self.failures.keys() <= {*good, self.source}

    def entries(self) -> Iterator[tuple[Discovered, Outcome]]:
        for each in self._lists.values():
            yield from each.outcomes.items()

    def good_lists(self) -> dict[str, Listing]:
        return {origin: Listing(each.listing.targets) for origin, each in self._lists.items() if each.usable()}
