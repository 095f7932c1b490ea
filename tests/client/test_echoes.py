"""Servers that echo the request's credentials."""

import base64

import pytest
from aiohttp import web

from federator.client.credentials import CredentialFiles
from federator.client.errors import RequestError
from federator.config.client import ClientConfig
from federator.config.kubernetes import KubernetesConfig
from federator.discovery.kubernetes.api import ApiServer
from tests.support.service import eventually, one_job

TOKEN = "hunter2/" + "x7Qp" * 200  # longer than any quotation
BASIC = {"basic_auth": {"username": "ada", "password": "pw1"}}


@pytest.mark.parametrize(
    ("config", "said", "shown"),
    [
        ({"bearer_token": TOKEN}, f"bad Bearer {TOKEN[:30]}", "bad Bearer <secret>"),
        ({"bearer_token": "abcdefgh/ijklmnop"}, r"abcdefgh\/ijklmnop", r"<secret>\<secret>"),
        (BASIC, f"{base64.b64encode(b'ada:pw1').decode()} is ada:pw1, not pw12", "<secret> is ada:<secret>, not pw12"),
        ({"http_headers": {"A": {"secrets": ["k3y"]}, "B": {"values": ["east"]}}}, "k3y for east", "<secret> for east"),
        ({"proxy_url": "http://u:p%40ss@127.0.0.1:1"}, "u:p@ss", "u:<secret>"),
        ({"basic_auth": {"username": "ada"}}, "no password, ada", "no password, ada"),
    ],
)
def test_each_form_of_a_secret_is_hidden(config, said, shown):
    assert CredentialFiles(ClientConfig.model_validate(config)).load().hide(said) == shown


@pytest.mark.parametrize("source", ["scrape", "discovery"])
async def test_a_reply_of_the_wrong_kind_is_quoted_without_the_token(exporter, federator, caplog, source):
    async def echo(request):
        return web.json_response([request.headers["Authorization"]])

    address = (await exporter(echo)).address
    found = f"[{{url: 'http://{address}', bearer_token: {TOKEN}}}]"
    await federator(
        one_job(address, bearer_token=TOKEN)
        if source == "scrape"
        else f"scrape_configs: [{{job_name: j, http_sd_configs: {found}}}]"
    )
    await eventually(lambda: "Bearer <secret>" in caplog.text)
    assert "hunter2" not in caplog.text


async def test_an_api_servers_refusal_is_quoted_without_the_token(exporter):
    async def echo(request):
        return web.json_response({"message": request.headers["Authorization"]}, status=401)

    url = f"http://{(await exporter(echo)).address}"
    server = ApiServer(KubernetesConfig.model_validate({"api_server": url, "bearer_token": TOKEN}))
    with pytest.raises(RequestError, match="Bearer <secret>; check the token"):
        await server.get(["api"], "")
    await server.close()
