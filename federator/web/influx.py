"""As much of InfluxDB's HTTP API as a writer needs.

Telegraf may drop a batch on a 4xx with a JSON body, so whatever a retry could mend is answered with 503.
"""

import asyncio
import re
from collections.abc import Iterator
from typing import Any

import orjson
from aiohttp import web

from federator.config.jobs import DEFAULT_PUSH_SIZE_LIMIT, Job
from federator.formats.exposition import PageError
from federator.formats.line_protocol import NANOSECONDS
from federator.formats.units import format_size
from federator.inputs.body import Body, GzipBody, TooLargeError
from federator.inputs.push.batch import Batch
from federator.steps import Steps
from federator.system.turns import paced
from federator.web import queries
from federator.web.access import CALLER
from federator.web.state import STATE

MAX_WRITES = 128  # under way at once
_BODIES_HELD = 5  # of the largest size, in all writes together
_VERSION = "1.8.10"  # the API that it follows; clients read this to choose theirs
_HEADERS = {"X-Influxdb-Version": _VERSION, "X-Influxdb-Build": "federator"}
_CODES = {400: "invalid", 404: "not found", 413: "request too large", 415: "unsupported media type", 503: "unavailable"}
_STATEMENT = re.compile(r"(?i)\s*(?:create|show|select|drop|delete|alter|grant|revoke|set|kill|explain)\s")
_CREATE = re.compile(r'(?i)\s*create\s+database\s+(?:"((?:[^"\\]|\\.)+)"|(\w+))')
_DATABASES_KEPT = 100


