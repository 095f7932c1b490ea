"""Who may use each route."""

import base64

import bcrypt
import pytest
from aiohttp import web

from federator.web import app
from federator.web.connections import Connections
from tests.support.service import becomes, eventually

HASH = bcrypt.hashpw(b"hunter2", bcrypt.gensalt(4)).decode()
WEB = f"""
basic_auth_users: {{ada: '{HASH}', bob: '{HASH}'}}
bearer_tokens:
  - t-unnamed
  - {{name: nodes, token: t-gate}}
  - {{name: prometheus, token: t-read}}
  - {{name: telegraf, token: t-push}}
  - {{name: both, token: t-both}}
roles: {{admin: [ada], gate: [nodes, both], read: prometheus, push: [telegraf, both]}}
"""

# Written out, and not derived from the source, so that a new route fails here until someone has said who may use it.
ANYONE = {"GET /-/healthy", "GET /-/ready"}
GATE = {"GET /api/v1/gate"}
PUSH = {"POST /write", "POST /api/v2/write", "POST /query", "GET /query", "GET /ping"}
READ = {"POST /federate", "POST /-/reload", "PUT /-/reload", "GET /query", "GET /ping", *GATE} | {
    f"GET {path}"
    for path in (
        "/ /static /federate /sd /metrics /api/v1/targets /api/v1/fleet /api/v1/heatmap /api/v1/events /api/v1/jobs "
        "/api/v1/report/{name} /api/v1/cards /api/v1/history /api/v1/history/stored /api/v1/history/peaks "
        "/api/v1/history/trend /api/v1/maintenance /runbook"
    ).split()
}
CHANGE = {f"POST /api/v1/{name}" for name in ("clear", "forget", "maintenance/start", "maintenance/end")}


def basic(user):
    return "Basic " + base64.b64encode(f"{user}:hunter2".encode()).decode()


async def outcomes(running, authorization):
    """Each route that the service has, under `admitted` or under the status that refuses it."""
    found = {}
    for route in app.make_runner(running.service.state, Connections(None)).app.router.routes():
        method, path = route.method, route.resource.canonical
        headers = {"Authorization": authorization} if authorization else {}
        status = await running.status(path.format(name="assets"), method=method, headers=headers)
        assert status != 500
        name = f"{method.replace('HEAD', 'GET')} {'/static' if path.startswith('/static/') else path}"
        found.setdefault(status if status in (401, 403) else "admitted", set()).add(name)
    return found


@pytest.mark.parametrize(
    ("text", "authorization", "allowed", "refusal"),
    [
        ("", None, READ | PUSH, 403),
        ("", "Bearer made-up", READ | PUSH, 403),
        (WEB, None, set(), 401),
        (WEB, "Bearer made-up", set(), 401),
        (WEB, "Bearer t-gate", GATE, 403),
        (WEB, "Bearer t-read", READ, 403),
        (WEB, "Token t-push", PUSH, 403),
        (WEB, "Bearer t-both", GATE | PUSH, 403),
        (WEB, "Bearer t-unnamed", READ | PUSH, 403),
        (WEB, basic("bob"), READ | PUSH, 403),
        (WEB, basic("ada"), READ | PUSH | CHANGE, None),
    ],
    ids="open open-with-token none wrong gate read push two-roles unnamed unlisted admin".split(),
)
async def test_every_route_with_no_credential_and_with_each_role(guarded, text, authorization, allowed, refusal):
    expected = {"admitted": ANYONE | allowed, refusal: (READ | PUSH | CHANGE) - allowed}
    expected.pop(None, None)
    assert await outcomes(await guarded(text), authorization) == expected


async def test_a_route_that_is_added_with_no_role_is_served_to_nobody(federator, monkeypatch):
    def with_another(*arguments, make=app._make_app):
        made = make(*arguments)
        made.add_routes([web.post("/new", app.healthy)])
        return made

    monkeypatch.setattr(app, "_make_app", with_another)
    assert await (await federator("influx:")).status("/new", method="POST") == 500


@pytest.mark.parametrize(
    ("text", "authorization", "words"),
    [
        ("", "", ["a request with no credential has only read and push", "'roles: {admin: [NAME]}'", "as root"]),
        ("", "", ["callers with no token or password get a 401, Prometheus and the prologs too"]),
        (WEB, "Bearer t-unnamed", ["this credential has only read and push", "{name: NAME, token: TOKEN}"]),
        (WEB, "Bearer t-gate", ["nodes has only gate", "Add nodes to roles.admin in the --web-config file"]),
    ],
    ids=["none", "first token", "unnamed", "named"],
)
async def test_a_refusal_names_the_role_and_how_to_get_it(guarded, text, authorization, words):
    running, headers = await guarded(text), {"Authorization": authorization}
    async with running.request("/api/v1/clear", "POST", json={"host": "a"}, headers=headers) as reply:
        message = await reply.text()
    assert [each for each in ["needs the role admin", *words] if each not in message] == []
    assert " t-" not in message


async def test_a_bad_change_keeps_the_old_roles_and_shows_in_status(guarded, tmp_path, caplog):
    running, gate, read = await guarded(WEB), {"Authorization": "Bearer t-gate"}, {"Authorization": "Bearer t-read"}

    async def problems():
        return " ".join((await running.json("/api/v1/fleet", headers=read))["problems"])

    (tmp_path / "web.yml").write_text(WEB.replace("gate: [nodes,", "gate: [t-gate,"))
    shown = await eventually(problems)
    assert "the old one stays" in shown
    assert "web.yml:9: roles.gate[0]: this is a token" in shown
    assert "t-gate" not in shown + caplog.text
    assert await running.status("/metrics", headers=gate) == 403
    assert "federator_config_up 0" in await running.text("/metrics", headers=read)
    (tmp_path / "web.yml").write_text(WEB.replace("read: prometheus", "read: [prometheus, nodes]"))
    await becomes(lambda: running.status("/metrics", headers=gate), 200)
    assert await problems() == ""


async def test_a_token_file_is_followed(guarded, tmp_path):
    (tmp_path / "token").write_text("\ufeffold\r\n")
    running = await guarded("bearer_tokens: [{name: nodes, token_file: token}]")
    assert await running.status("/metrics", headers={"Authorization": "Bearer old"}) == 200
    (tmp_path / "token").write_text("new\n")
    await becomes(lambda: running.status("/metrics", headers={"Authorization": "Bearer old"}), 401)
    assert await running.status("/metrics", headers={"Authorization": "Bearer new"}) == 200
