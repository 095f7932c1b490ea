"""`/api/v1/events`"""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import islice

import orjson
from aiohttp import web

from federator.model.findings import Event
from federator.outputs.fleet_json import describe_event
from federator.steps import Steps
from federator.store.database import StoreError
from federator.system.turns import paced
from federator.web import queries
from federator.web.choosing import Cluster, resolve_all
from federator.web.job_search import find_jobs
from federator.web.jobs import job_name, moment, unreadable
from federator.web.state import STATE, State
from federator.web.streaming import stream

_EVENTS_A_PAGE = 100
_RUNS_AT_MOST = 1000  # of one job

_Filter = Callable[[Event], bool]


async def events(request: web.Request) -> web.StreamResponse:
    given, state = await queries.parameters(request), request.app[STATE]
    limit, before = max(1, queries.number(given, "limit", _EVENTS_A_PAGE)), queries.number(given, "before", 0)
    now = state.clock.now()
    since, until = moment(given, "since", now, -math.inf), moment(given, "until", now, math.inf)
    if since > until:
        raise queries.bad_request("since is later than until, so nothing can match; swap them")
    filters: list[_Filter] = [lambda event: since <= event.time <= until and (not before or event.id < before)]
    cluster = Cluster.of_query(given, state)
    filters.append(lambda event: cluster.has(event.host.cluster))
    filters += [_one_of(name, given[name]) for name in ("finding", "event", "card") if name in given]
    names, unknown = await paced(resolve_all(given["host"], _host_names(state))) if "host" in given else ([], [])
    if "host" in given:
        filters.append(_of_hosts(state, set(names)))
    if serials := given.get("serial"):
        filters.append(_of_cards(state, serials))
    if called := job_name(given):
        filters.append(await _of_job(state, called))
    found = await paced(_first(list(state.fleet.events()), filters, limit + 1))
    if not found:
        cluster.refuse_if_unknown(state)
    began = {each.id: each.since for host in state.fleet.served() if host.findings for each in host.open_findings}
    described = [
        describe_event(each) | ({"open": True} if each.time >= began.get(each.finding_id, math.inf) - 1 else {})
        for each in found[:limit]
    ]
    body = {"events": described, "next": found[limit - 1].id if found[limit:] else None, "unknown": unknown}
    return await stream(request, [orjson.dumps(body)], "application/json")


def _first(history: Iterable[Event], filters: Sequence[_Filter], count: int) -> Steps[list[Event]]:
    found, rest = list[Event](), iter(history)
    while len(found) < count and (some := list(islice(rest, 256))):
        found += (event for event in some if all(each(event) for each in filters))
        yield
    return found[:count]


def _one_of(field: str, values: Sequence[str]) -> _Filter:
    return lambda event: getattr(event, field) in values


def _host_names(state: State) -> set[str]:
    return {host.name for host in state.fleet.served()} | {event.host.name for event in state.fleet.events()}


def _of_hosts(state: State, names: set[str]) -> _Filter:
    """A host's history has that of its cards, from the hosts and under the names that they had before."""
    cards = {device.card for host in state.fleet.served() if host.name in names for device in host.devices}
    return lambda event: event.host.name in names or event.card in cards


def _of_cards(state: State, serials: Sequence[str]) -> _Filter:
    """By serial or UUID. Some of a card's events may date from before an exporter showed its serial."""
    wanted = {each.strip().lower() for each in serials} - {""}
    devices = (device for host in state.fleet.served() for device in host.devices)
    cards = {each.card for each in devices if {each.identity.serial.lower(), each.identity.uuid.lower()} & wanted}
    return lambda event: (
        event.card in cards or event.identity.serial.lower() in wanted or event.identity.uuid.lower() in wanted
    )


async def _of_job(state: State, called: str) -> _Filter:
    """The events that name the job, and those of the findings that bear on it."""
    try:
        jobs = await find_jobs(state.fleet, state.persister, called=called, limit=_RUNS_AT_MOST)
    except StoreError as error:
        raise unreadable(error) from None
    runs, findings = {job.workload for job in jobs}, {each.id for job in jobs for each in job.findings}
    return lambda event: (
        event.finding_id in findings
        or any(each.run in runs or called in (each.hpc_job, each.pod, str(each)) for each in event.workloads)
    )
