"""The tasks that ask the schedulers, and the timer on which jobs are looked at."""

import asyncio

from federator.config.jobs import Config
from federator.config.kubernetes import KubernetesConfig
from federator.config.slurm import SlurmConfig
from federator.core.jobs.tracker import JobTracker
from federator.discovery.manager import Discovery
from federator.relabel.targets import Target
from federator.schedulers.slurm.model import SlurmSnapshot
from federator.steps import finish
from federator.system.errors import Guard
from federator.system.turns import paced, pause

# A small fleet is looked at every second, and one of 2,000 hosts or more every ten.
_HOSTS_A_SECOND = 200
_SHORTEST_SECONDS, _LONGEST_SECONDS = 1.0, 10.0
_REST_SECONDS = 0.1


def discovered_nodes(discovery: Discovery) -> dict[int, str]:
    """By the target's key, the node that `slurm_sd_configs` found it as."""
    return {
        outcome.key: dict(found).get("__meta_slurm_node_name", "")
        for catalog in discovery.catalogs
        if catalog.job.config.slurm_sd_configs
        for found, outcome in catalog.entries()
        if isinstance(outcome, Target)
    }


class JobRunner:
    def __init__(self, tracker: JobTracker, tasks: asyncio.TaskGroup) -> None:
        self._tracker = tracker
        self._group = tasks
        self._wake = asyncio.Event()
        self._watchers: dict[str, tuple[SlurmConfig | KubernetesConfig, asyncio.Task[None]]] = {}

    def configure(self, config: Config) -> None:
        tracker = self._tracker
        tracker.use_slurm(config.slurm)
        if self._stop("slurm", unless=config.slurm) and config.slurm:
            from federator.schedulers.slurm.poller import watch_slurm

            self._watchers["slurm"] = config.slurm, self._group.create_task(watch_slurm(config.slurm, self._heard))
        if self._stop("kubernetes", unless=config.kubernetes):
            tracker.owners = None
            if config.kubernetes:
                from federator.schedulers.kubernetes.owners import Owners

                tracker.owners = Owners(config.kubernetes, self._wake.set)
                self._watchers["kubernetes"] = config.kubernetes, self._group.create_task(tracker.owners.run())
        self._wake.set()

    def _stop(self, name: str, unless: object) -> bool:
        """Returns whether that scheduler is now without a watcher."""
        if name in self._watchers and self._watchers[name][0] != unless:
            self._watchers.pop(name)[1].cancel()
        return name not in self._watchers

    def _heard(self, snapshot: SlurmSnapshot) -> None:
        if slurm := self._tracker.slurm:
            slurm.hear(snapshot)
            self._wake.set()

    async def run(self, ready: asyncio.Event, guard: Guard) -> None:
        """Until cancelled."""
        tracker = self._tracker
        await ready.wait()
        try:
            while True:
                self._wake.clear()
                with guard.round_of("following jobs"):
                    await paced(tracker.step())
                await asyncio.sleep(_REST_SECONDS)
                hosts = sum(1 for _ in tracker.fleet.served())
                await pause(self._wake, min(max(hosts / _HOSTS_A_SECOND, _SHORTEST_SECONDS), _LONGEST_SECONDS))
        finally:  # before the persister's last save, which starts a turn of the loop later
            finish(tracker.recent.save(tracker.now(), everything=True))
