"""Takes the schedulers' word to the fleet, and the fleet's to the recent."""

from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING

from federator.config.slurm import SlurmConfig
from federator.core.findings.journal import Stored
from federator.core.fleet import Fleet
from federator.core.jobs.contradictions import Contradictions
from federator.core.jobs.recent import TABLE, RecentJobs
from federator.core.placement import NO_PLACEMENT, Placement
from federator.model.jobs import SLURM, JobRecord
from federator.model.views import HostView
from federator.steps import Steps
from federator.store.rows import decode

if TYPE_CHECKING:
    from federator.core.jobs.allocations import Allocations
    from federator.schedulers.kubernetes.owners import Owners

_CONTRADICTION_SECONDS = 120.0  # beyond one refresh


class JobTracker:
    def __init__(self, fleet: Fleet, stored: Stored, discovered: Callable[[], Mapping[int, str]] = dict) -> None:
        self.fleet = fleet
        self.recent = RecentJobs(fleet.journal, decode(JobRecord, stored.records[TABLE].values()), self.now())
        self.slurm: Allocations | None = None
        self.owners: Owners | None = None
        self._discovered = discovered
        self._contradictions = Contradictions(self.recent)
        self._pods: dict[str, tuple[HostView, set[tuple[str, str]]]] = {}  # by the host's id
        self._placed_for: object = None
        self._has_placed = True  # the stored jobs may be those of a scheduler that the config no longer names

    def now(self) -> float:
        return self.fleet.clock.now()

    def use_slurm(self, config: SlurmConfig | None) -> None:
        """What is known stays through a change of settings."""
        if config is None:
            self.slurm = None
        elif self.slurm:
            self.slurm.config = config
        else:
            from federator.core.jobs.allocations import Allocations

            self.slurm = Allocations(config, self.recent, self._discovered)
        self.fleet.knows_holders = self.slurm is None or self.slurm.is_heard

    def step(self) -> Steps[None]:
        fleet, slurm = self.fleet, self.slurm
        if slurm or self.owners or self._has_placed:
            heard = slurm is None or slurm.is_heard
            yield from self._place(slurm, self.owners)
            yield from fleet.advance()
            fleet.knows_holders = fleet.knows_holders or (heard and slurm is self.slurm)
        view = fleet.view()
        yield from self.recent.look(view, slurm_is_heard=bool(slurm and slurm.is_heard))
        if slurm:
            yield from slurm.add_unseen_devices(view)
        if slurm and not slurm.is_old:
            yield from self._contradictions.look(view, slurm.config.refresh_interval + _CONTRADICTION_SECONDS)
        else:
            self._contradictions.forget()
        yield from self.recent.save(view.time)

    def _place(self, slurm: "Allocations | None", owners: "Owners | None") -> Steps[None]:
        hosts, now, heard = list(self.fleet.served()), self.now(), bool(slurm and slurm.is_heard)
        if slurm:
            news = slurm.snapshot, [(each.id, each.key, each.target_key, len(each.devices)) for each in hosts]
            if news == self._placed_for and not owners and not self._pods:
                return
            self._placed_for = news
            yield from slurm.take(hosts, now)
        else:
            self._placed_for = None
            self.recent.end_slurm_jobs(now)
        pods = {}
        for host in hosts:
            runs, known = slurm.runs.get(host.id) if slurm else None, {}
            if owners and not host.via:
                pods[host.id] = host, self._pods_on(host)
                known = {pod: owner for pod in pods[host.id][1] if (owner := owners.owner_of(*pod))}
            mapped = runs is not None and all(run.devices != frozenset() for run in runs if run.is_running)
            placement = Placement(runs or (), heard and mapped, known)
            self.fleet.place(host, placement if slurm or owners else NO_PLACEMENT)
            yield
        self._pods, self._has_placed = pods, bool(slurm or owners)
        if owners:
            owners.track(pod for _, own in pods.values() for pod in own)

    def _pods_on(self, host: HostView) -> set[tuple[str, str]]:
        seen, pods = self._pods.get(host.id, (None, set()))
        if seen is host:
            return pods
        return {(each.namespace, each.pod) for device in host.devices for each in device.workloads if each.pod}

    def is_old(self, job: JobRecord) -> bool:
        return job.end is None and job.kind == SLURM and bool(self.slurm and self.slurm.is_old)

    def schedulers(self) -> dict[str, bool]:
        """Those that the config names, and whether each can be read."""
        slurm = {"slurm": not self.slurm.is_old} if self.slurm else {}
        return slurm | ({"kubernetes": not self.owners.error} if self.owners else {})

    def problems(self) -> Iterator[str]:
        if self.slurm:
            yield from self.slurm.problems(self.now())
        yield from self._contradictions.problems()
        if self.owners and self.owners.error:
            yield f"pods' owners are not all known: {self.owners.error}"
