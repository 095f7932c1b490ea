"""Bad credentials and roles in the web config."""

import pytest
from click.testing import CliRunner

from federator import cli
from federator.config.problems import ConfigError
from federator.config.web import load_web_config

USER = "basic_auth_users: {ada: $2b$04$" + "a" * 21 + "e" + "a" * 31 + "}\n"
NODES = "bearer_tokens:\n- {name: nodes, token: s3cret}\n"


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        (NODES + "roles:\n  gate:\n  - node", 5, "no credential is named 'node'; did you mean 'nodes'?"),
        ("\nroles: {admin: [ada]}", 2, "no credential has this name; add it to basic_auth_users or bearer_tokens"),
        ("bearer_tokens: [{name: prometheus, token: t0}]\nroles: {read: prometheus-s3cret}", 2, "has this name"),
        ("\nroles: {s3cret: [gate]}", 2, "this is not a role"),
        ("\nroles: {s3cret: {a: b}}", 2, "expected"),
        ("\ns3cret:", 2, "unknown key"),
        ("\ns3cret:x: y", 2, "put a space"),
        ("http_server_config:\n  s3cret.b: c", 2, "unknown key"),
        ("http_server_config:\n  headers: {s3cret: c}", 2, "this is not allowed"),
        ("http_server_config:\n  headers: {X-Frame-Option: c}", 2, "'X-Frame-Option' is not allowed"),
        ("basic_auth_users:\n  s3cret: x", 2, "expected a bcrypt hash"),
        ("bearer_tokens:\n- {name: root, token: s3cret}", 2, "the machine's own root"),
        (USER.replace("ada", "root") + "roles: {admin: root}", 1, "the machine's own root"),
        (NODES + "roles:\n  gate:", 4, "it names no credential"),
        (NODES + "roles:\n  gates: [nodes]", 4, "'gates' is not a role; did you mean 'gate'?"),
        (NODES + "roles:\n  s3cret: [gate]", 4, "a token is not a role; use one of: admin, gate, push, read"),
        (NODES + "roles:\n  gate: [s3cret]", 4, "this is a token"),
        ("bearer_tokens: [s3cret]\nroles: {gate: ['Bearer s3cret']}", 2, "this is a token"),
        (NODES + "- {name: nodes, token: other}", 3, "the credential on line 2 is also named 'nodes'"),
        (USER + "bearer_tokens: [{name: ada, token: s3cret}]", 2, "the credential on line 1 is also named 'ada'"),
        (NODES + "- s3cret", 3, "line 2 has the same token"),
        ("bearer_tokens:\n- {name: s3cret, token: s3cret}", 2, "this name is also a token"),
        ("bearer_tokens:\n- {name: nodes, s3cret}", 2, "expected a token, {name: NAME, token: TOKEN}"),
        ("bearer_tokens:\n- {name: nodes, token:s3cret}", 2, "expected a token, {name: NAME, token: TOKEN}"),
        ("bearer_tokens:\n- {name: nodes}", 2, "it is required"),
        ("bearer_tokens:\n- {name: nodes, token: ''}", 2, "a token cannot be empty"),
        ("bearer_tokens:\n- {name: nodes, token_file: s3cret}", 2, "cannot read it: No such file"),
        ("bearer_tokens:\n- {name: nodes, token_file: web.yml}", 2, "hold spaces"),
        ("bearer_tokens:\n- {token: s3cret, token_file: f}", 2, "keep one"),
        ("bearer_tokens: ['s3cret ']\nroles: {gate: [s3cret]}", 1, "hold spaces"),
    ],
)
def test_an_error_has_its_line_and_no_token(tmp_path, text, line, message):
    (tmp_path / "web.yml").write_text(text)
    with pytest.raises(ConfigError) as error:
        load_web_config(tmp_path / "web.yml")
    (problem,) = error.value.problems
    assert (problem.line, message in problem.message) == (line, True), problem
    assert "s3cret" not in problem.key + problem.message


def test_a_misspelt_key_is_quoted(tmp_path):
    (tmp_path / "web.yml").write_text("bearer_token: [a]")
    with pytest.raises(ConfigError, match="1: bearer_token: unknown key; did you mean 'bearer_tokens'"):
        load_web_config(tmp_path / "web.yml")


def test_a_user_named_root_may_read(tmp_path):
    (tmp_path / "web.yml").write_text(USER.replace("ada", "root") + "roles: {read: root}")
    assert load_web_config(tmp_path / "web.yml").access.roles_of("root") == {"read"}


@pytest.mark.parametrize("config", [[], ["f.yml"]])
def test_check_validates_a_web_config(tmp_path, monkeypatch, config):
    monkeypatch.setattr(cli, "start_logging", lambda: None)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "f.yml").write_text("scrape_configs: [{job_name: j}]")
    (tmp_path / "good.yml").write_text(NODES)
    (tmp_path / "bad.yml").write_text(NODES + "roles: {gate: node}")
    good, bad = (CliRunner().invoke(cli.main, ["check", *config, "--web-config", f]) for f in ("good.yml", "bad.yml"))
    assert (good.exit_code, good.stdout.count(" is valid")) == (0, 1 + len(config))
    assert (bad.exit_code, "bad.yml:3: roles.gate" in bad.stderr) == (2, True)
