"""Stores that refuse, fail or are no store at all. A proxy in front of a real Prometheus plays them."""

import asyncio
import gzip
import json
import os
import re
import signal
from contextlib import aclosing

import aiohttp
import pytest
from aiohttp import web

from federator.audit.report import Report
from federator.audit.run import Request, audit
from federator.audit.spans import Span
from federator.config.client import ClientConfig
from federator.config.jobs import Config
from federator.inputs.past import store as api
from federator.inputs.past.replies import UnreadableError
from tests.support.audits import END, run_audit, scrapes, seconds
from tests.support.commands import FEDERATOR
from tools import stores
from tools.past import PastHost

TIMES = scrapes(18)


@pytest.fixture(scope="module")
def prometheus(peer, tmp_path_factory):
    peer("prometheus")
    host = PastHost("gpu-01", TIMES, 2)
    host.fall_off_the_bus(1, 50, 90)
    host.fall_off_the_bus(0, 2000, 2040)
    with stores.running("prometheus", tmp_path_factory.mktemp("store")) as running:
        running.write(host.series())
        yield running


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(api, "FIRST_PAUSE", 0.001)


@pytest.fixture
def proxy(prometheus, exporter, stack):
    """`fault(request, query)` may give a reply in the store's place."""

    async def start(fault):
        session = await stack.enter_async_context(aiohttp.ClientSession())

        async def handle(request):
            query = {**request.query, **await request.post()}
            if (reply := await fault(request, query)) is not None:
                return reply
            async with session.get(prometheus.url + request.path.removeprefix("/prefix"), params=query) as real:
                return web.Response(status=real.status, body=await real.read())

        return f"http://{(await exporter(handle)).address}"

    return start


async def results(url):
    async with aclosing(api.Store(url, ClientConfig(follow_redirects=False))) as store:
        outcome = await audit(store, Request(Config(()), Span(END - 86400, END)), lambda _: None, lambda _: None)
    return Report(outcome).as_json()


def span(query):
    return float(query["end"]) - float(query["start"]) if "step" in query else 0


def is_late(query):
    return span(query) and float(query["end"]) > TIMES[1500]


def error(status, text):
    return web.json_response({"status": "error", "errorType": "x", "error": text}, status=status)


PARTIAL = {"status": "success", "data": {"resultType": "matrix", "result": []}, "warnings": ["store-2 is down"]}
FAILURES = {
    "busy": lambda: web.Response(status=429, headers={"Retry-After": "0"}),
    "unavailable": lambda: web.Response(status=503, text="<html>down</html>"),
    "cut": lambda: web.Response(text='{"status":"success","data":{"resultType":"matrix","result":[{"metr'),
    "cut gzip": lambda: web.Response(body=gzip.compress(b"{}" * 999)[:-9], headers={"Content-Encoding": "gzip"}),
    "timed out": lambda: error(503, "query timed out in expression evaluation"),
    "no data": lambda: web.json_response({"status": "success"}),
    "partial": lambda: web.json_response(PARTIAL),
}


@pytest.mark.parametrize("failure", FAILURES)
async def test_a_failure_that_passes_loses_nothing(proxy, failure):
    left = [FAILURES[failure]()]

    async def once(_, query):
        return left.pop() if left and is_late(query) else None

    report = await results(await proxy(once))
    assert (left, report["complete"], len(report["incidents"])) == ([], True, 2)


@pytest.mark.parametrize("failure", ["busy", "timed out", "partial"])
async def test_one_that_stays_leaves_a_report_of_what_was_read(proxy, failure):
    async def always(_, query):
        return FAILURES[failure]() if is_late(query) else None

    report = await results(await proxy(always))
    assert (report["complete"], [each["devices"] for each in report["incidents"]]) == (False, [["1"]])
    assert seconds(report["until"]) <= TIMES[1500]
    assert seconds(report["unseen"][-1]["until"]) == END


