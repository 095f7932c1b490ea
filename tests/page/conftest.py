"""Each file's tests share one browser, and so one event loop."""

import os
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack
from pathlib import Path

import pytest
import pytest_asyncio
from playwright.async_api import Browser, expect

from federator.system.clock import Clock
from tests.support.page import PATIENCE_MS, Stage, Tab, Watched, new_tab, watched_fleet
from tools import browser

expect.set_options(timeout=PATIENCE_MS)


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def chromium() -> AsyncIterator[Browser]:
    try:
        browser.find()
    except browser.MissingBrowserError as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))
    async with browser.chromium() as running:
        yield running


@pytest_asyncio.fixture(loop_scope="module")
async def stack() -> AsyncIterator[AsyncExitStack]:
    async with AsyncExitStack() as stack:
        yield stack


@pytest_asyncio.fixture(loop_scope="module")
async def fleet(stack: AsyncExitStack, tmp_path: Path) -> Watched:
    return await stack.enter_async_context(watched_fleet(tmp_path))


@pytest.fixture
def stage(stack: AsyncExitStack, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Stage:
    stage = Stage(stack, tmp_path)
    monkeypatch.setattr(Clock, "now", lambda _: stage.now())
    monkeypatch.setattr(Clock, "system", lambda _: stage.now())
    return stage


@pytest_asyncio.fixture(loop_scope="module")
async def tab(chromium: Browser, stack: AsyncExitStack) -> AsyncIterator[Tab]:
    """It depends on `stack` so that it closes before the servers do."""
    async with new_tab(chromium) as opened:
        yield opened
