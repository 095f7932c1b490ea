"""Where scrapes and pushes go: their series into the view, and their observations into the fleet.

Both are taken in at one moment, so a reader never sees a raw value beside an older `accel_*` one. Scrapes wait a little
for that moment, since the fleet's checks cost nearly the same for one target and for a hundred. Only when the verdict
has used up its allowance do the series go ahead, while the core keeps the pages for later.
"""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from time import monotonic, perf_counter, process_time, thread_time

from federator.core.step import Core
from federator.inputs.allowance import Allowance, BatchSize
from federator.model.changes import Changes
from federator.model.inputs import Gap, Input, Observation, Observed, RemoveTarget, Resume, Stopping, TargetInfo
from federator.series.layout import Snapshot
from federator.series.view import View
from federator.steps import Steps
from federator.system.clock import Clock
from federator.system.overload import Overload
from federator.system.turns import paced, pause

TICK_SECONDS = 0.25
_HURRY_SECONDS = 60.0  # of lag, from which the verdict takes all spare time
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
        self._allowance = Allowance(monotonic(), process_time())
        self._new_batch, self._resumed_batch = BatchSize(), BatchSize()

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
        if key in self._waiting:  # the core must see every page
            self._release([key], may_wait=self._is_short_of_time())
            self._step()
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
        """Take in all that waits now, and do all the work that is due and that there is time for."""
        lag = self.fleet.lag
        hurried = self._is_ticking and bool(lag.unseen_targets or lag.seconds > _HURRY_SECONDS)
        self._allowance.earn(monotonic(), process_time(), hurried=hurried)
        keys, more, batch = iter(list(self._waiting)), True, self._new_batch
        while (some := list(islice(keys, batch.pages))) or more:
            # Pages that come meanwhile join the remaining steps, so that a long backlog does not hold them up.
            some = some or list(islice(self._waiting, batch.pages))
            self._release(some, may_wait=self._is_short_of_time())
            more = self._timed_step(batch, len(some))
            yield
        ends, batch = perf_counter() + TICK_SECONDS, self._resumed_batch
        while (left := self.fleet.lag.targets) and (hurried or not self._allowance.is_spent) and perf_counter() < ends:
            hurried = False  # one batch is sure, or urgent pages could take the whole allowance for ever
            self._inputs.append(Resume(batch.pages))
            self._timed_step(batch, min(left, batch.pages))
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

    def _is_short_of_time(self) -> bool:
        """Whether new pages may wait. While any page waits they do, so that the oldest are judged first."""
        return self._is_ticking and (self._allowance.is_spent or bool(self.fleet.lag.targets))

    def _release(self, keys: Iterable[int], *, may_wait: bool = False) -> None:
        for key in keys:
            if key in self._waiting:
                snapshots, observation = self._waiting.pop(key)
                self._view.put(key, snapshots)
                self._inputs += [Observed(key, observation, may_wait)] if observation else []

    def _timed_step(self, batch: BatchSize, pages: int) -> bool:
        began = thread_time()
        more = self._step()
        self._allowance.spend(took := thread_time() - began)
        batch.learn(pages, took)
        return more

    def _step(self) -> bool:
        """Returns whether more work is waiting."""
        now, inputs, self._inputs = self.clock.now(), self._inputs, []
        skipped, self._jumped = self.clock.jumped - self._jumped, self.clock.jumped
        if skipped or (self._is_ticking and now > self.fleet.now + _STOPPED_SECONDS):
            inputs.insert(0, Gap(skipped))
        changes = self.fleet.step(now, inputs)
        self._deliver(changes)
        return changes.more
