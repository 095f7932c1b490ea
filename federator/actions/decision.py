"""What to do next, as a pure function of the hosts, the schedulers' nodes and the stored intents.

1. A plan has at most one call. The nodes are read again before the next, so the cap counts what is really out.
2. An intent is stored before its call, and the node itself shows whether the call was made. So a plan that is cut
   short anywhere is simply made again.
3. A node is returned only on proof: each fault was seen to end, and the host has been seen fit for the whole wait.
4. A push that had no credential proves neither a fault nor a repair.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from federator.actions.plan import ActionPlan, Situation, Standing
from federator.model.actions import FaultSpell, Intent, Mark, NodeId, Note, Result, Step
from federator.model.findings import Finding
from federator.model.fitness import describe_faults
from federator.model.schedulers import SchedulerNode

_SAME_FAULT_SECONDS = 600.0
ANONYMOUS_REMEDY = "give Telegraf a token with the role push in --web-config"
_VERBS: dict[tuple[Mark, bool], tuple[str, str]] = {
    ("drain", True): ("drain", "drained"),
    ("drain", False): ("undrain", "undrained"),
    ("cordon", True): ("cordon", "cordoned"),
    ("cordon", False): ("uncordon", "uncordoned"),
    ("condition", True): ("set the condition of", "set the condition of"),
    ("condition", False): ("clear the condition of", "cleared the condition of"),
}


def phrase(place: NodeId, marks: Iterable[Mark], *, make: bool, past: bool = False) -> str:
    """Put into words the making or the removal of a node's marks."""
    return " and ".join(_VERBS[mark, make][past] for mark in sorted(marks)) + f" {place.scheduler} node {place.node}"


def after(intent: Intent, step: Step) -> tuple[Intent, Note]:
    """Return the intent as it is once the step's call has succeeded, and the note that tells of it."""
    done = intent.done | {step.mark} if step.make else intent.done - {step.mark}
    message = f"{phrase(step.place, [step.mark], make=step.make, past=True)}: {step.reason}"
    return replace(intent, done=done), Note(step.place, intent.host, "taken_out" if step.make else "returned", message)


def decide(situation: Situation) -> ActionPlan:
    return _Planner(situation).plan()


