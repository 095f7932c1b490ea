"""What the actions mean to do to a node, and what they did."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from federator.model.findings import Finding
from federator.model.identity import HostKey

# A change to a node that takes it out of service.
Mark = Literal["drain", "cordon", "condition"]
Result = Literal["taken_out", "returned", "overridden", "dry_run", "refused", "failed"]


def planned_marks(wanted: Sequence[Mark]) -> list[Mark]:
    """The marks for maintenance. A condition would have other controllers try to repair the node."""
    return [mark for mark in wanted if mark != "condition"]


class NodeId(NamedTuple):
    scheduler: str
    node: str


class FaultSpell(NamedTuple):
    """One spell of a finding. A finding that ends and opens again keeps its id, and has a new `since`."""

    id: str
    since: float
    about: tuple[str, str, str, str]  # the kind, card, link and code
    unwatched: bool = False  # it is no longer open, and nobody saw it repaired
    folded: int = 0  # how many further codes it counts

    @property
    def identity(self) -> tuple[str, float, int]:
        """What a new fault differs in."""
        return self.id, self.since, self.folded

    @classmethod
    def of(cls, finding: Finding) -> "FaultSpell":
        about = finding.kind, finding.card, finding.link, finding.code
        return cls(finding.id, finding.since, about, folded=len(finding.folded))


@dataclass(frozen=True, slots=True)
class Intent:
    """That federator means a node to be out. This is stored, before the scheduler is called."""

    place: NodeId
    host: HostKey
    reason: str
    since: float
    faults: tuple[FaultSpell, ...]  # those that are not repaired yet
    uid: str = ""
    done: frozenset[Mark] = frozenset()  # one that goes from the node after this was undone by a person
    undone: frozenset[Mark] = frozenset()
    excused: tuple[FaultSpell, ...] = ()  # those that were known when a person undid it
    dry_run: bool = False
    host_id: str = ""  # it stays through a change of name. Release 0.2 stored none.
    planned: bool = False  # it is for maintenance, and so outside the cap
    checked: bool = False  # its return check has passed, since its last fault or maintenance
    out_since: float | None = None  # when its first mark was made


class Step(NamedTuple):
    """One call to a scheduler."""

    place: NodeId
    mark: Mark
    make: bool  # or remove
    reason: str


class Note(NamedTuple):
    """One for the history."""

    place: NodeId
    host: HostKey
    result: Result
    message: str
