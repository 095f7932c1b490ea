"""Turn the schedulers' snapshots into hosts' placements, and the fleet's views into jobs' records.

A round calls `placements`, applies them, and then calls `look` and `take_changes`. One that is paused must end or be
dropped before the next of its own kind starts. Any other method may be called meanwhile.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from federator.config.fleet import FleetConfig
from federator.core.jobs.allocations import Allocations
from federator.core.jobs.recent import RecentJobs
from federator.core.placement import NO_PLACEMENT, Placement
from federator.model.changes import Write
from federator.model.jobs import JobRecord
from federator.model.matching import NodeMatcher
from federator.model.schedulers import SchedulerSnapshot
from federator.model.views import FleetView, HostView
from federator.steps import Steps


class JobTracker:
    def __init__(self, stored: Iterable[JobRecord], matchers: Mapping[str, NodeMatcher], now: float) -> None:
        self._recent, self._matchers = RecentJobs(stored, now), matchers
        # Each configured scheduler is in one of these two, by its name.
        self._allocations: dict[str, Allocations] = {}  # those that list jobs
        self._owners: dict[str, SchedulerSnapshot] = {}  # those that only name pods' owners
        self._news = 0  # counts the configs and the snapshots
        self._taken_for: dict[Allocations, object] = {}
        self._placed_for = -1  # the count of news when hosts were last placed
        self._placed: dict[str, tuple[HostView, Placement]] = {}  # by the host's id
        self._placed_by: set[Allocations] = set()  # those whose own word is in the placements

    def configure(self, config: FleetConfig) -> None:
        """Follow the schedulers that the config names. What is known of one stays through a change of settings."""
        listing = {name: traits for name, traits in config.schedulers.items() if traits.kind.lists_jobs}
        self._owners = {n: self._owners.get(n, SchedulerSnapshot()) for n in config.schedulers if n not in listing}
        self._allocations = {
            n: self._allocations.get(n) or Allocations(n, t, self._recent, self._matchers[n])
            for n, t in listing.items()
        }
        for name, traits in listing.items():
            self._allocations[name].traits = traits
        self._news += 1

    def hear(self, snapshot: SchedulerSnapshot) -> None:
        """Keep a snapshot for the next `placements`. One of a scheduler that is not configured is ignored."""
        if snapshot.scheduler in self._allocations:
            self._allocations[snapshot.scheduler].hear(snapshot)
        elif snapshot.scheduler in self._owners:
            self._owners[snapshot.scheduler] = snapshot
        self._news += 1

    def placements(self, hosts: Sequence[HostView], now: float) -> Steps[Mapping[str, Placement]]:
        """Return, by the host's id, the placements that have changed since the last call, or whose hosts have."""
        news, listing, owners = self._news, list(self._allocations.values()), list(self._owners.values())
        if anew := news != self._placed_for:
            for name in {job.facts.scheduler for job in self._recent.jobs.values()} - {"", *self._allocations}:
                self._recent.end_unlisted(name, now)  # nobody will ask that scheduler again
        shape = (
            [(each.id, each.key, each.target_key, len(each.devices), each.minors) for each in hosts] if listing else []
        )
        taken_for: dict[Allocations, object] = {}
        for each in listing:
            taken_for[each] = each.snapshot, shape, each.numbering.changes
            if taken_for[each] != self._taken_for.get(each):
                anew = True
                yield from each.take(hosts, now)
        placed, changed = {}, {}
        for host in hosts if listing or owners or self._placed else ():
            seen, old = self._placed.get(host.id, (None, NO_PLACEMENT))
            new = _placement(host, listing, owners) if anew or seen is not host else old
            if listing or owners:
                placed[host.id] = host, new
            if seen is not host or new != old:
                changed[host.id] = new
            yield
        self._placed, self._placed_for, self._taken_for = placed, news, taken_for
        self._placed_by = {each for each in listing if each.is_current}
        return changed

    def look(self, view: FleetView) -> Steps[None]:
        """Count the jobs' use of their devices, and give them the findings that bear on them."""
        listing = self._allocations
        yield from self._recent.look(view, heard={name for name, each in listing.items() if each.is_current})
        for each in listing.values():
            yield from each.look(view)

    def lose_sight(self) -> None:
        """Count no use of devices since the last look."""
        self._recent.lose_sight()

    def take_changes(self, now: float, *, everything: bool = False) -> Steps[list[Write]]:
        """Return what must be stored. The use of running jobs is included every few minutes, or with `everything`."""
        return self._recent.take_changes(now, everything=everything)

    @property
    def knows_holders(self) -> bool:
        """False until the placements have the word of each scheduler that lists jobs. No device is free until then."""
        return self._placed_by.issuperset(self._allocations.values())

    def find(self, wanted: Callable[[JobRecord], bool], limit: int | None = None) -> Steps[list[JobRecord]]:
        """Return jobs that are in memory: the running ones by their start, and then the others by their end.

        The latest come first. `wanted` is given a record that lacks its devices, findings and latest use.
        """
        jobs, found = self._recent.jobs, []
        chosen = (job for job in jobs.values() if wanted(job.facts))
        for job in sorted(chosen, key=lambda j: (j.facts.end is not None, -(j.facts.end or j.facts.start)))[:limit]:
            if jobs.get(job.facts.key) is job:  # or it has become history meanwhile
                found.append(self._recent.record_of(job))
            yield
        return found

    def is_old(self, job: JobRecord) -> bool:
        """Whether the job may have ended unseen, as its scheduler cannot be read."""
        return job.end is None and job.scheduler in self._allocations and self._allocations[job.scheduler].is_old

    def schedulers(self) -> dict[str, bool]:
        """Return whether each configured scheduler can be read."""
        listing = {name: not each.is_old for name, each in self._allocations.items()}
        return listing | {name: not each.error for name, each in self._owners.items()}

    def problems(self, now: float) -> Iterator[str]:
        for each in self._allocations.values():
            yield from each.problems(now)
        yield from (f"pods' owners are not all known: {each.error}" for each in self._owners.values() if each.error)


def _placement(host: HostView, listing: Sequence[Allocations], owners: Sequence[SchedulerSnapshot]) -> Placement:
    if not (listing or owners):
        return NO_PLACEMENT
    own = [each for each in listing if host.id in each.runs]
    runs = tuple(run for each in own for run in each.runs[host.id])
    mapped = not any(run.is_unplaced for run in runs)
    known = {pod: each.owners[pod] for each in owners if not host.via for pod in host.pods if pod in each.owners}
    return Placement(runs, bool(own) and all(each.is_current for each in own) and mapped, known)
