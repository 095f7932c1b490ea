"""Telegraf's InfluxDB output, with the defaults that the Gaudi guide leaves in place."""

import asyncio
import base64
import time
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from itertools import count, islice

import aiohttp
import orjson
from isal import igzip

from federator.lab.gaudi import COLLECTORS, GaudiHost

_STEP_SECONDS = 5
_FLUSH_SECONDS = 10
_BATCH_LINES = 1000
_BUFFER_LINES = 10_000
_HEADERS = {"Content-Encoding": "gzip", "Content-Type": "text/plain; charset=utf-8", "User-Agent": "Telegraf/1.29.5"}


async def push(host: GaudiHost, url: str, clock: Callable[[], float], speed: float, token: str = "") -> None:
    """Until cancelled. With a `speed` of 10, every interval is a tenth as long."""
    waiting: deque[str] = deque(maxlen=_BUFFER_LINES)
    login = {"Authorization": "Basic " + base64.b64encode(f"telegraf:{token}".encode()).decode()} if token else {}
    async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(5), headers=login) as session:
        with suppress(aiohttp.ClientError, TimeoutError):
            (await session.post(f"{url}/query", data={"q": 'CREATE DATABASE "telegraf"'})).release()
        started = clock()
        for second in count(0, _STEP_SECONDS):
            await asyncio.sleep(started + second / speed - clock())
            if not host.answers(clock()):
                continue
            stamp = time.time_ns() if speed > 1 else int(time.time()) * 10**9
            due = [collector for collector, every in COLLECTORS.items() if second % every == 0]
            waiting.extend(f"{line} {stamp}\n" for collector in due for line in host.collect(collector, clock()))
            while second % _FLUSH_SECONDS == 0 and waiting and await _flush(session, url, waiting):
                pass


async def _flush(session: aiohttp.ClientSession, url: str, waiting: deque[str]) -> bool:
    """A batch is kept for the next flush unless it is taken, or refused for good."""
    batch = list(islice(waiting, _BATCH_LINES))

    async def chunked() -> AsyncIterator[bytes]:
        yield igzip.compress("".join(batch).encode(), 1)

    try:
        async with session.post(f"{url}/write?db=telegraf", data=chunked(), headers=_HEADERS) as reply:
            done = reply.status == 204 or (400 <= reply.status < 500 and _is_final(await reply.read()))
    except (aiohttp.ClientError, TimeoutError):
        return False
    for _ in batch if done else ():
        waiting.popleft()
    return done


def _is_final(refusal: bytes) -> bool:
    """Telegraf tries again after a 4xx that is not JSON, or that seems to ask for a database."""
    try:
        orjson.loads(refusal or b"{}")
    except ValueError:
        return False
    return b"database not found" not in refusal
