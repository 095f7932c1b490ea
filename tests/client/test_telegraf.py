"""The simulated Telegraf keeps and drops what outputs.influxdb does."""

from collections import deque

import aiohttp
import pytest
from aiohttp import web

from federator.lab.telegraf import _flush


@pytest.mark.parametrize(
    ("status", "body", "kept"),
    [
        (204, "", False),
        (200, "", True),
        (400, '{"error": "partial write"}', False),
        (413, "", False),
        (401, "Credentials are missing or wrong.\n", True),
        (400, '{"error": "unable to parse \'database not found\'"}', True),
        (503, '{"error": "try again"}', True),
    ],
)
async def test_a_batch_is_kept_or_dropped(exporter, status, body, kept):
    async def answers(request):
        await request.read()
        return web.Response(status=status, text=body)

    waiting = deque(["m f=1\n"])
    async with aiohttp.ClientSession() as session:
        await _flush(session, f"http://{(await exporter(answers)).address}", waiting)
    assert bool(waiting) == kept
