"""Which of federator's hosts each of Slurm's nodes is. No name is looked up, and a doubtful match is no match."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from ipaddress import ip_address
from typing import NamedTuple

from federator.schedulers.slurm.model import SlurmNode


class KnownHost(NamedTuple):
    name: str
    aliases: tuple[str, ...] = ()  # its targets' addresses with no port, and the names that its exporters give
    node: str = ""  # the node that slurm_sd_configs found it as


class NodeMatches(NamedTuple):
    hosts: Mapping[str, str]  # a host's name by its node's
    unmatched: tuple[str, ...]  # nodes that have accelerators, are not offline, and have no host or several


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


def _of_node(node: SlurmNode) -> tuple[str, ...]:
    return node.name, node.hostname, node.address


# From the strongest evidence down. A short name meets a full one, but two full names must be equal:
# gpu-01.east.example is not gpu-01.west.example.
_ROUNDS: tuple[tuple[Callable[[SlurmNode], set[str]], Callable[[KnownHost], set[str]]], ...] = (
    (lambda node: {node.name}, lambda host: {host.node}),
    (lambda node: _full(node.name), lambda host: _full(host.name)),
    (lambda node: _full(*_of_node(node)), lambda host: _full(host.name, *host.aliases)),
    (lambda node: _full(*_of_node(node)), lambda host: _shortened(host.name, *host.aliases)),
    (lambda node: _shortened(*_of_node(node)), lambda host: _full(host.name, *host.aliases)),
)


def match_nodes(nodes: Iterable[SlurmNode], hosts: Iterable[KnownHost]) -> NodeMatches:
    """Each host gets at most one node. The result depends on names alone, but for `unmatched`."""
    free_nodes, free_hosts = {node.name: node for node in nodes}, {host.name: host for host in hosts}
    matched: dict[str, str] = {}
    for names_of_node, names_of_host in _ROUNDS:
        index: defaultdict[str, set[str]] = defaultdict(set)
        for host in free_hosts.values():
            for name in names_of_host(host):
                index[name].add(host.name)
        # A name that several hosts share, such as a proxy's address, says nothing.
        owners = {name: next(iter(found)) for name, found in index.items() if len(found) == 1}
        found = {
            name: {owners[each] for each in names_of_node(node) & owners.keys()} for name, node in free_nodes.items()
        }
        claims = Counter(host for candidates in found.values() for host in candidates)
        for name, candidates in found.items():
            if len(candidates) == 1 and claims[only := candidates.pop()] == 1:
                matched[name] = only
                del free_nodes[name], free_hosts[only]
    return NodeMatches(
        matched, tuple(sorted(name for name, node in free_nodes.items() if node.gpus and not node.offline))
    )
