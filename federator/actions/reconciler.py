"""One round of the actions: read, decide, store the intent, call the scheduler, and account for it."""

from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple, Protocol

from federator.actions.decision import ANONYMOUS_REMEDY, decide
from federator.actions.intents import after, phrase
from federator.actions.plan import ActionPlan, Situation
from federator.actions.return_checks import ReturnChecks
from federator.actions.survey import Discovered, Nodes, Surveyor, seen_to_end
from federator.config.actions import ActionsConfig
from federator.core.step import Core
from federator.formats.text import first_few
from federator.model.actions import Intent, NodeId, Note, Result, Step
from federator.model.identity import HostKey
from federator.model.inputs import Input, Intents, Remark, ReturnCheckFailed
from federator.model.matching import Machine
from federator.model.nodes import OutOfService
from federator.model.schedulers import NodeList, SchedulerNode
from federator.schedulers.protocol import ActionError, Scheduler
from federator.system.backoff import Backoff
from federator.system.clock import Clock
from federator.system.errors import Guard
from federator.system.turns import paced

FIRST_RETRY_SECONDS = 2.0
LONGEST_RETRY_SECONDS = 300.0
_LISTED = 5
_REFUSAL_SECONDS = 900.0  # for how long an answer of the gate is remembered


class Door(Protocol):
    """The way to the core, and the time on its base."""

    fleet: Core
    clock: Clock

    def tell_now(self, *inputs: Input) -> None: ...


class _Failure(NamedTuple):
    message: str
    backoff: Backoff


@dataclass(slots=True)
class ActionState:
    """What outlasts a change of the config."""

    totals: Counter[tuple[str, Result]] = field(default_factory=Counter)
    standing: set[tuple[tuple[str, str], str]] = field(default_factory=set)  # refusals that have had their event
    refused: dict[Machine, tuple[float, float]] = field(default_factory=dict)  # as `Standing.refused`

    def note_unfit_answer(self, machine: Machine, now: float) -> None:
        self.refused[machine] = self.refused.get(machine, (now,))[0], now


