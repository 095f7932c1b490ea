"""TLS and credentials."""

import asyncio
import base64
import socket
import ssl
from contextlib import suppress

import aiohttp
import bcrypt
import pytest
import trustme

from federator.config.jobs import Config
from federator.config.problems import ConfigError
from federator.config.web import load_web_config
from federator.service import Service
from federator.web import passwords
from tests.support.commands import run, started
from tests.support.service import becomes, eventually
from tools.peers import free_address, wait_until

TLS = "tls_server_config: {cert_file: server.pem, key_file: server.pem%s}\n"
CLIENTS = ", client_ca_file: ca.pem, client_auth_type: RequireAndVerifyClientCert"


def users(password="hunter2"):
    hashed = bcrypt.hashpw(password.encode(), bcrypt.gensalt(4)).decode()
    return f"basic_auth_users: {{prom: '{hashed}'}}\nbearer_tokens: [t0ken]\n"


def basic(pair):
    return "Basic " + base64.b64encode(pair.encode()).decode()


@pytest.fixture
def authority(tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "server.pem")
    return authority


async def over_tls(running, authority, client=None):
    """The status, or None if the handshake fails."""
    context = ssl.create_default_context()
    authority.configure_trust(context)
    if client:
        client.configure_cert(context)
    with suppress(aiohttp.ClientError):
        async with (
            aiohttp.ClientSession() as session,
            session.get(f"https://{running.address}/metrics", ssl=context) as reply,
        ):
            return reply.status
    return None


async def test_wrong_and_right_credentials(guarded):
    running = await guarded(users())
    wrong = [
        None,
        basic("prom:wrong"),
        basic("other:hunter2"),
        basic("prom:" + "x" * 100),
        "Basic !",
        "Bearer t0ke",
        "Token",
        "t0ken",
    ]
    for value in [*wrong, basic("prom:hunter2"), "Bearer t0ken", "Token t0ken"]:
        headers = {"Authorization": value} if value else {}
        statuses = [await running.status(path, headers=headers) for path in ("/metrics", "/no-such-route")]
        assert statuses == ([401, 401] if value in wrong else [200, 404]), value


async def test_a_password_is_checked_once_and_off_the_loop(guarded, monkeypatch):
    running, loop, checks = await guarded(users()), asyncio.get_running_loop(), []

    def check(*_):
        checks.append(asyncio.run_coroutine_threadsafe(running.status("/-/healthy"), loop).result(20))
        return True

    monkeypatch.setattr(passwords, "_check", check)
    headers = {"Authorization": basic("prom:hunter2")}
    assert await asyncio.gather(*(running.status("/metrics", headers=headers) for _ in range(5))) == [200] * 5
    assert checks == [200]


@pytest.mark.parametrize("path", ["/-/reload", "/write?db=t", "/api/v1/forget"])
@pytest.mark.parametrize("headers", [{"Origin": "http://other.example"}, {"Sec-Fetch-Site": "cross-site"}])
async def test_another_sites_page_changes_nothing(federator, path, headers):
    running = await federator("influx:")
    assert await running.status(path, method="POST", data="m f=1", headers=headers) == 403
    assert (await running.federate(), await running.metric("federator_config_reloads_total")) == ("", 0)


async def test_client_certificates(guarded, authority):
    running = await guarded(TLS % (CLIENTS + ", client_allowed_sans: [prom.example]"))
    clients = [
        authority.issue_cert("prom.example"),
        authority.issue_cert("other.example"),
        trustme.CA().issue_cert("prom.example"),
        None,
    ]
    assert [await over_tls(running, authority, client) for client in clients] == [200, 403, None, None]


async def test_a_client_certificate_has_the_roles_of_its_name(guarded, authority):
    names = ", client_allowed_sans: [prom.example, node.example]"
    running = await guarded(TLS % (CLIENTS + names) + "roles: {gate: [node.example]}")
    clients = [authority.issue_cert(name) for name in ("prom.example", "node.example")]
    assert [await over_tls(running, authority, client) for client in clients] == [200, 403]


