import base64
import json
import ssl

import pytest
import trustme
from aiohttp import web
from yarl import URL

from federator.client.errors import RequestError
from federator.client.proxies import proxy_for
from tests.support.pipeline import job
from tests.support.service import one_job

UP = {"up{}": "1", "a{}": "1"}


def basic(pair):
    return "Basic " + base64.b64encode(pair.encode()).decode()


@pytest.mark.parametrize(
    ("keys", "header", "value"),
    [
        ({"bearer_token_file": "secret"}, "Authorization", "Bearer {}".format),
        ({"authorization": "{type: Token, credentials_file: secret}"}, "Authorization", "Token {}".format),
        ({"basic_auth": "{username: ü, password_file: secret}"}, "Authorization", lambda secret: basic("ü:" + secret)),
        ({"http_headers": "{X-Key: {files: [secret]}}"}, "X-Key", str),
    ],
)
async def test_f9_the_next_request_uses_a_replaced_file(exporter, federator, tmp_path, keys, header, value):
    node = await exporter("a 1\n")
    (tmp_path / "secret").write_text("one\n")
    running = await federator(one_job(node.address, **keys))
    (tmp_path / "secret").write_text("two\r\n", encoding="utf-8-sig")
    await running.scrape_again()
    assert [request.headers[header] for request in node.requests] == [value("one"), value("two")]


async def test_inline_credentials(exporter, federator):
    node = await exporter("a 1\n")
    await federator(
        one_job(node.address, basic_auth="{username: u, password: 007}", http_headers="{X: {values: [a, b]}}")
    )
    assert (node.requests[0].headers["Authorization"], node.requests[0].headers.getall("X")) == (
        basic("u:007"),
        ["a", "b"],
    )


async def test_a_bad_secret_file_fails_the_scrape_until_it_is_mended(exporter, federator, tmp_path):
    node = await exporter("a 1\n")
    running = await federator(one_job(node.address, bearer_token_file="token"))
    assert f"cannot read {tmp_path}/token" in await running.error()
    (tmp_path / "token").write_text("hunter2\nX-Other: 1")
    await running.scrape_again()
    assert "line break" in (error := await running.error())
    assert ("hunter2" in error, node.requests) == (False, [])
    (tmp_path / "token").write_text("hunter2")
    await running.scrape_again()
    assert await running.series() == UP


