"""Read the fleet's views into the terms of a decision."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from federator.actions.plan import Standing
from federator.config.actions import ActionsConfig
from federator.formats.labels import Labels
from federator.model.actions import Intent, NodeId
from federator.model.findings import Event
from federator.model.fitness import fitness, hardware_faults
from federator.model.identity import HostKey
from federator.model.matching import Machine, NodeMatcher, by_machine
from federator.model.names import short_name
from federator.model.schedulers import SchedulerNode
from federator.model.views import HostView
from federator.steps import Steps, finish

Discovered = Callable[[str], Mapping[int, str]]  # for a scheduler, the node that each target was found as
Nodes = Mapping[str, Mapping[str, SchedulerNode]]


class Survey(NamedTuple):
    hosts: dict[NodeId, Standing]
    cap: int
    without_node: list[HostKey]  # they have a fault


class Surveyor:
    """Finds each node's standing. It remembers since when a host has been fit, and a restart starts that wait again."""

    def __init__(self, config: ActionsConfig, external: Callable[[], Labels], discovered: Discovered) -> None:
        self._config, self._external, self._discovered = config, external, discovered
        self._fit_since: dict[Machine, float] = {}
        self._is_needed = True
        self._matchers: defaultdict[str, NodeMatcher] = defaultdict(NodeMatcher)  # these two by scheduler
        self._hosts_with_nodes: dict[str, set[Machine]] = {}  # as when it was last read

    def prepare(self, views: Iterable[HostView], nodes: Nodes) -> Steps[None]:
        """Match the nodes to the hosts with pauses, if the last survey had to, so that the next finds that done."""
        own_hosts = [each for each in views if not each.via] if self._is_needed else []
        for scheduler, own in nodes.items() if own_hosts else ():
            yield from self._matchers[scheduler].match(own, own_hosts, self._discovered(scheduler))

    def survey(
        self,
        views: Iterable[HostView],
        nodes: Nodes,
        intents: Mapping[NodeId, Intent],
        refused: Mapping[Machine, tuple[float, float]],
        now: float,
        *,
        paused: bool,
    ) -> Survey:
        """`refused` has the machines that the gate has lately called unfit."""
        own_hosts = [each for each in views if not each.via]  # a relayed host's own federator acts on it
        machines = by_machine(own_hosts)
        faulty = {at for at, own in machines.items() if any(each.findings and hardware_faults(each) for each in own)}
        notable = faulty.union(refused, (each.key.machine for each in own_hosts if each.maintenance))
        self._is_needed = bool(notable or intents or any(node.ours for own in nodes.values() for node in own.values()))
        if not self._is_needed:
            self._fit_since = {}
            return Survey({}, 1, [])
        places, by_id = self._match(own_hosts, nodes), {each.id: each.key.machine for each in own_hosts}
        places |= {at: by_id.get(each.host_id) or _by_name(each, places, machines) for at, each in intents.items()}
        watched = {
            place: machine
            for place, machine in places.items()
            if machine in machines
            and (machine in notable or place in intents or nodes[place.scheduler][place.node].ours)
        }
        before, self._fit_since = {} if paused else self._fit_since, {}
        hosts = {
            place: replace(self._standing(machines[at], before.get(at, now)), refused=refused.get(at))
            for place, at in watched.items()
        }
        in_a_scheduler = set().union(*self._hosts_with_nodes.values())
        eligible = sum(at in machines and self._is_selected(machines[at]) for at in in_a_scheduler)
        unmatched = sorted(faulty.difference(in_a_scheduler, watched.values()))
        lacking = [machines[at][0].key for at in unmatched if self._is_selected(machines[at])]
        return Survey(hosts, self._config.max_hosts.of(eligible), lacking)

    def _is_selected(self, views: Sequence[HostView]) -> bool:
        return any(view.matches(self._config.match, self._external()) for view in views)

    def _standing(self, views: Sequence[HostView], fit_since: float) -> Standing:
        key, ids, verdict = views[0].key, {view.key.vendor: view.id for view in views}, fitness(views)
        until = max(view.anonymous_until for view in views)
        planned = next(filter(None, (view.maintenance for view in views)), None)
        faulty = [view for view in views if hardware_faults(view)]
        if planned and not planned.drains:
            objection = "it is under maintenance, with --no-drain"
        elif not self._is_selected(views):
            objection = "actions.match leaves it out"
        elif not planned and faulty and all(each.doubt for view in faulty for each in hardware_faults(view)):
            objection = "most hosts have its fault, so the check or the driver may be wrong"
        else:
            objection = ""
        if verdict.answer == "fit":
            self._fit_since[key.machine] = fit_since
            is_busy = any(view.has_unplaced_job or any(each.workloads for each in view.devices) for view in views)
            fit = Standing(key, ids, (), objection, fit_since=fit_since, anonymous_until=until, is_busy=is_busy)
            return replace(fit, is_silenced=True) if planned else fit
        # Not the exporter's own error, whose words may change with each scrape.
        doubt = "it is under maintenance" if planned else "not every device can be seen"
        faults = [each for view in faulty for each in hardware_faults(view)]
        anonymous = {
            each.id
            for view in faulty
            for each in view.findings
            if each.since <= view.anonymous_until or each.card in view.anonymous_cards
        }
        draining = planned if planned and planned.drains else None
        return Standing(key, ids, faults, objection, doubt, None, anonymous, until, draining)

    def _match(self, hosts: Sequence[HostView], nodes: Nodes) -> dict[NodeId, Machine]:
        places: dict[NodeId, Machine] = {}
        for scheduler, own in nodes.items():
            found = finish(self._matchers[scheduler].match(own, hosts, self._discovered(scheduler)))
            places |= {NodeId(scheduler, node): views[0].key.machine for node, views in found.items()}
            self._hosts_with_nodes[scheduler] = {views[0].key.machine for views in found.values()}
        return places


def _by_name(intent: Intent, matched: Mapping[NodeId, Machine], served: Container[Machine]) -> Machine:
    """Find the machine of an intent whose host's id is not known. It may have gained a cluster, or its full name."""
    name, cluster = stored = intent.host.machine
    if stored in served or (found := matched.get(intent.place)) is None:
        return stored
    is_same_name = name.lower() in (found[0].lower(), short_name(found[0]))
    return found if is_same_name and cluster in ("", found[1]) else stored


def seen_to_end(
    intents: Mapping[NodeId, Intent],
    hosts: Mapping[NodeId, Standing],
    views: Iterable[HostView],
    events: Iterable[Event],
) -> set[str]:
    """Return the intents' faults that stopped, were repaired, or left with their card. Events are newest first."""
    unsure = {
        fault.id
        for place, intent in intents.items()
        if place in hosts
        for fault in intent.faults
        if not fault.unwatched and all(each.id != fault.id for each in hosts[place].faults)
    }
    ended = set()
    for view in views if unsure else ():
        for finding in view.findings:
            # One that is open here is on another host now, or the config no longer calls it a fault.
            if finding.id in unsure and finding.ending != "unwatched":
                ended.add(finding.id)
            unsure.discard(finding.id)
    for event in events if unsure else ():
        if event.finding_id in unsure and event.event == "closed":
            ended.add(event.finding_id)
        unsure.discard(event.finding_id)
    return ended
