"""Find, read and lock files, and replace those that other programs may be reading."""

import errno
import fcntl
import os
import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from functools import partial
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from federator.formats.units import format_size

MAX_FILE_BYTES = 64 * 1024 * 1024
_PIECE_BYTES = 1024 * 1024  # one read of the whole limit would reserve that much for every file


def read_limited(path: Path) -> bytes:
    """A config or a target list. Raises OSError."""
    with path.open("rb") as file:
        pieces = list(islice(iter(partial(file.read, _PIECE_BYTES), b""), MAX_FILE_BYTES // _PIECE_BYTES))
        if file.read(1):
            raise OSError(errno.EFBIG, f"it is larger than the limit of {format_size(MAX_FILE_BYTES)}")
    return b"".join(pieces)


def replace_file(path: Path, data: bytes, mode: int) -> bool:
    """Put the data in place whole or not at all. False if it was there already. Raises OSError."""
    path = Path(os.path.realpath(path))  # write through a symlink, not over it
    try:
        if not path.is_file() and path.exists():
            raise OSError(0, "it is not a regular file")
        if path.read_bytes() == data:
            return False
    except (FileNotFoundError, PermissionError):
        _make_directory(path.parent)
    with _replacing(path, mode) as file:
        file.write(data)
    return True


def copy_file(source: Path, path: Path) -> None:
    """Put a copy in place whole or not at all, with the same permissions. Raises OSError."""
    with source.open("rb") as original, _replacing(path, source.stat().st_mode & 0o777) as file:
        shutil.copyfileobj(original, file)


@contextmanager
def _replacing(path: Path, mode: int) -> Iterator[BinaryIO]:
    # A file_sd glob must end in .json, .yml or .yaml, so none matches this name.
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.", suffix=".tmp")
    try:
        with os.fdopen(descriptor, "wb") as file:
            os.fchmod(descriptor, mode)
            yield file
            file.flush()
            os.fsync(descriptor)
        Path(name).replace(path)
    except BaseException:
        Path(name).unlink(missing_ok=True)
        raise


def _make_directory(directory: Path) -> None:
    """Whatever the umask, so that a reader under another user can reach the file."""
    if not directory.is_dir():
        _make_directory(directory.parent)
        directory.mkdir(exist_ok=True)
        directory.chmod(0o755)


def as_text(path: Path) -> str:
    """A file's name may be any bytes, and a label or a JSON reply may not."""
    return os.fsencode(path).decode(errors="backslashreplace")


def describe(error: OSError) -> str:
    """The cause alone, for a message that names the file itself."""
    return error.strerror or str(error)


def near_misses(pattern: Path, patterns: Collection[Path], names: Iterable[str]) -> dict[Path, str]:
    """Of the names in its directory, those that the pattern passes over for their case alone, as Prometheus does."""
    siblings = [each.name for each in patterns if each.parent == pattern.parent]
    return {
        pattern.parent / name: f"it matches {pattern.name} only if case is ignored; rename it, or add a pattern for it"
        for name in names
        if fnmatchcase(name.lower(), pattern.name.lower()) and not any(fnmatchcase(name, each) for each in siblings)
    }


def expand(pattern: Path) -> list[Path]:
    """The files that a name with wildcards matches. A plain name stands for itself, there or not."""
    if not any(char in pattern.name for char in "*?["):
        return [pattern]
    try:
        return sorted(path for path in pattern.parent.iterdir() if fnmatchcase(path.name, pattern.name))
    except OSError:
        return []


def try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except OSError:  # a file system with no such locks, as some NFS mounts are
        return True
    return True


def is_locked(path: Path) -> bool:
    """Whether another process holds the lock on this file or directory."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except OSError:
        return False
    try:
        return not try_lock(descriptor)
    finally:
        os.close(descriptor)
