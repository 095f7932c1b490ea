"""What a real API server cannot be made to do on demand."""

import asyncio
import json
from time import monotonic

import pytest
from aiohttp import web

from federator.discovery.kubernetes import api
from federator.discovery.kubernetes.objects import KINDS, key_of
from federator.discovery.kubernetes.roles import RoleTargets
from federator.steps import finish
from tests.support.discovery import discovering
from tests.support.kubernetes import endpoint_slice, manifest, pod
from tests.support.service import becomes, eventually


def numbered(number):
    data = pod(f"p{number}", "ns", f"127.0.0.{number}")
    data["metadata"]["resourceVersion"] = str(number)
    return data


def page(*numbers, **meta):
    return json.dumps({"metadata": {"resourceVersion": "1", **meta}, "items": list(map(numbered, numbers))})


def event(kind, data):
    return json.dumps({"type": kind, "object": data}) + "\n"


@pytest.fixture
def scripted(exporter, stack, tmp_path):
    """Each request gets the next reply: a status, or a body. A watch's then breaks off. The rest hang."""

    async def start(*replies):
        waiting = list(replies)

        async def handle(request):
            reply = waiting.pop(0) if waiting else None
            if isinstance(reply, int):
                headers = {"Retry-After": "1"} if reply == 429 else {}
                return web.json_response({"kind": "Status", "code": reply}, status=reply, headers=headers)
            if reply and "watch" not in request.query:
                return web.Response(text=reply)
            stream = web.StreamResponse()
            await stream.prepare(request)
            await stream.write((reply or "").encode())
            await asyncio.sleep(0.2 if reply else 60)
            request.transport.close()
            return stream

        server = await exporter(handle)
        job = {"kubernetes_sd_configs": [{"role": "pod", "api_server": server.address}]}
        return server, await stack.enter_async_context(discovering(tmp_path, job))

    return start


async def test_a_broken_watch_resumes_from_its_last_whole_event_or_bookmark(scripted):
    bookmark = event("BOOKMARK", {"metadata": {"resourceVersion": "77"}})
    server, discovery = await scripted(
        page(2), event("ADDED", numbered(3)) + event("ADDED", numbered(4))[:-9], bookmark
    )
    await becomes(lambda: [each.query.get("resourceVersion") for each in server.requests], [None, "1", "3", "77"])
    assert (discovery.addresses(), discovery.failures()) == (["127.0.0.2:9400", "127.0.0.3:9400"], "")


@pytest.mark.parametrize(
    "end",
    [410, event("ERROR", {"code": 410}), 504, 503, event("ERROR", {"code": 500}), "<html>\n", event("ADDED", {})],
    ids=range(7),
)
async def test_a_watch_that_cannot_resume_is_followed_by_a_new_list(scripted, end):
    _, discovery = await scripted(page(2), end, page(3))
    await becomes(lambda: (discovery.addresses(), discovery.failures()), (["127.0.0.3:9400"], ""))


async def test_a_watch_that_is_denied_costs_no_new_list(scripted):
    server, _ = await scripted(page(2), 403)
    await becomes(lambda: [each.query.get("resourceVersion") for each in server.requests], [None, "1", "1"])


async def test_a_list_that_expires_between_pages_starts_again(scripted):
    server, discovery = await scripted(page(2, **{"continue": "a"}), 410, page(3, **{"continue": "b"}), page(4))
    assert discovery.addresses() == []
    await becomes(discovery.addresses, ["127.0.0.3:9400", "127.0.0.4:9400"])
    assert [each.query.get("continue") for each in server.requests[:4]] == [None, "a", None, "b"]


async def test_a_throttled_request_is_repeated_when_the_server_says(scripted):
    started = monotonic()
    server, discovery = await scripted(page(2, **{"continue": "a"}), 429, page(3), 429)
    assert "429 Too Many Requests" in discovery.failures()
    await becomes(lambda: (discovery.addresses(), discovery.failures()), (["127.0.0.2:9400", "127.0.0.3:9400"], ""))
    asked = [each.query.get("continue") or each.query.get("resourceVersion") for each in server.requests]
    assert (asked, monotonic() - started >= 2) == ([None, "a", "a", "1", "1"], True)


async def test_an_empty_page_does_not_end_a_list(scripted):
    _, discovery = await scripted(page(**{"continue": "a"}), page(2))
    assert discovery.addresses() == ["127.0.0.2:9400"]


async def test_a_watch_on_a_dead_connection_is_given_up(scripted, monkeypatch):
    monkeypatch.setattr(api, "WATCH_SECONDS", 0)
    monkeypatch.setattr(api, "TIMEOUT_SECONDS", 0.5)
    _, discovery = await scripted(page(2), None, page(3))
    await eventually(lambda: "127.0.0.3:9400" in discovery.addresses())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: [hunter2", "not valid YAML"),
        ("hunter2", "not a usable kubeconfig"),
        ("current-context: x", "no context named 'x'"),
        (
            "{current-context: x, contexts: [{name: x, context: {cluster: c, user: u}}], clusters: [{name: c}],"
            " users: [{name: u, user: {auth-provider: {name: hunter2}}}]}",
            "the user has 'auth-provider'",
        ),
    ],
    ids=range(4),
)
async def test_a_bad_kubeconfig_is_explained_and_never_quoted(tmp_path, text, message):
    (tmp_path / "k").write_text(text)
    async with discovering(tmp_path, {"kubernetes_sd_configs": [{"role": "pod", "kubeconfig_file": "k"}]}) as discovery:
        assert message in discovery.failures()
        assert "hunter2" not in discovery.failures()


def test_a_slice_follows_its_pods_and_its_services_first_ip_family():
    backend, service = numbered(2), manifest("Service", "s", "ns")
    role, objects = RoleTargets("endpointslice"), {"endpointslice": {}, "service": {}, "pod": {}}

    def phases_with(data):
        kind = data["kind"].lower()
        objects[kind][key_of(data)] = KINDS[kind].read(data)
        return [dict(each).get("__meta_kubernetes_pod_phase") for each in finish(role.listing(objects)).targets]

    assert phases_with(endpoint_slice(service, [backend], [{"port": 9400}])) == [None]
    assert phases_with(backend) == ["Running"]
    for families, expected in ((["IPv4", "IPv6"], ["Running"]), (["IPv6", "IPv4"], [])):
        assert (
            phases_with({**service, "spec": {"ipFamilyPolicy": "PreferDualStack", "ipFamilies": families}}) == expected
        )
