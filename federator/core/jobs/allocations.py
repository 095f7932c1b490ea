"""Put one scheduler's jobs on the fleet's hosts, and among the recent jobs."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

from federator.config.schedulers import SchedulerTraits
from federator.core.jobs.contradictions import Contradictions
from federator.core.jobs.job import TrackedJob
from federator.core.jobs.numbering import Holdings, Numbering, Order, possible_orders
from federator.core.jobs.recent import KEPT_SECONDS, RecentJobs
from federator.core.jobs.streaks import cards_of_others, streaks
from federator.core.placement import Run
from federator.formats.text import first_few
from federator.formats.units import format_duration
from federator.model.jobs import FAILED_STATES, LATE_SECONDS, JobRecord, Streak
from federator.model.matching import NodeMatcher
from federator.model.schedulers import Allocation, ScheduledJob, SchedulerNode, SchedulerSnapshot
from federator.model.views import FleetView, HostView
from federator.profiles.devices import Workload
from federator.steps import Steps

_FAILED = FAILED_STATES | {"UNKNOWN"}
_CONTRADICTION_SECONDS = 120.0  # beyond one refresh


@lru_cache(maxsize=1024)
def _indexes(devices: tuple[int, ...], order: Order | None) -> frozenset[str]:
    return frozenset(order[each] if order and each < len(order) else str(each) for each in devices)


class Allocations:
    def __init__(self, name: str, traits: SchedulerTraits, recent: RecentJobs, matcher: NodeMatcher) -> None:
        self.traits = traits
        self.snapshot = SchedulerSnapshot()
        self.runs: Mapping[str, tuple[Run, ...]] = {}  # by the host's id, for each host that is one of its nodes
        self.is_current = False  # `runs` come from the scheduler, and not from the stored jobs
        self._name, self._recent = name, recent
        self._matcher, self._contradictions = matcher, Contradictions()
        self._hosts: Mapping[str, HostView] = {}  # by node
        self._unmatched: Sequence[str] = ()
        self.numbering = Numbering()
        self._matched: Mapping[str, tuple[str, str, Order | None]] = {}  # by node: its host's id, name and order
        self._holdings: dict[str, Holdings] = {}  # by the id of each host whose cards have two possible orders
        self._failing: list[str] = []  # the nodes that fail several users' jobs
        self._taken: dict[str, tuple[ScheduledJob, list[tuple[str, Run]]]] = {}  # by key, with its run on each node
        self._fresh: list[str] = []  # the keys of the jobs that have changed

    @property
    def is_old(self) -> bool:
        return bool(self.snapshot.error) or self.snapshot.last_good is None

    def hear(self, snapshot: SchedulerSnapshot) -> None:
        """Keep the snapshot. If a first attempt fails, as it may after a reload, the jobs that were known stay."""
        self.snapshot = snapshot if snapshot.last_good is not None else replace(self.snapshot, error=snapshot.error)

    def take(self, hosts: Sequence[HostView], now: float) -> Steps[None]:
        """Bring `runs` and the recent jobs up to date with the snapshot."""
        snapshot, nodes = self.snapshot, self.snapshot.nodes
        if snapshot.last_good is None:
            self.runs = yield from self._remembered(hosts)
            return
        machines = yield from self._matcher.match(nodes, hosts, snapshot.discovered)
        self._hosts = found = {node: one for node, own in machines.items() if (one := _host_of(own, nodes[node]))}
        self._unmatched = sorted(name for name, n in nodes.items() if n.devices and not n.offline and name not in found)
        matched = {node: (host.id, host.name, self.numbering.order_of(host)) for node, host in found.items()}
        changed = {node for node in {*matched, *self._matched} if matched.get(node) != self._matched.get(node)}
        before, taken, self._matched = self._taken, {}, matched
        ended = sorted(snapshot.ended.values(), key=lambda each: each.end or 0)
        yield
        by_node: dict[str, list[Run]] = {node: [] for node in matched}
        for job in (*ended, *snapshot.running.values()):
            known = before.get(key := str(job.key))
            if known is None or known[0] is not job or (changed and any(e.node in changed for e in job.allocations)):
                known = job, self._enter(job, snapshot, now)
            taken[key] = known
            for node, run in known[1]:
                by_node[node].append(run)
            yield
        self._taken, self.is_current = taken, True
        self._note_streaks(ended, by_node)
        self._note_holdings({node: runs for node, runs in by_node.items() if len(possible_orders(found[node])) > 1})
        self.runs = {matched[node][0]: tuple(runs) for node, runs in by_node.items()}
        self._recent.end_unlisted(self._name, now, taken)

    def look(self, view: FleetView) -> Steps[None]:
        """Give jobs the cards that no view showed them on, as when one came and went between two looks."""
        while self._fresh:
            if (job := self._recent.jobs.get(key := self._fresh.pop())) and key in self._taken:
                seen = {host for host, _ in job.devices}
                for node, run in self._taken[key][1]:
                    if (host := self._hosts.get(node)) and host.name not in seen:
                        for device in (each for each in host.devices if run.holds(each.identity.device)):
                            job.hold(host.name, device, view.time, assumed=run.workload.assumed)
                            self._recent.changed(job, [host.name])
            yield
        hosts = [] if self.is_old else [each for each in view.hosts if self.runs.get(each.id)]
        if self._holdings:
            held = {host: self._holdings[host.id] for host in hosts if host.id in self._holdings}
            self.numbering.look(view, held, self.snapshot.last_good or 0)
        wait = self.traits.refresh_interval + _CONTRADICTION_SECONDS
        yield from self._contradictions.look(view, hosts, self._recent, wait)

    def problems(self, now: float) -> Iterator[str]:
        snapshot, title = self.snapshot, self.traits.kind.title
        if snapshot.error:
            if snapshot.last_good is None:
                effect = "its jobs are not known, so no device counts as free"
            else:
                age = max(0, round(now - snapshot.last_good - snapshot.clock_ahead))
                effect = f"its jobs are {format_duration(age)} old"
            yield f"{title} cannot be read, and {effect}: {snapshot.error}"
        if snapshot.problems:
            yield f"some of {title}'s reply cannot be read, and stays as it last was: {first_few(snapshot.problems, 5)}"
        if self._unmatched:
            yield (
                f"{title}'s jobs cannot be shown on nodes that match no host, or several: "
                f"{first_few(self._unmatched, 5)}; scrape each one, and set its target's `host` label to its node"
            )
        if self._failing:
            yield f"several users' jobs fail one after another at their start on {first_few(self._failing, 5)}"
        if hosts := self._contradictions.found:
            yield (
                f"the busy devices contradict {title}'s indexes on {first_few(hosts, 5)}; "
                f"{self.traits.kind.index_remedy}, or have the exporter label each device with its job"
            )

    def _note_streaks(self, ended: Sequence[ScheduledJob], runs: Mapping[str, Sequence[Run]]) -> None:
        self._failing = []
        for node, run in streaks(ended):
            host = self._hosts.get(node)
            sole = [each for each in runs.get(node, ()) if not self._shares_cards(each)]
            for job in filter(None, (self._recent.jobs.get(str(each.key)) for each in run)):
                if not job.facts.streak or job.facts.streak.jobs < len(run):
                    taken = cards_of_others(job.facts, host, sole) if host else ()
                    job.facts = replace(job.facts, streak=Streak(host.name if host else node, len(run), taken))
                    self._recent.changed(job)
            if len({each.user for each in run}) > 1 and node not in self._failing:
                self._failing.append(node)

    def _shares_cards(self, run: Run) -> bool:
        return any(each.shared for each in self._taken[run.workload.run][0].allocations)

    def _note_holdings(self, runs: Mapping[str, Sequence[Run]]) -> None:
        """Only for the nodes on which every running job's indexes are known."""
        self._holdings = {}
        for node, own in runs.items():
            jobs = (self._taken[run.workload.run][0] for run in own if run.is_running)
            held = [each for job in jobs for each in job.allocations if each.node == node]
            if held and all(each.devices for each in held):
                last_end = max((run.end for run in own if not run.is_running), default=-math.inf)
                indexes = frozenset(index for each in held for index in each.devices)
                self._holdings[self._hosts[node].id] = Holdings(indexes, last_end + LATE_SECONDS)

    def _enter(self, job: ScheduledJob, snapshot: SchedulerSnapshot, now: float) -> list[tuple[str, Run]]:
        """Record a job that is new or has changed. Returns its run on each node that has a host."""
        recent, key, number = self._recent, str(job.key), str(job.key.number)
        known, held = recent.jobs.get(key), [each for each in job.allocations if each.device_count or each.shared]
        start = known.facts.start if known else job.key.start + snapshot.clock_ahead
        end = None if job.end is None else job.end + snapshot.clock_ahead
        if held and (known or end is None or now < end + KEPT_SECONDS):  # or it is history already
            aliases = tuple(dict.fromkeys((number, job.group or job.id)))
            known = known or recent.add(JobRecord(key, key, job.id, "", self._name, start, aliases=aliases))
            hosts = [self._hosts.get(each.node) for each in held]
            known.facts = replace(
                known.facts,
                name=job.name,
                user=job.user,
                account=job.account,
                state=job.state,
                end=end,
                cluster=next((each.key.cluster for each in hosts if each), ""),
                hosts=tuple(host.name if host else each.node for each, host in zip(held, hosts, strict=True)),
                device_count=sum(self._cards(each, snapshot) for each in held),
                failed_node=job.failed_node,
                guessed=tuple(self._hosts[each.node].name for each in held if self._is_guess(each)),
            )
            if end is not None:
                recent.end(known, end, job.state, now)
            recent.changed(known, known.facts.hosts)
            self._fresh.append(key)
        whole = Workload("", "", "", job.id, "", job.user, job.account, run=key)
        # It has started by now, even if the scheduler's clock is ahead.
        times = min(start, now), math.inf if end is None else min(end, now)
        run = Run(whole, number, None, *times, max(LATE_SECONDS, self.traits.refresh_interval), job.state in _FAILED)
        return [(each.node, self._narrowed(run, each)) for each in held if each.node in self._hosts]

    def _is_guess(self, held: Allocation) -> bool:
        return held.node in self._hosts and not (held.whole_node or (held.devices and self._matched[held.node][2]))

    def _narrowed(self, run: Run, held: Allocation) -> Run:
        """Return the run on just the cards that it holds on one node."""
        if held.whole_node:
            return run
        workload = run.workload._replace(assumed=True) if self._is_guess(held) else run.workload
        return run._replace(workload=workload, devices=_indexes(held.devices, self._matched[held.node][2]))

    def _cards(self, held: Allocation, snapshot: SchedulerSnapshot) -> int:
        """Count the cards of an allocation, where the scheduler may have counted their slices."""
        host = self._hosts.get(held.node)
        if held.whole_node and host and host.devices and snapshot.nodes[held.node].sliced:
            return len(host.devices)
        return held.device_count or 1

    def _remembered(self, hosts: Sequence[HostView]) -> Steps[dict[str, tuple[Run, ...]]]:
        """Return the runs of the stored jobs, which keep their cards after a restart until the scheduler is heard."""
        by_name: dict[str, list[Run]] = {}
        for job in self._recent.running_under(self._name):
            for name, run in _stored_runs(job):
                by_name.setdefault(name, []).append(run)
            yield
        return {host.id: tuple(by_name[host.name]) for host in hosts if host.name in by_name}


def _host_of(hosts: Sequence[HostView], node: SchedulerNode) -> HostView | None:
    """Of a machine's hosts, one for each vendor, return the one whose devices the scheduler hands out."""
    if len(hosts) > 1:
        hosts = [each for each in hosts if each.devices]
    if len(hosts) > 1:
        hosts = [each for each in hosts if len(each.devices) == node.devices]
    return hosts[0] if len(hosts) == 1 else None


def _stored_runs(job: TrackedJob) -> Iterator[tuple[str, Run]]:
    facts, places = job.facts, dict[tuple[str, bool], set[str]]()
    for device in job.devices.values():
        places.setdefault((device.host, device.assumed), set()).add(device.device)
    for (host, assumed), devices in places.items():
        workload = Workload("", "", "", facts.id, "", facts.user, facts.account, run=facts.key, assumed=assumed)
        yield host, Run(workload, facts.aliases[0], frozenset(devices), facts.start, trusted_until=job.trusted_until)
