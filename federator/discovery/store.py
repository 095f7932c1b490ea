"""Each source's last good list on disk, for a restart while the source cannot be reached.

One JSON file per job and source, under `<data-dir>/discovery`:

    {"version": 1, "job": ..., "source": ..., "lists": {origin: [{label: value, ...}, ...]}}
"""

from collections.abc import Mapping
from pathlib import Path

import orjson
from xxhash import xxh3_128_hexdigest

from federator.formats.target_lists import Listing, discovered
from federator.system.files import describe, replace_file

VERSION = 1


class StoredListError(Exception):
    """The message names the file, the cause and the remedy."""


class StoredLists:
    """Both methods block."""

    def __init__(self, data_dir: Path, job: str, source: str) -> None:
        self._path = data_dir / "discovery" / f"{xxh3_128_hexdigest(ascii((job, source)).encode())}.json"
        self._header = {"version": VERSION, "job": job, "source": source}
        self._writable = True

    def load(self) -> dict[str, Listing]:
        """Raises StoredListError. A file from a newer federator is left as it is from then on."""
        try:
            stored = orjson.loads(self._path.read_bytes())
            if stored["version"] > VERSION:
                self._writable = False
                raise StoredListError(
                    f"{self._path} has format version {stored['version']}, and this federator reads {VERSION}. "
                    "It is left untouched; upgrade federator, or delete the file"
                )
            return {origin: Listing(tuple(map(_target, targets))) for origin, targets in stored["lists"].items()}
        except (FileNotFoundError, NotADirectoryError):
            return {}
        except OSError as error:
            raise StoredListError(f"cannot read {self._path}: {describe(error)}; check --data-dir") from None
        except (ValueError, LookupError, TypeError, AttributeError):
            raise StoredListError(f"{self._path} is damaged; the source's next good list will replace it") from None

    def save(self, lists: Mapping[str, Listing]) -> None:
        """Raises StoredListError."""
        if not self._writable or not (lists or self._path.exists()):
            return
        body = {origin: [dict(target) for target in listing.targets] for origin, listing in lists.items()}
        try:
            replace_file(self._path, orjson.dumps({**self._header, "lists": body}), 0o600)
        except OSError as error:
            raise StoredListError(
                f"cannot write {self._path}: {describe(error)}; free space or change --data-dir"
            ) from None


def _target(labels: dict[str, str]) -> tuple[tuple[str, str], ...]:
    if not all(isinstance(value, str) for value in labels.values()):
        raise TypeError(labels)
    return discovered(labels["__address__"], labels)
