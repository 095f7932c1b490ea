"""Slurm's nodes, from one reply to the next."""

from sys import intern

from federator.model.jobs import are_in_range
from federator.schedulers.slurm.gres import read_installed
from federator.schedulers.slurm.model import APPENDED, SlurmNode, SlurmNodes
from federator.schedulers.slurm.replies import NodeEntry, Number, SlurmReply, number_of, words_of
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
            node = _node(record, known := last.by_name.get(record.name))
            nodes[node.name] = known if known and known == node else node
        except ValueError as error:
            faults.append((record.name, str(error)))
        yield
    problems = tuple(f"node {name[:80]!r}: {cause}" for name, cause in faults[:20])
    if faults and not nodes:
        raise ValueError(problems[0])
    nodes |= {name: last.by_name[name] for name, _ in faults if name in last.by_name}
    return SlurmNodes(nodes, problems)


def _time(value: Number) -> int | None:
    return time if (time := number_of(value)) and are_in_range(time) else None


def _node(record: NodeEntry, known: SlurmNode | None) -> SlurmNode:
    by, at = record.reason_set_by_user or "", _time(record.reason_changed_at)
    first, is_appended, _ = (record.reason or "").partition(APPENDED)
    if is_appended and known and known.reason.partition(APPENDED)[0] == first:  # Slurm then names itself as the author
        by, at = known.reason_by, known.reason_at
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
        reason_by=by,
        reason_at=at,
        booted=_time(record.boot_time) or (known.booted if known else None),
    )
