"""When each target is scraped.

An interval is cut into slots, and a target's key picks its slot. One timer per slot starts a batch of
scrapes: with a timer per target, waking the loop costs more than the scrapes do.
"""

import asyncio
import logging
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from secrets import token_hex
from time import monotonic

from federator.config.jobs import Job
from federator.inputs.intake import Intake
from federator.inputs.scrape.fetch import Fetcher
from federator.inputs.scrape.scraper import Pool, Scraper, Totals
from federator.relabel.targets import Target
from federator.steps import Steps
from federator.system.turns import paced

log = logging.getLogger(__name__)

SLOT_SECONDS = 0.25
_MAX_SLOTS = 1200
# New targets are scraped at once, but a few at a time: thousands of first pages together would take
# memory for all of them, and time out waiting for the parser.
_FIRST_SCRAPES_AT_ONCE = 8
_FIRST_SCRAPES_PAUSE = 0.004


class _Wheel:
    """The targets that share an interval, by slot."""

    def __init__(self, interval: float) -> None:
        self.count = max(1, min(_MAX_SLOTS, round(interval / SLOT_SECONDS)))
        self.width = interval / self.count
        self.slots: defaultdict[int, set[Scraper]] = defaultdict(set)
        self.task: asyncio.Task[None] | None = None

    def slot_of(self, scraper: Scraper) -> set[Scraper]:
        return self.slots[scraper.target.key % self.count]


