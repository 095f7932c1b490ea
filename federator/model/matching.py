"""Match a scheduler's nodes to the fleet's machines. No name is looked up, and a doubtful match is no match."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from ipaddress import ip_address
from typing import NamedTuple

from federator.model.schedulers import SchedulerNode
from federator.model.views import HostView
from federator.steps import Steps

Machine = tuple[str, str]  # a name and a cluster


class KnownHost(NamedTuple):
    name: str
    aliases: tuple[str, ...] = ()  # its targets' addresses with no port, and their `host` labels
    node: str = ""  # the node that discovery found it as
    cluster: str = ""


class NodeMatcher:
    """Matches one scheduler's nodes, for both jobs and actions. It works again only when a name has changed."""

    def __init__(self) -> None:
        self._matched: Mapping[str, Machine] = {}
        self._matched_for: object = None

    def match(
        self, nodes: Mapping[str, SchedulerNode], hosts: Iterable[HostView], discovered: Mapping[int, str]
    ) -> Steps[dict[str, list[HostView]]]:
        """Return the hosts of each node that is clearly one machine. `discovered` gives nodes by a target's key."""
        machines = by_machine(hosts)
        targets = {at: [each.key for host in own for each in host.targets] for at, own in machines.items()}
        if (names := (list(map(_of_node, nodes.values())), targets, discovered)) != self._matched_for:
            known = []
            for machine, own in machines.items():
                known.append(_known(machine, own, discovered))
                yield
            self._matched = yield from match_nodes(nodes.values(), known)
            self._matched_for = names
        return {node: machines[machine] for node, machine in self._matched.items()}


def by_machine(hosts: Iterable[HostView]) -> dict[Machine, list[HostView]]:
    """Group hosts by their machine, which has one for each vendor."""
    machines: dict[Machine, list[HostView]] = {}
    for host in hosts:
        machines.setdefault(host.key.machine, []).append(host)
    return machines


def _known(machine: Machine, hosts: Iterable[HostView], discovered: Mapping[int, str]) -> KnownHost:
    targets = [target for host in hosts for target in host.targets]
    instances = (target.labels.get("instance", "") for target in targets)
    addresses = (each.rpartition(":")[0] if each.rpartition(":")[2].isdecimal() else each for each in instances)
    aliases = {*addresses, *(target.labels.get("host", "") for target in targets)}
    node = next(filter(None, (discovered.get(target.key) for target in targets)), "")
    return KnownHost(machine[0], tuple(aliases), node, machine[1])


def _canonical(name: str) -> str:
    name = name.strip("[]").rstrip(".").lower()
    try:
        return str(ip_address(name)) if ":" in name else name
    except ValueError:
        return name


def _full(*names: str) -> set[str]:
    return set(map(_canonical, filter(None, names)))


def _shortened(*names: str) -> set[str]:
    """The first label of each name that has several. An address has none."""
    return {name.partition(".")[0] for name in _full(*names) if "." in name and not name.rpartition(".")[2].isdecimal()}


def _of_node(node: SchedulerNode) -> tuple[str, ...]:
    return node.name, node.hostname, node.address


# From the strongest evidence down. A short name meets a full one, but two full names must be equal:
# gpu-01.east.example is not gpu-01.west.example.
_ROUNDS: tuple[tuple[Callable[[SchedulerNode], set[str]], Callable[[KnownHost], set[str]]], ...] = (
    (lambda node: {node.name}, lambda host: {host.node}),
    (lambda node: _full(node.name), lambda host: _full(host.name)),
    (lambda node: _full(*_of_node(node)), lambda host: _full(host.name, *host.aliases)),
    (lambda node: _full(*_of_node(node)), lambda host: _shortened(host.name, *host.aliases)),
    (lambda node: _shortened(*_of_node(node)), lambda host: _full(host.name, *host.aliases)),
)


def match_nodes(nodes: Iterable[SchedulerNode], hosts: Sequence[KnownHost]) -> Steps[dict[str, Machine]]:
    """Return a machine by its node's name. Each machine gets at most one node."""
    # An alias that several machines share, such as a proxy's address, says nothing even when only one is left.
    uses = Counter(alias for host in hosts for alias in host.aliases)
    free_hosts = {(h.name, h.cluster): h._replace(aliases=tuple(a for a in h.aliases if uses[a] == 1)) for h in hosts}
    free_nodes = {node.name: node for node in nodes}
    matched: dict[str, Machine] = {}
    for names_of_node, names_of_host in _ROUNDS:
        index: defaultdict[str, set[Machine]] = defaultdict(set)
        for machine, host in free_hosts.items():
            for name in names_of_host(host):
                index[name].add(machine)
        owners = {name: next(iter(found)) for name, found in index.items() if len(found) == 1}
        found = {
            name: {owners[each] for each in names_of_node(node) & owners.keys()} for name, node in free_nodes.items()
        }
        claims = Counter(host for candidates in found.values() for host in candidates)
        for name, candidates in found.items():
            if len(candidates) == 1 and claims[only := candidates.pop()] == 1:
                matched[name] = only
                del free_nodes[name], free_hosts[only]
        yield
    return matched