class Reconciler:
    def __init__(
        self,
        config: ActionsConfig,
        schedulers: Mapping[str, Scheduler],
        door: Door,
        state: ActionState,
        save: Callable[[], Awaitable[None]],
        why_paused: Callable[[], str],
        discovered: Discovered,
    ) -> None:
        """`why_paused` gives the reason, if any, to touch nothing. A failed `save` must be one."""
        self.config = config
        self.schedulers = schedulers
        self.plan = ActionPlan()
        self.guard = Guard()
        self.checks = ReturnChecks(config, door.clock.now)
        self._door, self._state, self._save, self._why_held = door, state, save, why_paused
        self._jumped, self._settled_at = door.clock.jumped, 0.0
        self._surveyor = Surveyor(config, lambda: door.fleet.config.external_labels, discovered)
        self._failures: dict[NodeId, _Failure] = {}
        self._cap = 1
        self._discovered = discovered
        self._told: dict[str, Mapping[str, SchedulerNode] | None] = {}  # the nodes that the core last heard of
        self._store(door.fleet.intents)

    async def reconcile(self) -> bool:
        """Run one round. Returns whether it made a call, after which there may be more to do."""
        nodes = await self._read(None)
        await paced(self._surveyor.prepare(self._door.fleet.served(), nodes))
        self._take_checks()
        plan, lacking = self._decide(nodes)
        if plan.step:  # a person may have changed the node since it was read
            fresh = plan.step.place.scheduler
            plan, lacking = self._decide(nodes := await self._read(fresh))
            plan.step = plan.step if plan.step and plan.step.place.scheduler == fresh else None
        self.plan = plan
        self._store(plan.intents)
        # A check goes on while its scheduler cannot be read.
        self.checks.want(plan.to_check, {at for at in plan.intents if at in plan.mended or at.scheduler not in nodes})
        self._record_refusals(plan.refusals, lacking if len(nodes) == len(self.schedulers) else ())
        self._record(*plan.notes)
        for note in plan.notes:
            await self._announce(note, nodes[note.place.scheduler][note.place.node])
        # One that was due again and is not in this plan is no longer wanted.
        self._failures = {
            place: each
            for place, each in self._failures.items()
            if place in plan.intents and (plan.step or each.backoff.left() or place.scheduler not in nodes)
        }
        if plan.step is None:
            return False
        await self._save()
        if self._why_paused():
            return False
        return await self._carry_out(plan.step, nodes[plan.step.place.scheduler][plan.step.place.node])

    def is_failing(self, name: str) -> bool:
        calls_fail = any(place.scheduler == name for place in self._failures)
        own = (*self.guard.problems(), *self.checks.problems())
        return bool(self.schedulers[name].error or calls_fail or own)

    def problems(self) -> Iterator[str]:
        yield from self.guard.problems()
        for name, scheduler in self.schedulers.items():
            if scheduler.error:
                yield f"actions in {name} fail: {scheduler.error}"
        for failure in list(self._failures.values())[:_LISTED]:
            yield f"{failure.message}; it is tried again"
        yield from islice(self.checks.problems(), _LISTED)
        if self.plan.held_back:
            yield (
                f"actions are capped: max_hosts allows {self._cap} out at once, "
                f"so these stay in service with a fault: {_listed(self.plan.held_back)}"
            )
        if self.plan.unproven:
            yield (
                "actions never act on a push that had no credential, so these stay in service with a fault: "
                f"{_listed(self.plan.unproven)}; {ANONYMOUS_REMEDY}"
            )
        if self.plan.stranded:
            yield f"no repair was seen, so these stay out until a person returns them: {_listed(self.plan.stranded)}"

    def _why_paused(self) -> str:
        """A step of the clock would cut every wait short, so nothing is done for one whole wait after it."""
        now = self._door.clock.now()
        if self._jumped != self._door.clock.jumped:
            self._jumped, self._settled_at = self._door.clock.jumped, now + self.config.for_
        return self._why_held() or ("the system's clock was just set forward" if now < self._settled_at else "")

    async def _read(self, fresh: str | None) -> Nodes:
        read = {name: await each.nodes(fresh=name == fresh) for name, each in self.schedulers.items()}
        changed = [name for name, nodes in read.items() if nodes != self._told.get(name)]
        self._told = read
        if changed:  # so that a host's state follows an action at once
            self._door.tell_now(*(NodeList(name, read[name], self._discovered(name)) for name in changed))
        return {name: nodes for name, nodes in read.items() if nodes is not None}

    def _take_checks(self) -> None:
        for place, failure in self.checks.results():
            if (intent := self._door.fleet.intents.get(place)) and failure:
                self._door.tell_now(ReturnCheckFailed(intent.host_id, failure))
            elif intent:
                self._store({**self._door.fleet.intents, place: replace(intent, checked=True)})
                self._door.tell_now(Remark(intent.host, "return_check_passed", f"{place.node} passed its return check"))

    def _decide(self, nodes: Nodes) -> tuple[ActionPlan, list[HostKey]]:
        fleet, config, intents = self._door.fleet, self.config, self._door.fleet.intents
        now, views, paused = self._door.clock.now(), list(fleet.served()), self._why_paused()
        refused = self._state.refused = {
            at: t for at, t in self._state.refused.items() if now < t[1] + _REFUSAL_SECONDS
        }
        hosts, self._cap, lacking = self._surveyor.survey(views, nodes, intents, refused, now, paused=bool(paused))
        situation = Situation(
            now=now,
            wait=config.for_,
            dry_run=config.dry_run,
            cap=self._cap,
            wanted={name: each.wanted for name, each in self.schedulers.items()},
            nodes=nodes,
            hosts=hosts,
            intents=intents,
            repaired=seen_to_end(intents, hosts, views, fleet.events()) if intents else (),
            paused=paused,
            resting={place for place, each in self._failures.items() if each.backoff.left()},
            has_check=bool(config.return_check),
        )
        return decide(situation), lacking

    async def _carry_out(self, step: Step, node: SchedulerNode) -> bool:
        place, intent = step.place, self._door.fleet.intents[step.place]
        try:
            if not await self.schedulers[place.scheduler].carry_out(step, node):
                return False
        except ActionError as error:
            message, before = f"cannot {phrase(place, [step.mark], make=step.make)}: {error}", self._failures.get(place)
            backoff = (
                before.backoff if before else Backoff(FIRST_RETRY_SECONDS, LONGEST_RETRY_SECONDS, self._door.clock.now)
            )
            backoff.fail()
            self._failures[place] = _Failure(message, backoff)
            if before and before.message == message:
                self._state.totals[place.scheduler, "failed"] += 1
            else:
                self._record(Note(place, intent.host, "failed", message))
            return True
        self._failures.pop(place, None)
        if not step.make:  # a prolog that fails from now on does not fail for what the gate said before
            self._state.refused.pop(intent.host.machine, None)
        intent, note = after(intent, step, self._door.clock.now())
        await self._announce(note, node)  # first, so that after a kill the mark is found, and announced then
        self._store({**self._door.fleet.intents, place: intent})
        self._record(note)
        await self._save()
        return True

    async def _announce(self, note: Note, node: SchedulerNode) -> None:
        if note.result in ("taken_out", "returned"):
            await self.schedulers[note.place.scheduler].announce(note, node)

    def _store(self, intents: Mapping[NodeId, Intent]) -> None:
        plan = self.plan
        out_of_service = {
            each.host.machine: OutOfService(
                *(at.scheduler, each.reason, each.out_since or each.since, each.dry_run),
                waiting=plan.waiting.get(at, ""),
                needs_person=at in plan.stranded or at in plan.stuck,
                planned=each.planned,
            )
            for at, each in sorted(intents.items(), key=lambda item: not item[1].dry_run)
            if (each.done or each.dry_run) and at.scheduler in self.schedulers
        }
        self._door.tell_now(Intents(intents, out_of_service))

    def _record(self, *notes: Note) -> None:
        """Record the notes in one step of the core, since a storm may bring hundreds."""
        if notes:
            self._state.totals.update((each.place.scheduler, each.result) for each in notes)
            self._door.tell_now(*(Remark(each.host, f"action_{each.result}", each.message) for each in notes))

    def _record_refusals(self, refusals: Sequence[Note], lacking: Iterable[HostKey]) -> None:
        """Record each refusal as an event when it begins, and not on every round."""
        first = next(iter(self.schedulers))
        nowhere = f"it is not taken out: no node in {' or '.join(self.schedulers)} is clearly this host"
        notes = [*refusals, *(Note(NodeId(first, ""), key, "refused", nowhere) for key in lacking)]
        known, self._state.standing = self._state.standing, {(each.host.machine, each.message) for each in notes}
        self._record(*(each for each in notes if (each.host.machine, each.message) not in known))


def _listed(places: set[NodeId]) -> str:
    return first_few(sorted({place.node for place in places}), _LISTED)
