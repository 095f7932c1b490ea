"""`/api/v1/jobs`"""

from collections.abc import Callable, Iterator
from functools import cache

import orjson
from aiohttp import web

from federator.formats.text import printable, suggestion
from federator.formats.times import parse_time
from federator.model.jobs import STATES, JobRecord
from federator.model.names import is_same_host
from federator.outputs.fleet_json import timestamp
from federator.outputs.jobs_json import describe_job
from federator.store.database import StoreError
from federator.web import queries
from federator.web.choosing import Cluster
from federator.web.job_search import find_jobs, with_findings_as_now
from federator.web.state import require_ready
from federator.web.streaming import json_list, stream

_JOBS_A_REPLY = 100


def moment(given: queries.Parameters, name: str, now: float, default: float) -> float:
    try:
        return parse_time(given[name][-1], now) if name in given else default
    except ValueError as error:
        raise queries.bad_request(f"{name}: {error}") from None


def job_name(given: queries.Parameters) -> str:
    if not (name := given.get("job", [""])[-1].strip()) and "job" in given:
        raise queries.bad_request("job is empty; give an id or a name, or leave it out")
    return name


def unreadable(error: StoreError) -> web.HTTPServiceUnavailable:
    return web.HTTPServiceUnavailable(text=printable(str(error)) + "\n")


def _filter(given: queries.Parameters, cluster: Cluster) -> Callable[[JobRecord], bool]:
    """A job must have one of the values of each parameter that is given."""
    owners, hosts = set(given.get("owner", ())), given.get("host", ())
    states = {each.strip().upper() for each in given.get("state", ())}
    if unknown := states.difference(STATES):
        raise queries.bad_request(f"state is {min(unknown)!r}; {suggestion(min(unknown), map(str.lower, STATES))}")
    is_meant = cache(lambda name: any(is_same_host(each, name) for each in hosts))
    return lambda job: (
        cluster.has(job.cluster)
        and (not states or job.state in states)
        and (not owners or not owners.isdisjoint(filter(None, (job.user, job.account, job.namespace, job.owner))))
        and (not hosts or any(map(is_meant, job.hosts)))
    )


async def jobs(request: web.Request) -> web.StreamResponse:
    given, state = await queries.parameters(request), require_ready(request)
    tracker, now = state.fleet.jobs, state.clock.now()
    called, since = job_name(given), moment(given, "since", now, 0)
    limit = max(1, queries.number(given, "limit", _JOBS_A_REPLY))
    cluster = Cluster.of_query(given, state)
    try:
        chosen = _filter(given, cluster)
        found = await find_jobs(
            state.fleet, state.persister, called=called, since=since, limit=limit + 1, chosen=chosen
        )
        page = await with_findings_as_now(found[:limit], state.fleet.served(), state.persister)
    except StoreError as error:
        raise unreadable(error) from None
    if not found:
        cluster.refuse_if_unknown(state)
    problems = [*filter(None, [state.persister.error]), *tracker.problems(now)]
    head = {"time": timestamp(now), "problems": problems, "more": len(found) > limit}

    def pieces() -> Iterator[bytes]:
        yield orjson.dumps(head)[:-1] + b',"jobs":'
        yield from json_list(
            describe_job(job, state.clock.now(), old=tracker.is_old(job), judged=bool(called)) for job in page
        )
        yield b"}"

    return await stream(request, pieces(), "application/json")