class _RefusalError(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class InfluxRoutes:
    def __init__(self) -> None:
        self._bodies: set[Body] = set()  # of the writes under way
        self._databases: dict[str, None] = {}  # only so that SHOW DATABASES agrees with CREATE DATABASE

    def routes(self) -> list[web.RouteDef]:
        return [
            web.post("/write", self.serve),
            web.post("/api/v2/write", self.serve),
            web.get("/query", self.serve),
            web.post("/query", self.serve),
            web.get("/ping", self.serve),
        ]

    async def serve(self, request: web.Request) -> web.Response:
        job = request.app[STATE].receiver.job
        try:
            if job is None:
                raise _RefusalError(404, "federator's InfluxDB receiver is off; add the influx key to its config")
            if request.path == "/query":
                return await self._query(request)
            if request.path != "/ping":
                await self._write(request, job)
            elif request.query.get("verbose", "0") not in ("0", "false", ""):
                return _json(200, {"version": _VERSION})
        except _RefusalError as refusal:
            text = str(refusal)
            # Version 1 clients read `error`, and version 2 clients the other two.
            reply = _json(refusal.status, {"error": text, "code": _CODES[refusal.status], "message": text})
            reply.headers["X-InfluxDB-Error"] = ascii(text[:1000])[1:-1]
            if refusal.status == 503:
                reply.headers["Retry-After"] = "5"
            return reply
        return web.Response(status=204, headers=_HEADERS)

    async def _write(self, request: web.Request, job: Job) -> None:
        place = "db" if request.path == "/write" else "bucket"
        if not request.query.get(place):
            raise _RefusalError(
                400, f"{'database' if place == 'db' else place} is required; any name will do in ?{place}="
            )
        precision = request.query.get("precision") or "ns"
        if precision not in NANOSECONDS:
            raise _RefusalError(400, f"invalid precision {precision!r}; use one of {', '.join(NANOSECONDS)}")
        encoding = request.headers.get("Content-Encoding", "").strip().lower()
        if encoding not in ("", "identity", "gzip"):
            raise _RefusalError(415, f"Content-Encoding {encoding!r} is not supported; use gzip or identity")
        if len(self._bodies) >= MAX_WRITES:
            raise _RefusalError(503, f"{MAX_WRITES} writes are under way, which is the limit; try again")
        limit = job.config.body_size_limit
        self._bodies.add(body := (GzipBody if encoding == "gzip" else Body)(limit + 1))
        try:
            host = request.query.get("host", "").encode(errors="replace").decode() or request.remote or "unknown"
            batch = Batch(await self._read(request, body, limit), precision, host, anonymous=request[CALLER].anonymous)
            await request.app[STATE].receiver.write(batch, has_left=lambda: request.transport is None)
        finally:
            self._bodies.remove(body)
        if batch.bad or batch.refusals:
            raise _RefusalError(400, _not_stored(batch))

    async def _read(self, request: web.Request, body: Body, limit: int) -> bytes:
        """Whole, before any of it is used, so that a refused batch leaves nothing behind."""
        pieces: list[bytes] = []
        room = _BODIES_HELD * max(limit, DEFAULT_PUSH_SIZE_LIMIT)

        def take(arriving: Iterator[bytes]) -> Steps[None]:
            for piece in arriving:
                # A body within its share is never turned away for the sake of larger ones.
                if body.size > room // MAX_WRITES and sum(each.size for each in self._bodies) > room:
                    raise _RefusalError(503, f"writes under way are past the limit of {format_size(room)}; try again")
                pieces.append(piece)
                yield

        try:
            async with asyncio.timeout(queries.BODY_SECONDS):
                async for chunk in request.content.iter_any():
                    await paced(take(body.feed(chunk)))
            if isinstance(body, GzipBody):
                await paced(take(body.close()))
            return b"".join(pieces)
        except TooLargeError:
            limits = f"influx.body_size_limit of {format_size(limit)}; raise it, or lower Telegraf's metric_batch_size"
            raise _RefusalError(413, f"the body is larger than {limits}") from None
        except PageError:
            raise _RefusalError(400, "the body is sent as gzip, and is not a whole gzip stream") from None
        except queries.BODY_ERRORS:
            raise _RefusalError(503, "the body did not arrive whole; try again") from None
        finally:
            pieces.clear()  # aiohttp keeps a lost connection's error, and with it this frame

    async def _query(self, request: web.Request) -> web.Response:
        text = (await queries.parameters(request)).get("q", [""])[0]
        statements = [each for each in text.split(";") if each.strip()]
        if not statements:
            raise _RefusalError(400, 'missing required parameter "q"')
        if not all(_STATEMENT.match(each) for each in statements):
            raise _RefusalError(400, "error parsing query: federator takes CREATE DATABASE and SHOW DATABASES only")
        results = (self._run(each, posted=request.method == "POST") for each in statements)
        return _json(200, {"results": [{"statement_id": n, **result} for n, result in enumerate(results)]})

    def _run(self, statement: str, *, posted: bool) -> dict[str, Any]:
        if created := _CREATE.match(statement):
            if posted and len(self._databases) < _DATABASES_KEPT:  # any page can make a browser send a GET
                self._databases[(created[1] or created[2]).encode(errors="replace").decode()[:255]] = None
            return {}
        if statement.lower().split() == ["show", "databases"]:
            return {
                "series": [{"name": "databases", "columns": ["name"], "values": [[name] for name in self._databases]}]
            }
        return {"error": "federator keeps no history and runs no queries; read the latest values at /federate"}


def _not_stored(batch: Batch) -> str:
    """In InfluxDB's words, which Telegraf looks for."""
    lines = [f"unable to parse '{each.text}': {each.reason} (line {each.line})" for each in batch.bad]
    lines += [f"and {batch.bad_count - len(lines)} more lines"] if batch.bad_count > len(lines) else []
    text = "\n".join(lines + list(batch.refusals.values()))
    text = text.replace("database not found", "database not-found")  # quoted, it would have the batch sent for ever
    return f"partial write: {text} dropped={batch.refused_points}" if batch.points else text


def _json(status: int, body: object) -> web.Response:
    return web.Response(status=status, body=orjson.dumps(body), content_type="application/json", headers=_HEADERS)
