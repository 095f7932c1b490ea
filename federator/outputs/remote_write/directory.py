"""The directory that holds every receiver's queue. Everything here blocks."""

import os
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from federator.outputs.remote_write.disk import NAME_FILE, SUFFIX
from federator.outputs.remote_write.status import Leftover
from federator.system.errors import SetupError
from federator.system.files import try_lock


class Claim:
    """This process's hold on the directory. Its file stays behind if the process is killed."""

    def __init__(self, root: Path) -> None:
        """Raises SetupError. A directory that cannot be written is no error here: each queue reports that."""
        self._path = root / "running"
        self._descriptor: int | None = None
        self.was_left = self._path.exists() if os.access(root, os.X_OK) else False
        with suppress(OSError):
            root.mkdir(parents=True, exist_ok=True)
            self._descriptor = os.open(self._path, os.O_WRONLY | os.O_CREAT, 0o600)
        if self._descriptor is not None and not try_lock(self._descriptor):
            self._close()
            remedy = "stop that one, or give each its own --data-dir"
            raise SetupError(f"{root} is in use by another federator; {remedy}")

    def release(self) -> None:
        with suppress(OSError):
            self._path.unlink()
        self._close()

    def _close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None


def find_leftovers(root: Path, in_use: Collection[Path]) -> list[Leftover]:
    """The queue files that nothing will send: those of other receivers, and those of another version."""
    sizes: Counter[Path] = Counter()
    for path in root.glob("*/[0-9]*.v[0-9]*"):
        if path.parent not in in_use or path.suffix != SUFFIX:
            with suppress(OSError):
                sizes[path.parent] += path.stat().st_size
    found = []
    for directory, size in sorted((+sizes).items()):
        name = directory.name
        with suppress(OSError):
            name = (directory / NAME_FILE).read_text(errors="replace")
        found.append(Leftover(name, directory, size, other_version=directory in in_use))
    return found
