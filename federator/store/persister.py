"""Writes what has changed in the fleet, off the event loop."""

import asyncio
import logging
import math
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from time import process_time

from federator.core.findings.journal import Journal, Stored
from federator.steps import Steps, T
from federator.store.database import Database, RefusedError, StoreError
from federator.store.rows import decode, rows_of, stored_in
from federator.system.threads import in_thread
from federator.system.turns import paced

log = logging.getLogger(__name__)

SAVE_SECONDS = 0.5
# In a storm it rests this many times as long as a save took, so that each row is written once for many changes.
_REST_FACTOR = 20
_LONGEST_REST = 30.0
_LAST_SAVE_SECONDS = 5.0


def load(database: Database | None) -> tuple[Stored, str]:
    """What is stored, or nothing and the reason. Watching the fleet matters more than remembering it."""
    if database is None:
        return Stored(), ""
    try:
        try:
            return stored_in(database.load()), ""
        except ValueError as error:
            raise database.damaged(error) from None
    except RefusedError as error:
        log.error("%s", error)
        return Stored(), str(error)


def _listed(items: Iterable[T]) -> Steps[list[T]]:
    listed = []
    for item in items:
        listed.append(item)
        yield
    return listed


class Persister:
    def __init__(self, journal: Journal, database: Database | None, refusal: str) -> None:
        self.error = refusal
        self.writes = 0
        self._journal = journal
        self._database = None if refusal else database
        self._connection = asyncio.Lock()  # one thread at a time
        self._saving: asyncio.Task[None] | None = None

    @property
    def is_storing(self) -> bool:
        return bool(self._database) and not self.error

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

    async def history(self, table: str, kind: type[T], since: float = 0, until: float = math.inf) -> list[T]:
        """What became history between those times, the oldest first. Raises StoreError."""
        texts = await self._read_saved(lambda file: file.history(table, since, until))
        return await paced(_listed(decode(kind, texts)))

    async def search(
        self, table: str, kind: type[T], since: float, containing: str, keep: Callable[[T], bool], limit: int | None
    ) -> list[T]:
        """The newest of the history whose JSON has that text, and that `keep` takes. Raises StoreError."""
        return await self._read_saved(
            lambda file: list(islice(filter(keep, decode(kind, file.newest(table, since, containing))), limit))
        )

    async def lookup(self, table: str, kind: type[T], keys: Collection[str]) -> list[T]:
        """Raises StoreError."""
        return await self._read_saved(lambda file: list(decode(kind, file.lookup(table, keys)))) if keys else []

    async def read(self, read: Callable[[Database], list[T]]) -> list[T]:
        """From the file as it is, without the changes that are not saved yet. Raises StoreError."""
        await self._connection.acquire()
        reading = in_thread(partial(read, self._database) if self._database else list[T])
        # The thread keeps the connection until it is done, even if its caller is cancelled.
        reading.add_done_callback(lambda _: self._connection.release())
        return await asyncio.shield(reading)

    async def _read_saved(self, read: Callable[[Database], list[T]]) -> list[T]:
        await self.save()
        return await self.read(read)

    async def _save(self) -> None:
        unsaved = self._journal.take_unsaved()
        if not self._database or not (any(unsaved) or self._database.needs_migration):
            return
        try:
            # Findings and events never change, so the thread encodes them one by one. A storm has very many.
            changing = await paced(_listed(rows_of(unsaved._replace(findings={}, events={}))))
            rows = chain(changing, rows_of(unsaved._replace(hosts={}, records={})))
            async with self._connection:
                await in_thread(partial(self._database.save, rows))
        except StoreError as error:
            if str(error) != self.error:
                log.error("%s", error)
            self.error, self._database = str(error), None if isinstance(error, RefusedError) else self._database
            self._journal.put_back(unsaved)
            if self._journal.has_backlog:
                on_disk = []
                with suppress(StoreError):
                    on_disk = await self.read(Database.keys_in_use)
                self._journal.shed(set(on_disk))
        else:
            if self.error:
                log.info("the inventory is stored again")
            self.error, self.writes = "", self.writes + 1
