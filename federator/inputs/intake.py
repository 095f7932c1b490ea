"""Where scrapes and pushes go: their series into the view, and their observations into the fleet.

Both are taken in at one moment, so a reader never sees a raw value beside an older `accel_*` one. Scrapes wait a little
for that moment, since the fleet's checks cost nearly the same for one target and for a hundred.
"""

import asyncio
from collections.abc import Iterable, Sequence
from itertools import islice
from time import perf_counter

from federator.core.fleet import Fleet
from federator.model.inputs import Observation, TargetInfo
from federator.series.layout import Snapshot
from federator.series.view import View
from federator.steps import Steps
from federator.system.overload import Overload
from federator.system.turns import paced, pause

TICK_SECONDS = 0.25
_TARGETS_AT_ONCE = 128
_REST_FACTOR = 100  # it rests this many times as long as it worked, up to a tick, so a small fleet is served at once


class Intake:
    def __init__(self, view: View, fleet: Fleet) -> None:
        self.fleet = fleet
        self.overload = Overload()
        self._view = view
        self._waiting: dict[int, tuple[Sequence[Snapshot], Observation | None]] = {}
        self._wake = asyncio.Event()

    def add(self, target: TargetInfo) -> None:
        self.take_in([target.key])  # a page that waits was read under the settings before
        self.fleet.add_target(target)

    def put(self, key: int, snapshots: Sequence[Snapshot], observation: Observation | None) -> None:
        if key in self._waiting:  # every page must pass the checks
            self.take_in([key])
        self._waiting[key] = snapshots, observation
        self._wake.set()

    def hide(self, key: int) -> None:
        """Serve none of the target's series."""
        self.take_in([key])
        self._view.remove(key)

    def remove(self, key: int) -> None:
        self.hide(key)
        self.fleet.remove_target(key)
        self._wake.set()

    def take_in(self, keys: Iterable[int]) -> None:
        taken = {key: self._waiting.pop(key) for key in keys if key in self._waiting}
        for key, (snapshots, _) in taken.items():
            self._view.put(key, snapshots)
        if taken:
            self.fleet.apply([(key, observation) for key, (_, observation) in taken.items() if observation])

    def catch_up(self) -> Steps[None]:
        """Take in all that waits now, and let time pass."""
        keys = iter(list(self._waiting))
        while some := list(islice(keys, _TARGETS_AT_ONCE)):
            self.take_in(some)
            yield
        yield from self.fleet.advance()

    async def run(self) -> None:
        while True:
            await pause(self._wake, TICK_SECONDS)
            self._wake.clear()
            began = perf_counter()
            await paced(self.catch_up(), fair=True)
            worked = perf_counter() - began
            await asyncio.sleep(max(0, min(_REST_FACTOR * worked, TICK_SECONDS - worked)))
