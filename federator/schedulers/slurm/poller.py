"""Runs Slurm's commands, once for each refresh however many ask.

There is no task of its own. Whoever finds an answer too old runs the command, and the others wait for that run. So
the shortest refresh_interval sets the pace, and squeue is not run unless someone wants jobs.
"""

import asyncio
import math
import re
import time
from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar
from weakref import WeakValueDictionary

from federator.config.slurm import SlurmConfig
from federator.discovery.commands import CommandError, MissingProgramError, run_command, stream_command
from federator.schedulers.slurm.jobs import JobReader, job_reply
from federator.schedulers.slurm.model import SlurmJobs, SlurmNodes
from federator.schedulers.slurm.nodes import node_reply, read_nodes
from federator.schedulers.slurm.replies import R, SlurmError, SlurmReply
from federator.steps import Steps
from federator.system.backoff import Backoff
from federator.system.turns import paced

T = TypeVar("T")

MAX_REPLY_BYTES = 1024 * 1024 * 1024
FIRST_RETRY_SECONDS = 2.0

# --all adds hidden partitions, and --local leaves out the other clusters of a federation.
_JOBS = ("squeue", "--json", "--all", "--local", "--states=all")
_NODES = ("scontrol", "--json", "--all", "--local", "--future", "show", "nodes")
# In 22.05 scontrol has no JSON. From 23.02 on, sinfo's JSON lists groups of nodes and not each one.
_NODES_IN_22 = ("sinfo", "--json", "--all")


class Query(Generic[T]):
    """The last good answer to one question, and how the last attempt went."""

    def __init__(self, value: T, read: Callable[[float], Awaitable[T]]) -> None:
        self.value = value
        self.error = ""
        self.last_good: float | None = None
        self._read = read
        self._reading = asyncio.Lock()
        self._tried = -math.inf
        # A failure is tried again sooner, since it may be only a restart.
        self._retry, self._backoff = math.inf, Backoff(FIRST_RETRY_SECONDS, math.inf)

    async def refresh(self, config: SlurmConfig) -> None:
        """Unless the last attempt is recent enough."""
        async with self._reading:
            if self._wait(config) > 0:
                return
            try:
                self.value = await self._read(config.timeout)
            except MissingProgramError as error:
                self._fail(f"{error}; install Slurm's commands, or set command_prefix to a list such as [ssh, login-1]")
            except CommandError as error:
                self._fail(str(error))
            else:
                self.error, self.last_good, self._retry = "", time.time(), math.inf
                self._backoff.reset()
            self._tried = time.monotonic()

    async def until_due(self, config: SlurmConfig) -> None:
        due = time.monotonic() + self._wait(config)
        while (left := due - time.monotonic()) > 0:  # noqa: ASYNC110 - a timer may fire a moment early
            await asyncio.sleep(max(left, 0.001))

    def _wait(self, config: SlurmConfig) -> float:
        return self._tried + min(config.refresh_interval, self._retry) - time.monotonic()

    def _fail(self, error: str) -> None:
        self.error, self._retry = error, self._backoff.fail()


class Poller:
    def __init__(self, prefix: tuple[str, ...]) -> None:
        self.nodes = Query(SlurmNodes(), self._read_nodes)
        self.jobs = Query(SlurmJobs(), self._read_jobs)
        self._prefix = prefix
        self._node_command: tuple[str, ...] = ()
        self._job_reader = JobReader()

    async def _read_nodes(self, seconds: float) -> SlurmNodes:
        command = self._node_command or await self._choose_node_command(seconds)
        self._node_command = ()  # a failure may mean that Slurm was upgraded
        nodes = await self._ask(command, seconds, node_reply(), lambda reply: read_nodes(reply, self.nodes.value))
        self._node_command = command
        return nodes

    async def _read_jobs(self, seconds: float) -> SlurmJobs:
        return await self._ask(
            _JOBS,
            seconds,
            job_reply(),
            lambda reply: self._job_reader.read(reply, self.nodes.value.by_name, self.jobs.value, time.time()),
        )

    async def _choose_node_command(self, seconds: float) -> tuple[str, ...]:
        said = await run_command((*self._prefix, "sinfo", "--version"), seconds)
        if not (version := re.search(r"(?m)^slurm\S* ([0-9]{2}\.[0-9]{2})", said)):
            raise CommandError("sinfo --version did not print Slurm's version", "check command_prefix")
        if version[1] < "22.05":
            raise CommandError(f"Slurm {version[1]} is too old", "federator reads the JSON of 22.05 and later")
        return _NODES_IN_22 if version[1] < "23.02" else _NODES

    async def _ask(
        self, command: tuple[str, ...], seconds: float, reply: SlurmReply[R], read: Callable[[SlurmReply[R]], Steps[T]]
    ) -> T:
        try:
            await stream_command((*self._prefix, *command), seconds, reply.feed, MAX_REPLY_BYTES)
            reply.finish()
            return await paced(read(reply))
        except CommandError as error:
            raise type(error)(f"{command[0]}: {error}" if self._prefix else str(error)) from None
        except SlurmError as error:
            raise CommandError(f"{command[0]} failed ({error})", "check slurmctld with scontrol ping") from None
        except ValueError as error:
            remedy = "run it by hand, and check that nothing else, such as a login script, prints"
            raise CommandError(f"cannot read the output of {command[0]} --json ({error})", remedy) from None


_shared: WeakValueDictionary[tuple[asyncio.AbstractEventLoop, tuple[str, ...]], Poller] = WeakValueDictionary()


def poller_for(config: SlurmConfig) -> Poller:
    """One for each command prefix, for as long as any caller keeps it."""
    return _shared.setdefault((asyncio.get_running_loop(), config.command_prefix), Poller(config.command_prefix))
