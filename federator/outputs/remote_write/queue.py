"""One receiver's batches, oldest first. They wait in memory, and move to disk unless they are sent at once.

Whatever is on disk is older than whatever is in memory.
"""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from federator.outputs.remote_write.disk import Backlog, Batch, DiskQueue
from federator.outputs.remote_write.status import Losses, Reason
from federator.system.files import as_text, describe
from federator.system.threads import in_thread
from federator.system.turns import pause

log = logging.getLogger(__name__)

T = TypeVar("T")

SPILL_SECONDS = 1.0  # a batch is on disk after this long
_SPILL_BYTES = 4 * 1024 * 1024
MEMORY_BYTES = 32 * 1024 * 1024  # reached only if the disk fails too


class Queue:
    def __init__(self, directory: Path, name: str, limit: int, losses: Losses) -> None:
        self.limit = limit
        self.error = ""
        self.disk = DiskQueue(directory, name, losses)
        self._name = name
        self._losses = losses
        self._opened = False
        self._memory: deque[tuple[Batch, float]] = deque()  # each with the moment that it came
        self._size = 0
        self._first: Batch | None = None
        self._turn = asyncio.Lock()  # a batch that is on its way to disk is in neither place
        self._filled, self._crowded = asyncio.Event(), asyncio.Event()

    @property
    def backlog(self) -> Backlog:
        """Its size is that on disk."""
        size, samples, oldest = self.disk.backlog
        waiting = [batch for batch, _ in self._memory if not batch.place]  # one may have just reached the disk
        return Backlog(
            size, samples + sum(each.samples for each in waiting), oldest or (waiting[0].time if waiting else 0)
        )

    def put(self, batch: Batch) -> None:
        self._memory.append((batch, time.monotonic()))
        self._size += batch.size
        while self._size > MEMORY_BYTES and len(self._memory) > 1:
            self._losses.drop(Reason.DISK_ERROR, self._pop().samples)
        self._filled.set()
        if self._size > _SPILL_BYTES and not self.error:
            self._crowded.set()

    async def first(self) -> Batch:
        """Waits for one. It is the same object until it is removed or dropped."""
        while True:
            async with self._turn:
                self._filled.clear()
                if self._first and self.disk.holds(self._first):
                    return self._first
                try:
                    self._first = await self._on_disk(self.disk.first) if self.disk.backlog.size else None
                except OSError:  # newer samples must not pass these
                    self._first = None
                else:
                    self._first = self._first or (self._memory[0][0] if self._memory else None)
                if self._first:
                    return self._first
            await pause(self._filled, SPILL_SECONDS)

    async def remove(self, batch: Batch) -> None:
        async with self._turn:
            self._first = None
            if self._memory and self._memory[0][0] is batch:
                self._pop()
            elif batch.place:
                with suppress(OSError):
                    await self._on_disk(partial(self.disk.remove, batch))

    async def open(self) -> None:
        with suppress(OSError):
            await self._on_disk(self.disk.open)
            self._opened = True

    async def keep_spilling(self) -> None:
        while True:
            waited = time.monotonic() - self._memory[0][1] if self._memory and not self.error else 0
            await pause(self._crowded, SPILL_SECONDS - waited)
            if self._memory and (
                self._crowded.is_set() or time.monotonic() >= self._memory[0][1] + SPILL_SECONDS * 0.9
            ):
                await self.spill()
            elif self.error and self._opened and not self.disk.backlog.size:
                with suppress(OSError):
                    await self._on_disk(self.disk.probe)
                    self.error = ""
            self._crowded.clear()

    async def spill(self) -> None:
        """Move all that is in memory to disk, as far as that works."""
        if not self._opened:
            await self.open()
        with suppress(OSError):
            for _ in range(len(self._memory) if self._opened else 0):
                async with self._turn:
                    if self._memory:
                        batch = self._memory[0][0]
                        await self._on_disk(partial(self.disk.append, batch, self.limit))
                        self.error = ""
                        if self._memory and self._memory[0][0] is batch:
                            self._pop()

    async def close(self) -> None:
        await self.spill()
        if lost := sum(batch.samples for batch, _ in self._memory):
            log.error("remote write to %s loses %d unsent samples: %s", self._name, lost, self.error)

    def _pop(self) -> Batch:
        batch, _ = self._memory.popleft()
        self._size -= batch.size
        return batch

    async def _on_disk(self, call: Callable[[], T]) -> T:
        try:
            return await in_thread(call)
        except OSError as error:
            problem = f"{as_text(self.disk.directory)}: {describe(error)}; check --data-dir and its free space"
            if problem != self.error:
                log.error("remote write to %s cannot use its queue on disk: %s", self._name, problem)
            self.error = problem
            raise
