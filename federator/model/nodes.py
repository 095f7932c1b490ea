"""What a scheduler says of one node's use, and the one state that each host is given. Times are Unix seconds."""

from typing import Literal, NamedTuple

# Who took a node out. A power plan and a reservation count as a person's doing. The last three are the scheduler's own:
# a prolog failed, the node came up with less hardware than it should have, or it failed in some other way.
Cause = Literal["person", "federator", "prolog", "registration", "failure"]
StateName = Literal["in_service", "faulty", "out_of_use", "still_out"]


class Outage(NamedTuple):
    """Why a scheduler starts no job on a node. This is stored."""

    cause: Cause
    reason: str
    by: str = ""  # the person or the program, if the scheduler says
    since: float | None = None
    remedy: str = ""  # the command that ends it


class NodeReport(NamedTuple):
    """What a scheduler last said of a host's node. This is stored."""

    scheduler: str
    node: str
    outage: Outage | None = None
    unresponsive: bool = False
    booted: float | None = None  # by the node's own clock
    partitions: tuple[str, ...] = ()

    @property
    def is_drained(self) -> bool:
        """Whether it was taken out while it worked, so that someone may be working on it."""
        return self.outage is not None and self.outage.cause != "failure"


class OutOfService(NamedTuple):
    """What the actions have done to a host, or in a dry run would have."""

    scheduler: str
    reason: str
    since: float
    dry_run: bool
    waiting: str = ""  # why it is not returned yet, though it has no fault
    needs_person: bool = False  # the actions will not return it
    planned: bool = False  # it is for maintenance


class HostState(NamedTuple):
    """Whether jobs can run on a host, and if not, why."""

    name: StateName = "in_service"
    reason: str = ""
    by: str = ""
    since: float | None = None
    remedy: str = ""  # the command that returns it, where a person must


IN_SERVICE = HostState()
