"""No secret shows in a log, an error, a reply or a file that others read."""

import asyncio
import base64
import json

import pytest
from aiohttp import web

from tests.support.commands import run
from tests.support.service import eventually

SECRET = "hunter2"
CONFIG = """
file_sd_outputs: [{path: out.json}]
scrape_configs:
  - job_name: basic
    basic_auth: {username: u, password: hunter2}
    http_headers: {X-Key: {secrets: [hunter2]}}
    static_configs: [{targets: ['GOOD', 'DENYING', '127.0.0.1:1']}]
  - job_name: proxied
    authorization: {credentials: hunter2}
    proxy_url: http://u:hunter2@DENYING
    proxy_connect_header: {X-Key: [hunter2]}
    static_configs: [{targets: ['GOOD'], labels: {__scheme__: https}}]
  - job_name: key
    scheme: https
    tls_config: {cert: hunter2, key: hunter2}
    static_configs: [{targets: ['GOOD']}]
  - job_name: token
    bearer_token: "hunter2\\nmore"
    static_configs: [{targets: ['GOOD']}]
  - job_name: discovered
    http_sd_configs: [{url: 'http://LIST/?token=hunter2'}, {url: 'http://DENYING/?token=hunter2'}]
    kubernetes_sd_configs: [{role: pod, api_server: 'http://DENYING', bearer_token: hunter2}]
    vipu_sd_configs: [{command: ['false', --password, hunter2]}]
    relabel_configs: [{source_labels: [__address__], regex: '.*:2', action: drop}]
"""


async def test_a_fleet_full_of_secrets_and_failures(exporter, federator, tmp_path, caplog):
    async def deny(_):
        return web.Response(status=401)

    good, config = await exporter("a 1\n"), CONFIG
    listed = json.dumps([{"targets": [good.address, "u:hunter2@127.0.0.1:1", "u:hunter2@127.0.0.1:2"]}])
    places = {
        "GOOD": good,
        "DENYING": await exporter(deny),
        "LIST": await exporter(listed, content_type="application/json"),
    }
    for name, place in places.items():
        config = config.replace(name, place.address)
    running = await federator(config)
    reader, writer = await asyncio.open_connection(*running.address.split(":"))
    writer.write(b"GET / HTTP/1.1\r\nAuthorization: Bearer hunter2\x01\r\n\r\n")
    await reader.read()
    writer.close()
    await eventually((tmp_path / "out.json").exists)
    shown = {"file_sd": (tmp_path / "out.json").read_text(), "log": caplog.text}
    for path in ("/federate", "/sd", "/metrics", *(f"/api/v1/{n}" for n in ("targets", "fleet", "events", "heatmap"))):
        shown[path] = await running.text(path)
    for command in (
        "check federator.yml",
        "targets --config federator.yml --explain",
        f"scrape {good.address} --config federator.yml --job discovered --explain",
    ):
        shown[command] = str(await asyncio.to_thread(run, *command.split(), cwd=tmp_path))
    encoded = base64.b64encode(b"u:hunter2").decode()
    assert [where for where, text in shown.items() if SECRET in text or encoded in text] == []
    assert [each["health"] for each in await running.targets()].count("down") == 5
    assert "it is malformed" in caplog.text


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("bearer_token: *hunter2", "quote a value that starts with *"),
        ("bearer_token: !hunter2 ", "put it in quotes"),
        ("bearer_token: !hunter2!x y", "quote a value that starts with * or !"),
        ("bearer_token: [hunter2]", "expected text"),
        ("basic_auth: {password:hunter2}", "basic_auth.password: put a space after its colon"),
        ("basic_auth: hunter2", "expected a mapping"),
        ("proxy_url: 'socks5://u:hunter2@p'", "SOCKS"),
        ("static_configs: [{targets: ['u:hunter2@n:1']}]", "move them to basic_auth"),
        ("bearer_token: &a hunter2, scheme: &a ftp", "use 'http' or 'https'"),
    ],
)
def test_a_config_error(tmp_path, keys, message):
    (tmp_path / "c.yml").write_text(f"scrape_configs: [{{job_name: j, {keys}}}]")
    status, _, errors = run("check", "c.yml", cwd=tmp_path)
    assert (status, message in errors, SECRET in errors) == (2, True, False), errors