@pytest.fixture
def authority(tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    return authority


def server_tls(authority, name="127.0.0.1", clients=ssl.CERT_NONE):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert(name).configure_cert(context)
    authority.configure_trust(context)
    context.verify_mode = clients
    return context


async def common_name(request):
    certificate = request.get_extra_info("peercert")
    name = dict(pair[0] for pair in certificate["subject"])["commonName"] if certificate else "nobody"
    return web.Response(text=f'a{{client="{name}"}} 1\n')


def write_client(authority, directory, name):
    issued = authority.issue_cert("client.example", common_name=name)
    issued.cert_chain_pems[0].write_to_path(directory / "cert.pem")
    issued.private_key_pem.write_to_path(directory / "key.pem")


CLIENT_TLS = "{ca_file: ca.pem, cert_file: cert.pem, key_file: key.pem}"


async def test_f9_a_replaced_client_certificate_is_shown_at_once(exporter, federator, authority, tmp_path):
    node = await exporter(common_name, ssl=server_tls(authority, clients=ssl.CERT_REQUIRED))
    write_client(authority, tmp_path, "old")
    running = await federator(one_job(node.address, scheme="https", tls_config=CLIENT_TLS))
    await running.scrape_again()
    assert (await running.series("a"), len(node.connections)) == ({"a{client=old}": "1"}, 1)
    write_client(authority, tmp_path, "new")
    await running.scrape_again()
    assert await running.series("a") == {"a{client=new}": "1"}


async def test_an_inline_client_certificate(exporter, federator, authority, tmp_path):
    node = await exporter(common_name, ssl=server_tls(authority, clients=ssl.CERT_REQUIRED))
    write_client(authority, tmp_path, "inline")
    inline = ", ".join(
        part + ": " + json.dumps((tmp_path / f"{part}.pem").read_text()) for part in ("ca", "cert", "key")
    )
    running = await federator(one_job(node.address, scheme="https", tls_config="{" + inline + "}"))
    assert await running.series("a") == {"a{client=inline}": "1"}


@pytest.mark.parametrize(
    ("tls", "error"),
    [
        ("{}", "not trusted"),
        ("{ca_file: ca.pem}", "not trusted"),
        ("{ca_file: federator.yml}", "no PEM certificate"),
        ("{ca_file: ca.pem, server_name: node.example}", None),
        ("{insecure_skip_verify: true}", None),
    ],
)
async def test_the_servers_certificate_is_checked(exporter, federator, authority, tls, error):
    node = await exporter("a 1\n", ssl=server_tls(authority, "node.example"))
    running = await federator(one_job(node.address, scheme="https", tls_config=tls))
    assert error in await running.error() if error else await running.series() == UP


async def test_https_to_a_plain_port_says_to_check_the_scheme(exporter, federator):
    running = await federator(one_job((await exporter("a 1\n")).address, scheme="https"))
    assert "check the scheme" in await running.error()


def redirects_to(location):
    async def handler(request):
        if request.path == "/moved":
            return web.Response(text="a 1\n")
        return web.Response(status=302, headers={"Location": location})

    return handler


SECRETS = {"bearer_token": "hunter2", "http_headers": "{X-Key: {secrets: [hunter2]}}"}


async def test_a_redirect_within_the_target_is_followed_with_credentials(exporter, federator):
    node = await exporter(redirects_to("/moved"))
    assert await (await federator(one_job(node.address, **SECRETS))).series() == UP
    assert (node.requests[-1].path, node.requests[-1].headers["Authorization"]) == ("/moved", "Bearer hunter2")


@pytest.mark.parametrize(
    ("location", "keys", "error"), [("/moved", {"follow_redirects": "no"}, "302"), ("/", {}, "10 times")]
)
async def test_redirects_can_be_off_and_loops_end(exporter, federator, location, keys, error):
    running = await federator(one_job((await exporter(redirects_to(location))).address, **keys))
    assert error in await running.error()


async def test_f8_a_redirect_to_another_host_is_refused_by_default(exporter, federator):
    other = await exporter("a 1\n")
    node = await exporter(redirects_to(f"http://{other.address}/metrics"))
    running = await federator(one_job(node.address, **SECRETS))
    assert f"refused a redirect to another host, http://{other.address}" in await running.error()
    assert other.requests == []


async def test_f8_no_credential_follows_a_redirect_that_is_allowed(exporter, federator, authority, tmp_path):
    other = await exporter(common_name, ssl=server_tls(authority, clients=ssl.CERT_OPTIONAL))
    node = await exporter(redirects_to(f"https://{other.address}/metrics"), ssl=server_tls(authority))
    write_client(authority, tmp_path, "me")
    running = await federator(
        one_job(node.address, scheme="https", tls_config=CLIENT_TLS, follow_redirects=True, **SECRETS)
    )
    assert await running.series("a") == {"a{client=nobody}": "1"}
    assert "hunter2" not in str(other.requests[0].headers)


async def test_a_proxy_gets_the_request(exporter, federator):
    proxy = await exporter("a 1\n")
    running = await federator(one_job("127.0.0.2:1", proxy_url=f"http://u:p@{proxy.address}"))
    assert await running.series() == UP
    request = proxy.requests[0]
    assert (request.raw_path, request.headers["Proxy-Authorization"]) == ("http://127.0.0.2:1/metrics", basic("u:p"))


@pytest.mark.parametrize(
    ("host", "direct"),
    [
        ("a.lab", True),
        ("lab", True),
        ("slab", False),
        ("192.0.2.9", True),
        ("localhost", True),
        ("b:81", True),
        ("b", False),
    ],
)
def test_no_proxy(host, direct, monkeypatch):
    exceptions = "lab, 192.0.2.0/24,b:81"
    monkeypatch.setenv("HTTP_PROXY", "proxy:1")
    monkeypatch.setenv("NO_PROXY", exceptions)
    for config in (f"proxy_url: http://proxy:1\nno_proxy: {exceptions}", "proxy_from_environment: true"):
        assert proxy_for(URL(f"http://{host}/"), job(config).config) == (None if direct else "http://proxy:1")
    assert proxy_for(URL(f"http://{host}/"), job().config) is None


@pytest.mark.parametrize("scheme", ["http", "https"])
@pytest.mark.parametrize(("written", "pair"), [("u:p%C3%A4", "u:pä"), ("u:p€%40", "u:p€@"), ("u", "u:")])
async def test_a_proxys_credentials_are_sent_as_written(exporter, federator, scheme, written, pair):
    async def refuses(_):
        return web.Response(status=407)

    proxy = await exporter(refuses)
    keys = {"proxy_url": f"http://{written}@{proxy.address}", "proxy_connect_header": "{X-Via: [a]}"}
    running = await federator(one_job("127.0.0.2:1", scheme=scheme, bearer_token="hunter2", **keys))
    assert "407" in await running.error()
    headers = proxy.requests[0].headers
    assert headers.getall("Proxy-Authorization") == [basic(pair)]
    assert ("X-Via" in headers, "Authorization" in headers) == (scheme == "https", scheme == "http")


@pytest.mark.parametrize("value", ["socks5://u:hunter2@127.0.0.1:1", "http://u:hunter2@127.0.0.1:x"])
def test_a_proxy_in_the_environment_that_cannot_be_used_is_named(monkeypatch, value):
    monkeypatch.setenv("HTTP_PROXY", value)
    monkeypatch.setenv("NO_PROXY", "other")
    with pytest.raises(RequestError, match=r"HTTP_PROXY .* SOCKS") as raised:
        proxy_for(URL("http://node/"), job("proxy_from_environment: true").config)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("keys", "error"),
    [
        ({"proxy_url": "http://127.0.0.1:1", "proxy_connect_header": '{X-Key: ["hunter2\\n"]}'}, "X-Key header has"),
        ({"tls_config": "{server_name: .lab}"}, "server_name '.lab' is not a host name"),
    ],
)
async def test_a_setting_that_no_request_can_carry_is_named(exporter, federator, keys, error):
    running = await federator(one_job((await exporter("a 1\n")).address, scheme="https", **keys))
    assert error in await running.error()


async def test_a_header_in_two_spellings_keeps_every_value(exporter, federator, authority):
    node = await exporter("a 1\n", ssl=server_tls(authority))
    headers = "{X-Key: {values: [a]}, x-key: {values: [b]}}"
    await federator(one_job(node.address, scheme="https", tls_config="{ca_file: ca.pem}", http_headers=headers))
    assert node.requests[0].headers.getall("X-Key") == ["a", "b"]
