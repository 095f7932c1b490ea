"""`/api/v1/gate`: whether one host is fit for a job. Every node may ask at once, so it never goes through the fleet."""

from time import monotonic

from aiohttp import web
from aiohttp.typedefs import Handler

from federator.formats.text import printable
from federator.model.findings import Answer, Fitness
from federator.model.fitness import fitness
from federator.model.names import UnknownHostError
from federator.web import queries
from federator.web.choosing import Cluster
from federator.web.gate_refusals import Asker
from federator.web.state import STATE, State

_STATUSES: dict[Answer, int] = {"fit": 200, "unfit": 409, "unknown": 503}
_IF_UNKNOWN = {"": 503, "pass": 200, "fail": 409}
_LINES: dict[Answer, str] = {"fit": "{} is fit: {}", "unfit": "{} is unfit: {}", "unknown": "cannot tell for {}: {}"}


async def gate(request: web.Request) -> web.Response:
    asked, if_unknown = request.query.getall("host", []), request.query.get("unknown", "")
    if len(asked) != 1 or not asked[0].strip():
        raise queries.bad_request("give one host, as in /api/v1/gate?host=gpu-01")
    if if_unknown not in _IF_UNKNOWN:
        raise queries.bad_request(f"unknown is {if_unknown!r}; write pass or fail")
    name, (answer, why) = _judge(request.app[STATE], asked[0], request.query.get("cluster"))
    response = web.Response(
        status=_IF_UNKNOWN[if_unknown] if answer == "unknown" else _STATUSES[answer],
        text=printable(_LINES[answer].format(name[:253], why)) + "\n",
        # The first tells this answer from a proxy's, or another server's, with the same status.
        headers={"Federator-Gate": answer, "Cache-Control": "no-store"},
    )
    response.force_close()  # a node asks once for each job
    return response


@web.middleware
async def note_refusals(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Keep account of the gate's callers that get no answer, whether for their credential or for their request."""
    if request.match_info.handler is not gate:
        return await handler(request)
    refusals = request.app[STATE].gate_refusals
    try:
        response = await handler(request)
    except web.HTTPException as refusal:
        refusals.refused(_asker(request), refusal.status, monotonic())
        raise
    if refusals:
        refusals.answered(_asker(request))
    return response


def _asker(request: web.Request) -> Asker:
    host = request.app[STATE].fleet.directory.known_as(request.query.get("host", ""))
    return Asker(request.remote or "this machine", host)


def _judge(state: State, asked: str, cluster: str | None) -> tuple[str, Fitness]:
    if not state.ready.is_set():
        return asked, Fitness("unknown", "federator is starting")
    try:
        hosts = state.fleet.directory.find(asked)
    except UnknownHostError as error:
        return asked, Fitness("unknown", str(error))
    name, clusters = hosts[0].name, {host.key.cluster for host in hosts}
    meant = sorted(filter(Cluster.named(cluster, state).has, clusters))
    if not meant or (cluster is None and len(meant) > 1):
        return name, Fitness("unknown", f"name its cluster, which is {' or '.join(map(repr, sorted(clusters)))}")
    verdict = fitness([host for host in hosts if host.key.cluster == meant[-1]])
    if verdict.answer == "unfit" and state.actions:  # the scheduler may drain the node for this answer
        state.actions.state.note_unfit_answer((name, meant[-1]), state.clock.now())
    return name, verdict
