"""Which of the fleet's hosts each of Slurm's nodes is."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from federator.model.matching import KnownHost, match_nodes
from federator.model.views import HostView
from federator.schedulers.slurm.model import SlurmNode
from federator.steps import Steps


class NodeHosts:
    def __init__(self, discovered: Callable[[], Mapping[int, str]]) -> None:
        """`discovered` gives the node that each target was discovered as, by the target's key."""
        self.unmatched: Sequence[str] = ()
        self._discovered = discovered
        self._names: Mapping[str, str] = {}
        self._matched_for: object = None

    def match(self, nodes: Mapping[str, SlurmNode], hosts: Iterable[HostView]) -> Steps[dict[str, HostView]]:
        """By the node's name."""
        by_name: dict[str, list[HostView]] = {}
        for host in hosts:
            by_name.setdefault(host.name, []).append(host)
        keys = {name: [each.target_key for each in own] for name, own in by_name.items()}
        if (names := ([(n.name, n.hostname, n.address) for n in nodes.values()], keys)) != self._matched_for:
            known, discovered = [], self._discovered()
            for name, own in by_name.items():
                known.append(_known(name, own, discovered))
                yield
            self._names, self._matched_for = match_nodes(nodes.values(), known).hosts, names
        yield
        found = {node: one for node, name in self._names.items() if (one := _one(by_name[name], nodes[node]))}
        self.unmatched = sorted(name for name, n in nodes.items() if n.gpus and not n.offline and name not in found)
        return found


def _known(name: str, hosts: Sequence[HostView], discovered: Mapping[int, str]) -> KnownHost:
    targets = [target for host in hosts for target in host.targets]
    instances = (target.labels.get("instance", "") for target in targets)
    addresses = (each.rpartition(":")[0] if each.rpartition(":")[2].isdecimal() else each for each in instances)
    aliases = (*addresses, *(target.labels.get("host", "") for target in targets))
    return KnownHost(name, aliases, next(filter(None, (discovered.get(t.key) for t in targets)), ""))


def _one(hosts: Sequence[HostView], node: SlurmNode) -> HostView | None:
    """One name may stand for two vendors' cards, or for machines of two clusters."""
    if len(hosts) > 1:
        hosts = [each for each in hosts if each.devices]
    if len(hosts) > 1:
        hosts = [each for each in hosts if len(each.devices) == node.gpus]
    return hosts[0] if len(hosts) == 1 else None
