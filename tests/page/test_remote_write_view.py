"""Remote write in the targets view."""

import pytest
from playwright.async_api import expect

from tests.support.remote_write import answering, receiving, section, writing
from tests.support.service import eventually, one_job

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_each_receiver_shows_its_lag_and_its_losses_as_text(stack, exporter, tab, tmp_path):
    down, strict = [await stack.enter_async_context(receiving()) for _ in range(2)]
    down.answer, strict.answer = answering(503), answering(400, "<u id=x>bad</u>")
    entries = section(f"url: '{down.url}', name: first", f"url: '{strict.url}', name: second")
    running = await stack.enter_async_context(writing(tmp_path, one_job((await exporter("m 1\n")).address) + entries))
    await eventually(lambda: len(running.service.state.remote_write.status().problems) == 2)

    await tab.open(running.address)
    await tab.choice("Targets").click()
    for text in ("6 samples waiting", "503 Service Unavailable", "6 dropped: refused", "<u id=x>bad</u>"):
        await expect(tab("#remote-write")).to_contain_text(text)
