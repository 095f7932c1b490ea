"""`/api/v1/history`: the last hour of a host and of the fleet, and the charts that findings stored."""

from typing import Any

import orjson
from aiohttp import web

from federator.formats.text import suggestion
from federator.model import charts
from federator.model.changes import CHARTS
from federator.model.charts import STEP_SECONDS, STEPS_STORED
from federator.outputs.fleet_json import timestamp
from federator.store.database import StoreError
from federator.web import queries
from federator.web.choosing import Cluster
from federator.web.state import require_ready
from federator.web.streaming import stream

_PEAKS = 5


def _required(given: queries.Parameters, name: str) -> str:
    if not (value := given.get(name, [""])[-1]):
        raise queries.bad_request(f"{name} is missing; add {name}= to the query")
    return value


async def _reply(request: web.Request, **body: Any) -> web.StreamResponse:
    return await stream(request, [orjson.dumps(body)], "application/json")


async def recent(request: web.Request) -> web.StreamResponse:
    given, state = await queries.parameters(request), require_ready(request)
    name, cluster, recorder = _required(given, "host"), Cluster.of_query(given, state), state.fleet.history
    hosts = [host for host in state.fleet.served() if host.name == name and cluster.has(host.key.cluster)]
    found = [each for host in hosts for each in recorder.charts(host, state.clock.now())] if recorder else []
    chassis = [each for host in hosts for each in recorder.chassis_charts(host, state.clock.now())] if recorder else []
    began = recorder.began if recorder else None
    return await _reply(request, enabled=recorder is not None, began=began, charts=found, chassis=chassis)


async def stored(request: web.Request) -> web.StreamResponse:
    """They can be read even while the history is off."""
    given, state = await queries.parameters(request), require_ready(request)
    _required(given, "at")
    card, time = _required(given, "card"), queries.number(given, "at", 0)
    try:
        near = await state.persister.history(CHARTS, time - 1, time + 2 * STEPS_STORED * STEP_SECONDS)
    except StoreError as error:
        return await _reply(request, chart=None, problem=str(error))
    return await _reply(request, chart=charts.showing(near, card, time), problem=state.persister.error)


async def peaks(request: web.Request) -> web.StreamResponse:
    reading, state = _required(await queries.parameters(request), "reading"), require_ready(request)
    recorder = state.fleet.history
    if recorder and reading not in recorder.readings:
        raise queries.bad_request(f"there is no history of {reading!r}; {suggestion(reading, recorder.readings)}")
    highest = recorder.peaks(list(state.fleet.served()), reading, _PEAKS, state.clock.now()) if recorder else ()
    found = [
        {
            "host": host.name,
            "cluster": host.key.cluster,
            "device": device.identity.device,
            "card": device.card,
            "value": value,
            "time": timestamp(time),
        }
        for host, device, value, time in highest
    ]
    return await _reply(request, enabled=recorder is not None, began=recorder and recorder.began, peaks=found)


async def trend(request: web.Request) -> web.StreamResponse:
    return await _reply(request, points=[each._asdict() for each in await require_ready(request).sample_trend()])
