"""`file_sd_configs`. Polling by content is the truth; file events only make it sooner."""

import asyncio
import os
from collections.abc import Collection
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from xxhash import xxh3_128_intdigest

from federator.discovery.source import Publish, Update
from federator.formats.target_lists import Listing, parse_target_list
from federator.system.files import as_text, describe, near_misses, read_limited
from federator.system.threads import SharedCall
from federator.system.turns import pause
from federator.system.watching import Watcher

POLL_SECONDS = 5.0
# A change must stand this long. Half of a YAML list is a valid list, and editors delete before they write.
SETTLE_SECONDS = 0.1
_MAX_SETTLING_READS = 10
_STUCK_SECONDS = 10.0


class FileSource:
    """The files that match one pattern."""

    stored = True

    def __init__(self, pattern: Path, interval: float, watcher: Watcher, patterns: Collection[Path]) -> None:
        """`patterns` are all of its job's."""
        self.name = f"file:{as_text(pattern)}"
        self._alike = [each for each in patterns if str(each).lower() == str(pattern).lower()]
        self.settings = interval, self._alike
        self._pattern = pattern
        self._interval = interval or POLL_SECONDS
        self._watcher = watcher
        self._parsed: dict[str, tuple[int, Listing | str]] = {}
        self._memos: dict[str, dict[str, Any]] = {}
        self._scanning = SharedCall(self._scan)

    async def run(self, publish: Publish) -> None:
        published: Update | None = None
        async with self._watcher.events(self._pattern.parent) as changed:
            while True:
                changed.clear()
                update = await self._read()
                if update != published:
                    published = await self._settled(update)
                    await publish(published)
                await pause(changed, self._interval)

    async def _settled(self, update: Update) -> Update:
        for _ in range(0 if update.error else _MAX_SETTLING_READS):
            await asyncio.sleep(SETTLE_SECONDS)
            previous, update = update, await self._read()
            if update == previous:
                break
        return update

    async def _read(self) -> Update:
        try:
            async with asyncio.timeout(_STUCK_SECONDS):
                return await self._scanning()
        except TimeoutError:
            return Update(error=f"reading {as_text(self._pattern)} hangs; check the file system that holds it")

    def _scan(self) -> Update:
        directory = self._pattern.parent
        try:
            names = sorted(os.listdir(directory))  # noqa: PTH208
        except OSError as error:
            # Not taken as "no files": a share that is not mounted looks just like this.
            return Update(error=f"cannot list {as_text(directory)}: {describe(error)}; create or mount it")
        paths = [directory / name for name in names if fnmatchcase(name, self._pattern.name)]
        files = {as_text(path): self._read_file(path) for path in paths}
        self._parsed = {origin: parsed for origin, parsed in files.items() if parsed}
        self._memos = {origin: memo for origin, memo in self._memos.items() if origin in self._parsed}
        near = near_misses(self._pattern, self._alike, names)
        missed = {as_text(path): f"it, as {why}" for path, why in near.items()}
        return Update({origin: listing for origin, (_, listing) in self._parsed.items()}, left_out=missed)

    def _read_file(self, path: Path) -> tuple[int, Listing | str] | None:
        try:
            if not path.is_file():
                return None
            data = read_limited(path)
        except FileNotFoundError:
            return None
        except OSError as error:
            return 0, f"cannot read it: {describe(error)}; check the file and its permissions"
        digest, known = xxh3_128_intdigest(data), self._parsed.get(as_text(path))
        if known and known[0] == digest:
            return known
        try:
            yaml, memo = path.suffix.lower() != ".json", self._memos.setdefault(as_text(path), {})
            return digest, parse_target_list(data, yaml=yaml, extra={"__meta_filepath": as_text(path)}, memo=memo)
        except ValueError as error:
            return digest, str(error)
