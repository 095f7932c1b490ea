"""Hints that a directory has changed. They may never come, so whoever listens also polls.

Directories are watched, not files: a rename over a file or a ConfigMap's symlink swap ends a watch on it.
"""

import asyncio
import logging
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from federator.system.threads import in_thread

log = logging.getLogger(__name__)

_RETRY_SECONDS = 2.0


class _Watch:
    def __init__(self, directory: Path) -> None:
        self.listeners: set[asyncio.Event] = set()
        self._directory = directory
        self._loop = asyncio.get_running_loop()
        self._stop = threading.Event()
        self._thread = in_thread(self._run)

    async def stop(self) -> None:
        """Waits for the thread, which must not be inside the watcher's Rust code when Python exits."""
        self._stop.set()
        await asyncio.wait([self._thread], timeout=1)

    def _wake(self) -> None:
        for event in self.listeners:
            event.set()

    def _run(self) -> None:
        warn: Callable[..., None] = log.warning
        while not self._stop.is_set():
            try:
                self._watch()
            except FileNotFoundError:
                pass  # it may be made later
            except (OSError, RuntimeError, UnicodeError) as error:  # watchfiles takes only UTF-8 paths
                warn("no file events for %s (%s); changes are found by polling", self._directory, error)
                warn = log.debug
            self._stop.wait(_RETRY_SECONDS)

    def _watch(self) -> None:
        """Until the directory is replaced by another."""
        import watchfiles  # only here, since a config with no files to watch need not load it

        inode = self._directory.stat().st_ino
        batches = watchfiles.watch(
            self._directory,
            watch_filter=None,
            debounce=200,
            step=100,
            recursive=False,
            stop_event=self._stop,
            rust_timeout=int(_RETRY_SECONDS * 1000),
            yield_on_timeout=True,
        )
        for count, changes in enumerate(batches):
            if changes or count == 0:  # something may have changed before the watch was in place
                with suppress(RuntimeError):  # the loop has closed
                    self._loop.call_soon_threadsafe(self._wake)
            deleted = (watchfiles.Change.deleted, str(self._directory)) in changes
            if deleted or self._directory.stat().st_ino != inode:
                return


class Watcher:
    """One watch per directory however many listen, since inotify instances are few."""

    def __init__(self) -> None:
        self._watches: dict[Path, _Watch] = {}

    @asynccontextmanager
    async def events(self, directory: Path, event: asyncio.Event | None = None) -> AsyncIterator[asyncio.Event]:
        """An event that is set on each change. The listener clears it."""
        if directory not in self._watches:
            self._watches[directory] = _Watch(directory)
        watch, event = self._watches[directory], event or asyncio.Event()
        watch.listeners.add(event)
        try:
            yield event
        finally:
            watch.listeners.discard(event)
            if not watch.listeners:
                del self._watches[directory]
                await watch.stop()
