"""One source at work: its lists relabelled, its faults logged, and its last good list stored."""

import asyncio
import contextlib
import logging
from collections.abc import Callable
from functools import partial
from time import monotonic

from federator.discovery.catalog import Catalog
from federator.discovery.source import Source, Update
from federator.discovery.store import StoredListError, StoredLists
from federator.system.threads import in_thread
from federator.system.turns import paced

log = logging.getLogger(__name__)

# How long a source may stay silent at start before its last good list stands in for it,
GRACE_SECONDS = 2.0
# and, if it has none, before the others go ahead without it.
SILENCE_SECONDS = 20.0
RETRY_SECONDS = 5.0
# A large list that changes all the time is stored in about this share of the time.
_SAVING_SHARE = 0.02


class Feed:
    def __init__(
        self, source: Source, catalog: Catalog, store: StoredLists | None, changed: Callable[["Feed"], None]
    ) -> None:
        self.source = source
        self.catalog = catalog
        self.has_result = asyncio.Event()
        self.applying = asyncio.Lock()  # held by whoever changes or replaces `catalog`
        self._store = store
        self._changed = changed
        self._cached: Update | None = None
        self._answered = False
        self._unsaved = asyncio.Event()
        self._saving = asyncio.Lock()
        self._save_failed = False
        self._logged: set[str] = set()

    def inherit_from(self, other: "Feed") -> None:
        """Before `run`: start from the other's last good list."""
        if lists := other.catalog.good_lists():
            self._cached = Update(lists)

    async def run(self, *, wait_for_all: bool) -> None:
        """If `wait_for_all`, nothing stands in for a source that is merely slow."""
        async with asyncio.TaskGroup() as tasks:
            if self._store:
                await self._load(self._store)
                tasks.create_task(self._keep_saved())
            tasks.create_task(self._listen())
            if not wait_for_all:
                await asyncio.sleep(GRACE_SECONDS if self._cached else SILENCE_SECONDS)
                await self.use_cached()

    async def use_cached(self) -> None:
        """Stop waiting for the source's first answer."""
        if not self._answered:
            await self._publish(Update(error="it has not answered yet"))

    async def _listen(self) -> None:
        while True:
            try:
                return await self.source.run(self._publish)
            except Exception as error:  # a fault in one kind of source must not end the others
                log.debug("%s failed", self.catalog.source, exc_info=True)
                await self._publish(Update(error=f"federator failed on it ({type(error).__name__}); report this"))
            await asyncio.sleep(RETRY_SECONDS)

    async def _load(self, store: StoredLists) -> None:
        try:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(RETRY_SECONDS):
                    lists = await in_thread(store.load)
                self._cached = self._cached or (Update(lists) if lists else None)
        except StoredListError as error:
            log.warning("%s", error)

    async def _publish(self, update: Update) -> None:
        cached, self._cached, self._answered = self._cached, None, True
        async with self.applying:
            # Built aside and swapped in, so that nobody sees the stored list unless it is still needed.
            catalog = Catalog(self.catalog.job, self.catalog.source) if cached else self.catalog
            if cached:
                await paced(catalog.apply(cached))
            await paced(catalog.apply(update))
            self.use_catalog(catalog)
        self.has_result.set()
        if not update.error:
            self._unsaved.set()
        self._changed(self)

    def use_catalog(self, catalog: Catalog) -> None:
        """Put the catalog in use, and log what is newly wrong in it."""
        self.catalog = catalog
        outcome = ". Its last good list stays in use" if catalog.stands_in else ""
        messages = [f"{origin}: {why}{outcome}" for origin, why in catalog.failures.items()]
        messages += [f"{origin}: skipped {why}" for origin, why in catalog.skipped]
        new = [message for message in messages if message not in self._logged]
        for message in new[:20]:
            log.warning("job %s: %s", catalog.job.name, message)
        if len(new) > 20:
            log.warning("job %s: %d more faults in %s", catalog.job.name, len(new) - 20, catalog.source)
        if self._logged and not messages:
            log.info("job %s: %s is in order again", catalog.job.name, catalog.source)
        self._logged = set(messages)

    async def save(self) -> bool:
        async with self._saving:
            try:
                if self._store:
                    await in_thread(partial(self._store.save, self.catalog.good_lists()))
            except StoredListError as error:
                if not self._save_failed:
                    log.warning("%s", error)
                self._save_failed = True
            else:
                self._save_failed = False
        return not self._save_failed

    async def _keep_saved(self) -> None:
        while await self._unsaved.wait():
            self._unsaved.clear()
            started = monotonic()
            if await self.save():
                await asyncio.sleep(min((monotonic() - started) / _SAVING_SHARE, 2 * RETRY_SECONDS))
            else:
                self._unsaved.set()
                await asyncio.sleep(RETRY_SECONDS)
