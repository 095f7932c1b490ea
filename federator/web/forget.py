"""`/api/v1/forget`: erase hardware that is gone for good."""

from typing import Any

import orjson
from aiohttp import web
from pydantic import BaseModel, ConfigDict, ValidationError

from federator.fleet.host import Host
from federator.fleet.records import Record
from federator.formats.selectors import selects_target
from federator.web import queries
from federator.web.fleet import chosen
from federator.web.state import State, require_ready


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    host: str = ""
    device: str = ""
    match: str = ""
    dry_run: bool = False


async def forget(request: web.Request) -> web.Response:
    # A browser sends JSON to another site only if that site agrees, and this one never does.
    if request.content_type != "application/json":
        raise web.HTTPUnsupportedMediaType(text="post JSON, as application/json\n")
    try:
        asked = _Request.model_validate_json(await queries.body(request))
    except ValidationError:
        asked = _Request()
    if bool(asked.host) == bool(asked.match) or (asked.device and not asked.host):
        raise queries.bad_request('post {"host": ...}, {"host": ..., "device": ...} or {"match": ...}')
    names, selectors = (
        [asked.host] if asked.host else [],
        queries.selectors({"match[]": [asked.match] * bool(asked.match)}),
    )
    state = require_ready(request)
    hosts = [host for host in state.inventory.hosts.values() if chosen(host, names, selectors)]
    if asked.device:
        forgotten = await _forget_device(state, hosts, asked)
    else:
        pushing = {name for name in state.inventory.senders if name == asked.host} | {
            name
            for name, each in state.receiver.senders.items()
            if selectors and selects_target(selectors, each.target.labels)
        }
        forgotten = await _forget_hosts(state, hosts, pushing, dry_run=asked.dry_run)
    await state.keeper.save()
    body = {"forgotten": forgotten, "dry_run": asked.dry_run, "warning": state.keeper.error}
    return web.Response(body=orjson.dumps(body), content_type="application/json")


async def _forget_hosts(state: State, hosts: list[Host], pushing: set[str], *, dry_run: bool) -> list[dict[str, Any]]:
    entries = []
    for name in sorted(pushing | {host.record.name for host in hosts}):
        own = [host for host in hosts if host.record.name == name]
        jobs = {
            each.witness.job for host in own for each in host.reporters if each.witness.key in state.scheduler.scrapers
        }
        senders = [*state.receiver.speaking_for(own), *filter(None, [state.receiver.senders.get(name)])]
        pushing = pushing | {sender.target.address for sender in senders}
        returns = [f"discovery still lists it, in job {job}" for job in sorted(jobs)]
        returns += ["it is still pushing"] if any(sender.up for sender in senders) else []
        devices = sum(len(host.record.devices) for host in own)
        entries.append({"host": name, "what": f"the host, with devices: {devices}", "returns": "; ".join(returns)})
    if not dry_run:
        await state.receiver.forget(pushing)
        state.inventory.forget(hosts)
    return entries


async def _forget_device(state: State, hosts: list[Host], asked: _Request) -> list[dict[str, Any]]:
    found: list[tuple[Host, Record]] = [
        (host, record)
        for host in hosts
        for record in host.record.devices
        if asked.device in (record.index, record.uuid, record.serial, record.bus_id)
    ]
    # After a loss the other cards may be renumbered, so that one of them has the lost card's index.
    found = [(host, record) for host, record in found if record not in host.suppliers] or found
    if len(found) > 1:
        listed = "; ".join(str(record) for _, record in found)
        raise queries.bad_request(
            f"{asked.device!r} names several devices: {listed}. Give a UUID, serial or bus address"
        )
    entries = []
    for host, record in found:
        told = max((each.witness.expected for each in host.reporters), default=0)
        returns = "a target still shows it" if record in host.suppliers else ""
        if not returns and told >= len(host.record.devices):
            returns = f"{told} devices are expected, so one will still count as lost; lower expected_devices"
        entries.append({"host": host.record.name, "what": str(record), "returns": returns})
        if not asked.dry_run:
            await state.receiver.forget_device(host, record)
    return entries
