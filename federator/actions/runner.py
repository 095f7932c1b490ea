"""The task that reconciles on a timer, under whatever config is in force."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing
from typing import get_args

from federator.actions.reconciler import ActionState, Door, Reconciler
from federator.actions.survey import Discovered
from federator.config.jobs import Config
from federator.model.actions import Result
from federator.model.inputs import Intents
from federator.schedulers.protocol import open_scheduler
from federator.store.persister import Persister

SHORTEST_ROUND_SECONDS = 1.0
LONGEST_ROUND_SECONDS = 5.0
_BETWEEN_CALLS_SECONDS = 0.1


class Actions:
    def __init__(
        self,
        door: Door,
        persister: Persister,
        *,
        started: Callable[[], bool],
        overloaded: Callable[[], bool],
        discovered: Discovered,
    ) -> None:
        self.reconciler: Reconciler | None = None  # None while the config has no `actions`
        self._door, self._persister, self._started, self._overloaded = door, persister, started, overloaded
        self.state = ActionState()
        self._discovered = discovered
        self._settings: object = None
        self._changed = asyncio.Event()
        self._tasks: list[asyncio.Task[None]] = []

    def configure(self, config: Config) -> None:
        """Take a config into use. A round under the old settings stops where it is, which is as safe as a kill."""
        settings = config.actions, config.schedulers
        if settings == self._settings:
            return
        for task in self._tasks:
            task.cancel()
        self._settings, self.reconciler = settings, None
        if config.actions:
            parts = self._door, self.state, self._persister.save, self._why_paused
            schedulers = {name: open_scheduler(name, config) for name in config.actions.schedulers}
            self.reconciler = Reconciler(config.actions, schedulers, *parts, self._discovered)
        else:
            self._door.tell_now(Intents(self._door.fleet.intents, {}))
        self._changed.set()

    async def run(self) -> None:
        """Until cancelled."""
        while await self._changed.wait():
            self._changed.clear()
            if reconciler := self.reconciler:
                async with asyncio.TaskGroup() as tasks:
                    watches = [e.watch_nodes(dry_run=reconciler.config.dry_run) for e in reconciler.schedulers.values()]
                    work = [*watches, self._keep_reconciling(reconciler)]
                    self._tasks = list(map(tasks.create_task, work))

    def totals(self) -> dict[tuple[str, str], int]:
        names = self.reconciler.schedulers if self.reconciler else ()
        return {(name, result): self.state.totals[name, result] for name in names for result in get_args(Result)}

    async def _keep_reconciling(self, reconciler: Reconciler) -> None:
        period = min(max(reconciler.config.for_ / 4, SHORTEST_ROUND_SECONDS), LONGEST_ROUND_SECONDS)
        async with aclosing(reconciler.checks):
            while True:
                busy = False
                with reconciler.guard.round_of("its actions"):
                    # Until then some hosts are not in the views yet, and would seem to have gone.
                    busy = self._started() and await reconciler.reconcile()
                await asyncio.sleep(_BETWEEN_CALLS_SECONDS if busy else period)

    def _why_paused(self) -> str:
        if self._overloaded():
            return "federator is overloaded, so its readings may be stale"
        return "federator cannot store what it does" if self._persister.error else ""
