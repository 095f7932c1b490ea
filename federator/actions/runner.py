"""The task that reconciles on a timer, under whatever config is in force."""

import asyncio
from collections.abc import Callable, Iterable, Iterator
from typing import get_args

from federator.actions.reconciler import ActionState, Reconciler
from federator.config.jobs import Config
from federator.config.kubernetes import KubernetesConfig
from federator.config.slurm import SlurmConfig
from federator.core.fleet import Fleet
from federator.model.actions import Result
from federator.schedulers.protocol import Scheduler
from federator.store.persister import Persister

SHORTEST_ROUND_SECONDS = 1.0
LONGEST_ROUND_SECONDS = 5.0
_BETWEEN_CALLS_SECONDS = 0.1


class Actions:
    def __init__(
        self,
        fleet: Fleet,
        persister: Persister,
        stored: Iterable[str],
        *,
        started: Callable[[], bool],
        overloaded: Callable[[], bool],
    ) -> None:
        self.reconciler: Reconciler | None = None  # None while the config has no `actions`
        self._fleet, self._persister, self._started, self._overloaded = fleet, persister, started, overloaded
        self._state = ActionState.restore(stored)
        self._settings: object = None
        self._changed = asyncio.Event()
        self._tasks: list[asyncio.Task[None]] = []

    def configure(self, config: Config) -> None:
        """A round under the old settings stops where it is, which is as safe as a kill."""
        settings = config.actions, config.slurm, config.kubernetes
        if settings == self._settings:
            return
        for task in self._tasks:
            task.cancel()
        self._settings, self.reconciler, self._fleet.out_of_service = settings, None, {}
        if config.actions:
            parts = self._fleet, self._state, self._persister.save, self._why_paused
            self.reconciler = Reconciler(config.actions, list(_schedulers(config)), *parts)
        self._changed.set()

    async def run(self) -> None:
        """Until cancelled."""
        while await self._changed.wait():
            self._changed.clear()
            if reconciler := self.reconciler:
                async with asyncio.TaskGroup() as tasks:
                    work = [self._keep_reconciling(reconciler), *(e.run() for e in reconciler.schedulers.values())]
                    self._tasks = list(map(tasks.create_task, work))

    def totals(self) -> dict[tuple[str, str], int]:
        names = self.reconciler.schedulers if self.reconciler else ()
        return {(name, result): self._state.totals[name, result] for name in names for result in get_args(Result)}

    async def _keep_reconciling(self, reconciler: Reconciler) -> None:
        period = min(max(reconciler.config.for_ / 4, SHORTEST_ROUND_SECONDS), LONGEST_ROUND_SECONDS)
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


def _schedulers(config: Config) -> Iterator[Scheduler]:
    if config.actions and config.actions.slurm:
        from federator.schedulers.slurm.scheduler import Slurm

        yield Slurm(config.actions.slurm, config.slurm or SlurmConfig())
    if config.actions and config.actions.kubernetes:
        from federator.schedulers.kubernetes.scheduler import Kubernetes

        yield Kubernetes(
            config.actions.kubernetes, config.kubernetes or KubernetesConfig(), dry_run=config.actions.dry_run
        )
