"""Takes departed hosts out of memory once they are in `fleet.db`, and reads them back off the event loop."""

import asyncio
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from federator.core import views
from federator.core.findings.journal import StoredFinding
from federator.core.fleet import Fleet
from federator.core.inventory.records import HostRecord
from federator.model.views import HostView
from federator.store.database import Database, StoreError
from federator.store.persister import Persister
from federator.store.rows import decode
from federator.system.errors import Guard
from federator.system.turns import Turn, paced, pause

log = logging.getLogger(__name__)

TIDY_SECONDS = 60.0
_RETRY_SECONDS = 1.0
_HOSTS_AT_ONCE = 200  # so that a save or another reader soon gets its turn


def read_hosts(database: Database, ids: Sequence[str]) -> list[tuple[HostRecord, list[StoredFinding]]]:
    """It blocks. Raises StoreError."""
    findings = list(decode(StoredFinding, database.findings_of_departed(ids)))
    records = decode(HostRecord, database.lookup("hosts", ids))
    return [(record, [each for each in findings if each.host_id == record.id]) for record in records]


class Archive:
    def __init__(self, fleet: Fleet, persister: Persister) -> None:
        self._fleet = fleet
        self._persister = persister
        self._wake = asyncio.Event()
        self._moving = asyncio.Lock()  # a host must not leave while an older record of it is being read
        self._error = ""
        fleet.departures.on_wanted = self._wake.set

    async def run(self, guard: Guard, owns: Callable[[str], bool] | None) -> None:
        """Until cancelled. A shard gives `owns`, which says whether a host is its own."""
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._recall_on_request(guard))
            if owns:
                with self._attempt(guard):
                    await self._recall(await self._search("", partial(self._fleet.is_foreign, owns=owns)))
                    self._fleet.keep_only(owns)
            while True:
                with self._attempt(guard):
                    await self.tidy()
                await asyncio.sleep(TIDY_SECONDS)

    async def _recall_on_request(self, guard: Guard) -> None:
        wanted = self._fleet.departures.wanted
        while True:
            await self._wake.wait()
            self._wake.clear()
            with self._attempt(guard):
                await self._recall(list(wanted))
            if wanted and not self._wake.is_set():
                await pause(self._wake, _RETRY_SECONDS)
                self._wake.set()

    @contextmanager
    def _attempt(self, guard: Guard) -> Iterator[None]:
        with guard.round_of("keeping departed hosts"):
            try:
                yield
            except StoreError as error:
                if str(error) != self._error:
                    log.error("departed hosts cannot be recalled: %s", error)
                self._error = str(error)

    async def tidy(self) -> None:
        """Let the departed go, and recall those for which time has something in store. Raises StoreError."""
        fleet, persister = self._fleet, self._persister
        if leaving := fleet.departures.leaving(fleet.clock.now()):
            await persister.save()
            if persister.is_storing:
                async with self._moving:
                    await paced(fleet.let_go(leaving))
        if fleet.departures:
            await self._recall(await persister.read(partial(Database.departed_due, time=fleet.clock.now())))

    async def recall_those(self, containing: str, wanted: Callable[[HostView], bool]) -> None:
        """Make them part of `Fleet.retired` for a while. Their JSON has that lower-case text. Raises StoreError."""
        await self._recall(await self._search(containing, lambda record: wanted(views.outline(record))))
        self._fleet.departures.linger(self._fleet.clock.now())

    async def findings(self) -> Iterable[StoredFinding]:
        """Those that departed hosts still have. Raises StoreError."""
        found = await self._persister.read(lambda file: list(decode(StoredFinding, file.findings_of_departed())))
        return (each for each in found if each.finding.kind in self._fleet.config.checks)

    async def _search(self, containing: str, wanted: Callable[[HostRecord], bool]) -> list[str]:
        ids, after, turn = [], "", Turn()
        read = partial(Database.departed, containing=containing, limit=_HOSTS_AT_ONCE)
        while self._fleet.departures and (rows := await self._persister.read(partial(read, after=after))):
            after = rows[-1][0]
            for record in decode(HostRecord, (text for _, text in rows)):
                if wanted(record):
                    ids.append(record.id)
                if turn.is_over:
                    await turn.give_way()
        return ids

    async def _recall(self, ids: Sequence[str]) -> None:
        for start in range(0, len(ids), _HOSTS_AT_ONCE):
            some = ids[start : start + _HOSTS_AT_ONCE]
            async with self._moving:
                found = await self._persister.read(partial(read_hosts, ids=some))
                await paced(self._fleet.take_back(some, found))
