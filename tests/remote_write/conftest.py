from itertools import count

import pytest
from aiohttp import web

from tests.support import remote_write


@pytest.fixture
def receiver(stack):
    return lambda **options: stack.enter_async_context(remote_write.receiving(**options))


@pytest.fixture
def writer(stack, tmp_path):
    return lambda config: stack.enter_async_context(remote_write.writing(tmp_path, config))


@pytest.fixture
async def counting(exporter):
    """An exporter whose series `n` counts its scrapes, so that a gap shows."""
    numbers = count(1)

    async def page(_):
        return web.Response(text=f"n {next(numbers)}\n")

    return await exporter(page)
