"""Keeps one file_sd file current."""

import asyncio
import logging
from functools import partial

from federator.config.model import FileSdOutput
from federator.discovery.manager import Discovery
from federator.outputs.target_list import render_target_list
from federator.system.files import describe, replace_file
from federator.system.threads import in_thread
from federator.system.turns import paced, pause

log = logging.getLogger(__name__)

# How soon a failed write is retried, and a file that someone else removed or edited is put right.
CHECK_SECONDS = 5.0


class FileSdWriter:
    def __init__(self, output: FileSdOutput, discovery: Discovery) -> None:
        self.output = output
        self.path = output.path
        self.error = ""
        self.writes = 0
        self._discovery = discovery
        self._content = b""
        self._stale = asyncio.Event()
        self._stale.set()

    async def run(self) -> None:
        unsubscribe = self._discovery.on_change(self._stale.set)
        try:
            await self._discovery.complete.wait()
            await self._keep_current()
        finally:
            unsubscribe()

    async def _keep_current(self) -> None:
        while True:
            failed_before = self.error
            await self.write()
            if self.error and self.error != failed_before:
                log.warning("%s. The old file stays, and the write is retried", self.error)
            elif failed_before and not self.error:
                log.info("%s is current again", self.path)
            await pause(self._stale, CHECK_SECONDS)

    async def write(self) -> None:
        """Bring the file up to date, or set `error`."""
        if self._stale.is_set():
            self._stale.clear()
            self._content = await paced(render_target_list(self._discovery.targets().values(), self.output.match))
        try:
            changed = await in_thread(partial(replace_file, self.path, self._content, 0o644))
        except OSError as error:
            self.error = f"cannot write {self.path}: {describe(error)}; check the directory and its free space"
        else:
            self.error = ""
            self.writes += changed
