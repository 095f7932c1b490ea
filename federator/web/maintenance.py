"""`/api/v1/maintenance`: start, end and list planned work."""

from collections.abc import Iterable, Sequence

import orjson
from aiohttp import web
from pydantic import Field

from federator.fleet.maintenance import Window
from federator.fleet.model import HostView, Maintenance
from federator.fleet.names import UnknownHostError, resolve
from federator.formats.units import parse_duration
from federator.outputs.fleet_json import Json, describe_finding, describe_maintenance
from federator.web import queries
from federator.web.choosing import refuse_unknown_labels, why_no_match
from federator.web.commands import Command, posted, recall_departed, saved_reply
from federator.web.state import STATE, State, require_ready


class _End(Command):
    host: str | None = Field(default=None, pattern=r"\S")
    match: str | None = Field(default=None, pattern=r"\S")
    author: str = Field(default="someone", pattern=r"\S", max_length=200)


class _Start(_End):
    for_: str = Field(alias="for")
    reason: str = Field(pattern=r"\S", max_length=1000)


def routes() -> list[web.RouteDef]:
    return [
        web.get("/api/v1/maintenance", listing),
        web.post("/api/v1/maintenance/start", start),
        web.post("/api/v1/maintenance/end", end),
    ]


async def listing(request: web.Request) -> web.Response:
    state = request.app[STATE]
    body = {"maintenance": _described(state, state.fleet.maintenance)}
    return web.Response(body=orjson.dumps(body), content_type="application/json")


async def start(request: web.Request) -> web.Response:
    usage = 'post "host" or "match", with "for", a "reason" of up to 1,000 characters and an "author" of up to 200'
    asked = await posted(request, _Start, usage)
    try:
        seconds = 0 if asked.for_.startswith("-") else parse_duration(asked.for_)
    except ValueError as error:
        raise queries.bad_request(str(error)) from None
    if not seconds:
        raise queries.bad_request(f"{asked.for_!r} is not above zero; write a duration such as 2h")
    state = require_ready(request)
    try:
        hosts, _ = await _chosen(state, asked)
    except UnknownHostError as error:
        return await saved_reply(state, {"started": [], "unknown": str(error)})
    fleet, now = state.fleet, state.fleet.clock.now()
    keys = {host.key.machine: host.key for host in hosts}
    if asked.host and len(keys) > 1:
        example = f'{{host="{hosts[0].name}",cluster="{hosts[0].key.cluster}"}}'
        raise queries.bad_request(f"{hosts[0].name} is in several clusters; choose one with a selector: {example}")
    planned = Maintenance(asked.reason, asked.author, now, now + seconds)
    windows = [fleet.maintenance.start(key, planned) for key in keys.values()]
    fleet.update(now)
    return await saved_reply(state, {"started": _described(state, windows), "unknown": ""})


async def end(request: web.Request) -> web.Response:
    asked = await posted(request, _End, 'post "host" or "match", with an "author" of up to 200 characters if wanted')
    state = require_ready(request)
    try:
        # A host that was forgotten meanwhile is known only by its window.
        hosts, name = await _chosen(state, asked, [each.host.name for each in state.fleet.maintenance])
    except UnknownHostError as error:
        return await saved_reply(state, {"ended": [], "unknown": str(error)})
    fleet, now = state.fleet, state.fleet.clock.now()
    machines = {host.key.machine for host in hosts}
    windows = [each for each in fleet.maintenance if each.host.machine in machines or each.host.name == name]
    for window in windows:
        fleet.maintenance.end(window, now, f"was ended by {asked.author}")
    fleet.update(now)
    ended, error_of_clock = _described(state, windows), fleet.clock.wall(now) - now
    wrong: dict[tuple[str, str], list[Json]] = {}
    for host in fleet.served():
        for finding in host.open_findings if host.key.machine in machines else ():
            wrong.setdefault(host.key.machine, []).append(describe_finding(finding, error_of_clock))
    for each in ended:
        each["findings"] = wrong.get((each["host"], each["cluster"]), [])
    unknown = "" if ended else f"{name} is not under maintenance" if name else "none of those is under maintenance"
    return await saved_reply(state, {"ended": ended, "unknown": unknown})


async def _chosen(state: State, asked: _End, more_names: Sequence[str] = ()) -> tuple[list[HostView], str]:
    """The hosts, and the name if one was asked for. Raises UnknownHostError."""
    if bool(asked.host) == bool(asked.match):
        raise queries.bad_request('give "host" or "match", and not both')
    selectors = queries.selectors({"match[]": [asked.match] if asked.match else []})
    await recall_departed(state, asked.host, selectors)
    known, external, name = [*state.fleet.served(), *state.fleet.retired()], state.config.external_labels, ""
    if asked.host:
        name = resolve(asked.host, {*(host.name for host in known), *more_names})
        hosts = [host for host in known if host.name == name]
    else:
        refuse_unknown_labels(selectors, known, [external])
        if not (hosts := [host for host in known if host.matches(selectors, external)]):
            raise UnknownHostError(why_no_match(selectors, known, external))
    own = [host for host in hosts if not host.via]
    machines = {host.key.machine for host in own}
    if relayed := next((host for host in hosts if host.key.machine not in machines), None):
        raise queries.bad_request(f"{relayed.name} is judged by the federator at {relayed.via}; ask that one")
    return own, name


def _described(state: State, windows: Iterable[Window]) -> list[Json]:
    now = state.fleet.clock.now()
    clock_error = state.fleet.clock.wall(now) - now
    return [
        {"host": each.host.name, "cluster": each.host.cluster, **describe_maintenance(each.maintenance, clock_error)}
        for each in sorted(windows, key=lambda each: each.host)
    ]
