"""A released --web-config still guards the service, and the commands' credentials still pass it."""

import json

import bcrypt
import pytest
import trustme

from tests.release.harness import address_in, command, serving, started
from tests.release.mixed_fleet import PAGES

TLS = ("--ca-file", "ca.pem", "--cert-file", "cert.pem", "--key-file", "key.pem")
HEADERS = {
    "Content-Security-Policy": "default-src 'self'",
    "Strict-Transport-Security": "max-age=60",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "deny",
    "X-XSS-Protection": "0",
}


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    """Runs a command against a service with TLS, client certificates, a user and a token."""
    directory = tmp_path_factory.mktemp("guarded")
    authority = trustme.CA()
    pair = authority.issue_cert("127.0.0.1", "localhost")
    authority.cert_pem.write_to_path(directory / "ca.pem")
    pair.cert_chain_pems[0].write_to_path(directory / "cert.pem")
    pair.private_key_pem.write_to_path(directory / "key.pem")
    (directory / "password").write_text("a-password\n")
    (directory / "token").write_text("a-token\n")
    web = {
        "tls_server_config": {
            "cert_file": "cert.pem",
            "key_file": "key.pem",
            "client_ca_file": "ca.pem",
            "client_auth_type": "RequireAndVerifyClientCert",
            "client_allowed_sans": ["localhost"],
            "min_version": "TLS12",
            "max_version": "TLS13",
            "prefer_server_cipher_suites": True,
        },
        "http_server_config": {"http2": True, "headers": HEADERS},
        "basic_auth_users": {"sre": bcrypt.hashpw(b"a-password", bcrypt.gensalt(4)).decode()},
        "bearer_tokens": ["a-token"],
    }
    (directory / "web.yml").write_text(json.dumps(web))
    flags = ("--listen", "127.0.0.1:0", "--shard", "0/1", "--web-config", "web.yml")
    with serving({"/gpu": PAGES["amd"]}) as exporter, started(directory, "run", f"{exporter}/gpu", *flags) as output:
        url = "https://" + address_in(output)

        def run(name, *arguments, env=None):
            return command(name, "--url", url, *TLS, *arguments, cwd=directory, env=env).returncode

        assert run("status", "--token-file", "token", "--match", '{job="accelerators"}', "--wait", "30s") == 0
        yield run


def test_a_password_comes_from_a_file_or_the_environment(guarded):
    assert guarded("events", "--user", "sre", "--password-file", "password") == 0
    assert guarded("status", "--user", "sre", env={"FEDERATOR_PASSWORD": "a-password"}) == 0


def test_a_token_comes_from_the_environment(guarded):
    assert guarded("status", env={"FEDERATOR_TOKEN": "a-token"}) == 0


def test_a_command_with_no_credentials_is_refused(guarded):
    assert guarded("status") == 2
