"""What federator asks of a scheduler."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from federator.model.actions import Mark, Note, SchedulerName, Step
from federator.model.schedulers import SchedulerNode

PREFIX = "federator:"  # starts each drain reason and condition message, and so tells ours from other people's


class ActionError(Exception):
    """The message gives the cause and the remedy."""


class Scheduler(Protocol):
    name: SchedulerName
    wanted: Sequence[Mark]

    @property
    def error(self) -> str:
        """Why it cannot be read, or told of an action."""

    async def run(self) -> None:
        """Its own work, if it has any."""

    async def nodes(self, *, fresh: bool) -> Mapping[str, SchedulerNode] | None:
        """None while they cannot be read. They are never from before this federator's last write."""

    async def carry_out(self, step: Step, node: SchedulerNode) -> bool:
        """False if the node has changed since it was read, and so nothing was done. Raises ActionError."""

    async def announce(self, note: Note, node: SchedulerNode) -> None:
        """Tell the scheduler's own users of an action."""
