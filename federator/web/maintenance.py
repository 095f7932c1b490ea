"""`/api/v1/maintenance`: start, end and list planned work."""

from collections.abc import Iterable, Sequence

import orjson
from aiohttp import web
from pydantic import Field

from federator.formats.units import parse_duration
from federator.model.findings import Maintenance, Window
from federator.model.identity import HostKey
from federator.model.inputs import EndMaintenance
from federator.model.names import UnknownHostError
from federator.outputs.fleet_json import Json, describe_finding, describe_maintenance
from federator.system.turns import paced
from federator.web import queries
from federator.web.choosing import Cluster, judged_here, one_machine, refuse_unknown_labels, why_no_match
from federator.web.commands import Command, posted, saved_reply
from federator.web.state import STATE, State, require_ready


class _End(Command):
    host: str | None = Field(default=None, pattern=r"\S")
    match: str | None = Field(default=None, pattern=r"\S")


class _Start(_End):
    for_: str = Field(alias="for")
    reason: str = Field(pattern=r"\S", max_length=1000)


async def listing(request: web.Request) -> web.Response:
    state = request.app[STATE]
    cluster = Cluster.of_query(await queries.parameters(request), state)
    if not (windows := [each for each in state.fleet.maintenance if cluster.has(each.host.cluster)]):
        cluster.refuse_if_unknown(state)
    body = {"maintenance": _described(windows)}
    return web.Response(body=orjson.dumps(body), content_type="application/json")


async def start(request: web.Request) -> web.Response:
    usage = 'post "host" or "match", with "for" and a "reason" of up to 1,000 characters'
    asked = await posted(request, _Start, usage)
    try:
        seconds = 0 if asked.for_.startswith("-") else parse_duration(asked.for_)
    except ValueError as error:
        raise queries.bad_request(str(error)) from None
    if not seconds:
        raise queries.bad_request(f"{asked.for_!r} is not above zero; write a duration such as 2h")
    state = require_ready(request)
    try:
        keys = await _chosen(state, asked)
    except UnknownHostError as error:
        return await saved_reply(state, {"started": [], "unknown": str(error)})
    author, now = asked.author_of(request), state.clock.now()
    planned = Maintenance(asked.reason, author.name, now, now + seconds, author.claimed)
    state.intake.tell_now(*(Window(key, planned) for key in keys.values()))
    windows = [each for each in state.fleet.maintenance if each.host.machine in keys]
    return await saved_reply(state, {"started": _described(windows), "unknown": ""})


async def end(request: web.Request) -> web.Response:
    asked = await posted(request, _End, 'post "host" or "match"')
    state = require_ready(request)
    try:
        # A host that was forgotten meanwhile is known only by its window.
        machines = await _chosen(state, asked, [each.host for each in state.fleet.maintenance])
    except UnknownHostError as error:
        return await saved_reply(state, {"ended": [], "unknown": str(error)})
    fleet = state.fleet
    windows = [each for each in fleet.maintenance if each.host.machine in machines]
    state.intake.tell_now(*(EndMaintenance(each.host, asked.author_of(request)) for each in windows))
    ended = _described(windows)
    wrong: dict[tuple[str, str], list[Json]] = {}
    for host in fleet.served():
        for finding in host.open_findings if host.key.machine in machines else ():
            wrong.setdefault(host.key.machine, []).append(describe_finding(finding))
    for each in ended:
        each["findings"] = wrong.get((each["host"], each["cluster"]), [])
    none = f"{next(iter(machines))[0]} is not" if asked.host else "none of those is"
    unknown = "" if ended else f"{none} under maintenance"
    return await saved_reply(state, {"ended": ended, "unknown": unknown})


async def _chosen(state: State, asked: _End, more: Sequence[HostKey] = ()) -> dict[tuple[str, str], HostKey]:
    """One key for each machine that is meant. A name may also mean one of `more`. Raises UnknownHostError."""
    if bool(asked.host) == bool(asked.match):
        raise queries.bad_request('give "host" or "match", and not both')
    selectors = queries.selectors({"match[]": [asked.match] if asked.match else []})
    retired, external = await paced(state.fleet.retired(asked.host or "")), state.config.external_labels
    known = [*state.fleet.served(), *retired]
    cluster, keys = Cluster.named(asked.cluster, state), [host.key for host in known]
    if asked.host:
        machine = one_machine(asked.host, [*keys, *more], cluster)
        hosts = [host for host in known if host.key.machine == machine]
        more = [key for key in more if key.machine == machine]
    else:
        refuse_unknown_labels(selectors, known, [external])
        inside, more = [host for host in known if cluster.has(host.key.cluster)], ()
        if not (hosts := [host for host in inside if host.matches(selectors, external)]):
            raise UnknownHostError(cluster.unknown(keys) or why_no_match(selectors, inside, external))
    return {key.machine: key for key in (*more, *(host.key for host in judged_here(hosts)))}


def _described(windows: Iterable[Window]) -> list[Json]:
    return [
        {"host": each.host.name, "cluster": each.host.cluster, **describe_maintenance(each.maintenance)}
        for each in sorted(windows, key=lambda each: each.host)
    ]
