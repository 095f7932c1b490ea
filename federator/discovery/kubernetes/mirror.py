"""A local copy of one collection: listed in pages, then kept current by a watch."""

import asyncio
import random
from collections.abc import Callable
from time import monotonic
from typing import Any, Generic

from federator.client.errors import RequestError
from federator.discovery.kubernetes.api import NOT_THE_API, Collection, DeniedError, StaleError, ThrottledError
from federator.discovery.kubernetes.objects import Key, T, key_of
from federator.steps import Steps
from federator.system.backoff import Backoff
from federator.system.turns import paced

FIRST_PAUSE_SECONDS = 0.1
LONGEST_PAUSE_SECONDS = 8.0


class Mirror(Generic[T]):
    """An entry of `items` is replaced only when it reads differently."""

    def __init__(self, collection: Collection[T], changed: Callable[[], None]) -> None:
        self.items: dict[Key, T] = {}
        self.listed = False
        self.error = ""
        self._collection = collection
        self._changed = changed
        self._version = ""  # where the watch resumes; with none, a list comes first

    async def run(self) -> None:
        backoff = Backoff(FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS)
        try:
            while True:
                started = monotonic()
                await self._follow()
                if monotonic() - started > LONGEST_PAUSE_SECONDS:
                    backoff.reset()
                await asyncio.sleep(backoff.fail() * random.uniform(0.5, 1))
        finally:
            await self._collection.close()

    async def _follow(self) -> None:
        try:
            if not self._version:
                await self._list()
            await self._collection.watch(self._version, self._report, self._handle)
        except StaleError as error:
            if not self._version:  # routine for a watch, but a list that expires may never finish
                self._report(str(error))
            self._version = ""
        except ThrottledError as error:
            await self._wait_out(error)
        except DeniedError as error:
            self._report(str(error))
        except RequestError as error:
            # An outage may end with etcd restored from a backup, and a watch from a later version is just silent.
            self._version = ""
            self._report(str(error))
        except (ValueError, LookupError, TypeError, AttributeError):
            self._version = ""
            self._report(NOT_THE_API)

    async def _list(self) -> None:
        items: dict[Key, T] = {}
        token = ""
        while True:
            try:
                page = await self._collection.page(token)
            except ThrottledError as error:  # to start over would add to the load, and might never end
                await self._wait_out(error)
                continue
            await paced(self._read(page["items"] or (), items))
            meta, last, page = page["metadata"], token, None  # a page is large
            if not (token := meta.get("continue")):
                break
            if token == last:
                raise ValueError(token)
        self.items, self._version, self.listed = items, str(meta["resourceVersion"]), True
        self._changed()

    async def _wait_out(self, error: ThrottledError) -> None:
        self._report(str(error))
        await asyncio.sleep(error.seconds * random.uniform(1, 1.25))

    def _read(self, objects: Any, items: dict[Key, T]) -> Steps[None]:
        for data in objects:
            key, item = key_of(data), self._collection.kind.read(data)
            items[key] = known if (known := self.items.get(key)) and known == item else item
            yield

    def _handle(self, change: str, data: Any) -> None:
        if change == "DELETED":
            self.items.pop(key_of(data), None)
            self._changed()
        elif change != "BOOKMARK" and (item := self._collection.kind.read(data)) != self.items.get(key_of(data)):
            self.items[key_of(data)] = item
            self._changed()
        self._version = str(data["metadata"]["resourceVersion"])

    def _report(self, error: str = "") -> None:
        message = error and f"{self._collection.kind.resource}: {error}"
        if message != self.error:
            self.error = message
            self._changed()
