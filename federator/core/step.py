"""The core's one door. Everything that changes the fleet is an input to `Core.step`, and time is its argument.

The same inputs at the same times always give the same changes. Every other member only reads.
"""

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np

from federator.config.fleet import FleetConfig
from federator.core.accounting.availability import Accounts
from federator.core.checks.urgency import Succession
from federator.core.directory import Directory
from federator.core.fleet import Fleet
from federator.core.history.recorder import Recorder
from federator.core.jobs.tracker import JobTracker
from federator.core.nodes import NodeTracker
from federator.core.state.draft import Need
from federator.core.state.host import Condition
from federator.core.views import outline, view_of
from federator.model.accounts import Account
from federator.model.actions import Intent, NodeId
from federator.model.changes import (
    ACCOUNTS,
    INTENTS,
    JOBS,
    PROGRESS,
    PUSHING_HOSTS,
    Changes,
    KnownToPush,
    Progress,
    Stored,
    Write,
)
from federator.model.findings import RETURN_CHECK_FAILED, Event, FindingKey, Window
from federator.model.inputs import (
    CatchUp,
    Clear,
    EndMaintenance,
    Forget,
    Gap,
    Input,
    Intents,
    Lag,
    Observed,
    Pushes,
    Remark,
    RemoveTarget,
    ReturnCheckFailed,
    Started,
    Stopping,
    TargetInfo,
)
from federator.model.schedulers import NodeList, SchedulerSnapshot
from federator.model.views import FleetView, HostView
from federator.relabel.shards import Shard
from federator.steps import Steps, finish

_ROUND_STEPS = 64  # of one round's work, in one step
_HOSTS_A_SECOND = 200  # at which a round goes through the fleet
_FEW_HOSTS = 20  # of which every change is followed at once
_LONG_PAUSE = 30.0  # between two steps. The service takes several in a second.
_PROGRESS_SECONDS = 60.0  # the most that a crash turns into unseen time

_Command = Clear | Forget | Window | EndMaintenance | ReturnCheckFailed
_Work = Iterator[Write | None]


@dataclass(slots=True)
class _Round:
    """Work that goes through the whole fleet now and then, a little in each step."""

    name: str
    begin: Callable[[], _Work]
    longest_rest: float
    work: _Work | None = None
    began: float = -math.inf
    has_inputs: bool = False  # since it began
    is_failing: bool = False