async def test_a_replaced_certificate_is_served_with_no_restart(guarded, authority, tmp_path):
    running, successor = await guarded(TLS % ""), trustme.CA()
    assert (await over_tls(running, authority), await over_tls(running, successor)) == (200, None)
    successor.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "server.pem")
    await becomes(lambda: over_tls(running, successor), 200)


async def test_a_changed_password_counts_and_an_emptied_file_opens_nothing(guarded, tmp_path, caplog):
    running, old = await guarded(users()), {"Authorization": basic("prom:hunter2")}
    assert await running.status("/metrics", headers=old) == 200
    (tmp_path / "web.yml").write_text(users("new"))
    await becomes(lambda: running.status("/metrics", headers=old), 401)
    (tmp_path / "web.yml").write_text("")
    await eventually(lambda: "turning authentication off needs a restart" in caplog.text)
    assert await running.status("/metrics") == 401


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("basic_auth_users: {prom: hunter2}", "expected a bcrypt hash"),
        ("bearer_tokens: ['hunter2 x']", "hold spaces"),
        ("basic_auth_user: {}", "did you mean 'basic_auth_users'"),
        ("tls_server_config: {cert_file: a}", "give both"),
        (TLS % "", "cannot use the certificates"),
        (TLS % ", client_ca_file: ca.pem", "go together"),
    ],
)
def test_a_bad_file_is_an_error_that_shows_no_secret(tmp_path, text, message):
    (tmp_path / "web.yml").write_text(text)
    with pytest.raises(ConfigError, match=r"web\.yml:1: ") as error:
        load_web_config(tmp_path / "web.yml")
    assert (message in str(error.value), "hunter2" in str(error.value)) == (True, False)


async def test_listening_beyond_loopback_with_no_credentials_warns(caplog):
    class Outward(socket.socket):
        """Listens on loopback, and says otherwise."""

        def getsockname(self):
            return "192.0.2.1", super().getsockname()[1]

    with Outward(fileno=socket.create_server(("127.0.0.1", 0)).detach()) as listener:
        task = asyncio.create_task(Service(Config(()), None).run(listener))
        await eventually(lambda: "listening on 192.0.2.1 with no authentication" in caplog.text)
        task.cancel()
        await asyncio.wait([task])


async def test_prometheus_and_the_commands_get_in_over_tls_with_basic_auth(
    exporter, real_prometheus, authority, tmp_path
):
    node, address = await exporter("a 7\n"), free_address()
    (tmp_path / "web.yml").write_text(TLS % "" + users())
    (tmp_path / "federator-password").write_text("hunter2")
    (tmp_path / "c.yml").write_text(
        f"scrape_configs: [{{job_name: j, scrape_interval: 2s, static_configs: [{{targets: ['{node.address}']}}]}}]"
    )
    with started(tmp_path, "run", "--config", "c.yml", "--listen", address, "--web-config", "web.yml") as (_, log):
        await asyncio.to_thread(wait_until, lambda: "ready:" in log.read_text())
        printed = log.read_text().split("\n\n")[0]
        printed = printed.replace("    scheme:", "    tls_config: {ca_file: ca.pem}\n    scheme:")
        prometheus = await asyncio.to_thread(real_prometheus, "global: {scrape_interval: 2s}\n" + printed)
        assert [each["health"] for each in await prometheus.scraped(2)] == ["up", "up"]
        assert list((await prometheus.query("a")).values()) == ["7"]
        common = ["--url", f"https://{address}", "--ca-file", "ca.pem"]
        user = ["--user", "prom", "--password-file", "federator-password"]
        commands = [["status", *common], ["status", *common, *user], ["forget", "--host", "none", *common, *user]]
        assert [(await asyncio.to_thread(run, *each, cwd=tmp_path))[0] for each in commands] == [0, 0, 2]
    assert "hunter2" not in log.read_text()


async def test_a_get_creates_no_database(federator):
    running = await federator("influx:")
    assert await running.status("/query?q=CREATE+DATABASE+planted") == 200
    assert "planted" not in await running.text("/query?q=SHOW+DATABASES")
