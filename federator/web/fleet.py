"""`/api/v1/fleet` and `/api/v1/heatmap`."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import orjson
from aiohttp import web

from federator.formats.selectors import Selector
from federator.formats.text import suggestion
from federator.model.names import nearest
from federator.model.views import FleetView, HostView
from federator.outputs import fleet_json
from federator.outputs.fleet_json import Json
from federator.steps import Steps
from federator.system.turns import paced
from federator.web import queries
from federator.web.choosing import Cluster, resolve_all, why_no_match
from federator.web.problems import problems
from federator.web.state import require_ready
from federator.web.streaming import json_list, stream

_HOSTS_A_PAGE = 500


def chosen(view: FleetView, names: Sequence[str], selectors: Sequence[Selector]) -> Steps[list[HostView]]:
    found = []
    for host in view.hosts:
        if (not names or host.name in names) and host.matches(selectors, view.config.external_labels):
            found.append(host)
        yield
    return found


def _is_notable(host: HostView) -> bool:
    return bool(host.findings or host.in_trouble or host.maintenance or host.out_of_service)


async def _reply(
    request: web.Request, head: Json, hosts: Iterable[HostView], describe: Callable[[HostView], Json]
) -> web.StreamResponse:
    """Each host is described as it is sent, so that no reply is ever held whole."""

    def pieces() -> Iterable[bytes]:
        yield orjson.dumps(head)[:-1] + b',"hosts":'
        yield from json_list(map(describe, hosts))
        yield b"}"

    return await stream(request, pieces(), "application/json")


async def fleet(request: web.Request) -> web.StreamResponse:
    given = await queries.parameters(request)
    names, selectors = given.get("host", []), queries.selectors(given)
    limit, after = queries.number(given, "limit", _HOSTS_A_PAGE), given.get("after", [""])[-1]
    trouble_only, links = queries.flag(given, "trouble"), bool(names) or queries.flag(given, "links")
    state = require_ready(request)
    whole, cluster = state.fleet.view(), Cluster.of_query(given, state)
    view = replace(whole, hosts=[host for host in whole.hosts if cluster.has(host.key.cluster)])
    found, unknown = await paced(resolve_all(names, {host.name for host in view.hosts}))
    hosts = await paced(chosen(view, found, selectors)) if found or not names else []
    if no_cluster := cluster.unknown(host.key for host in whole.hosts):
        unknown = [no_cluster]
    if selectors and not hosts and not unknown:
        unknown = [why_no_match(selectors, view.hosts, view.config.external_labels)]
    unknown += [f"{name} does not match the selector" for name in sorted(set(found) - {e.name for e in hosts}) if hosts]
    listed = [host for host in hosts if host.name > after and (not trouble_only or _is_notable(host))]
    listed.sort(key=lambda host: host.key)
    # A page ends between names, so that a host with two vendors is never split.
    last = listed[limit - 1].name if 0 < limit <= len(listed) else None
    page = [host for host in listed if last is None or host.name <= last] if limit else []
    head = {
        "time": fleet_json.timestamp(view.time),
        "totals": None if after else await paced(fleet_json.totals(view, hosts)),
        "problems": problems(state),
        "unknown": unknown,
        "nearest": nearest(names[0], {host.name for host in whole.hosts}) if names and not hosts else None,
        "next": last if len(page) < len(listed) else None,
    }
    return await _reply(request, head, page, lambda host: fleet_json.describe_host(view, host, links=links))


async def heatmap(request: web.Request) -> web.StreamResponse:
    """Every host in one reply. Those in no trouble have only what the fleet page draws, and what is empty is left out.

    The totals of devices and incidents leave out the hosts that are being worked on.
    """
    state, wanted = require_ready(request), set(request.query.getall("reading", ()))
    offered = [name for name, each in state.fleet.config.readings.items() if each.family and not each.part]
    if unknown := wanted.difference(offered):
        raise queries.bad_request(f"there is no reading {min(unknown)!r}; {suggestion(min(unknown), offered)}")
    view, health = state.fleet.view(), Counter(each.health for each in state.targets())
    group, in_use = request.query.get("group", ""), [host for host in view.hosts if not host.is_worked_on]
    others = [host for host in view.hosts if host.is_worked_on]
    totals = await paced(fleet_json.totals(view, in_use, others)) | {"worked_on": sum(each.expected for each in others)}
    head = {
        "time": fleet_json.timestamp(view.time),
        "targets": {"total": health.total(), "down": health["down"]},
        "problems": problems(state),
        "totals": totals,
        "groups": await paced(_groupings(view.hosts)),
    }
    is_use_known = (view.measured | (view.readings["device"].column("allocated") >= 0)).tolist()
    namesakes = Counter(host.name for host in view.hosts)

    def describe(host: HostView) -> Json:
        described = fleet_json.describe_host(view, host, brief=None if host.findings or host.in_trouble else wanted)
        if namesakes[host.name] > 1:  # a name and an index would fit another vendor's or cluster's card too
            for brief, device in zip(described["devices"], host.devices, strict=True):
                brief["card"] = device.card
        described["group"] = group and _groups(host).get(group)
        described["use_unknown"] = not any(is_use_known[row] for row in host.rows["device"].tolist())
        return {name: value for name, value in described.items() if value or name in ("present", "expected")}

    return await _reply(request, head, view.hosts, describe)


def _groups(host: HostView) -> dict[str, str]:
    """Return the host's value for each name by which the page can group hosts."""
    models = ", ".join(sorted({each.identity.model for each in host.devices}))
    partitions = ", ".join(host.node.partitions) if host.node else ""
    return {"model": models, "partition": partitions, **host.labels, "vendor": host.key.vendor}


def _groupings(hosts: Iterable[HostView]) -> Steps[list[str]]:
    names = {"model", "vendor"}
    for host in hosts:
        names.update(host.labels, ["partition"] if host.node and host.node.partitions else ())
        yield
    return sorted(names - {"host", "instance"})
