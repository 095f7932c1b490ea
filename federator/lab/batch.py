"""Slurm's part in a simulated fleet: it runs jobs on some nodes, and a job dies when one of its cards does.

The nodes' pages name no job, as on a real Slurm cluster. Only the commands of `slurm.py` say who holds a card.
"""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count

from federator.lab import slurm
from federator.lab.cards import Workload
from federator.lab.nodes import Node

_FIRST_NUMBER = 4711
_HEAD_START_SECONDS = 20  # so that a fresh fleet is busy
_PAUSE_SECONDS = 20  # between one job and the next on the same cards
_LISTED_SECONDS = 300  # Slurm's MinJobAge
_FATAL = frozenset("device_lost sensors_blank gsp_timeout application_error ecc_uncorrectable row_remapped".split())
# What each four nodes run: a job's name, user and account, its nodes among the four, and its cards on each.
_PLAN = (
    ("pretrain", "user1", "research", slice(0, 2), range(8)),
    ("finetune", "user2", "vision", slice(2, 3), range(8)),
    ("notebook", "user3", "research", slice(3, 4), range(2)),
    ("evaluate", "user2", "vision", slice(3, 4), range(4, 8)),
)


@dataclass(slots=True)
class _Queue:
    """One job after another, on the same cards."""

    job: slurm.Job  # the latest, or before the first a pattern for it
    nodes: Sequence[Node]
    cards: range
    next_start: float = -_HEAD_START_SECONDS

    def failure(self, now: float) -> str:
        """The state in which a job here would end."""
        if not all(node.is_up(now) for node in self.nodes):
            return "NODE_FAIL"
        if any("fabric_stuck" in node.faults for node in self.nodes):
            return "FAILED"
        cards = (node.cards[each] for node in self.nodes for each in self.cards)
        return "FAILED" if any(card.is_off_the_bus or card.faults & _FATAL for card in cards) else ""


def _queues(nodes: Sequence[Node]) -> Iterator[_Queue]:
    for first in range(0, len(nodes), 4):
        for name, user, account, part, cards in _PLAN:
            if own := nodes[first : first + 4][part]:
                devices = {node.host: list(cards) for node in own}
                yield _Queue(slurm.Job(0, name, user, account, state="PENDING", devices=devices), own, cards)


class Batch:
    def __init__(self, nodes: Sequence[Node], epoch: float, job_seconds: float) -> None:
        """`epoch` is the Unix time at which the fleet started. With `job_seconds` of 0, only a fault ends a job."""
        self._nodes = nodes
        self._epoch = epoch
        self._job_seconds = job_seconds
        self._queues = list(_queues(nodes))
        self._numbers = count(_FIRST_NUMBER)
        self._ended: list[slurm.Job] = []
        for node in nodes:
            node.allocations = {}
        self.advance(-_HEAD_START_SECONDS)

    def advance(self, now: float, drained: Container[str] = ()) -> slurm.Cluster:
        """Start and end jobs, and say what Slurm would list."""
        time = int(self._epoch + now)
        for queue in self._queues:
            job, failure = queue.job, queue.failure(now)
            may_start = (
                not failure and now >= queue.next_start and all(each.host not in drained for each in queue.nodes)
            )
            if job.state == "RUNNING" and (failure or 0 < self._job_seconds <= time - job.start):
                queue.job, queue.next_start = replace(job, state=failure or "COMPLETED", end=time), now + _PAUSE_SECONDS
                self._ended.append(queue.job)
                _allocate(queue, None, now)
            elif job.state != "RUNNING" and may_start:
                queue.job = replace(job, number=next(self._numbers), state="RUNNING", start=time, end=0)
                _allocate(queue, Workload("", "", idles=job.name == "notebook"), now)
        self._ended = [job for job in self._ended if time < job.end + _LISTED_SECONDS]
        running = [queue.job for queue in self._queues if queue.job.state == "RUNNING"]
        return slurm.Cluster([_listed(node, now) for node in self._nodes], [*self._ended, *running])


def _allocate(queue: _Queue, workload: Workload | None, now: float) -> None:
    for node in queue.nodes:
        node.allocations = {**(node.allocations or {}), **dict.fromkeys(queue.cards, (workload, now))}


def _listed(node: Node, now: float) -> slurm.Node:
    held = sum(workload is not None for workload, _ in (node.allocations or {}).values())
    state = "ALLOCATED" if held == len(node.cards) else "MIXED" if held else "IDLE"
    if not node.is_up(now):
        return slurm.Node(
            node.host, gpus=len(node.cards), state="DOWN", flags=["NOT_RESPONDING"], reason="Not responding"
        )
    return slurm.Node(node.host, gpus=len(node.cards), state=state)
