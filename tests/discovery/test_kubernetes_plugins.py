"""A kubeconfig's exec plugin, played by a shell script."""

import asyncio
import json
import logging
import time
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from aiohttp import web

from federator.client.errors import RequestError
from federator.config.client import ClientConfig
from federator.config.kubernetes import KubernetesSdConfig
from federator.discovery.kubernetes import plugins
from federator.discovery.kubernetes.access import find_access
from tests.support.discovery import discovering
from tests.support.kubernetes import pod
from tests.support.service import becomes, eventually

VERSION = "client.authentication.k8s.io/v1"


def reply(version=VERSION, **status):
    return f"echo '{json.dumps({'apiVersion': version, 'kind': 'ExecCredential', 'status': status})}'"


class Login:
    def __init__(self, directory):
        self.directory = directory
        (directory / "plugin").write_text(f"#!/bin/sh\ncd {directory}\necho >>runs\n. ./script\n")
        (directory / "plugin").chmod(0o700)

    def does(self, script):
        (self.directory / "next").write_text(script)
        (self.directory / "next").replace(self.directory / "script")

    def runs(self):
        return len((self.directory / "runs").read_text())

    def kubeconfig(self, server="http://127.0.0.1:1", user=(), **keys):
        section = {"apiVersion": VERSION, "command": "./plugin", **keys}
        config = {
            "current-context": "x",
            "contexts": [{"name": "x", "context": {"cluster": "c", "user": "u"}}],
            "clusters": [{"name": "c", "cluster": {"server": server}}],
            "users": [{"name": "u", "user": {"exec": section, **dict(user)}}],
        }
        (self.directory / "k").write_text(json.dumps(config))
        return {"role": "pod", "kubeconfig_file": str(self.directory / "k")}

    def plugin(self, **keys):
        return find_access(KubernetesSdConfig.model_validate(self.kubeconfig(**keys))).plugin


@pytest.fixture
def login(tmp_path):
    return Login(tmp_path)


@pytest.fixture
async def server(exporter):
    """It lets in the tokens in `valid`, and ends each watch at once."""
    valid = {"first"}

    async def handle(request):
        if request.headers.get("Authorization", "").removeprefix("Bearer ") not in valid:
            return web.json_response({}, status=401)
        if "watch" in request.query:
            return web.Response()
        return web.json_response({"metadata": {"resourceVersion": "1"}, "items": [pod("p", "ns", "127.0.0.2")]})

    started = await exporter(handle)
    return SimpleNamespace(url=f"http://{started.address}", valid=valid, requests=started.requests)


async def token(credentials):
    return (await credentials.added_to(ClientConfig())).bearer_token.get_secret_value()


async def test_credentials_are_renewed_before_they_expire_and_outlast_a_failure_until_then(login, monkeypatch):
    clock = SimpleNamespace(now=time.time())
    monkeypatch.setattr(plugins, "time", SimpleNamespace(time=lambda: clock.now, monotonic=lambda: clock.now))
    login.does(reply(token="first", expirationTimestamp=datetime.fromtimestamp(clock.now + 900, UTC).isoformat()))
    credentials = plugins.credentials_of(login.plugin())
    assert await asyncio.gather(token(credentials), token(credentials)) == ["first", "first"]
    login.does("exit 1")
    clock.now += 830
    assert (await token(credentials), login.runs()) == ("first", 1)
    clock.now += 20
    assert (await token(credentials), await token(credentials), login.runs()) == ("first", "first", 2)
    clock.now += 60
    with pytest.raises(RequestError, match="plugin ended with status 1"):
        await token(credentials)
    login.does(reply(token="second"))
    clock.now += 10
    assert await token(credentials) == "second"
    clock.now += 1e6
    assert (await token(credentials), login.runs()) == ("second", 4)


async def test_the_plugin_gets_its_arguments_its_environment_and_the_cluster(login, tmp_path):
    login.does('printf "%s\\n" "$1" "$2" "$PROFILE" "$KUBERNETES_EXEC_INFO" >seen\n' + reply(token="t"))
    keys = {"args": ["$HOME; a b", 123], "env": [{"name": "PROFILE", "value": "ml"}], "provideClusterInfo": True}
    await token(plugins.credentials_of(login.plugin(**keys)))
    *words, info = (tmp_path / "seen").read_text().splitlines()
    assert words == ["$HOME; a b", "123", "ml"]
    assert json.loads(info)["spec"] == {"interactive": False, "cluster": {"server": "http://127.0.0.1:1"}}


def test_a_user_with_a_token_needs_no_plugin(login):
    assert login.plugin(user={"token": "t"}) is None


async def test_jobs_share_one_run_and_a_401_brings_another(login, server, tmp_path, monkeypatch):
    monkeypatch.setattr(plugins, "PAUSE_SECONDS", 0)
    login.does(reply(token="first"))
    jobs = [{"job_name": name, "kubernetes_sd_configs": [login.kubeconfig(server.url)]} for name in "abc"]
    async with discovering(tmp_path, *jobs) as discovery:
        assert (len(discovery.addresses()), login.runs()) == (3, 1)
        login.does(reply(token="second"))
        server.valid.symmetric_difference_update({"first", "second"})
        await eventually(lambda: server.requests[-1].headers["Authorization"] == "Bearer second")
        await becomes(discovery.failures, "")


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("echo hunter2; exec sleep 60", "did not end in"),
        ("echo hunter2", "did not print an ExecCredential"),
        ("echo hunter2; echo hunter2 >&2; exit 3", "ended with status 3;"),
        ("yes hunter2", "printed more than the limit"),
        (reply(token="hunter2", expirationTimestamp="hunter2"), "did not print an ExecCredential"),
        (reply("hunter2", token="hunter2"), "answered in another apiVersion"),
        (reply(clientKeyData="hunter2"), "gave only one of"),
        (reply(), "gave neither"),
    ],
    ids=range(8),
)
async def test_a_failing_plugin_is_named_and_never_quoted(
    login, server, tmp_path, monkeypatch, caplog, script, message
):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setattr(plugins, "PAUSE_SECONDS", 0)
    login.does(reply(token="first"))
    async with discovering(tmp_path, {"kubernetes_sd_configs": [login.kubeconfig(server.url)]}) as discovery:
        monkeypatch.setattr(plugins, "TIMEOUT_SECONDS", 1)
        login.does(script)
        server.valid.clear()
        await eventually(lambda: f"{tmp_path}/plugin {message}" in discovery.failures())
        assert discovery.addresses() == ["127.0.0.2:9400"]
        assert "hunter2" not in discovery.failures() + caplog.text


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"command": "no-such-plugin", "installHint": "Get it\nhere."}, "no program 'no-such-plugin'; Get it here."),
        ({"command": ""}, "has no command"),
        ({"apiVersion": "client.authentication.k8s.io/v1alpha1"}, "needs the apiVersion"),
        ({"interactiveMode": "Always"}, "has no terminal"),
        ({"args": [{"a": "b"}]}, "not a usable kubeconfig"),
    ],
    ids=range(5),
)
async def test_a_plugin_that_cannot_be_run_is_explained(login, tmp_path, keys, message):
    async with discovering(tmp_path, {"kubernetes_sd_configs": [login.kubeconfig(**keys)]}) as discovery:
        assert message in discovery.failures()