class _Planner:
    def __init__(self, situation: Situation) -> None:
        self._is = situation
        self._plan = ActionPlan(dict(situation.intents))

    def plan(self) -> ActionPlan:
        now, plan = self._is, self._plan
        places = sorted({*now.hosts, *now.intents})  # by name, so that the two of a pair choose alike
        nodes = {place: node for place in places if (node := now.nodes.get(place.scheduler, {}).get(place.node))}
        for place in places:
            if place in nodes:
                self._keep(place, self._review(place, nodes[place], now.hosts.get(place)))
            elif place.scheduler in now.nodes and place not in now.hosts:  # both the node and its host have gone
                self._keep(place, None)
        marked = {host.key.machine for place, host in now.hosts.items() if place in nodes and nodes[place].ours}
        marked |= {
            each.host.machine
            for place, each in plan.intents.items()
            if each.done and (place in nodes or place.scheduler not in now.nodes)
        }
        plan.out = len(marked)
        # A call that timed out may yet take effect, so it holds its place under the cap.
        counted = marked | {each.host.machine for at, each in plan.intents.items() if at in nodes and _is_due(each)}
        for place, node in nodes.items():
            if host := now.hosts.get(place):
                self._consider_return(place, node, host)
                self._consider_taking(place, node, host, marked, counted)
        return plan

    def _review(self, place: NodeId, node: SchedulerNode, host: Standing | None) -> Intent | None:
        """Bring the intent into line with what has happened to the node and to the faults."""
        intent = self._is.intents.get(place)
        if intent and (intent.uid != node.uid or (intent.dry_run and (node.ours or not self._is.dry_run))):
            intent = None
        if intent is None and host and node.ours:
            if host.faults:  # the other of a pair has acted on a fault that this one sees too
                intent = self._new_intent(place, node, host, host.faults)
            else:
                self._strand(place, host, "a federator took it out for a fault that this one has no record of")
        if intent is None:
            return None
        intent = self._follow_marks(intent, node)
        if host is None:  # nobody has seen a repair
            self._plan.stranded.update([place] if intent.done else [])
            return intent if intent.done or (intent.undone and intent.faults) else None
        key = host.key._replace(vendor=intent.host.vendor)
        intent = replace(intent, host=key, host_id=host.ids.get(key.vendor, intent.host_id))
        intent = _follow_faults(intent, host, self._is)
        if intent.done or host.faults:
            return intent
        if intent.dry_run:
            unproven = host.anonymous_until >= intent.since or any(each.unwatched for each in intent.faults)
            return None if unproven else intent
        return intent if intent.undone and host.fit_since is None else None

    def _follow_marks(self, intent: Intent, node: SchedulerNode) -> Intent:
        if made := node.ours - intent.done:
            what = phrase(intent.place, made, make=True, past=True)
            self._note(intent, "taken_out", f"found that a federator has {what}: {intent.reason}")
        if (gone := intent.done - node.ours) and intent.faults:
            what = f"someone undid or took over federator's {' and '.join(sorted(gone))}"
            where = f"{intent.place.scheduler} node {node.name}"
            self._note(intent, "overridden", f"{what} of {where}; it is left alone until there is a new fault")
            intent = replace(intent, undone=intent.undone | gone, excused=intent.faults)
        elif gone:
            what = phrase(intent.place, gone, make=False, past=True)
            self._note(intent, "returned", f"found that someone has {what}, after its repair")
        return replace(intent, done=node.ours)

    def _consider_return(self, place: NodeId, node: SchedulerNode, host: Standing) -> None:
        intent, now = self._plan.intents.get(place), self._is
        if intent is None:
            return
        if "cordon" in intent.undone and "condition" in node.ours:
            # Or draino and medik8s would take the node out again, against the person's will.
            self._remove(intent, host, ["condition"], "a person uncordoned it")
        elif host.faults or not (intent.done or intent.dry_run):
            return
        elif host.anonymous_until >= intent.since:
            self._strand(place, host, f"a push with no credential may have feigned its repair; {ANONYMOUS_REMEDY}")
        elif intent.faults:
            kinds = ", ".join(sorted({each.about[0] for each in intent.faults}))
            self._strand(place, host, f"{kinds} is no longer watched, which is not a repair")
        elif host.fit_since is None:
            self._refuse(place, host, f"is not returned yet: {host.doubt}")
        elif now.now >= host.fit_since + now.wait:
            self._remove(intent, host, sorted(intent.done or now.wanted[place.scheduler]), "it is repaired")

    def _remove(self, intent: Intent, host: Standing, marks: Sequence[Mark], why: str) -> None:
        place, reason = intent.place, f"{why}; it was: {intent.reason}"
        if self._is.paused:
            self._refuse(place, host, f"is not returned yet: {self._is.paused}")
        elif self._is.dry_run:
            note = Note(place, host.key, "dry_run", f"would {phrase(place, marks, make=False)}: {reason}")
            (self._plan.notes if intent.dry_run else self._plan.refusals).append(note)
            self._keep(place, None if intent.dry_run else intent)
        else:
            self._take_step(Step(place, marks[0], False, reason))

    def _consider_taking(
        self,
        place: NodeId,
        node: SchedulerNode,
        host: Standing,
        marked: set[tuple[str, str]],
        counted: set[tuple[str, str]],
    ) -> None:
        now, intent, machine = self._is, self._plan.intents.get(place), host.key.machine
        excused = {each[:2] for each in intent.excused} if intent else ()
        faults = [each for each in host.faults if (each.id, each.since) not in excused]
        missing = [mark for mark in now.wanted[place.scheduler] if mark not in node.ours]
        if not missing or (intent and intent.dry_run) or all(now.now < each.since + now.wait for each in faults):
            return
        marks = [mark for mark in missing if mark not in node.barred]
        faults = [each for each in faults if each.id not in host.anonymous_faults]
        if not marks:
            if not node.ours:
                self._refuse(place, host, f"is left as it is: {node.why_barred}")
                self._keep(place, intent if intent and intent.undone else None)
        elif objection := host.objection or now.paused:
            self._refuse(place, host, f"is not taken out: {objection}")
        elif all(now.now < each.since + now.wait for each in faults):
            self._plan.unproven.add(place)
            why = f"a push with no credential may have raised its fault; {ANONYMOUS_REMEDY}"
            self._refuse(place, host, f"is not taken out: {why}")
        elif machine not in marked and len(marked if machine in counted else counted) >= now.cap:
            self._plan.held_back.add(place)
            self._refuse(place, host, f"is not taken out: max_hosts allows {now.cap} out at once")
        elif now.dry_run:
            if not node.ours:
                intent = replace(self._new_intent(place, node, host, faults), dry_run=True)
                self._note(intent, "dry_run", f"would {phrase(place, marks, make=True)}: {intent.reason}")
                self._keep(place, intent)
                counted.add(machine)
        else:
            new = self._new_intent(place, node, host, faults)
            if intent is None or intent.undone or not (intent.done or intent.reason == new.reason):
                intent = replace(new, faults=intent.faults, done=intent.done) if intent else new
            if self._take_step(Step(place, marks[0], True, intent.reason)):
                self._keep(place, intent)
            counted.add(machine)

    def _new_intent(self, place: NodeId, node: SchedulerNode, host: Standing, causes: Sequence[Finding]) -> Intent:
        faults, key = tuple(map(FaultSpell.of, host.faults)), host.key._replace(vendor=causes[0].host.vendor)
        number = host.ids.get(key.vendor, "")
        return Intent(place, key, describe_faults(causes), self._is.now, faults, node.uid, host_id=number)

    def _take_step(self, step: Step) -> bool:
        if self._plan.step is None and step.place not in self._is.resting:
            self._plan.step = step
        return self._plan.step is step

    def _keep(self, place: NodeId, intent: Intent | None) -> None:
        if intent:
            self._plan.intents[place] = intent
        else:
            self._plan.intents.pop(place, None)

    def _note(self, intent: Intent, result: Result, message: str) -> None:
        self._plan.notes.append(Note(intent.place, intent.host, result, message))

    def _refuse(self, place: NodeId, host: Standing, what: str) -> None:
        self._plan.refusals.append(Note(place, host.key, "refused", f"{place.scheduler} node {place.node} {what}"))

    def _strand(self, place: NodeId, host: Standing, why: str) -> None:
        self._plan.stranded.add(place)
        self._refuse(place, host, f"stays out until a person returns it: {why}")


def _is_due(intent: Intent) -> bool:
    """Whether its node is out in a dry run, or is about to be."""
    return intent.dry_run or (bool(intent.faults) and not intent.undone)


def _follow_faults(intent: Intent, host: Standing, now: Situation) -> Intent:
    """An open fault stands in for an earlier one about the same thing, whose end nobody saw."""
    opened = list(map(FaultSpell.of, host.faults))
    about = {each.about for each in opened}
    unrepaired = [
        each._replace(unwatched=True)
        for each in intent.faults
        if each.about not in about and (each.unwatched or each.id not in now.repaired)
    ]
    # The loss of a card soon after its XID 79 is no new fault. Another error code always is.
    began = {each.id: each.since for each in intent.excused}
    followers = [
        FaultSpell.of(each)
        for each in host.faults
        if each.incident in began
        and each.id not in began
        and not each.code
        and each.since <= began[each.incident] + _SAME_FAULT_SECONDS
    ]
    return replace(intent, faults=(*unrepaired, *opened), excused=(*intent.excused, *followers))
