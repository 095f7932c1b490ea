"""A remote-write receiver that comes and goes, and checks what it is sent."""

import asyncio
import re
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web
from cramjam import DecompressionError, snappy
from google.protobuf.message import DecodeError

from benchmarks.soak.timetable import Outage, Timetable
from federator.outputs.remote_write.protocol import SAMPLE_BYTES, label
from tests.support.remote_write import UnreadRequest, WriteRequest, points

FOLLOWED = 32  # one series in this many, and every `up`; to read them all would take a core
_UP = label("__name__", "up")
_HEALTHY_UP = re.compile(r"up\{.*job=(?:vipu-agents|dcgm-exporter)")


class Receiver:
    def __init__(self, timetable: Timetable) -> None:
        self.requests = self.samples = self.checked = 0
        self.turned_away: Counter[Outage] = Counter()
        self.scrapes: Counter[str] = Counter()  # by healthy target, its samples of `up` since the first cycle began
        self.faults: list[str] = []
        self._timetable = timetable
        self._last: dict[int, tuple[int, str]] = {}  # by the hash of a series, its time and value

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[str]:
        """Its URL."""
        runner = web.ServerRunner(web.Server(self._answer, access_log=None), shutdown_timeout=1)
        await runner.setup()
        try:
            await web.TCPSite(runner, "127.0.0.1", 0).start()
            yield f"http://127.0.0.1:{runner.addresses[0][1]}/write"
        finally:
            await runner.cleanup()

    async def _answer(self, request: web.BaseRequest) -> web.Response:
        body, outage = await request.read(), self._timetable.now().outage
        if outage in (None, "cuts"):  # one that is stored and not confirmed must come again unchanged
            self.take(body)
        if outage is None:
            return web.Response(status=204)
        self.turned_away[outage] += 1
        while self._timetable.now().outage == "hangs":  # noqa: ASYNC110 - the timetable is only a clock
            await asyncio.sleep(0.1)
        if outage != "refuses" and request.transport:
            request.transport.abort()
        return web.Response(status=503)

    def take(self, body: bytes) -> None:
        self.requests += 1
        try:
            all_series = list(UnreadRequest.FromString(bytes(snappy.decompress_raw(body))).timeseries)
            followed = [e for e in all_series if e.startswith(_UP) or not hash(e[:-SAMPLE_BYTES]) % FOLLOWED]
            found = list(points(WriteRequest.FromString(UnreadRequest(timeseries=followed).SerializeToString())))
        except (DecompressionError, DecodeError, AssertionError, KeyError, ValueError) as error:
            self.faults.append(f"request {self.requests} is not valid: {error!r}")
            return
        self.samples, self.checked = self.samples + len(all_series), self.checked + len(found)
        counting = self._timetable.elapsed() >= 0
        for series, time, value in found:
            last = self._last.get(hash(series))
            if last is None or last[0] < time:
                self._last[hash(series)] = time, value
                if counting and _HEALTHY_UP.match(series):
                    self.scrapes[series] += 1
            elif last != (time, value):
                self.faults.append(f"out of order: {series} is {value} at {time}, after {last[1]} at {last[0]}")
