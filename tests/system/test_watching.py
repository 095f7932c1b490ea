"""File events where watchfiles fails."""

import asyncio
import os

from federator.system import watching
from federator.system.watching import Watcher
from tests.support.service import eventually

NOT_UTF8 = os.fsdecode(b"caf\xe9")


async def test_a_directory_whose_name_is_not_utf8_is_left_to_polling(tmp_path, monkeypatch):
    warnings = []  # not caplog: pytest-xdist cannot pass such a name on in a report
    monkeypatch.setattr(watching.log, "warning", lambda text, *values: warnings.append(text % values))
    (tmp_path / NOT_UTF8).mkdir()
    async with Watcher().events(tmp_path / NOT_UTF8):
        await eventually(lambda: "changes are found by polling" in "".join(warnings))


async def test_events_go_on_after_a_file_whose_name_is_not_utf8(tmp_path, monkeypatch):
    monkeypatch.setattr(watching, "_RETRY_SECONDS", 0.1)
    async with Watcher().events(tmp_path) as changed:
        for name in (NOT_UTF8, "a.json"):
            await asyncio.wait_for(changed.wait(), 10)
            changed.clear()
            (tmp_path / name).touch()
        await asyncio.wait_for(changed.wait(), 10)
