"""Keep a task for each scheduler whose jobs the config follows."""

import asyncio
from dataclasses import replace
from functools import partial

from federator.config.jobs import Config
from federator.config.schedulers import KINDS
from federator.discovery.manager import Discovery
from federator.model.schedulers import SchedulerSnapshot
from federator.relabel.targets import Target
from federator.schedulers.protocol import Heard, ServedHosts, open_scheduler
from federator.system.clock import Clock


class SchedulerRunner:
    def __init__(
        self, tasks: asyncio.TaskGroup, discovery: Discovery, clock: Clock, heard: Heard, hosts: ServedHosts
    ) -> None:
        self._tasks, self._discovery, self._clock, self._heard, self._hosts = tasks, discovery, clock, heard, hosts
        self._watchers: dict[str, tuple[object, asyncio.Task[None]]] = {}  # each with its settings
        self._latest: dict[str, SchedulerSnapshot] = {}
        self._discovered: dict[str, dict[int, str]] = {}
        discovery.on_change(self._rediscover)

    def configure(self, config: Config) -> None:
        """Start and stop schedulers. One whose settings have not changed runs on."""
        for name in [name for name, (own, _) in self._watchers.items() if own != config.schedulers.get(name)]:
            self._watchers.pop(name)[1].cancel()
            self._latest.pop(name, None)
        for name in config.schedulers.keys() - self._watchers.keys():
            work = open_scheduler(name, config).watch_jobs(partial(self._hand_on, name), self._hosts)
            self._watchers[name] = config.schedulers[name], self._tasks.create_task(work)

    def discovered(self, name: str) -> dict[int, str]:
        """Return the node of that scheduler which each target was discovered as, by the target's key."""
        if name not in self._discovered:
            label = KINDS[name].node_label
            entries = (entry for catalog in self._discovery.catalogs if label for entry in catalog.entries())
            self._discovered[name] = {
                outcome.key: node
                for found, outcome in entries
                if isinstance(outcome, Target) and (node := dict(found).get(label))
            }
        return self._discovered[name]

    def _hand_on(self, name: str, snapshot: SchedulerSnapshot) -> None:
        added = replace(snapshot, scheduler=name, discovered=self.discovered(name), clock_ahead=self._clock.ahead())
        self._latest[name] = added
        self._heard(added)

    def _rediscover(self) -> None:
        self._discovered = {}
        for name, snapshot in self._latest.items():
            if snapshot.discovered != self.discovered(name):
                self._hand_on(name, snapshot)
