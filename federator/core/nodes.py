"""Work out what the schedulers say of each host's node."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from federator.config.schedulers import title_of
from federator.model.matching import NodeMatcher
from federator.model.nodes import NodeReport
from federator.model.schedulers import NodeList
from federator.model.views import HostView
from federator.steps import Steps

Heard = tuple[NodeReport | None, bool]  # with whether it is old


class NodeTracker:
    def __init__(self) -> None:
        self.matchers: defaultdict[str, NodeMatcher] = defaultdict(NodeMatcher)  # by scheduler
        self._lists: dict[str, NodeList] = {}
        self._names: Collection[str] = ()
        self._reports: dict[str, dict[str, NodeReport]] = {}  # by scheduler and by the host's id
        self._made_for: object = None

    def configure(self, names: Collection[str]) -> None:
        self._names, self._lists = names, {name: each for name, each in self._lists.items() if name in names}

    def hear(self, nodes: NodeList) -> None:
        if nodes.scheduler in self._names:
            self._lists[nodes.scheduler] = nodes

    def news(self, hosts: Sequence[HostView]) -> Steps[Mapping[str, Heard]]:
        """Return, by the host's id, what differs from its view. A scheduler that cannot be read changes no report."""
        if not self._lists:
            return {}
        hosts = [each for each in hosts if not each.via]
        read = [each for each in self._lists.values() if each.nodes is not None]
        if (wanted := (read, [(each.id, each.key, each.target_key) for each in hosts])) != self._made_for:
            reports = {}
            for each in read:
                reports[each.scheduler] = yield from self._match(each, hosts)
            self._reports, self._made_for = reports, wanted
        found = ((host, self._heard(host)) for host in hosts)
        return {host.id: heard for host, heard in found if heard != (host.node, host.node_is_old)}

    def problems(self) -> Iterator[str]:
        for name, each in self._lists.items():
            if each.error:
                yield f"{title_of(name)}'s nodes cannot be read, so hosts keep their last states: {each.error}"

    def _match(self, given: NodeList, hosts: Sequence[HostView]) -> Steps[dict[str, NodeReport]]:
        nodes, reports = given.nodes or {}, {}
        matched = yield from self.matchers[given.scheduler].match(nodes, hosts, given.discovered)
        for name, own in matched.items():
            node = nodes[name]
            report = NodeReport(given.scheduler, name, node.outage, node.unresponsive, node.booted, node.partitions)
            reports.update({host.id: report for host in own})
        return reports

    def _heard(self, host: HostView) -> Heard:
        """Of two schedulers that share a host, one that has it out speaks first."""
        if host.node and host.node.scheduler not in self._reports:
            return host.node, True
        own = (each[host.id] for each in self._reports.values() if host.id in each)
        return max(own, key=lambda each: each.outage is not None, default=None), False
