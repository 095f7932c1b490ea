"""Notice when the files that a config was read from have changed."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import AsyncExitStack, suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from xxhash import xxh3_128

from federator.system.files import expand, read_limited
from federator.system.threads import SharedCall
from federator.system.turns import pause
from federator.system.watching import Watcher

POLL_SECONDS = 5.0
SETTLE_SECONDS = 0.5  # half of a config can be a valid config

# For each file name or pattern: the digest of what was read through it, from `digest_files`.
Digests = Mapping[Path, int]
T = TypeVar("T")


class UnsettledError(Exception):
    """The files changed again before they had been loaded."""


def digest_files(pattern: Path) -> int:
    """Of the matching files' names, contents and times, since two saves may have the same text. It blocks."""
    digest = xxh3_128()
    for path in expand(pattern):
        with suppress(OSError):
            if path.is_file():  # a pipe can be read only once
                digest.update(b"%b\0%d\0%b" % (os.fsencode(path), path.stat().st_mtime_ns, read_limited(path)))
    return digest.intdigest()


def load_settled(load: Callable[[], T], settled: Digests) -> T:
    """Call `load`, and raise UnsettledError if what it read may not be what had settled. It blocks."""
    try:
        return load()
    finally:
        if _digests(settled) != settled:
            raise UnsettledError


async def follow_files(in_use: Callable[[], Digests], reload: Callable[[Digests], Awaitable[object]]) -> None:
    """Call `reload` once with each state of the files that differs from the one in use and has settled."""
    watcher, told = Watcher(), None
    while True:
        patterns = set(in_use())
        async with AsyncExitStack() as stack:
            hint = asyncio.Event()
            for directory in {pattern.absolute().parent for pattern in patterns}:
                await stack.enter_async_context(watcher.events(directory, hint))
            scan = SharedCall(partial(_digests, patterns))
            while patterns == in_use().keys():
                await pause(hint, POLL_SECONDS)
                hint.clear()
                if (found := await scan()) == in_use():
                    told = None
                elif found != told:
                    await asyncio.sleep(SETTLE_SECONDS)
                    if found == await scan() != in_use():
                        with suppress(UnsettledError):  # the next state is on its way
                            await reload(found)
                            told = found


def _digests(patterns: Iterable[Path]) -> Digests:
    return {pattern: digest_files(pattern) for pattern in patterns}
