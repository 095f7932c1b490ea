"""What to do next, as a pure function of the hosts, the schedulers' nodes and the stored intents.

1. A plan has at most one call. The nodes are read again before the next, so the cap counts what is really out.
2. An intent is stored before its call, and the node itself shows whether the call was made. So a plan that is cut
   short anywhere is simply made again.
3. A node is returned only on proof: each fault was seen to end, the host has been seen fit for the whole wait, and
   the site's own check has passed.
4. A push that had no credential proves neither a fault nor a repair.
5. A dry run takes nothing out, and still returns what this federator did take out.
"""

from collections.abc import Sequence
from dataclasses import replace

from federator.actions.intents import as_ours, follow_faults, follow_marks, new_intent, phrase
from federator.actions.plan import ActionPlan, Situation, Standing
from federator.model.actions import FaultSpell, Intent, Mark, NodeId, Note, Step, planned_marks
from federator.model.matching import Machine
from federator.model.schedulers import SchedulerNode

ANONYMOUS_REMEDY = "give Telegraf a token with the role push in --web-config"
_CLOCKS_APART_SECONDS = 120.0


def decide(situation: Situation) -> ActionPlan:
    return _Planner(situation).plan()


class _Planner:
    def __init__(self, situation: Situation) -> None:
        self._is = situation
        self._plan = ActionPlan(dict(situation.intents))
        # The machines under the cap: those that bear a mark, and those with the ones that are about to.
        self._marked: set[Machine] = set()
        self._counted: set[Machine] = set()

    def plan(self) -> ActionPlan:
        now, plan = self._is, self._plan
        places = sorted({*now.hosts, *now.intents})  # by name, so that the two of a pair choose alike
        listed = {place: node for place in places if (node := now.nodes.get(place.scheduler, {}).get(place.node))}
        nodes = {place: as_ours(node, now.intents.get(place)) for place, node in listed.items()}
        for place in places:
            if place in nodes:
                self._keep(place, self._review(place, nodes[place], now.hosts.get(place)))
            elif place.scheduler in now.nodes and place not in now.hosts:  # both the node and its host have gone
                self._keep(place, None)
        self._count(nodes)
        for place, node in nodes.items():
            if host := now.hosts.get(place):
                self._consider_return(place, node, host)
                if not self._adopts(place, node, host):
                    (self._consider_planned if host.planned else self._consider_taking)(place, node, host)
        return plan

    def _count(self, nodes: dict[NodeId, SchedulerNode]) -> None:
        now, intents = self._is, self._plan.intents
        marked = {host.key.machine for place, host in now.hosts.items() if place in nodes and nodes[place].ours}
        marked |= {
            each.host.machine
            for at, each in intents.items()
            if each.done and (at in nodes or at.scheduler not in now.nodes)
        }
        # A call that timed out may yet take effect, so it holds its place under the cap.
        due = {each.host.machine for at, each in intents.items() if at in nodes and _is_due(each)}
        planned = {host.key.machine for host in now.hosts.values() if host.planned}
        planned |= {each.host.machine for each in intents.values() if each.planned and not each.faults}
        self._plan.out, self._marked, self._counted = len(marked), marked - planned, (marked | due) - planned

    def _review(self, place: NodeId, node: SchedulerNode, host: Standing | None) -> Intent | None:
        now, intent = self._is, self._is.intents.get(place)
        if intent and (intent.uid != node.uid or (intent.dry_run and (node.ours or not now.dry_run))):
            intent = None
        if intent is None and host and node.ours:
            if not (host.faults or host.planned):
                self._strand(place, host, "a federator took it out for a fault that this one has no record of")
            elif not now.dry_run:  # the other of a pair has acted on what this one sees too
                intent = new_intent(place, node, host, host.faults, now.now)
        if intent is None:
            return None
        intent, notes = follow_marks(intent, node, now.now, planned=bool(host and host.planned))
        self._plan.notes += notes
        if host is None:  # nobody has seen a repair
            self._plan.stranded.update([place] if intent.done else [])
            return intent if intent.done or (intent.undone and intent.faults) else None
        key = host.key._replace(vendor=intent.host.vendor)
        intent = follow_faults(replace(intent, host=key, host_id=host.ids.get(key.vendor, intent.host_id)), host, now)
        if intent.done or host.faults or host.planned:
            return intent
        if intent.dry_run:
            unproven = host.anonymous_until >= intent.since or any(each.unwatched for each in intent.faults)
            return None if unproven else intent
        return intent if intent.undone and host.fit_since is None and not intent.planned else None

    def _consider_return(self, place: NodeId, node: SchedulerNode, host: Standing) -> None:
        intent, now = self._plan.intents.get(place), self._is
        if intent is None or host.faults or host.planned or not (intent.done or intent.dry_run):
            return
        self._plan.mended.add(place)
        if host.anonymous_until >= intent.since:
            self._strand(place, host, f"a push with no credential may have feigned its repair; {ANONYMOUS_REMEDY}")
        elif intent.faults:
            kinds = ", ".join(sorted({each.about[0] for each in intent.faults}))
            self._strand(place, host, f"{kinds} is no longer watched, which is not a repair")
        elif host.is_silenced and not intent.planned:
            self._hold(place, host, "it is under maintenance")
        elif host.fit_since is None or now.paused:
            self._hold(place, host, host.doubt or now.paused)
        elif now.now < host.fit_since + now.wait:
            self._plan.waiting[place] = "it has not been fit for long enough"
        else:
            self._return(intent, node, host)

    def _return(self, intent: Intent, node: SchedulerNode, host: Standing) -> None:
        place, plan = intent.place, self._plan
        reason = f"{'its maintenance is over' if intent.planned else 'it is repaired'}; it was: {intent.reason}"
        if intent.dry_run:
            wanted = self._is.wanted[place.scheduler]
            what = phrase(place, planned_marks(wanted) if intent.planned else wanted, make=False)
            plan.notes.append(Note(place, host.key, "dry_run", f"would {what}: {reason}"))
            self._keep(place, None)
        elif self._is.has_check and not intent.checked:
            plan.waiting[place] = "its return check " + (
                "waits for its jobs to end" if host.is_busy else "has not passed"
            )
            plan.to_check.update(() if host.is_busy else [place])
        elif node.why_stuck:
            plan.stuck.add(place)
            self._hold(place, host, node.why_stuck)
        else:
            self._take_step(Step(place, min(intent.done), False, reason))

    def _adopts(self, place: NodeId, node: SchedulerNode, host: Standing) -> bool:
        """Give our reason to a drain that the gate's answer caused. It is out already, so no cap or wait applies."""
        now, outage, marks = self._is, node.outage, self._is.wanted[place.scheduler]
        if not (marks and host.refused and outage and outage.cause == "prolog"):
            return False
        first, last = host.refused
        if not first - _CLOCKS_APART_SECONDS <= (outage.since or now.now) <= last + _CLOCKS_APART_SECONDS:
            return False
        faults = [each for each in host.faults if each.id not in host.anonymous_faults]
        if now.dry_run or now.paused or host.objection or (host.faults and not faults and not host.planned):
            return False
        self._take(new_intent(place, node, host, faults, now.now), marks)
        self._counted.update(() if host.planned else [host.key.machine])
        return True

    def _consider_planned(self, place: NodeId, node: SchedulerNode, host: Standing) -> None:
        now, intent = self._is, self._plan.intents.get(place)
        marks = [mark for mark in planned_marks(now.wanted[place.scheduler]) if mark not in node.ours | node.barred]
        if not marks or (intent and (intent.dry_run or (intent.planned and intent.undone))):
            return
        if objection := host.objection or now.paused:
            self._refuse(place, host, f"is not taken out: {objection}")
        else:
            self._take(new_intent(place, node, host, host.faults, now.now), marks)

    def _consider_taking(self, place: NodeId, node: SchedulerNode, host: Standing) -> None:
        now, intent, machine = self._is, self._plan.intents.get(place), host.key.machine
        if intent and intent.planned and host.faults:
            self._keep_out_for_fault(intent, node, host)
            return
        excused = {each.identity for each in intent.excused} if intent else ()
        faults = [each for each in host.faults if FaultSpell.of(each).identity not in excused]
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
        elif (
            machine not in self._marked and len(self._marked if machine in self._counted else self._counted) >= now.cap
        ):
            self._plan.held_back.add(place)
            self._refuse(place, host, f"is not taken out: max_hosts allows {now.cap} out at once")
        elif not (now.dry_run and node.ours):
            self._take(new_intent(place, node, host, faults, now.now), marks)
            self._counted.add(machine)

    def _keep_out_for_fault(self, intent: Intent, node: SchedulerNode, host: Standing) -> None:
        """Its maintenance is over, and it has a fault. The reason must say so, or someone would return it."""
        now = self._is
        reason = new_intent(intent.place, node, host, host.faults, now.now).reason
        marks = planned_marks(sorted(intent.done))
        if now.dry_run or not marks or (not now.paused and self._take_step(Step(intent.place, marks[0], True, reason))):
            self._keep(intent.place, replace(intent, planned=False, reason=reason))

    def _take(self, new: Intent, marks: Sequence[Mark]) -> None:
        """Make the first of the marks. An intent that is under way goes on, with its reason."""
        place, old = new.place, self._plan.intents.get(new.place)
        if self._is.dry_run:
            if not (old and old.done):
                what = f"would {phrase(place, marks, make=True)}: {new.reason}"
                self._plan.notes.append(Note(place, new.host, "dry_run", what))
                self._keep(place, replace(new, dry_run=True))
            return
        if old and (old.undone or not (old.done or old.reason == new.reason)):
            old = replace(new, faults=old.faults, done=old.done, out_since=old.out_since if old.done else None)
        if self._take_step(Step(place, marks[0], True, (old or new).reason)):
            self._keep(place, old or new)

    def _take_step(self, step: Step) -> bool:
        if self._plan.step is None and step.place not in self._is.resting:
            self._plan.step = step
        return self._plan.step is step

    def _keep(self, place: NodeId, intent: Intent | None) -> None:
        if intent:
            self._plan.intents[place] = intent
        else:
            self._plan.intents.pop(place, None)

    def _refuse(self, place: NodeId, host: Standing, what: str) -> None:
        self._plan.refusals.append(Note(place, host.key, "refused", f"{place.scheduler} node {place.node} {what}"))

    def _hold(self, place: NodeId, host: Standing, why: str) -> None:
        self._plan.waiting[place] = why
        self._refuse(place, host, f"is not returned yet: {why}")

    def _strand(self, place: NodeId, host: Standing, why: str) -> None:
        self._plan.stranded.add(place)
        self._plan.waiting[place] = why
        self._refuse(place, host, f"stays out until a person returns it: {why}")


def _is_due(intent: Intent) -> bool:
    """Whether its node is out in a dry run, or is about to be."""
    return intent.dry_run or (bool(intent.faults) and not intent.undone)
