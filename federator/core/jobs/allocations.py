"""Slurm's jobs, put on the fleet's hosts and into the recent."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache

from federator.config.slurm import SlurmConfig
from federator.core.jobs.job import LATE_SECONDS, TrackedJob
from federator.core.jobs.recent import KEPT_SECONDS, RecentJobs
from federator.core.jobs.slurm_hosts import NodeHosts
from federator.core.placement import Run
from federator.formats.text import listed
from federator.formats.units import format_duration
from federator.model.jobs import SLURM, JobRecord
from federator.model.schedulers import Allocation
from federator.model.views import FleetView, HostView
from federator.profiles.devices import Workload
from federator.schedulers.slurm.model import SlurmJob, SlurmNode, SlurmSnapshot
from federator.steps import Steps

_FAILED = frozenset({"FAILED", "NODE_FAIL", "REQUEUED", "UNKNOWN"})  # how a job ends when its card does


def _key(job: SlurmJob) -> str:
    return "slurm/{}/{}/{}".format(*job.key)


@lru_cache(maxsize=1024)
def _indexes(devices: tuple[int, ...]) -> frozenset[str]:
    return frozenset(map(str, devices))


def _held(job: SlurmJob) -> list[Allocation]:
    return [each for each in job.allocations if each.device_count or each.shared]


class Allocations:
    def __init__(self, config: SlurmConfig, recent: RecentJobs, discovered: Callable[[], Mapping[int, str]]) -> None:
        self.config = config
        self.snapshot = SlurmSnapshot()
        self.runs: Mapping[str, tuple[Run, ...]] = {}  # by the host's id, for each host that is one of Slurm's nodes
        self._recent = recent
        self._matcher = NodeHosts(discovered)
        self._hosts: Mapping[str, HostView] = {}  # by node
        self._nodes: Mapping[str, SlurmNode] = {}
        self._matched: object = None
        self._taken: dict[str, tuple[SlurmJob, list[tuple[str, Run]]]] = {}  # by key, with its run on each node
        self._fresh: list[str] = []  # the keys of the jobs that have changed

    @property
    def is_heard(self) -> bool:
        return self.snapshot.last_good is not None

    @property
    def is_old(self) -> bool:
        return bool(self.snapshot.error) or not self.is_heard

    def hear(self, snapshot: SlurmSnapshot) -> None:
        """A new poller's first attempt may fail, as after a reload. The jobs that were known then stay."""
        self.snapshot = snapshot if snapshot.last_good is not None else replace(self.snapshot, error=snapshot.error)

    def take(self, hosts: Iterable[HostView], now: float) -> Steps[None]:
        """Bring `runs` and the recent up to date with the snapshot."""
        snapshot = self.snapshot
        if not self.is_heard:
            self.runs = yield from self._remembered(hosts)
            return
        self._hosts, self._nodes = (yield from self._matcher.match(snapshot.nodes, hosts)), snapshot.nodes
        matched = {node: (host.id, host.name) for node, host in self._hosts.items()}
        before, taken = self._taken if matched == self._matched else {}, {}
        by_node: dict[str, list[Run]] = {node: [] for node in matched}
        for job in (*sorted(snapshot.ended.values(), key=lambda each: each.end or 0), *snapshot.running.values()):
            known = before.get(key := _key(job))
            if known is None or known[0] is not job:
                known = job, list(self._runs(job, key, now))
                self._enter(job, key, now)
            taken[key] = known
            for node, run in known[1]:
                by_node[node].append(run)
            yield
        self._taken, self._matched = taken, matched
        self.runs = {matched[node][0]: tuple(runs) for node, runs in by_node.items()}
        self._recent.end_slurm_jobs(now, but=taken)

    def add_unseen_devices(self, view: FleetView) -> Steps[None]:
        """A job has its cards even if no view showed it on them, as when it started and ended between two looks."""
        while self._fresh:
            if (job := self._recent.jobs.get(key := self._fresh.pop())) and key in self._taken:
                seen = {host for host, _ in job.devices}
                for node, run in self._taken[key][1]:
                    host = self._hosts[node]
                    for device in host.devices if host.name not in seen else ():
                        if run.holds(device.identity.device):
                            job.hold(host.name, device, view.time, assumed=run.workload.assumed)
                            self._recent.changed(job, [host.name])
            yield

    def problems(self, now: float) -> Iterator[str]:
        snapshot = self.snapshot
        if snapshot.error:
            if snapshot.last_good is None:
                effect = "its jobs are not known, so no device counts as free"
            else:
                effect = f"its jobs are {format_duration(max(0, round(now - snapshot.last_good)))} old"
            yield f"Slurm cannot be read, and {effect}: {snapshot.error}"
        if snapshot.problems:
            yield f"some of Slurm's reply cannot be read, and stays as it last was: {listed(snapshot.problems)}"
        if nodes := self._matcher.unmatched:
            yield (
                f"Slurm's jobs cannot be shown on nodes that match no host, or several: {listed(nodes)}; "
                "scrape each one, and set its target's `host` label to the node's name"
            )

    def _runs(self, job: SlurmJob, key: str, now: float) -> Iterator[tuple[str, Run]]:
        whole = Workload("", "", "", job.id, "", job.user, job.account, run=key)
        part, late = whole._replace(assumed=True), max(LATE_SECONDS, self.config.refresh_interval)
        # It has started by now, even if Slurm's clock is ahead.
        times = min(job.start, now), math.inf if job.end is None else min(job.end, now)
        for each in _held(job):
            if each.node in self._hosts:
                workload, devices = (whole, None) if each.whole_node else (part, _indexes(each.devices))
                yield each.node, Run(workload, str(job.key.number), devices, *times, late, job.state in _FAILED)

    def _enter(self, job: SlurmJob, key: str, now: float) -> None:
        recent, held = self._recent, _held(job)
        known = recent.jobs.get(key)
        if not held or (not known and job.end is not None and now >= job.end + KEPT_SECONDS):  # it is history
            return
        numbers = tuple(dict.fromkeys((str(job.key.number), job.parent_id)))
        known = known or recent.add(JobRecord(key, key, job.id, "", SLURM, job.start, aliases=numbers))
        hosts = [self._hosts.get(each.node) for each in held]
        known.facts = replace(
            known.facts,
            name=job.name,
            user=job.user,
            account=job.account,
            state=job.state,
            end=job.end,
            cluster=next((each.key.cluster for each in hosts if each), ""),
            hosts=tuple(host.name if host else each.node for each, host in zip(held, hosts, strict=True)),
            device_count=sum(map(self._cards, held)),
            failed_node=job.failed_node,
        )
        if job.end is not None:
            recent.end(known, job.end, job.state, now)
            known.drop_later_findings()
        recent.changed(known, known.facts.hosts)
        self._fresh.append(key)

    def _cards(self, held: Allocation) -> int:
        """Under MIG, Slurm counts slices."""
        host = self._hosts.get(held.node)
        if held.whole_node and host and host.devices and self._nodes[held.node].mig:
            return len(host.devices)
        return held.device_count or 1

    def _remembered(self, hosts: Iterable[HostView]) -> Steps[dict[str, tuple[Run, ...]]]:
        """After a restart, the stored jobs keep their cards until Slurm is heard."""
        by_name: dict[str, list[Run]] = {}
        for job in [each for each in self._recent.jobs.values() if each.of_slurm and each.facts.end is None]:
            for name, run in _stored_runs(job):
                by_name.setdefault(name, []).append(run)
            yield
        return {host.id: tuple(by_name[host.name]) for host in hosts if host.name in by_name}


def _stored_runs(job: TrackedJob) -> Iterator[tuple[str, Run]]:
    facts, places = job.facts, dict[tuple[str, bool], set[str]]()
    for device in job.devices.values():
        places.setdefault((device.host, device.assumed), set()).add(device.device)
    for (host, assumed), devices in places.items():
        workload = Workload("", "", "", facts.id, "", facts.user, facts.account, run=facts.key, assumed=assumed)
        yield host, Run(workload, facts.aliases[0], frozenset(devices), facts.start)