class Core:
    def __init__(
        self, config: FleetConfig, now: float, stored: Stored | None = None, shard: Shard | None = None
    ) -> None:
        stored = stored or Stored()
        self.now = now = max(now, stored.until)
        self.pushing_hosts: Collection[str] = (pushing := set[str](stored[PUSHING_HOSTS]))
        self.intents: Mapping[NodeId, Intent] = {each.place: each for each in stored[INTENTS].values()}
        self._pushing = pushing
        self._fleet = Fleet(config, stored, shard, now)
        self._nodes = NodeTracker()
        self._nodes.configure(config.node_sources)
        self._jobs = JobTracker(stored[JOBS].values(), self._nodes.matchers, now)
        self._jobs.configure(config)
        self._knows_holders = self._jobs.knows_holders  # as of the placements that the hosts have been given
        self._accounts = Accounts(stored[ACCOUNTS])
        self._progress = stored.until
        self._fleet.changes.writes += self._accounts.lose_sight(stored.until)
        self._job_round = _Round("following jobs", self._follow_jobs, 10.0)
        self._account_round = _Round("counting availability", self._count_availability, 1.0)

    def step(self, now: float, inputs: Sequence[Input] = ()) -> Changes:
        """Take in the inputs in their order, and let time pass. Many pages at once cost little more than one."""
        fleet, before = self._fleet, self.now
        if fleet.started and now > before + _LONG_PAUSE:
            self._end_rounds()
        self.now = max(now, before)
        for each in fleet.waiting.admit(inputs, self._find_urgent, self.now):
            # A page that is taken in must pass the checks, under the settings by which it was read.
            if fleet.unchecked and (not isinstance(each, Observed) or each.target in fleet.unchecked):
                self._guarded("judging pages", fleet.update)
            if isinstance(each, Observed):
                self._guarded("taking in a page", partial(fleet.observe, each.target, each.observation))
            else:
                self._take(each, before)
        is_sound = self._guarded("judging pages", fleet.update) & self._guarded("letting time pass", fleet.advance)
        more = bool(fleet.backlog or fleet.inventory.departed.expired(self.now))
        for each_round in (self._job_round, self._account_round) if fleet.started else ():
            each_round.has_inputs |= bool(inputs)
            more |= self._go_on(each_round)
        changes, fleet.changes = fleet.changes, Changes()
        if changes.writes or (self._accounts.current and self.now >= self._progress + _PROGRESS_SECONDS):
            self._progress = self.now
            changes.writes.append(PROGRESS.put("until", Progress(self.now)))
        changes.more = is_sound and (more or bool(fleet.backlog))
        return changes

    def _find_urgent(self, successions: Sequence[Succession]) -> list[bool]:
        try:
            return self._fleet.stages.urgency.find(successions)
        except Exception as error:  # noqa: BLE001 - every page is then judged
            self._fleet.fail("sorting out pages", error)
            return [True] * len(successions)

    def _guarded(self, name: str, work: Callable[[float], None]) -> bool:
        """Do the work, and return whether it succeeded. A failure is undone and reported, and the step goes on."""
        try:
            work(self.now)
        except Exception as error:  # noqa: BLE001 - the service must go on watching
            self._fleet.fail(name, error)
            return False
        return True

    def _take(self, given: Input, before: float) -> None:
        fleet = self._fleet
        try:
            if isinstance(given, _Command):
                self._obey(given)
                fleet.commit()
                fleet.update(self.now)
            else:
                self._set(given)
                self._note(given, before)
                fleet.commit()
        except Exception as error:  # noqa: BLE001 - one input must not harm the next
            fleet.fail(type(given).__name__, error)
        # A target's successor may be among the next inputs, and a new config concerns every host.
        fleet.defer()

    def _obey(self, command: _Command) -> None:
        inventory = self._fleet.inventory
        match command:
            case Clear():
                if host := inventory.hosts.by_id(command.host_id):
                    if self._fleet.waiting:  # errors on a page that waits came before the command
                        inventory.draft.want(host, Need.CHECK)
                        self._fleet.update(self.now)
                    self._fleet.stages.clear(host, command, self.now)
            case Forget():
                inventory.forget(command, self.now)
            case Window():
                inventory.schedule.start(command, self.now)
            case EndMaintenance():
                inventory.schedule.end(command.host, self.now, command.author)
            case ReturnCheckFailed(number, evidence):
                if host := inventory.hosts.by_id(number):
                    failed = Condition(FindingKey(RETURN_CHECK_FAILED), self.now, evidence)
                    inventory.lifecycle.record_occurrence(host, failed)

    def _set(self, given: Input) -> None:
        """Take in what is watched, and how."""
        fleet = self._fleet
        match given:
            case TargetInfo():
                fleet.inventory.add_target(given)
            case RemoveTarget(key):
                fleet.remove_target(key)
            case FleetConfig():
                fleet.configure(given, self.now)
                self._jobs.configure(given)
                self._nodes.configure(given.node_sources)
                self._knows_holders &= self._jobs.knows_holders
            case Started():
                fleet.start()
            case Pushes(name, known) if known != (name in self._pushing):
                (self._pushing.add if known else self._pushing.discard)(name)
                fleet.changes.writes.append(PUSHING_HOSTS.put(name, KnownToPush() if known else None))

    def _note(self, given: Input, before: float) -> None:
        """Take in what has happened outside."""
        fleet, writes = self._fleet, self._fleet.changes.writes
        match given:
            case Remark(host, event, message, author):
                fleet.inventory.draft.events.append(Event(0, self.now, host, event, message, author=author))
            case Intents(intents, out_of_service):
                changed = (at for at in sorted({*self.intents, *intents}) if self.intents.get(at) != intents.get(at))
                writes += [INTENTS.put("/".join(place), intents.get(place)) for place in changed]
                self.intents = intents
                fleet.inventory.take_actions(out_of_service)
            case SchedulerSnapshot():
                self._jobs.hear(given)
                self._nodes.hear(given.node_list)
            case NodeList():
                self._nodes.hear(given)
            case Gap(skipped):
                self._account_round.work = None
                writes += self._accounts.lose_sight(before)
                self._jobs.lose_sight()
                fleet.waiting.skip(skipped)
                for each in fleet.inventory.hosts if skipped else ():
                    each.skip(skipped)
            case CatchUp():
                self._end_rounds()
            case Stopping():
                self._progress, self._job_round.work = -math.inf, None
                writes += finish(self._jobs.take_changes(self.now, everything=True))

    def _end_rounds(self) -> None:
        """Take in now what the rounds have put off, or it would be dated after the pause, as in a replay."""
        for own in (self._job_round, self._account_round):
            while self._go_on(own, at_once=True) and not self._fleet.backlog:
                pass

    def _go_on(self, own: _Round, *, at_once: bool = False) -> bool:
        """Do a little of a round, if one is due. Returns whether it has more to do."""
        fleet, hosts = self._fleet, len(self._fleet.directory)
        rest = min(hosts / _HOSTS_A_SECOND, own.longest_rest) if hosts > _FEW_HOSTS and not at_once else 0
        if own.work is None and (own.has_inputs or self.now > own.began) and self.now >= own.began + rest:
            own.work, own.began, own.has_inputs = own.begin(), self.now, False
        if own.work is None or fleet.backlog:  # a round looks at views, so they must be up to date
            return own.work is not None
        try:
            done = list(islice(own.work, _ROUND_STEPS))
        except Exception as error:  # noqa: BLE001 - the next round starts afresh
            fleet.fail(own.name, error)
            own.work, own.is_failing = None, True
            return False
        fleet.changes.writes += filter(None, done)
        if len(done) < _ROUND_STEPS:
            own.work, own.is_failing = None, False
        # Time alone must not ask for the next step, or a real clock would keep the rounds going for ever.
        return own.work is not None or (own.has_inputs and not rest)

    def _count_availability(self) -> _Work:
        yield from self._accounts.look(self.served(), self.now)

    def _follow_jobs(self) -> _Work:
        placements = yield from self._jobs.placements(list(self.served()), self.now)
        for number, placement in placements.items():
            self._fleet.place(number, placement, self.now)
            yield None
        reports = yield from self._nodes.news(list(self.served()))
        for number, heard in reports.items():
            self._fleet.report_node(number, heard, self.now)
            yield None
        while self._fleet.backlog:
            yield None
        self._knows_holders = self._jobs.knows_holders
        yield from self._jobs.look(self.view())
        writes = yield from self._jobs.take_changes(self.now)
        self._fleet.changes.writes += writes

    @property
    def config(self) -> FleetConfig:
        return self._fleet.config

    @property
    def jobs(self) -> JobTracker:
        return self._jobs

    @property
    def history(self) -> Recorder | None:
        """The last hour's readings, unless the config turns them off."""
        return self._fleet.recorder

    @property
    def directory(self) -> Directory:
        return self._fleet.directory

    @property
    def maintenance(self) -> list[Window]:
        return list(self._fleet.inventory.schedule.windows.values())

    @property
    def coming_maintenance(self) -> list[Window]:
        return list(self._fleet.inventory.schedule.coming.values())

    @property
    def accounts(self) -> list[Account]:
        return list(self._accounts.current.values())

    @property
    def lag(self) -> Lag:
        return self._fleet.waiting.lag(self.now)

    @property
    def evicted_events(self) -> int:
        return self._fleet.events.evicted

    @property
    def folded_occurrences(self) -> int:
        return self._fleet.inventory.draft.folded

    def events(self) -> Iterator[Event]:
        """The history, the newest first."""
        return iter(self._fleet.events)

    def served(self) -> Iterator[HostView]:
        """The view of each host that is served."""
        return self._fleet.served()

    def retired(self, name: str = "", *, faulty: bool = False) -> Steps[list[HostView]]:
        """The hosts that are known and no longer served. With a name, or `faulty`, some others may be left out."""
        inventory = self._fleet.inventory
        found = [view_of(host, 0, ()) for host in inventory.hosts if host.record.retired]
        for number in inventory.departed.ids(name, faulty=faulty):
            if host := inventory.departed.peek(number):
                found.append(outline(host))
            yield
        return found

    def view(self) -> FleetView:
        """The whole fleet as the last step left it, with a copy of its readings."""
        config, (cells, readings) = self.config, self._fleet.table.copy()
        use, memory, allocated = map(readings["device"].column, ("utilization", "memory_used", "allocated"))
        unused = ~((use >= config.idle.utilization_below) | (memory >= config.idle.memory_below) | (allocated > 0))
        unused &= self._knows_holders
        measured = ~(np.isnan(use) & np.isnan(memory))
        served = frozenset(name for name, each in config.readings.items() if each.family)
        hosts = tuple(self.served())
        limits = self._fleet.stages.temperature_limits()
        out = frozenset(host.key.machine for host in hosts if host.state.name != "in_service")
        return FleetView(self.now, config, hosts, cells, readings, served, unused, measured, limits, out)

    def unmatched_overrides(self) -> Collection[int]:
        """The positions of the config's overrides that apply to no host or device."""
        return self._fleet.unmatched_overrides()

    def problems(self) -> Iterator[str]:
        failing = (each.name for each in (self._job_round, self._account_round) if each.is_failing)
        yield from (f"federator fails in {name}; please report it with the log" for name in failing)
        yield from self._nodes.problems()