@pytest.mark.parametrize("how", ["refused", "endless", "silent"])
async def test_a_window_that_is_too_much_is_halved_and_few_queries_run_at_once(proxy, monkeypatch, how):
    monkeypatch.setattr(api, "REPLY_BYTES", 1024 * 1024)
    monkeypatch.setattr(api, "TIMEOUT_SECONDS", 2)
    running, most, refused = 0, 0, []

    async def limited(request, query):
        nonlocal running, most
        if span(query) <= 10 * 3600:
            most = max(most, running := running + 1)
            await asyncio.sleep(0.002)
            running -= 1
            return None
        refused.append(query["start"])
        if how == "refused":
            return error(422, "query processing would load too many samples into memory")
        await (reply := web.StreamResponse()).prepare(request)
        while True:
            await (reply.write(b" " * 65536) if how == "endless" else asyncio.sleep(1))

    report = await results(await proxy(limited))
    assert (report["complete"], len(report["incidents"]), most, len(set(refused))) == (True, 2, 2, 1)


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (lambda: web.Response(text="<!DOCTYPE html><title>Grafana</title>"), "looks like Grafana"),
        (lambda: web.Response(status=404, text='{"message":"Not found"}'), "looks like Grafana"),
        (lambda: web.Response(text="<html><form>Sign in</form>"), "login page"),
        (lambda: web.Response(status=302, headers={"Location": "/login"}), "login page"),
        (lambda: web.Response(status=404, text="404 page not found"), "/prometheus"),
        (lambda: web.Response(status=401, text="Unauthorized"), "--token-file"),
        (lambda: web.Response(status=401, text="no org id\n"), "give --tenant"),
        (lambda: web.Response(text="DCGM_FI_DEV_GPU_TEMP 40\n"), "does not answer as Prometheus does"),
        (lambda: web.json_response({"status": "success", "data": ["up"]}), "looked for are .*nvidia-dcgm"),
    ],
)
async def test_what_is_no_store_of_accelerators_gets_its_likely_cause(exporter, reply, words):
    async def handle(_):
        return reply()

    with pytest.raises(UnreadableError, match=words):
        await results(f"http://{(await exporter(handle)).address}")


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        (['--match={cluster="none"}'], 3, 'no series of DCGM_FI_DEV_FB_FREE, .* with the labels {cluster="none"}'),
        (['--match={pod="a"}'], 2, "would then look lost"),
        (["--since=1d", "--until=2d"], 2, "1d is not before 2d"),
    ],
)
def test_the_command_says_why_and_prints_no_report(prometheus, options, status, words):
    found, output, errors = run_audit(prometheus.url, *options)
    assert (found, output) == (status, "")
    assert re.search(words, errors.splitlines()[-1])


async def test_a_prefix_a_tenant_and_a_token_that_is_sent_only_when_asked_for(proxy):
    seen = []

    async def guarded(request, _):
        seen.append(tuple(map(request.headers.get, ("Authorization", "X-Scope-OrgID", "THANOS-TENANT"))))
        is_right = seen[-1] == ("Bearer s3cret-token", "ml", "ml") and request.path.startswith("/prefix/api/v1/")
        return None if is_right else web.Response(status=401, text=f"{seen[-1]} is not known")

    url = await proxy(guarded) + "/prefix/"
    status, _, _ = await asyncio.to_thread(run_audit, url, "--tenant=ml", "--since=2h", FEDERATOR_TOKEN="s3cret-token")
    assert (status, seen[0][0]) == (0, None)
    status, _, errors = await asyncio.to_thread(run_audit, url, FEDERATOR_TOKEN="s3cret-token")
    assert (status, errors.count("\n"), "s3cret" in errors) == (3, 1, False)


async def test_ctrl_c_gives_the_report_so_far(proxy):
    reached = asyncio.Event()

    async def stalling(_, query):
        if is_late(query):
            reached.set()
            await asyncio.sleep(60)

    command = [*FEDERATOR, "audit", await proxy(stalling), "--format=json"]
    process = await asyncio.create_subprocess_exec(*command, stdout=-1, stderr=-1, env=os.environ)
    await asyncio.wait_for(reached.wait(), 60)
    process.send_signal(signal.SIGINT)
    output, errors = await process.communicate()
    report = json.loads(output)
    assert (process.returncode, report["complete"], len(report["incidents"])) == (3, False, 1)
    assert b"incomplete" in errors
