"""What every kind of discovery provides.

A source reports facts and never raises. Keeping the last good list, relabelling and storing are done
for all kinds alike, in `catalog.py` and `feed.py`.
"""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from federator.formats.target_lists import Listing
from federator.system.backoff import Backoff

_FIRST_RETRY_SECONDS = 2.0


@dataclass(frozen=True, slots=True)
class Update:
    """All that a source has now.

    `lists` maps each origin, such as a file, to its listing or to the reason it cannot be read. An
    origin that is left out is gone. With `error`, the source could not be reached and `lists` is empty.
    `left_out` says why an origin that the source knows of gives no target.
    """

    lists: Mapping[str, Listing | str] = field(default_factory=dict)
    error: str = ""
    left_out: Mapping[str, str] = field(default_factory=dict)


Publish = Callable[[Update], Awaitable[None]]


class Source(Protocol):
    @property
    def name(self) -> str:
        """Stable across restarts and small changes of config. It holds no secret."""

    @property
    def settings(self) -> object:
        """Equal for two sources of one name if either can do the other's work."""

    @property
    def stored(self) -> bool:
        """Whether its last good list should outlive the process."""

    async def run(self, publish: Publish) -> None:
        """Publish soon after starting, and again on any change. Every wait for an answer has a deadline."""


async def poll(read: Callable[[], Awaitable[Update]], interval: float, publish: Publish) -> None:
    """The work of a source that has to ask. A failure is retried sooner, since it may be only a restart."""
    published: Update | None = None
    backoff = Backoff(_FIRST_RETRY_SECONDS, interval)
    while True:
        update = await read()
        if update != published:
            await publish(published := update)
        if not update.error:
            backoff.reset()
        await asyncio.sleep(backoff.fail() if update.error else interval)
