"""Runs every source of every job, and keeps the list of targets that they add up to.

A new set of jobs is prepared aside: its new sources are heard, and the lists of those that stay are
relabelled. Until that one swap, readers see the old jobs' list and listeners hear nothing.
"""

import asyncio
import contextlib
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from pathlib import Path

from federator.config.jobs import Job
from federator.discovery.catalog import Catalog
from federator.discovery.feed import Feed
from federator.discovery.kinds import sources
from federator.discovery.source import Source
from federator.discovery.store import StoredLists
from federator.relabel.shards import Shard
from federator.relabel.targets import Target
from federator.system.turns import paced
from federator.system.watching import Watcher

# How long a change of jobs waits for its new sources.
GRACE_SECONDS = 3.0


class Discovery:
    def __init__(
        self, jobs: Sequence[Job], data_dir: Path | None, *, wait_for_all: bool = False, shard: Shard | None = None
    ) -> None:
        """If `wait_for_all`, `complete` waits for each source's own answer or failure, however slow."""
        self._data_dir = data_dir
        self._wait_for_all = wait_for_all
        self.shard = shard or Shard()
        self._watcher = Watcher()
        self._feeds: dict[Feed, Job] = {}
        self._feeds = self._plan(jobs)
        self._running: dict[Feed, asyncio.Task[None]] = {}
        self._listeners: list[Callable[[], None]] = []
        self._jobs = jobs
        self._jobs_changed = asyncio.Event()
        self._changing = False  # the list in force is not of the jobs last given
        self._settled = asyncio.Event()
        self._settled.set()
        # Set once every source has been heard from, so that the list is not just the quickest sources'.
        self.complete = asyncio.Event()

    @property
    def catalogs(self) -> list[Catalog]:
        return [feed.catalog for feed in self._feeds]

    def on_change(self, listener: Callable[[], None]) -> Callable[[], None]:
        """Returns a function that ends the subscription."""
        self._listeners.append(listener)
        return lambda: self._listeners.remove(listener)

    def targets(self) -> dict[int, tuple[Job, Target]]:
        """This shard's, by key. A target that several sources of one job list is one target."""
        return {
            outcome.key: (catalog.job, outcome)
            for catalog in self.catalogs
            for _, outcome in catalog.entries()
            if isinstance(outcome, Target) and self.shard.scrapes(outcome)
        }

    def set_jobs(self, jobs: Sequence[Job]) -> None:
        """`run` applies them. Of several calls meanwhile, the last counts."""
        self._jobs = tuple(jobs)
        self._changing = True
        self._settled.clear()
        self._jobs_changed.set()

    async def settled(self) -> None:
        """Wait until the last `set_jobs` is in force, and the sources that it removed have stopped."""
        while not self._settled.is_set():
            await self._settled.wait()

    async def run(self) -> None:
        """Until cancelled."""
        self._notify_listeners()
        async with asyncio.TaskGroup() as tasks:
            self._start(self._feeds, tasks)
            while await self._jobs_changed.wait():
                self._jobs_changed.clear()
                planned = self._plan(self._jobs)
                await _wait_for_first_results(self._start(planned, tasks))
                await self._switch_jobs(planned)
                await self._stop_unused()
                if not self._jobs_changed.is_set():
                    self._settled.set()

    async def saved(self) -> None:
        """Wait until storing each list as it is now has been tried."""
        for feed in self._feeds:
            await feed.save()

    def _plan(self, jobs: Sequence[Job]) -> dict[Feed, Job]:
        by_job: dict[str, list[Feed]] = {}
        for feed, job in self._feeds.items():
            by_job.setdefault(job.name, []).append(feed)
        return {feed: job for job in jobs for feed in self._feeds_for(job, by_job.get(job.name, []))}

    def _feeds_for(self, job: Job, old: list[Feed]) -> Iterator[Feed]:
        wanted = [(source, _take_matching(old, source)) for source in sources(job.config, self._watcher)]
        replaced = {feed.catalog.source: feed for feed in old}
        names = {kept.catalog.source for _, kept in wanted if kept}
        for source, feed in wanted:
            if feed:
                yield feed
                continue
            numbered = (source.name if number == 1 else f"{source.name}#{number}" for number in count(1))
            names.add(name := next(each for each in numbered if each not in names))
            store = StoredLists(self._data_dir, job.name, name) if self._data_dir and source.stored else None
            new = Feed(source, Catalog(job, name), store, self._feed_changed)
            if name in replaced:
                new.inherit_from(replaced[name])
            yield new

    def _start(self, feeds: dict[Feed, Job], tasks: asyncio.TaskGroup) -> list[Feed]:
        new = [feed for feed in feeds if feed not in self._running]
        self._running |= {feed: tasks.create_task(feed.run(wait_for_all=self._wait_for_all)) for feed in new}
        return new

    async def _switch_jobs(self, planned: dict[Feed, Job]) -> None:
        async with contextlib.AsyncExitStack() as locks:
            catalogs = {}
            for feed, job in planned.items():
                if feed.catalog.job is not job:
                    await locks.enter_async_context(feed.applying)
                    catalogs[feed] = await paced(feed.catalog.for_job(job))
            for feed, catalog in catalogs.items():
                feed.use_catalog(catalog)
            self._feeds = planned
        self._changing = self._jobs_changed.is_set()
        self._notify_listeners()

    async def _stop_unused(self) -> None:
        unused = [self._running.pop(feed) for feed in list(self._running) if feed not in self._feeds]
        for task in unused:
            task.cancel()
        if unused:
            await asyncio.wait(unused)

    def _feed_changed(self, feed: Feed) -> None:
        if feed in self._feeds:
            self._notify_listeners()

    def _notify_listeners(self) -> None:
        if all(feed.has_result.is_set() for feed in self._feeds):
            self.complete.set()
        for listener in () if self._changing else list(self._listeners):
            listener()


def _take_matching(feeds: list[Feed], source: Source) -> Feed | None:
    """Remove and return a feed that already does this source's work."""
    for index, feed in enumerate(feeds):
        if (feed.source.name, feed.source.settings) == (source.name, source.settings):
            return feeds.pop(index)
    return None


async def _wait_for_first_results(feeds: Sequence[Feed]) -> None:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(GRACE_SECONDS):
            for feed in feeds:
                await feed.has_result.wait()
    for feed in feeds:
        await feed.use_cached()
        await feed.has_result.wait()  # an answer may be in the middle of being relabelled
