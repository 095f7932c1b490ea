"""The table: a row for each device or link, and a column for each reading that some page has.

Devices and links have different readings, so each scope has a block of its own.
"""

from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from federator.config.profile import Profile
from federator.model.views import Readings, Rows

SCRATCH = 0  # the row that takes values which nobody reads
NO_VALUES = 1  # and one that never has any
NO_DEVICE = -1


class Place(NamedTuple):
    """What a row is about, within its host."""

    number: int = NO_DEVICE  # of the device's record
    device: str = ""  # the index on the page, for a link whose device has no record
    part: str = ""


@lru_cache(maxsize=8192)
def shared_place(number: int = NO_DEVICE, device: str = "", part: str = "") -> Place:
    return Place(number, device, part)


HOST = Place()


class Origin(NamedTuple):
    """Where a value came from. Counters of different origins cannot be compared."""

    profile: Profile
    signature: str


class Block:
    def __init__(self, scope: str) -> None:
        self.scope = scope
        self.columns: dict[str, int] = {}
        self.values: NDArray[np.float64] = np.full((2, 0), np.nan)
        # Beside each value, its number in `Table.origins`. With a NaN value, it says that the page had a blank.
        self.origins: NDArray[np.uint16] = np.zeros((2, 0), dtype=np.uint16)
        self.owners: list[Any] = [None, None]  # each row's host
        self.places: list[Place] = [HOST, HOST]
        self._state: dict[Hashable, tuple[NDArray[Any], float]] = {}
        self._free: list[int] = []

    def column(self, name: str) -> int:
        """Adds the column if it is new."""
        if name not in self.columns:
            self.columns[name] = len(self.columns)
            self._grow(0, 1)
        return self.columns[name]

    def get(self, name: str, row: int) -> float | None:
        value = float(self.values[row, self.columns[name]]) if name in self.columns else np.nan
        return None if np.isnan(value) else value

    def state(self, key: Hashable, empty: float = np.nan, dtype: type = np.float64) -> NDArray[Any]:
        """An array with an entry for each row, in which others keep what they know of it. Do not hold on to it."""
        if key not in self._state:
            self._state[key] = np.full(len(self.values), empty, dtype=dtype), empty
        return self._state[key][0]

    def has_state(self, key: Hashable) -> bool:
        return key in self._state

    def empty_state(self, kind: type, rows: Rows | int) -> None:
        """Forget what is kept of these rows under keys of that type."""
        for key, (array, empty) in self._state.items():
            if isinstance(key, kind):
                array[rows] = empty

    def drop_state(self) -> None:
        self._state.clear()

    def take_row(self, owner: object, place: Place) -> int:
        if not self._free:
            size = len(self.values)
            self._grow(more := max(16, size // 8), 0)
            self._free += range(size + more - 1, size - 1, -1)
        row = self._free.pop()
        self.owners[row], self.places[row] = owner, place
        return row

    def release(self, rows: Sequence[int]) -> None:
        if rows:
            self.values[rows], self.origins[rows] = np.nan, 0
            for array, empty in self._state.values():
                array[rows] = empty
            for row in rows:
                self.owners[row] = None
            self._free += rows

    def _grow(self, rows: int, columns: int) -> None:
        self.values = np.pad(self.values, ((0, rows), (0, columns)), constant_values=np.nan)
        self.origins = np.pad(self.origins, ((0, rows), (0, columns)))
        self.owners += [None] * rows
        self.places += [HOST] * rows
        for key, (array, empty) in self._state.items() if rows else ():
            self._state[key] = np.pad(array, (0, rows), constant_values=empty), empty


class Table:
    def __init__(self) -> None:
        self.blocks: dict[str, Block] = {scope: Block(scope) for scope in ("host", "device")}
        self.origins: list[Origin | None] = [None]
        self.texts: list[str] = []  # a fact that is text, such as a driver's version, is held as its number here
        self._origin_numbers: dict[Origin, int] = {}
        self._text_numbers: dict[str, int] = {}

    def block(self, scope: str) -> Block:
        return self.blocks.get(scope) or self.blocks.setdefault(scope, Block(scope))

    def origin_number(self, origin: Origin) -> int:
        if origin not in self._origin_numbers:
            self._origin_numbers[origin] = len(self.origins)
            self.origins.append(origin)
        return self._origin_numbers[origin]

    def origin(self, block: Block, name: str, row: int) -> Origin | None:
        return self.origins[block.origins[row, block.columns[name]]] if name in block.columns else None

    def text_number(self, text: str) -> float:
        if text and text not in self._text_numbers:
            self._text_numbers[text] = len(self.texts)
            self.texts.append(text)
        return self._text_numbers[text] if text else np.nan

    def copy(self) -> tuple[NDArray[np.float64], dict[str, Readings]]:
        """All blocks in one array that ends with a NaN, and each block as a part of it."""
        cells = np.concatenate([*(each.values.ravel() for each in self.blocks.values()), [np.nan]])
        parts = np.split(cells, list(accumulate(each.values.size for each in self.blocks.values())))
        blocks = zip(self.blocks.items(), parts, strict=False)
        return cells, {
            scope: Readings(tuple(each.columns), part.reshape(each.values.shape)) for (scope, each), part in blocks
        }


def as_rows(rows: Iterable[int]) -> Rows:
    return np.fromiter(rows, dtype=np.int32)
