"""Cycles are freed, also those that were frozen while in use."""

import asyncio
import gc
import weakref

from federator.system import garbage
from tests.support.service import eventually


class Cycle:
    def __init__(self):
        self.itself = self


async def test_a_new_cycle_goes_with_the_next_collection_and_a_frozen_one_with_a_whole_one(monkeypatch):
    monkeypatch.setattr(garbage, "_SECONDS", 0.01)
    monkeypatch.setattr(garbage, "_WHOLE_EVERY", 10**9)
    thresholds, old = gc.get_threshold(), Cycle()
    collecting, frozen = asyncio.create_task(garbage.collect_garbage()), weakref.ref(old)
    try:
        await asyncio.sleep(0)
        new = weakref.ref(Cycle())
        del old
        await eventually(lambda: new() is None)
        assert frozen() is not None
        monkeypatch.setattr(garbage, "_WHOLE_EVERY", 1)
        await eventually(lambda: frozen() is None)
    finally:
        collecting.cancel()
        await asyncio.wait([collecting])
        gc.unfreeze()
        gc.set_threshold(*thresholds)
