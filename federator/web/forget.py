"""`/api/v1/forget`: erase hardware that is gone for good."""

from aiohttp import web

from federator.fleet.model import PRESENT, FleetView, HostView
from federator.fleet.names import UnknownHostError, resolve
from federator.formats.selectors import selects_target
from federator.outputs.fleet_json import Json, describe_finding
from federator.web import queries
from federator.web.choosing import refuse_unknown_labels, why_no_match
from federator.web.commands import Command, find_device, posted, recall_departed, saved_reply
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
    await recall_departed(state, asked.host, selectors)
    view = state.fleet.view()
    known = [*(host for host in view.hosts if not host.via), *state.fleet.retired()]
    external, senders = view.config.external_labels, state.receiver.senders
    refuse_unknown_labels(selectors, known, [external, *(each.target.labels for each in senders.values())])
    try:
        name = asked.host and resolve(asked.host, {*(host.name for host in known), *state.fleet.senders})
    except UnknownHostError as error:
        return await saved_reply(state, {"forgotten": [], "dry_run": asked.dry_run, "unknown": str(error)})
    hosts = [host for host in known if host.name == name or (selectors and host.matches(selectors, external))]
    if asked.device:
        forgotten = await _forget_device(state, view, hosts, asked.device, dry_run=asked.dry_run)
        unknown = "" if forgotten else f"{name} has no device {asked.device}"
    else:
        pushing = state.fleet.senders & {name} | {
            sender
            for sender, each in senders.items()
            if selectors and selects_target(selectors, {**external, **each.target.labels})
        }
        forgotten = await _forget_hosts(state, view, hosts, pushing, dry_run=asked.dry_run)
        unknown = "" if forgotten else why_no_match(selectors, known, external)
    return await saved_reply(state, {"forgotten": forgotten, "dry_run": asked.dry_run, "unknown": unknown})


async def _forget_hosts(
    state: State, view: FleetView, hosts: list[HostView], pushing: set[str], *, dry_run: bool
) -> list[Json]:
    by_name: dict[str, list[HostView]] = {name: [] for name in pushing}
    for host in hosts:
        by_name.setdefault(host.name, []).append(host)
    entries = []
    for name, own in sorted(by_name.items()):
        jobs = {each.job for host in own for each in host.targets if each.key in state.scheduler.scrapers}
        senders = [*state.receiver.speaking_for(own), *filter(None, [state.receiver.senders.get(name)])]
        pushing.update(sender.target.address for sender in senders)
        returns = [f"discovery still lists it, in job {job}" for job in sorted(jobs)]
        returns += ["it is still pushing"] if any(sender.up for sender in senders) else []
        entries.append(
            {
                "host": name,
                "what": f"the host, with devices: {sum(len(host.devices) for host in own)}",
                "returns": "; ".join(returns),
                "findings": [describe_finding(each, view.clock_error) for host in own for each in host.open_findings],
            }
        )
    if not dry_run:
        await state.receiver.forget(pushing)
        state.fleet.forget(hosts)
    return entries


async def _forget_device(
    state: State, view: FleetView, hosts: list[HostView], name: str, *, dry_run: bool
) -> list[Json]:
    if not (found := find_device(hosts, name)):
        return []
    host, device = found
    told = max((each.expected for each in host.targets), default=0)
    returns = "a target still shows it" if device.state in PRESENT else ""
    if not returns and told >= len(host.devices):
        returns = f"{told} devices are expected, so one will still count as lost; lower expected_devices"
    findings = [describe_finding(each, view.clock_error) for each in host.open_findings if each.card == device.card]
    if not dry_run:
        await state.receiver.forget_device(host, device)
    return [{"host": host.name, "what": str(device.identity), "returns": returns, "findings": findings}]
