"""`/api/v1/forget`: erase hardware that is gone for good."""

from collections.abc import Sequence

from aiohttp import web

from federator.formats.selectors import Selector, selects_target
from federator.model.findings import Author
from federator.model.identity import PRESENT, HostKey
from federator.model.inputs import Forget, Remark
from federator.model.names import UnknownHostError
from federator.model.views import HostView
from federator.outputs.fleet_json import Json, describe_finding
from federator.system.turns import paced
from federator.web import queries
from federator.web.choosing import Cluster, judged_here, one_machine, refuse_unknown_labels, why_no_match
from federator.web.commands import Command, find_device, posted, saved_reply
from federator.web.state import State, require_ready

_USAGE = 'post {"host": ...}, {"host": ..., "device": ...} or {"match": ...}'


class _Forget(Command):
    host: str = ""
    device: str = ""
    match: str = ""
    dry_run: bool = False


async def forget(request: web.Request) -> web.Response:
    asked = await posted(request, _Forget, _USAGE)
    if bool(asked.host) == bool(asked.match) or (asked.device and not asked.host):
        raise queries.bad_request(_USAGE)
    selectors = queries.selectors({"match[]": [asked.match] * bool(asked.match)})
    state = require_ready(request)
    retired, cluster = await paced(state.fleet.retired(asked.host)), Cluster.named(asked.cluster, state)
    known = list({host.id: host for host in (*retired, *state.fleet.served())}.values())
    author = None if asked.dry_run else asked.author_of(request)
    try:
        hosts, pushing = (
            _by_name(state, known, asked.host, cluster) if asked.host else _by_labels(state, known, selectors, cluster)
        )
    except UnknownHostError as error:
        return await saved_reply(state, {"forgotten": [], "dry_run": asked.dry_run, "unknown": str(error)})
    if asked.device:
        forgotten = await _forget_device(state, hosts, asked.device, author)
        unknown = "" if forgotten else f"{hosts[0].name if hosts else asked.host} has no device {asked.device}"
    else:
        forgotten, unknown = await _forget_hosts(state, hosts, pushing, author), ""
    return await saved_reply(state, {"forgotten": forgotten, "dry_run": asked.dry_run, "unknown": unknown})


def _by_name(state: State, known: list[HostView], asked: str, cluster: Cluster) -> tuple[list[HostView], set[str]]:
    """The machine's hosts, and its sender if it has one. Raises UnknownHostError."""
    keys = [host.key for host in known]
    keys += [HostKey(name, "") for name in {*state.fleet.pushing_hosts} - {key.name for key in keys}]
    name, own = machine = one_machine(asked, keys, cluster)
    # A sender has no cluster label, so it may be that of another cluster's host of this name.
    is_its_sender = not own or all(key.cluster == own for key in keys if key.name == name)
    hosts = judged_here([host for host in known if host.key.machine == machine])
    return hosts, {name} if is_its_sender and name in state.fleet.pushing_hosts else set()


def _by_labels(
    state: State, known: list[HostView], selectors: Sequence[Selector], cluster: Cluster
) -> tuple[list[HostView], set[str]]:
    """The hosts and the senders that match. Raises UnknownHostError."""
    known = [host for host in known if not host.via]
    external, senders = state.config.external_labels, state.receiver.senders
    refuse_unknown_labels(selectors, known, [external, *(each.target.labels for each in senders.values())])
    inside = [host for host in known if cluster.has(host.key.cluster)]
    hosts = [host for host in inside if host.matches(selectors, external)]
    pushing = {
        name
        for name, each in senders.items()
        if cluster.has("") and selects_target(selectors, {**external, **each.target.labels})
    }
    if not (hosts or pushing):
        raise UnknownHostError(cluster.unknown(each.key for each in known) or why_no_match(selectors, inside, external))
    return hosts, pushing


async def _forget_hosts(state: State, hosts: list[HostView], pushing: set[str], author: Author | None) -> list[Json]:
    """With no author, this is a dry run."""
    alone = [HostKey(name, "") for name in sorted(pushing - {host.name for host in hosts})]
    machines: dict[tuple[str, str], list[HostView]] = {key.machine: [] for key in alone}
    for host in hosts:
        machines.setdefault(host.key.machine, []).append(host)
    entries = []
    for (name, cluster), own in sorted(machines.items()):
        jobs = {each.job for host in own for each in host.targets if each.key in state.scheduler.scrapers}
        named = state.receiver.senders.get(name) if name in pushing else None
        senders = [*state.receiver.speaking_for(own), *filter(None, [named])]
        pushing.update(sender.target.address for sender in senders)
        returns = [f"discovery still lists it, in job {job}" for job in sorted(jobs)]
        returns += ["it is still pushing"] if any(sender.up for sender in senders) else []
        entries.append(
            {
                "host": name,
                "cluster": cluster,
                "what": f"the host, with devices: {sum(len(host.devices) for host in own)}",
                "returns": "; ".join(returns),
                "findings": [describe_finding(each) for host in own for each in host.open_findings],
            }
        )
    if author:
        await state.receiver.forget(pushing)
        remarks = (Remark(key, "forgotten", f"the pushing host was forgotten by {author}", author) for key in alone)
        state.intake.tell_now(*remarks, *(Forget(host.id, author) for host in hosts))
    return entries


async def _forget_device(state: State, hosts: list[HostView], name: str, author: Author | None) -> list[Json]:
    """With no author, this is a dry run."""
    if not (found := find_device(hosts, name)):
        return []
    host, device = found
    told = max((each.expected for each in host.targets), default=0)
    returns = "a target still shows it" if device.state in PRESENT else ""
    if not returns and told >= len(host.devices):
        returns = f"{told} devices are expected, so one will still count as lost; lower expected_devices"
    findings = [describe_finding(each) for each in host.open_findings if each.card == device.card]
    if author:
        await state.receiver.forget_device(host, device, author)
    return [
        {
            "host": host.name,
            "cluster": host.key.cluster,
            "what": str(device.identity),
            "returns": returns,
            "findings": findings,
        }
    ]
