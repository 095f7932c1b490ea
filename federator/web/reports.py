"""`/api/v1/report/NAME`"""

from collections.abc import Awaitable, Callable, Collection, Iterator

import orjson
from aiohttp import web

from federator.formats.text import printable, suggestion
from federator.model.accounts import Account
from federator.model.changes import ACCOUNTS, FINDINGS
from federator.reports.assets import assets
from federator.reports.availability import availability
from federator.reports.catalog import REPORTS, Tables
from federator.reports.faults import faults
from federator.reports.period import Period, stamp
from federator.reports.text import csv_lines
from federator.reports.usage import usage
from federator.store.database import StoreError
from federator.system.turns import paced
from federator.web import queries
from federator.web.choosing import Cluster
from federator.web.job_search import find_jobs
from federator.web.jobs import moment, unreadable
from federator.web.state import State, require_ready
from federator.web.streaming import json_list, stream


async def _accounts(state: State, since: float, cluster: Cluster) -> list[Account]:
    history = await state.persister.history(ACCOUNTS, since)
    accounts = [*history, *state.fleet.accounts]  # in this order, so that one closed meanwhile cannot count twice
    return [each for each in accounts if cluster.has(each.host.cluster)]


async def _assets(state: State, period: Period, cluster: Cluster) -> Tables:
    accounts = await _accounts(state, 0, cluster)  # a card was first seen in its earliest host
    return await paced(assets(accounts, period))


async def _availability(state: State, period: Period, cluster: Cluster) -> Tables:
    return await paced(availability(await _accounts(state, period.since, cluster), period))


async def _faults(state: State, period: Period, cluster: Cluster) -> Tables:
    hosts = [*state.fleet.served(), *await paced(state.fleet.retired(faulty=True))]
    history = await state.persister.history(FINDINGS, period.since)
    findings = (*(each for host in hosts for each in host.findings), *(each.finding for each in history))
    return await paced(faults([each for each in findings if cluster.has(each.host.cluster)], period))


async def _usage(state: State, period: Period, cluster: Cluster) -> Tables:
    jobs = await find_jobs(state.fleet, state.persister, since=period.since, in_cluster=cluster.has)
    return await paced(usage(jobs, period))


_MAKERS: dict[str, Callable[[State, Period, Cluster], Awaitable[Tables]]] = {
    "assets": _assets,
    "faults": _faults,
    "availability": _availability,
    "usage": _usage,
}


def _choice(given: queries.Parameters, name: str, choices: Collection[str]) -> str:
    if (value := given.get(name, [""])[-1]) not in choices and name in given:
        raise queries.bad_request(f"{name} is {value!r}; {suggestion(value, choices)}")
    return value


def _period(given: queries.Parameters, state: State) -> Period:
    now = state.clock.now()
    period = Period(max(0, moment(given, "since", now, 0)), now)
    if period.since >= now:
        raise queries.bad_request(f"since must be before now, which is {stamp(now)}")
    return period


async def report(request: web.Request) -> web.StreamResponse:
    if (name := request.match_info["name"]) not in REPORTS:
        raise web.HTTPNotFound(text=printable(f"there is no report {name!r}; {suggestion(name, REPORTS)}") + "\n")
    given = await queries.parameters(request)
    form, by = _choice(given, "format", ("json", "csv")), _choice(given, "by", REPORTS[name])
    state = require_ready(request)
    period, cluster = _period(given, state), Cluster.of_query(given, state)
    try:
        tables = await _MAKERS[name](state, period, cluster)
    except StoreError as error:
        raise unreadable(error) from None
    if not any(tables.values()):
        cluster.refuse_if_unknown(state)
    if form == "csv":
        by = by or next(iter(REPORTS[name]))
        return await stream(
            request, map(str.encode, csv_lines(REPORTS[name][by], tables[by])), "text/csv; charset=utf-8"
        )
    head = {
        "report": name,
        "since": stamp(period.since) if "since" in given else None,
        "until": stamp(period.now),
        "problems": [*filter(None, [state.persister.error])],
    }

    def pieces() -> Iterator[bytes]:
        yield orjson.dumps(head)[:-1]
        for each in [by] if by else tables:
            yield f',"by_{each}":'.encode()
            yield from json_list(tables[each])
        yield b"}"

    return await stream(request, pieces(), "application/json")
