"""Bring a stored intent into line with what has happened to its node and to its faults."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from federator.actions.plan import Situation, Standing
from federator.model.actions import FaultSpell, Intent, Mark, NodeId, Note, Step
from federator.model.findings import Finding
from federator.model.fitness import describe_faults
from federator.model.schedulers import SchedulerNode

_SAME_FAULT_SECONDS = 600.0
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


def new_intent(place: NodeId, node: SchedulerNode, host: Standing, causes: Sequence[Finding], now: float) -> Intent:
    """Make the intent to have a node out: for its maintenance, or else for these faults."""
    key = host.key._replace(vendor=causes[0].host.vendor) if causes else host.key
    reason = describe_faults(causes) if causes else "its gate refused a job"
    reason = f"maintenance: {host.planned.reason}" if host.planned else reason
    faults, number = tuple(map(FaultSpell.of, host.faults)), host.ids.get(key.vendor, "")
    return Intent(place, key, reason, now, faults, node.uid, host_id=number, planned=bool(host.planned))


def after(intent: Intent, step: Step, now: float) -> tuple[Intent, Note]:
    """Return the intent as it is once the step's call has succeeded, and the note that tells of it."""
    done = intent.done | {step.mark} if step.make else intent.done - {step.mark}
    message = f"{phrase(step.place, [step.mark], make=step.make, past=True)}: {step.reason}"
    note = Note(step.place, intent.host, "taken_out" if step.make else "returned", message)
    return replace(intent, done=done, out_since=intent.out_since or now), note


def as_ours(node: SchedulerNode, intent: Intent | None) -> SchedulerNode:
    """Return the node with our marks still ours, if its scheduler has only written over their reason."""
    if intent and node.outage and node.outage.cause == "registration" and (own := intent.done & node.barred):
        return replace(node, ours=node.ours | own, barred=node.barred - own)
    return node


def follow_marks(intent: Intent, node: SchedulerNode, now: float, *, planned: bool) -> tuple[Intent, list[Note]]:
    """Take in the marks that others have made or removed. `planned` says that the host is under maintenance."""
    place, notes = intent.place, []
    if made := node.ours - intent.done:
        what = phrase(place, made, make=True, past=True)
        notes.append(Note(place, intent.host, "taken_out", f"found that a federator has {what}: {intent.reason}"))
        intent = replace(intent, out_since=intent.out_since or now)
    if (gone := intent.done - node.ours) and (intent.faults or planned):
        what = f"someone undid or took over federator's {' and '.join(sorted(gone))} of {place.scheduler} node"
        message = f"{what} {node.name}; it is left alone until there is a new fault"
        notes.append(Note(place, intent.host, "overridden", message))
        intent = replace(intent, undone=intent.undone | gone, excused=intent.faults, planned=planned)
    elif gone and gone <= node.barred:
        message = f"someone has taken over {place.scheduler} node {node.name}, so it is theirs to return"
        notes.append(Note(place, intent.host, "overridden", message))
    elif gone:
        what = phrase(place, gone, make=False, past=True)
        notes.append(Note(place, intent.host, "returned", f"found that someone has {what}, after its repair"))
    return replace(intent, done=node.ours), notes


def follow_faults(intent: Intent, host: Standing, now: Situation) -> Intent:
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
    checked = intent.checked and not (host.faults or host.planned)
    return replace(intent, faults=(*unrepaired, *opened), excused=(*intent.excused, *followers), checked=checked)
