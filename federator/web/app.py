"""The table of routes, and the short ones."""

import logging
from http import HTTPStatus
from itertools import chain

from aiohttp import web
from aiohttp.http import HttpProcessingError
from aiohttp.typedefs import Handler

from federator.inputs.scrape.fetch import SCRAPER_HEADER
from federator.outputs.target_list import render_target_list
from federator.series.render import render
from federator.series.selection import select
from federator.system.turns import paced
from federator.web import card_search, gate, history, maintenance, page, queries
from federator.web.access import CALLER, Permissions, Routes
from federator.web.clear import clear
from federator.web.connections import Connections
from federator.web.events import events
from federator.web.fleet import fleet, heatmap
from federator.web.forget import forget
from federator.web.influx import InfluxRoutes
from federator.web.jobs import jobs
from federator.web.readers import Readers
from federator.web.state import STATE, State, require_ready
from federator.web.streaming import EXPOSITION, stream
from federator.web.targets import targets

log = logging.getLogger(__name__)

_SHUTDOWN_SECONDS = 1.0  # for replies under way
_MAX_URL_BYTES = 256 * 1024  # Prometheus asks by GET, however long its selectors are
_MAX_HEADERS = 64
_IDLE_SECONDS = 360.0  # longer than Prometheus keeps an idle connection, so that it closes first


def make_runner(state: State, connections: Connections) -> web.AppRunner:
    log.addFilter(_without_tracebacks_for_bad_requests)
    return web.AppRunner(
        _make_app(state, connections),
        access_log=None,
        logger=log,
        shutdown_timeout=_SHUTDOWN_SECONDS,
        max_line_size=_MAX_URL_BYTES,
        max_headers=_MAX_HEADERS,
        keepalive_timeout=_IDLE_SECONDS,
        auto_decompress=False,  # the write route inflates, and checks a body's size and that it is whole
    )


def _without_tracebacks_for_bad_requests(record: logging.LogRecord) -> bool:
    if record.exc_info and isinstance(error := record.exc_info[1], HttpProcessingError):
        # Its message quotes the request, which may hold credentials.
        record.msg, record.exc_info = f"{record.msg}: it is malformed ({type(error).__name__})", None
    return True


def _make_app(state: State, connections: Connections) -> web.Application:
    routes = _routes()
    permissions = Permissions(routes)

    @web.middleware
    async def admit(request: web.Request, handler: Handler) -> web.StreamResponse:
        await state.auth.admit(request, permissions.need_of(request))
        return await handler(request)

    app = web.Application(middlewares=[connections.middleware, gate.note_refusals, admit])
    app[STATE] = state
    app.on_response_prepare.append(state.auth.add_headers)
    app.add_routes(chain.from_iterable(routes.values()))
    return app


def _routes() -> Routes:
    """Every route, under the role that it needs. `read` may also use each GET route, and `admin` every route."""
    limited = Readers().limited
    return {
        "anyone": [web.get("/-/healthy", healthy), web.get("/-/ready", ready)],
        "gate": [web.get("/api/v1/gate", gate.gate)],
        "read": [
            *page.routes(),
            web.get("/federate", limited(federate), allow_head=False),
            web.post("/federate", limited(federate)),
            web.get("/sd", limited(service_discovery), allow_head=False),
            web.get("/metrics", metrics),
            web.get("/api/v1/targets", limited(targets), allow_head=False),
            web.post("/-/reload", reload),
            web.put("/-/reload", reload),
            web.get("/api/v1/fleet", limited(fleet), allow_head=False),
            web.get("/api/v1/heatmap", limited(heatmap), allow_head=False),
            web.get("/api/v1/events", limited(events), allow_head=False),
            web.get("/api/v1/jobs", limited(jobs), allow_head=False),
            web.get("/api/v1/report/{name}", limited(report), allow_head=False),
            web.get("/api/v1/cards", limited(card_search.cards), allow_head=False),
            web.get("/api/v1/history", limited(history.recent), allow_head=False),
            web.get("/api/v1/history/stored", limited(history.stored), allow_head=False),
            web.get("/api/v1/history/peaks", limited(history.peaks), allow_head=False),
            web.get("/api/v1/history/trend", limited(history.trend), allow_head=False),
            web.get("/runbook", limited(runbook), allow_head=False),
            web.get("/api/v1/maintenance", maintenance.listing),
        ],
        "push": InfluxRoutes().routes(),
        "admin": [
            web.post("/api/v1/forget", forget),
            web.post("/api/v1/clear", clear),
            web.post("/api/v1/maintenance/start", maintenance.start),
            web.post("/api/v1/maintenance/end", maintenance.end),
        ],
    }


async def healthy(_: web.Request) -> web.Response:
    return web.Response(text="federator is healthy.\n")


async def ready(request: web.Request) -> web.Response:
    require_ready(request, warm=queries.flag(await queries.parameters(request), "warm"))
    return web.Response(text="federator is ready.\n")


async def reload(request: web.Request) -> web.Response:
    log.info("a reload is asked for by %s", request[CALLER].name or request.remote)
    if errors := await request.app[STATE].reload():
        raise web.HTTPInternalServerError(text=f"The config was refused, and the old one runs on:\n{errors}\n")
    return web.Response(text="The config is in use.\n")


async def metrics(request: web.Request) -> web.Response:
    from federator.web.metrics import metrics  # on first use, since prometheus_client takes 1 MB

    return await metrics(request)


async def report(request: web.Request) -> web.StreamResponse:
    from federator.web.reports import report  # on first use too

    return await report(request)


async def runbook(request: web.Request) -> web.Response:
    from federator.web.runbook import serve  # on first use too

    return await serve(request)


async def federate(request: web.Request) -> web.StreamResponse:
    # Scraping itself, federator would keep serving series whose targets have gone.
    if (scraper := request.headers.get(SCRAPER_HEADER)) == request.app[STATE].scheduler.id:
        return web.Response(status=HTTPStatus.LOOP_DETECTED, headers={SCRAPER_HEADER: scraper})
    given = await queries.parameters(request)
    selectors, timestamps = queries.selectors(given), queries.flag(given, "timestamps")
    state = require_ready(request, warm=queries.flag(given, "warm"))
    cut = await paced(state.view.cut(state.accel.snapshots(state.fleet.view(), selectors), selectors), fair=True)
    groups = await paced(select(cut.snapshots, selectors), fair=True)
    return await stream(request, render(groups, timestamps=timestamps), EXPOSITION)


async def service_discovery(request: web.Request) -> web.StreamResponse:
    selectors = queries.selectors(await queries.parameters(request))
    discovery = request.app[STATE].discovery
    if not discovery.complete.is_set():  # a partial list would make the reader drop targets
        raise web.HTTPServiceUnavailable(text="federator has not heard from every source yet.\n")
    body = await paced(render_target_list(discovery.targets().values(), selectors))
    return await stream(request, [body], "application/json")