class ScrapeScheduler:
    def __init__(self, jobs: Sequence[Job], intake: Intake) -> None:
        self.id = token_hex(8)
        self.pools: dict[str, Pool] = {}
        self._retired: list[Pool] = []
        self.set_jobs(jobs)
        self.scrapers: dict[int, Scraper] = {}
        self._intake = intake
        self._tasks = asyncio.TaskGroup()
        self._wheels: dict[float, _Wheel] = {}
        self._running: dict[Scraper, asyncio.Task[None]] = {}
        self._overdue: set[Scraper] = set()
        self._moving: dict[Scraper, Pool] = {}  # to a changed job, once the scrape in flight has ended
        self._failed: set[int] = set()  # the keys of targets whose unforeseen failure is in the log
        self._same_labels: set[tuple[Scraper, Scraper]] = set()
        self._unscheduled: deque[Scraper] = deque()
        self._wanted: Mapping[int, tuple[Job, Target]] | None = None
        self._wake = asyncio.Event()

    def set_jobs(self, jobs: Sequence[Job]) -> None:
        """A job that is the same object keeps its connections. Targets move over at the next `set_targets`."""
        old, self.pools = self.pools, {}
        for job in jobs:
            pool = old.get(job.name)
            unchanged = pool if pool and pool.job is job else None
            self.pools[job.name] = unchanged or Pool(job, Fetcher(job, self.id), pool.totals if pool else Totals())
        self._retired += [pool for pool in old.values() if pool not in self.pools.values()]

    @property
    def settled(self) -> bool:
        """Whether the last targets given are the ones in use."""
        return self._wanted is None

    def set_targets(self, targets: Mapping[int, tuple[Job, Target]]) -> None:
        """Targets that stay keep their slot and their data."""
        self._wanted = targets
        self._wake.set()

    def has_tried(self, key: int) -> bool:
        """Whether the target has had its first scrape, or is no longer one."""
        scraper = self.scrapers.get(key)
        return scraper.up is not None if scraper else self._wanted is None or key not in self._wanted

    async def run(self) -> None:
        try:
            async with self._tasks:
                while await self._wake.wait():
                    self._wake.clear()
                    await self._apply_changes()
        finally:
            for pool in (*self.pools.values(), *self._retired):
                await pool.fetcher.close()

    async def _apply_changes(self) -> None:
        while self._wanted is not None or self._unscheduled:
            if (wanted := self._wanted) is not None:
                await paced(self._sync_targets(wanted))
                self._wanted = None if self._wanted is wanted else self._wanted
                await self._close_retired()
            await paced(self._schedule_some())
            await asyncio.sleep(_FIRST_SCRAPES_PAUSE)

    def _schedule_some(self) -> Steps[None]:
        """A refused target reads no page, so it holds back no other."""
        room = _FIRST_SCRAPES_AT_ONCE
        while room and self._unscheduled:
            scraper = self._unscheduled.popleft()
            if self.scrapers.get(scraper.target.key) is scraper:
                self._schedule(scraper)
                room -= not scraper.pool.refusal
            yield

    def _sync_targets(self, targets: Mapping[int, tuple[Job, Target]]) -> Steps[None]:
        """Those that leave go last, so that no pause finds a host between its old target and its new."""
        self._apply_target_limits(targets)
        for key, (job, target) in targets.items():
            pool, scraper = self.pools.get(job.name), self.scrapers.get(key)
            if pool and scraper is None:
                with self._contained(target, "set up"):
                    self.scrapers[key] = Scraper(pool, target, self._intake)
                    self._unscheduled.append(self.scrapers[key])
                yield
            elif pool and scraper and scraper.pool is not pool:
                self._moving[scraper] = pool
                if scraper not in self._running:
                    self._move(scraper)
                yield
        for key in self.scrapers.keys() - targets.keys():
            self._remove(self.scrapers.pop(key))
            yield
        self._failed &= targets.keys()
        self._warn_of_same_labels()

    @contextmanager
    def _contained(self, target: Target, step: str) -> Iterator[None]:
        """All targets share one task group, so an error that got out of one would end the service."""
        try:
            yield
        except Exception:
            if target.key not in self._failed:
                self._failed.add(target.key)
                log.exception(
                    "target %s of job %s could not be %s; please report this", target.address, target.pool, step
                )

    def _move(self, scraper: Scraper) -> None:
        with self._contained(scraper.target, "moved to the changed job"):
            scraper.set_pool(self._moving.pop(scraper))

    def _apply_target_limits(self, targets: Mapping[int, tuple[Job, Target]]) -> None:
        counts = Counter(job.name for job, _ in targets.values())
        for name, pool in self.pools.items():
            count, limit = counts[name], pool.job.config.target_limit
            pool.empty_since = None if count else pool.empty_since or monotonic()
            refusal = f"the job has {count} targets, past target_limit of {limit}; raise it, or drop targets"
            if limit < count and not pool.refusal:
                log.warning("every target of job %s is down: %s", name, refusal)
            pool.refusal = refusal if limit < count else ""

    def _warn_of_same_labels(self) -> None:
        first: dict[tuple[tuple[str, str], ...], Scraper] = {}
        pairs = {(first.setdefault(tuple(each.target.labels.items()), each), each) for each in self.scrapers.values()}
        same = {(one, other) for one, other in pairs if one is not other}
        for one, other in list(same - self._same_labels)[:10]:
            log.warning(
                "%s and %s have the same labels, so their series collide; give each its own instance", one, other
            )
        self._same_labels = same

    async def _close_retired(self) -> None:
        in_use = {scraper.pool for scraper in self.scrapers.values() if scraper not in self._moving}
        for pool in [pool for pool in self._retired if pool not in in_use]:
            self._retired.remove(pool)
            await pool.fetcher.close()

    def _schedule(self, scraper: Scraper) -> None:
        interval = scraper.target.interval
        if interval not in self._wheels:
            wheel = self._wheels[interval] = _Wheel(interval)
            wheel.task = self._tasks.create_task(self._run_wheel(wheel))
        self._wheels[interval].slot_of(scraper).add(scraper)
        # A slot that follows too closely is passed over: some exporters refuse a second request so soon.
        scraper.not_before = asyncio.get_running_loop().time() + interval / 2
        self._start(scraper)

    def _remove(self, scraper: Scraper) -> None:
        if task := self._running.pop(scraper, None):
            task.cancel()
        self._overdue.discard(scraper)
        self._moving.pop(scraper, None)
        with self._contained(scraper.target, "removed"):
            scraper.withdraw()
        if wheel := self._wheels.get(scraper.target.interval):
            wheel.slot_of(scraper).discard(scraper)
            if wheel.task and not any(wheel.slots.values()):
                wheel.task.cancel()
                del self._wheels[scraper.target.interval]

    async def _run_wheel(self, wheel: _Wheel) -> None:
        clock = asyncio.get_running_loop().time
        tick = int(clock() / wheel.width)
        while True:
            tick += 1
            await asyncio.sleep(tick * wheel.width - clock())
            # After a stall, whole turns are lost; the slots of the turn under way are caught up.
            if (lost := int(clock() / wheel.width - tick) // wheel.count) > 0:
                tick += lost * wheel.count
                for slot in wheel.slots.values():
                    for scraper in slot:
                        scraper.pool.totals.missed += lost
            now = clock()
            for scraper in wheel.slots.get(tick % wheel.count, ()):
                if now >= scraper.not_before:
                    self._start(scraper)

    def _start(self, scraper: Scraper) -> None:
        """One scrape in flight per target. If its slot comes meanwhile, the next follows at once."""
        if scraper not in self._running:
            self._running[scraper] = self._tasks.create_task(self._scrape(scraper))
        elif scraper in self._overdue:
            scraper.pool.totals.missed += 1
        elif scraper.up is not None:  # a first scrape that meets its slot stands for it
            self._overdue.add(scraper)

    async def _scrape(self, scraper: Scraper) -> None:
        while True:
            try:
                await scraper.scrape()
            except Exception:
                with self._contained(scraper.target, "recorded as down"):
                    raise
            if scraper in self._moving:
                before = scraper.pool
                self._move(scraper)
                await before.fetcher.close()  # this scrape may have opened it again
            if scraper not in self._overdue:
                break
            self._overdue.discard(scraper)
        self._running.pop(scraper, None)
