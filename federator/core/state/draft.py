"""What the stages have done since the last commit, and which hosts still need work."""

from enum import IntEnum

from federator.core.state.host import Host
from federator.model.changes import Write
from federator.model.findings import NOBODY, Author, Event, Finding, StoredFinding
from federator.model.identity import NO_IDENTITY
from federator.model.records import CardRecord
from federator.profiles.devices import Workload


class Need(IntEnum):
    """How much must be done for a host. Each includes those before it."""

    CHECK = 0  # fill its rows from its pages, and run the checks
    JUDGE = 1  # settle its findings, and make its view
    ASSIGN = 2  # give its cards their workloads again
    BIND = 3  # connect its sources and cards to its rows again


class Draft:
    def __init__(self) -> None:
        self.needs: dict[Host, Need] = {}
        self.edited: dict[Host, None] = {}  # those whose records or findings may differ from the committed ones
        self.events: list[Event] = []  # the commit gives them their ids
        self.unlisted: list[StoredFinding] = []  # findings that have left their host for the history
        self.writes: list[Write] = []  # of the records that belong to no host
        self.folded = 0  # all the occurrences so far that got no finding of their own

    def want(self, host: Host, need: Need) -> None:
        if self.needs.get(host, -1) < need:
            self.needs[host] = need

    def edit(self, host: Host, need: Need = Need.JUDGE) -> None:
        self.edited[host] = None
        self.want(host, need)

    def clear(self) -> None:
        """Start afresh after a commit or a failure. The hosts that need work still do."""
        self.edited, self.events, self.unlisted, self.writes = {}, [], [], []

    def record(
        self, host: Host, event: str, message: str, time: float, card: CardRecord | None = None, author: Author = NOBODY
    ) -> None:
        """Add an event about the inventory, which also changes what the host's rows are about."""
        self.edit(host, Need.BIND)
        about = (card.id, card.identity) if card else ("", NO_IDENTITY)
        self.events.append(Event(0, time, host.record.key, event, message, *about, author=author))

    def record_finding(
        self,
        finding: Finding,
        event: str,
        time: float,
        message: str = "",
        *,
        workloads: tuple[Workload, ...] | None = None,
        duration: float | None = None,
        author: Author = NOBODY,
    ) -> None:
        """Add an event about a finding. The message and the workloads are the finding's, unless they are given."""
        about = finding.card, finding.identity, finding.kind, finding.id, finding.severity, finding.action, finding.link
        hit, words = finding.workloads if workloads is None else workloads, message or finding.evidence
        self.events.append(Event(0, time, finding.host, event, words, *about, finding.code, hit, duration, author))
