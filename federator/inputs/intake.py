"""Where scrapes and pushes go: their series into the view, and their observations into the fleet.

Both are taken in at one moment, so a reader never sees a raw value beside an older `accel_*` one. Scrapes wait a little
for that moment, since the fleet's checks cost nearly the same for one target and for a hundred.
"""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from time import perf_counter

from federator.core.step import Core
from federator.model.changes import Changes
from federator.model.inputs import Gap, Input, Observation, Observed, RemoveTarget, Stopping, TargetInfo
from federator.series.layout import Snapshot
from federator.series.view import View
from federator.steps import Steps
from federator.system.clock import Clock
from federator.system.overload import Overload
from federator.system.turns import paced, pause

TICK_SECONDS = 0.25
_TARGETS_AT_ONCE = 128
_STOPPED_SECONDS = 60.0  # a longer wait between steps means that the process was stopped, and saw nothing
_REST_FACTOR = 100  # it rests this many times as long as it worked, up to a tick, so a small fleet is served at once


class Intake:
    """The only caller of `Core.step` in the service. It gives each step's changes to `deliver`."""

    def __init__(self, view: View, fleet: Core, clock: Clock, deliver: Callable[[Changes], None]) -> None:
        self.fleet = fleet
        self.clock = clock
        self.overload = Overload()
        self._view = view
        self._deliver = deliver
        self._inputs: list[Input] = []  # for the next step, in their order
        self._waiting: dict[int, tuple[Sequence[Snapshot], Observation | None]] = {}
        self._wake = asyncio.Event()
        self._jumped = clock.jumped
        self._is_ticking = False

    def tell(self, *inputs: Input) -> None:
        """Give these to the next step."""
        self._inputs += inputs
        self._wake.set()

    def tell_now(self, *inputs: Input) -> None:
        """Take a step with these, so that the views show their effect."""
        self._inputs += inputs
        self._step()

    def add(self, target: TargetInfo) -> None:
        self._release([target.key])  # a page that waits was read under the settings before
        self.tell(target)

    def put(self, key: int, snapshots: Sequence[Snapshot], observation: Observation | None) -> None:
        if key in self._waiting:  # every page must pass the checks
            self.take_in([key])
        self._waiting[key] = snapshots, observation
        self._wake.set()

    def hide(self, key: int) -> None:
        """Serve none of the target's series."""
        self._release([key])
        self._view.remove(key)

    def remove(self, key: int) -> None:
        self.hide(key)
        self.tell(RemoveTarget(key))

    def take_in(self, keys: Iterable[int]) -> None:
        """Take a step with the pages of these targets."""
        self._release(keys)
        self._step()

    def catch_up(self) -> Steps[None]:
        """Take in all that waits now, and do all the work that is due."""
        keys, more = iter(list(self._waiting)), True
        while (some := list(islice(keys, _TARGETS_AT_ONCE))) or more:
            # Pages that come meanwhile join the remaining steps, so that a long backlog does not hold them up.
            self._release(some or list(islice(self._waiting, _TARGETS_AT_ONCE)))
            more = self._step()
            yield

    async def run(self) -> None:
        self._is_ticking = True
        try:
            while True:
                await pause(self._wake, TICK_SECONDS)
                self._wake.clear()
                began = perf_counter()
                await paced(self.catch_up(), fair=True)
                worked = perf_counter() - began
                await asyncio.sleep(max(0, min(_REST_FACTOR * worked, TICK_SECONDS - worked)))
        finally:  # before the persister's last save, which starts a turn of the loop later
            self.tell_now(Stopping())

    def _release(self, keys: Iterable[int]) -> None:
        for key in keys:
            if key in self._waiting:
                snapshots, observation = self._waiting.pop(key)
                self._view.put(key, snapshots)
                self._inputs += [Observed(key, observation)] if observation else []

    def _step(self) -> bool:
        """Returns whether more work is waiting."""
        now, inputs, self._inputs = self.clock.now(), self._inputs, []
        skipped, self._jumped = self.clock.jumped - self._jumped, self.clock.jumped
        if skipped or (self._is_ticking and now > self.fleet.now + _STOPPED_SECONDS):
            inputs.insert(0, Gap(skipped))
        changes = self.fleet.step(now, inputs)
        self._deliver(changes)
        return changes.more
