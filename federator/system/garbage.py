"""Collect reference cycles without holding the event loop for long.

Scrapes make many short-lived containers and next to no cycles, while the fleet is very many objects that stay. So what
has outlived one collection is frozen, and the next looks only at what is new.
"""

import asyncio
import gc
from itertools import count

_NEW_OBJECTS = 20_000
_SECONDS = 60.0  # failures leave a few cycles that hold many bytes, and Python's own trigger counts only objects
_WHOLE_EVERY = 60  # of those collections. It finds the cycles that were still in use when they were frozen.


def _freeze_survivors(phase: str, _: object) -> None:
    if phase == "stop":
        gc.freeze()


async def collect_garbage() -> None:
    """Run until cancelled."""
    gc.freeze()
    gc.set_threshold(_NEW_OBJECTS)
    gc.callbacks.append(_freeze_survivors)
    try:
        for turn in count(1):
            await asyncio.sleep(_SECONDS)
            if turn % _WHOLE_EVERY == 0:
                gc.unfreeze()
            gc.collect()
    finally:
        gc.callbacks.remove(_freeze_survivors)
