"""`/api/v1/gate`: whether one host is fit for a job. Every node may ask at once, so it never goes through the fleet."""

from aiohttp import web

from federator.fleet.fitness import Answer, Fitness, fitness
from federator.fleet.names import UnknownHostError
from federator.formats.text import printable
from federator.web import queries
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


def _judge(state: State, asked: str, cluster: str | None) -> tuple[str, Fitness]:
    if not state.ready.is_set():
        return asked, Fitness("unknown", "federator is starting")
    try:
        hosts = state.fleet.directory.find(asked)
    except UnknownHostError as error:
        return asked, Fitness("unknown", str(error))
    name, clusters = hosts[0].name, {host.key.cluster for host in hosts}
    if cluster not in clusters and (cluster is not None or len(clusters) > 1):
        return name, Fitness("unknown", f"name its cluster, which is {' or '.join(map(repr, sorted(clusters)))}")
    return name, fitness([host for host in hosts if cluster in (None, host.key.cluster)])
