"""Save what the steps have changed, off the event loop."""

import asyncio
import logging
import math
from collections import Counter
from collections.abc import Callable, Container, Iterable
from contextlib import suppress
from functools import partial
from time import process_time
from typing import TypeVar

from federator.model.changes import Key, Stored, Table, Write
from federator.store.database import Database, RefusedError, StoreError
from federator.system.threads import in_thread

log = logging.getLogger(__name__)

T = TypeVar("T")

UNSAVED_KEPT = 10_000  # rows of each table's history, while they cannot be written
SAVE_SECONDS = 0.5
# In a storm it rests this many times as long as a save took, so that each row is written once for many changes.
_REST_FACTOR = 20
_LONGEST_REST = 30.0
_LAST_SAVE_SECONDS = 5.0


def load(database: Database | None) -> tuple[Stored, str]:
    """Return what is stored, or nothing and the reason. Watching the fleet matters more than remembering it."""
    try:
        return database.load() if database else Stored(), ""
    except RefusedError as error:
        log.error("%s", error)
        return Stored(), str(error)


class Persister:
    def __init__(self, database: Database | None, refusal: str) -> None:
        self.error = refusal
        self.writes = 0
        self.dropped = 0  # records of history that could not be written for too long
        self._database = None if refusal else database
        self._unsaved: dict[tuple[str, Key], Write] = {}  # of whole steps only
        self._connection = asyncio.Lock()  # one thread at a time
        self._saving: asyncio.Task[None] | None = None

    def add(self, writes: Iterable[Write]) -> None:
        """Take all of one step's writes. They are saved in one transaction, with those of any steps before."""
        if self._database:
            self._unsaved.update({(each.table.name, each.key): each for each in writes})

    async def run(self) -> None:
        try:
            took = 0.0
            while True:
                await asyncio.sleep(min(max(SAVE_SECONDS, _REST_FACTOR * took), _LONGEST_REST))
                began = process_time()
                await self.save()
                took = process_time() - began
        finally:
            with suppress(TimeoutError):
                async with asyncio.timeout(_LAST_SAVE_SECONDS):
                    await self.save()
                    async with self._connection:
                        if self._database:
                            self._database.close()

    async def save(self) -> None:
        """Store every change made so far, or set `error`."""
        while self._saving and not self._saving.done():
            await asyncio.wait([self._saving])
        # A task of its own, so that a cancelled caller leaves no write half accounted for.
        self._saving = asyncio.create_task(self._save())
        await asyncio.shield(self._saving)

    async def history(self, table: Table[T], since: float = 0, until: float = math.inf) -> list[T]:
        """What became history between those times, the oldest first. Raises StoreError."""
        return await self.read(lambda file: file.history(table, since, until))

    async def read(self, read: Callable[[Database], list[T]]) -> list[T]:
        """Save, and then call this in a thread. Raises StoreError."""
        await self.save()
        return await self._read(read)

    async def _read(self, read: Callable[[Database], list[T]]) -> list[T]:
        await self._connection.acquire()
        reading = in_thread(partial(read, self._database) if self._database else list[T])
        # The thread keeps the connection until it is done, even if its caller is cancelled.
        reading.add_done_callback(lambda _: self._connection.release())
        return await asyncio.shield(reading)

    async def _save(self) -> None:
        unsaved, self._unsaved = self._unsaved, {}
        if not self._database or not (unsaved or self._database.needs_migration):
            return
        try:
            async with self._connection:
                await in_thread(partial(self._database.save, unsaved.values()))
        except StoreError as error:
            if str(error) != self.error:
                log.error("%s", error)
            self.error, self._database = str(error), None if isinstance(error, RefusedError) else self._database
            self._unsaved = unsaved | self._unsaved if self._database else {}
            if len(self._unsaved) > UNSAVED_KEPT:
                on_disk = []
                with suppress(StoreError):
                    on_disk = await self._read(Database.keys_in_use)
                self._shed(set(on_disk))
        else:
            if self.error:
                log.info("the inventory is stored again")
            self.error, self.writes = "", self.writes + 1

    def _shed(self, on_disk: Container[tuple[str, Key]]) -> None:
        """Bound what waits for a full disk. A change to a row that is there stays, or a restart would undo it."""
        kept: Counter[str] = Counter()
        for place in [place for place in reversed(self._unsaved) if place not in on_disk]:
            table, _, record, ended = self._unsaved[place]
            kept[table.name] += record is not None and ended is not None
            if record is None or (ended is not None and kept[table.name] > UNSAVED_KEPT):
                del self._unsaved[place]
                self.dropped += record is not None
