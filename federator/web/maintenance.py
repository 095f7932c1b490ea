"""`/api/v1/maintenance`: start, end and list planned work."""

from collections.abc import Iterable, Sequence

import orjson
from aiohttp import web
from pydantic import Field

from federator.formats.times import parse_time
from federator.formats.units import parse_duration
from federator.model.findings import Maintenance, Window
from federator.model.identity import HostKey
from federator.model.inputs import EndMaintenance
from federator.model.matching import by_machine
from federator.model.names import UnknownHostError
from federator.outputs.fleet_json import Json, describe_finding, describe_maintenance, timestamp
from federator.system.turns import paced
from federator.web import draining, queries
from federator.web.choosing import Cluster, judged_here, one_machine, refuse_unknown_labels, why_no_match
from federator.web.commands import Command, posted, saved_reply
from federator.web.state import STATE, State, require_ready

_JUST_PAST_SECONDS, _FURTHEST_SECONDS = 60.0, 366 * 86400.0


class _End(Command):
    host: str | None = Field(default=None, pattern=r"\S")
    match: str | None = Field(default=None, pattern=r"\S")


class _Start(_End):
    for_: str = Field(alias="for")
    reason: str = Field(pattern=r"\S", max_length=1000)
    at: str | None = None
    drain: bool = True


async def listing(request: web.Request) -> web.Response:
    state = request.app[STATE]
    cluster = Cluster.of_query(await queries.parameters(request), state)
    if not (windows := [each for each in _windows(state) if cluster.has(each.host.cluster)]):
        cluster.refuse_if_unknown(state)
    body = {"maintenance": _described(windows, state)}
    return web.Response(body=orjson.dumps(body), content_type="application/json")


async def start(request: web.Request) -> web.Response:
    usage = 'post "host" or "match", with "for" and a "reason" of up to 1,000 characters, and "at" and "drain"'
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
    author, since = asked.author_of(request), _start_time(asked.at, state.clock.now())
    planned = Maintenance(asked.reason, author.name, since, since + seconds, author.claimed, asked.drain)
    state.intake.tell_now(*(Window(key, planned) for key in keys.values()))
    coming = [
        each for each in state.fleet.coming_maintenance if each.host.machine in keys and each.maintenance is planned
    ]
    started = _described(coming or [each for each in state.fleet.maintenance if each.host.machine in keys], state)
    hosts = by_machine(host for host in state.fleet.served() if host.key.machine in keys)
    for each in started if asked.drain else ():
        each["next"] = draining.how_to_take_out(hosts.get((each["host"], each["cluster"]), ()), asked.reason, state)
    return await saved_reply(state, {"started": started, "unknown": ""})


def _start_time(text: str | None, now: float) -> float:
    """A duration counts forward from now."""
    try:
        time = now if text is None else parse_time(text, now, ahead=True)
    except ValueError as error:
        raise queries.bad_request(f"at: {error}") from None
    if not now - _JUST_PAST_SECONDS <= time <= now + _FURTHEST_SECONDS:
        raise queries.bad_request(
            f"at must be within a year after now, which is {timestamp(now)}; a time with no zone is in UTC"
        )
    return max(time, now)


async def end(request: web.Request) -> web.Response:
    asked = await posted(request, _End, 'post "host" or "match"')
    state = require_ready(request)
    try:
        # A host that was forgotten meanwhile is known only by its window.
        machines = await _chosen(state, asked, [each.host for each in _windows(state)])
    except UnknownHostError as error:
        return await saved_reply(state, {"ended": [], "unknown": str(error)})
    fleet = state.fleet
    windows = {each.host.machine: each for each in _windows(state) if each.host.machine in machines}.values()
    ended = _described(windows, state)
    state.intake.tell_now(*(EndMaintenance(each.host, asked.author_of(request)) for each in windows))
    hosts = by_machine(host for host in fleet.served() if host.key.machine in machines)
    for each in ended:
        own = hosts.get((each["host"], each["cluster"]), ())
        each["findings"] = [describe_finding(finding) for host in own for finding in host.open_findings]
        each["next"] = "" if each["scheduled"] else draining.how_to_return(own)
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


def _windows(state: State) -> list[Window]:
    """Return the furthest first, and those that are under way last."""
    coming = sorted(state.fleet.coming_maintenance, key=lambda each: -each.maintenance.since)
    return [*coming, *state.fleet.maintenance]


def _described(windows: Iterable[Window], state: State) -> list[Json]:
    coming = set(state.fleet.coming_maintenance)
    return [
        {"host": each.host.name, "cluster": each.host.cluster, **describe_maintenance(each.maintenance)}
        | {"scheduled": each in coming}
        for each in sorted(windows, key=lambda each: (each.host, each.maintenance.since))
    ]
