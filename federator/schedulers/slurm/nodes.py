"""Slurm's nodes, from one reply to the next."""

from sys import intern

from federator.schedulers.slurm.gres import read_installed
from federator.schedulers.slurm.model import SlurmNode, SlurmNodes
from federator.schedulers.slurm.replies import NodeEntry, SlurmReply, words_of
from federator.steps import Steps

_BASE_STATES = frozenset({"IDLE", "MIXED", "ALLOCATED", "DOWN", "ERROR", "FUTURE", "UNKNOWN"})


def node_reply() -> SlurmReply[NodeEntry]:
    return SlurmReply("nodes", NodeEntry, lambda record: bool(record.name))  # Slurm blanks the name of a hidden node


def read_nodes(reply: SlurmReply[NodeEntry], last: SlurmNodes) -> Steps[SlurmNodes]:
    """A node that cannot be read stays as it last was. Raises ValueError if none can."""
    nodes: dict[str, SlurmNode] = {}
    faults = [(each.name or "", each.cause) for each in reply.unreadable]
    for record in reply.records:
        try:
            node, known = _node(record), last.by_name.get(record.name)
            nodes[node.name] = known if known and known == node else node
        except ValueError as error:
            faults.append((record.name, str(error)))
        yield
    problems = tuple(f"node {name[:80]!r}: {cause}" for name, cause in faults[:20])
    if faults and not nodes:
        raise ValueError(problems[0])
    nodes |= {name: last.by_name[name] for name, _ in faults if name in last.by_name}
    return SlurmNodes(nodes, problems)


def _node(record: NodeEntry) -> SlurmNode:
    words = [intern(word.upper()) for word in (*words_of(record.state), *words_of(record.state_flags))]
    installed = read_installed(record.gres or "")
    return SlurmNode(
        name=intern(record.name),
        hostname=record.hostname or "",
        address=record.address or "",
        state=next((word for word in words if word in _BASE_STATES), "UNKNOWN"),
        flags=frozenset(words) - _BASE_STATES,
        reason=record.reason or "",
        partitions=tuple(map(intern, words_of(record.partitions))),
        features=tuple(map(intern, words_of(record.features))),
        gres=intern(record.gres or ""),
        gpus=installed.gpus,
        mig=installed.mig,
    )
