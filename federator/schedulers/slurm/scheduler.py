"""Slurm as a scheduler.

It only drains and undrains. DOWN would kill a node's jobs, and RESUME would also clear a DOWN or a reboot.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

from federator.config.slurm import SlurmActions, SlurmConfig
from federator.discovery.commands import CommandError, run_command
from federator.model.actions import Mark, Note, Step
from federator.model.schedulers import SchedulerNode, SchedulerSnapshot
from federator.schedulers.protocol import PREFIX, ActionError, Heard, ServedHosts
from federator.schedulers.slurm.model import SlurmNode
from federator.schedulers.slurm.poller import poller_for
from federator.schedulers.slurm.states import outage_of, state_of, why_stuck

_DRAIN: frozenset[Mark] = frozenset({"drain"})
_OTHERS_FLAGS = frozenset({"DRAIN", "FAIL", "REBOOT_REQUESTED"})
_REASON_LENGTH = 200


def is_one_node(name: str) -> bool:
    """scontrol would take other names for an option, a list of nodes or every node."""
    return bool(re.fullmatch(r"[A-Za-z0-9_][A-Za-z0-9_.-]*", name)) and name.upper() != "ALL"


def arguments(step: Step) -> tuple[str, ...]:
    """Raises ActionError.

    A prefix such as ssh hands the words to a shell, and with no prefix there is none. scontrol strips double quotes
    from a reason as a shell does, so a quoted reason with only harmless characters reads the same either way.
    """
    if not is_one_node(step.place.node):
        raise ActionError(f"{step.place.node!r} is not the name of one node; rename it")
    command = ("scontrol", "update", f"NodeName={step.place.node}")
    if not step.make:
        return (*command, "State=UNDRAIN")
    reason = re.sub(r"[^A-Za-z0-9 .,:/_+@-]|(?<= )-", "_", f"{PREFIX} {step.reason}")[:_REASON_LENGTH]
    return (*command, "State=DRAIN", f'Reason="{reason}"')


@lru_cache(maxsize=16384)
def read_node(node: SlurmNode) -> SchedulerNode:
    read = SchedulerNode(
        *(node.name, node.hostname, node.address, node.gpus, node.mig, node.offline),
        outage=outage_of(node),
        why_stuck=why_stuck(node),
        unresponsive="NOT_RESPONDING" in node.flags,
        booted=node.booted,
        partitions=node.partitions,
    )
    if not is_one_node(node.name):
        return replace(read, barred=_DRAIN, why_barred="scontrol would not take its name for one node")
    if "DRAIN" in node.flags and node.reason.startswith(PREFIX):
        return replace(read, ours=_DRAIN)
    others_reason = node.reason and not node.reason.startswith(PREFIX)
    if others_reason or node.offline or node.state in ("DOWN", "ERROR") or node.flags & _OTHERS_FLAGS:
        state = state_of(node) if not node.reason else f"out for {node.reason!r}"
        return replace(read, barred=_DRAIN, why_barred=f"Slurm already has it {state}")
    return read


class Slurm:
    def __init__(self, config: SlurmConfig, actions: SlurmActions) -> None:
        self.wanted: Sequence[Mark] = ("drain",) if actions.drain else ()
        self._config = config
        self._at_once = config.model_copy(update={"refresh_interval": 0})
        self._poller = poller_for(config)
        self._outdated = True  # what the poller holds may be from before a write

    async def watch_jobs(self, heard: Heard, hosts: ServedHosts) -> None:
        poller = self._poller
        while True:
            heard(await self.snapshot())
            await (poller.nodes if poller.nodes.error else poller.jobs).until_due(self._config)

    async def snapshot(self) -> SchedulerSnapshot:
        """Return the nodes and jobs, after a refresh if one is due."""
        nodes, jobs = self._poller.nodes, self._poller.jobs
        await nodes.refresh(self._config)
        if nodes.last_good:  # without the nodes, no one can tell whether a job holds a whole one
            await jobs.refresh(self._config)
        error, problems = nodes.error or jobs.error, nodes.value.problems + jobs.value.problems
        listed = jobs.value.running, jobs.value.ended, jobs.last_good
        return SchedulerSnapshot(self._nodes(), *listed, error, problems, nodes_are_old=bool(nodes.error))

    def _nodes(self) -> dict[str, SchedulerNode]:
        return {name: read_node(node) for name, node in self._poller.nodes.value.by_name.items()}

    @property
    def error(self) -> str:
        return self._poller.nodes.error

    async def watch_nodes(self, *, dry_run: bool) -> None:
        """The poller runs when it is asked."""

    async def nodes(self, *, fresh: bool) -> Mapping[str, SchedulerNode] | None:
        query = self._poller.nodes
        # After a failure the poller's own back-off sets the pace.
        await query.refresh(self._at_once if (fresh or self._outdated) and not query.error else self._config)
        if query.error:
            return None
        self._outdated = False
        return self._nodes()

    async def carry_out(self, step: Step, node: SchedulerNode) -> bool:
        self._outdated = True
        try:
            await run_command((*self._config.command_prefix, *arguments(step)), self._config.timeout)
        except CommandError as error:
            raise ActionError(f"{error.cause}; check slurmctld, and that federator's user may update nodes") from None
        return True

    async def announce(self, note: Note, node: SchedulerNode) -> None:
        """The drain's reason says it all."""
