"""What federator asks of a scheduler: to read its nodes and jobs, and to mark its nodes."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pkgutil import resolve_name
from typing import Protocol

from federator.config.jobs import Config
from federator.config.schedulers import KINDS
from federator.model.actions import Mark, Note, Step
from federator.model.schedulers import SchedulerNode, SchedulerSnapshot
from federator.model.views import HostView

PREFIX = "federator:"  # starts each drain reason and condition message, and so tells ours from other people's

Heard = Callable[[SchedulerSnapshot], None]
ServedHosts = Callable[[], Iterable[HostView]]


class ActionError(Exception):
    """A call to a scheduler failed. The message gives the cause and the remedy."""


class Scheduler(Protocol):
    """Its constructor takes its own section of the config and its section under `actions`, and starts nothing.

    The jobs and the actions each have an instance, so that a change to the settings of one does not stop the other.
    """

    wanted: Sequence[Mark]  # the marks that take a node out, in the order to make them

    async def watch_jobs(self, heard: Heard, hosts: ServedHosts) -> None:
        """Hand on a snapshot after each refresh, until cancelled. A failure is a snapshot's `error`."""

    @property
    def error(self) -> str:
        """Why its nodes cannot be read, or it cannot be told of an action."""

    async def watch_nodes(self, *, dry_run: bool) -> None:
        """Do any work in the background that `nodes` needs. In a dry run it must change nothing by itself."""

    async def nodes(self, *, fresh: bool) -> Mapping[str, SchedulerNode] | None:
        """Return the nodes, or None while they cannot be read. They are never from before our last write."""

    async def carry_out(self, step: Step, node: SchedulerNode) -> bool:
        """Make or remove a mark. Returns False if the node has changed since it was read. Raises ActionError."""

    async def announce(self, note: Note, node: SchedulerNode) -> None:
        """Tell the scheduler's own users of an action."""


def open_scheduler(name: str, config: Config) -> Scheduler:
    """Import a scheduler's folder, and make an instance. A section that the config lacks has its defaults."""
    kind, acted_in = KINDS[name], config.actions.schedulers if config.actions else {}
    driver: Callable[..., Scheduler] = resolve_name(kind.driver)
    return driver(config.schedulers.get(name) or kind.settings(), acted_in.get(name) or kind.actions())
