"""`/api/v1/report/NAME`"""

from collections.abc import Collection, Iterator

import orjson
from aiohttp import web

from federator.formats.text import printable, suggestion
from federator.model.accounts import Account
from federator.model.changes import ACCOUNTS, FINDINGS
from federator.model.findings import Finding
from federator.reports.assets import assets
from federator.reports.availability import availability, first_record
from federator.reports.catalog import REPORTS, Tables
from federator.reports.faults import faults
from federator.reports.period import Period, stamp
from federator.reports.rma import rma
from federator.reports.text import csv_lines, shown_columns
from federator.reports.usage import usage
from federator.store.database import StoreError
from federator.system.turns import paced
from federator.web import queries
from federator.web.choosing import Cluster
from federator.web.job_search import find_jobs
from federator.web.jobs import moment, unreadable
from federator.web.state import State, require_ready
from federator.web.streaming import json_list, stream


async def _accounts(state: State, cluster: Cluster) -> list[Account]:
    history = await state.persister.history(ACCOUNTS, 0)
    accounts = [*history, *state.fleet.accounts]  # in this order, so that one closed meanwhile cannot count twice
    return [each for each in accounts if cluster.has(each.host.cluster)]


async def _findings(state: State, since: float, cluster: Cluster) -> list[Finding]:
    hosts = [*state.fleet.served(), *await paced(state.fleet.retired(faulty=True))]
    history = await state.persister.history(FINDINGS, since)
    findings = (*(each for host in hosts for each in host.findings), *(each.finding for each in history))
    return [each for each in findings if cluster.has(each.host.cluster)]


async def _make(name: str, state: State, period: Period, cluster: Cluster) -> tuple[Tables, float | None]:
    """Return a report's tables, and the earliest time that federator has any record of. Raises StoreError."""
    accounts = await _accounts(state, cluster)
    first = first_record(accounts)
    if name == "assets":
        work = assets(accounts, period, state.clock.now())
    elif name == "availability":
        work = availability(accounts, period)
    elif name == "faults":
        work = faults(await _findings(state, period.since, cluster), period)
    elif name == "rma":
        installed = {device.card for host in state.fleet.served() for device in host.devices}
        work = rma(await _findings(state, 0, cluster), installed, period)
    else:
        jobs = await find_jobs(
            state.fleet, state.persister, since=period.since, chosen=lambda j: cluster.has(j.cluster)
        )
        work = usage(jobs, period)
        first = min(filter(None, (first, *(each.start for each in jobs))), default=None)  # a scheduler knows of earlier
    return await paced(work), first


def _choice(given: queries.Parameters, name: str, choices: Collection[str]) -> str:
    if (value := given.get(name, [""])[-1]) not in choices and name in given:
        raise queries.bad_request(f"{name} is {value!r}; {suggestion(value, choices)}")
    return value


def _period(given: queries.Parameters, state: State) -> Period:
    now = state.clock.now()
    period = Period(max(0, moment(given, "since", now, 0)), min(now, moment(given, "until", now, now)))
    if period.since >= period.until:
        raise queries.bad_request(
            f"since must be before {'until' if period.until < now else 'now'}, which is {stamp(period.until)}"
        )
    return period


async def report(request: web.Request) -> web.StreamResponse:
    if (name := request.match_info["name"]) not in REPORTS:
        raise web.HTTPNotFound(text=printable(f"there is no report {name!r}; {suggestion(name, REPORTS)}") + "\n")
    given = await queries.parameters(request)
    form, by = _choice(given, "format", ("json", "csv")), _choice(given, "by", REPORTS[name])
    state = require_ready(request)
    period, cluster = _period(given, state), Cluster.of_query(given, state)
    try:
        tables, first = await _make(name, state, period, cluster)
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
        "until": stamp(period.until),
        "covers_since": stamp(max(first, period.since)) if first and first < period.until else None,
        "columns": {each: shown_columns(REPORTS[name][each], rows) for each, rows in tables.items()},
        "problems": [*filter(None, [state.persister.error])],
    }

    def pieces() -> Iterator[bytes]:
        yield orjson.dumps(head)[:-1]
        for each in [by] if by else tables:
            yield f',"by_{each}":'.encode()
            yield from json_list(tables[each])
        yield b"}"

    return await stream(request, pieces(), "application/json")
