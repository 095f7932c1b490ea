"""Hears of every snapshot, and hands rounds of them to each receiver's sender."""

import asyncio
import logging
import math
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from federator.config.jobs import Config
from federator.formats.readings import families
from federator.outputs.remote_write.directory import Claim, find_leftovers
from federator.outputs.remote_write.rounds import RoundPlanner
from federator.outputs.remote_write.sender import WriteSender
from federator.outputs.remote_write.status import Leftover, Status
from federator.series.layout import Snapshot
from federator.series.view import View
from federator.steps import Steps
from federator.system.threads import in_thread
from federator.system.turns import paced, pause

log = logging.getLogger(__name__)

Derived = dict[int, list[Snapshot]]

_MOST_PUTS = 1000  # that wait for the deadline; each keeps a page's values alive
_PUSH_INTERVAL = 10.0  # Telegraf's own flush interval
_LONGEST_POLL = 30.0
_LONGEST_PATIENCE = 300.0  # a store hides a series after this long
_TIDY_SECONDS = 10.0
_STOP_SECONDS = 5.0  # for writing the queues, in case the disk hangs


class _Put(NamedTuple):
    source: int
    snapshots: Sequence[Snapshot]
    time: int


def _now() -> int:
    return int(time.time() * 1000)


class RemoteWriter:
    def __init__(
        self, config: Config, data_dir: Path, view: View, derive: Callable[[], Steps[Derived]], ready: asyncio.Event
    ) -> None:
        """`derive` gives every host's `accel_*` series. Like /federate, they wait for `ready`."""
        self._config = config
        self._root = data_dir / "remote-write"
        self._view, self._derive, self._ready = view, derive, ready
        self._started = _now() - 1
        self._puts: list[_Put | None] = []
        self._last_put: dict[int, int] = {}  # by source, its position in `_puts`
        self._contested: Derived = {}  # the derived snapshots, if any of them collides with something
        self._senders: dict[str, WriteSender] = {}
        self._running: dict[str, asyncio.Task[None]] = {}
        self._applied: Config | None = None
        self._leftovers: Sequence[Leftover] = ()
        self._claim = Claim(self._root)
        self._poll_due = self._tidy_due = 0.0
        self._wake = asyncio.Event()
        self._stopping = False
        view.listen(self._hear)

    def configure(self, config: Config) -> None:
        self._config, self._poll_due = config, 0
        self._wake.set()

    def status(self) -> Status:
        receivers = tuple(sender.status() for sender in self._senders.values())
        return Status(receivers, tuple(self._leftovers), self._claim.was_left)

    async def run(self) -> None:
        """Until cancelled. What is unsent then goes to disk."""
        working = asyncio.create_task(self._work())
        try:
            await asyncio.shield(working)  # a round that is half encoded must not be abandoned
        finally:
            self._stopping = True
            self._wake.set()
            with suppress(TimeoutError):
                async with asyncio.timeout(_STOP_SECONDS):
                    await working

    def _hear(self, source: int, snapshots: Sequence[Snapshot]) -> None:
        if self._stopping:
            return
        at = self._last_put.get(source)
        last = None if at is None else self._puts[at]
        # A push is published once for each collection in it, all under one time.
        if at is not None and last and last.snapshots and snapshots and last.snapshots[0].time == snapshots[0].time:
            self._puts[at] = None
        self._last_put[source] = len(self._puts)
        self._puts.append(_Put(source, snapshots, _now()))
        if len(self._puts) >= _MOST_PUTS:
            self._wake.set()

    async def _work(self) -> None:
        if self._claim.was_left:
            log.warning("remote write: the last process did not stop cleanly, so its last seconds may be lost")
        async with asyncio.TaskGroup() as tasks:
            await self._set_senders(tasks)
            planner = RoundPlanner(max(self._started, *(each.queue.disk.newest for each in self._senders.values())))
            while not self._stopping:
                await pause(self._wake, self._seconds_to_wait())
                self._wake.clear()
                if self._applied is not self._config:
                    await self._set_senders(tasks)
                await paced(self._flush(planner))
                if self._leftovers:
                    await self._find_leftovers()
            await paced(self._flush(planner))
            for name in list(self._senders):
                await self._stop(name)
        await in_thread(self._claim.release)

    def _seconds_to_wait(self) -> float:
        deadline = min(each.queue_config.batch_send_deadline for each in self._config.remote_write)
        until_poll = self._poll_due - time.monotonic() if self._ready.is_set() else math.inf
        # Never no wait at all, or a poll that takes longer than its period would leave scrapes no time.
        return min(deadline, max(until_poll, self._poll_seconds() / 10))

    def _poll_seconds(self) -> float:
        """Half of the shortest interval, so that no scrape's `accel_*` is missed."""
        return min([_LONGEST_POLL, *(each / 2 for each in self._intervals())])

    def _patience(self) -> float:
        """Long enough for every target to be scraped, since a scrape may also take up to its interval."""
        return min(_LONGEST_PATIENCE, 2 * max(self._intervals(), default=0))

    def _intervals(self) -> list[float]:
        intervals = [job.targets.interval for job in self._config.jobs]
        if self._config.pushes:
            intervals.append(min(_PUSH_INTERVAL, self._config.pushes.targets.interval))
        return intervals

    def _flush(self, planner: RoundPlanner) -> Steps[None]:
        moment, derived = time.monotonic(), None
        if self._ready.is_set() and moment >= self._poll_due and not self._stopping:
            self._poll_due = moment + self._poll_seconds()
            accel = families(self._config.fleet.readings)
            wanted = any(sender.keeps(family.name) for sender in self._senders.values() for family in accel)
            derived = (yield from self._derive()) if wanted else {}
        puts, self._puts, self._last_put, now = self._puts, [], {}, _now()
        lost = yield from self._view.lost(self._contested if derived is None else derived)
        for put in filter(None, puts):
            yield from planner.put(*put, lost)
            yield
        if derived is not None:
            self._contested = derived if lost else {}
            yield from planner.put_derived(derived, now, lost)
        if moment >= self._tidy_due:
            self._tidy_due = moment + _TIDY_SECONDS
            yield from planner.tidy(now, lost)
        for round_ in planner.take_rounds():
            for sender in self._senders.values():
                yield from sender.add(round_)
        for sender in self._senders.values() if derived is not None else ():
            if sender.wants_metadata:
                sender.add_metadata(planner.families(), now)

    async def _set_senders(self, tasks: asyncio.TaskGroup) -> None:
        self._applied = self._config
        wanted = {each.title: each for each in self._config.remote_write}
        for name in self._senders.keys() - wanted.keys():
            await self._stop(name)
        for name, config in wanted.items():
            if name in self._senders:
                self._senders[name].configure(config)
            else:
                sender = self._senders[name] = WriteSender(config, self._root)
                await sender.queue.open()
                self._running[name] = tasks.create_task(sender.run())
            self._senders[name].patience = self._patience()
        await self._find_leftovers()

    async def _stop(self, name: str) -> None:
        task = self._running.pop(name)
        task.cancel()
        await asyncio.wait([task])
        await self._senders.pop(name).queue.close()

    async def _find_leftovers(self) -> None:
        in_use = {sender.queue.disk.directory for sender in self._senders.values()}
        with suppress(OSError):
            found = await in_thread(partial(find_leftovers, self._root, in_use))
            for each in set(found).difference(self._leftovers):
                log.warning("remote write: %s", each)
            self._leftovers = found
