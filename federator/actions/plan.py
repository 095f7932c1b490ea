"""What a decision is made from, and what it gives."""

import math
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field

from federator.model.actions import Intent, Mark, NodeId, Note, Step
from federator.model.findings import Finding, Maintenance
from federator.model.identity import HostKey
from federator.model.schedulers import SchedulerNode


@dataclass(frozen=True, slots=True)
class Standing:
    """What the views say of one machine."""

    key: HostKey
    ids: Mapping[str, str]  # of its hosts, by vendor
    faults: Sequence[Finding] = ()
    objection: str = ""  # why it must not be taken out now
    doubt: str = ""  # why it must not be returned now, though it has no fault
    fit_since: float | None = None
    anonymous_faults: Container[str] = ()  # the ids of those that a push with no credential may have raised
    anonymous_until: float = -math.inf  # until when such a push had a say in the machine
    planned: Maintenance | None = None  # if that is to drain it
    is_busy: bool = False  # a job is on it
    is_silenced: bool = False  # it is fit, and under maintenance that does not drain
    refused: tuple[float, float] | None = None  # when the gate first and last called it unfit, lately


@dataclass(frozen=True, slots=True)
class Situation:
    now: float
    wait: float
    dry_run: bool
    cap: int
    wanted: Mapping[str, Sequence[Mark]]  # in the order to make them
    nodes: Mapping[str, Mapping[str, SchedulerNode]]  # of the schedulers that can be read now
    hosts: Mapping[NodeId, Standing]  # those that are served, and have a fault, maintenance, a mark or an intent
    intents: Mapping[NodeId, Intent]
    repaired: Container[str] = ()  # the ids of findings that were seen to end
    paused: str = ""  # why nothing at all may be done
    resting: Container[NodeId] = ()  # a call for these failed a moment ago
    has_check: bool = False  # a node must pass the site's own check before it returns


@dataclass(slots=True)
class ActionPlan:
    intents: dict[NodeId, Intent] = field(default_factory=dict)  # all of them, to be stored before the step
    step: Step | None = None
    notes: list[Note] = field(default_factory=list)
    refusals: list[Note] = field(default_factory=list)  # given again for as long as they stand
    held_back: set[NodeId] = field(default_factory=set)  # by the cap
    unproven: set[NodeId] = field(default_factory=set)  # left in service, as their faults rest on anonymous pushes
    stranded: set[NodeId] = field(default_factory=set)  # out of service until a person returns them
    stuck: set[NodeId] = field(default_factory=set)  # their scheduler has them out for a reason of its own too
    mended: set[NodeId] = field(default_factory=set)  # still out, with no fault and no maintenance
    to_check: set[NodeId] = field(default_factory=set)  # those of them whose return check is due
    waiting: dict[NodeId, str] = field(default_factory=dict)  # why each of them is not returned
    out: int = 0  # hosts that bear a mark
