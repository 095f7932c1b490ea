"""`check`, `scrape` and `targets`."""

import asyncio
import gzip
import json

import pytest
from click.testing import CliRunner

from federator import cli
from tests.support.commands import run
from tests.support.exposition import series, types
from tests.support.service import one_job
from tests.support.shared import ROOT
from tools.peers import free_address

RULES = {
    "relabel_configs": "[{target_label: rack, replacement: r7}]",
    "metric_relabel_configs": "[{action: labeldrop, regex: x}, {source_labels: [__name__], regex: b, action: drop}]",
}


@pytest.mark.parametrize(
    "command", [["check"], ["run", "--config"], ["targets", "--config"], ["scrape", "-", "--config"]]
)
def test_a_bad_config_gives_every_error_and_status_2(tmp_path, command):
    (tmp_path / "c.yml").write_text('global:\n  scrape_interval: soon\n  "\\e[2Jx": 1\n')
    status, output, errors = run(*command, "c.yml", cwd=tmp_path)
    first, second = errors.splitlines()
    assert (status, output) == (2, "")
    assert first.startswith("c.yml:2: global.scrape_interval: 'soon' is not a duration")
    assert second.startswith(r"c.yml:3: global.\x1b[2Jx: unknown key")


def test_check_warns_of_files_that_are_not_usable_yet(tmp_path):
    (tmp_path / "c.yml").write_text(one_job(bearer_token_file="token", file_sd_configs="[{files: [sd/a.json]}]"))
    status, output, errors = run("check", "c.yml", cwd=tmp_path)
    assert (status, output) == (0, "c.yml is valid: 1 job, 0 targets now\n")
    assert f"cannot read {tmp_path}/token" in errors
    assert f"cannot list {tmp_path}/sd" in errors


@pytest.mark.parametrize("path", sorted((ROOT / "examples").glob("*.yml")), ids=lambda path: path.name)
def test_each_example_is_valid(path, monkeypatch):
    monkeypatch.setattr(cli, "start_logging", lambda: None)
    result = CliRunner().invoke(cli.main, ["check", str(path)], catch_exceptions=False)
    assert (result.exit_code, " is valid" in result.stdout) == (0, True), result.stderr


@pytest.mark.parametrize(
    "encode", [str.encode, lambda text: text.encode("utf-16"), lambda text: gzip.compress(text.encode())]
)
def test_scrape_prints_the_page_and_reports_skipped_lines(encode):
    status, output, errors = run("scrape", "-", stdin=encode('cnmon_a{pod_name="p"} 1\nb \x1b[31m\n'))
    assert (status, series(output)) == (0, {"cnmon_a{pod=p,pod_name=p}": "1"})
    assert "skipped line 2: " in errors
    assert "\x1b" not in errors


def test_scrape_knows_an_openmetrics_file_by_its_end(tmp_path):
    (tmp_path / "page:1").write_text("# TYPE a info\na_info 1 1.5\n# EOF\n")
    assert types(run("scrape", "page:1", cwd=tmp_path)[1]) == {"a_info": "gauge"}


async def test_scrape_uses_the_jobs_settings_and_its_own_entry_for_the_target(exporter, tmp_path):
    node = await exporter('a{x="1"} 1\nb 2\n')
    groups = f"[{{targets: ['{node.address}'], labels: {{agent_id: ag1}}}}]"
    (tmp_path / "c.yml").write_text(one_job(static_configs=groups, bearer_token="t", **RULES))
    arguments = ["scrape", f"http://{node.address}/metrics", "--config", tmp_path / "c.yml", "--job", "j"]
    status, output, _ = await asyncio.to_thread(run, *arguments)
    assert (status, series(output)) == (0, {"a{agent_id=ag1,rack=r7}": "1"})
    assert node.requests[0].headers["Authorization"] == "Bearer t"


def test_explain_shows_the_labels_after_each_rule(tmp_path):
    (tmp_path / "c.yml").write_text(one_job(**RULES))
    lines = run("scrape", "-", "--config", "c.yml", "--explain", cwd=tmp_path, stdin=b'a{x="1"} 1\nb 2\n')[
        1
    ].splitlines()
    given = 'host="localhost",instance="localhost",job="j",rack="r7"'
    assert lines[1].startswith("  relabel_configs[0] replace: {")
    assert lines[1].endswith('job="j",rack="r7"}')
    assert lines[lines.index('sample a{x="1"}') :] == [
        'sample a{x="1"}',
        f'  with target and profile labels: a{{{given},x="1"}}',
        f"  metric_relabel_configs[0] labeldrop: a{{{given}}}",
        "  metric_relabel_configs[1] drop: no change",
        "sample b{}",
        f"  with target and profile labels: b{{{given}}}",
        "  metric_relabel_configs[0] labeldrop: no change",
        "  metric_relabel_configs[1] drop: dropped",
    ]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["-"], 1, "no line of the page is a sample"),
        ([free_address()], 2, "connection refused"),
        (["absent.prom"], 2, "cannot read absent.prom"),
        (["-", "--job", "j"], 2, "give --config too"),
    ],
    ids=range(4),
)
def test_scrape_fails_with_the_right_status(arguments, status, message):
    found, output, errors = run("scrape", *arguments, stdin=b"<html>")
    assert (found, output, message in errors) == (status, "", True), errors


def test_targets_prints_once_and_stores_nothing(tmp_path):
    (tmp_path / "c.yml").write_text(one_job("n1:2112/metrics") + "file_sd_outputs: [{path: out.json}]")
    status, output, _ = run("targets", "--config", "c.yml", cwd=tmp_path)
    assert json.loads(output) == [{"targets": ["n1:2112"], "labels": {"host": "n1", "instance": "n1:2112", "job": "j"}}]
    assert (status, [path.name for path in tmp_path.iterdir()]) == (0, ["c.yml"])


@pytest.mark.parametrize("extra", [[], ["--data-dir", "data"]])
def test_targets_never_empties_its_output_because_a_source_failed(tmp_path, extra):
    (tmp_path / "c.yml").write_text(one_job(file_sd_configs="[{files: [in.json]}]"))
    for text, status in (('[{"targets": ["n1:1"]}]', 0), ("[{", 1)):
        (tmp_path / "in.json").write_text(text)
        assert run("targets", "--config", "c.yml", "--output", "out.json", *extra, cwd=tmp_path)[0] == status
        assert "n1:1" in (tmp_path / "out.json").read_text()
    assert run("targets", "--config", "c.yml", "--output", "in.json", cwd=tmp_path)[0] == 2


def test_targets_explains_what_is_missing(tmp_path):
    groups = r"""[{targets: ['n1:1', 'u:hunter2@n2:1']}, {targets: ['n3:1'], labels: {rack: "\e[2J"}}]"""
    rules = "[{target_label: a, replacement: b}, {source_labels: [a, rack], regex: 'b;', action: keep}]"
    config = one_job(static_configs=groups, relabel_configs=rules, file_sd_configs="[{files: [sd/a.json]}]")
    (tmp_path / "c.yml").write_text(config)
    status, output, _ = run("targets", "--config", "c.yml", "--explain", cwd=tmp_path)
    assert output.splitlines()[:5] == [
        "job j, source static: 1 kept, 1 dropped, 1 refused",
        '  kept http://n1:1/metrics as {a="b",host="n1",instance="n1:1",job="j"}',
        "  refused n2:1: the address holds a user name or password; move them to basic_auth",
        r"  dropped n3:1 by relabel_configs[1]: keep, and [a, rack] is 'b;\x1b[2J', which does not match 'b;'",
        r'    discovered as {rack="\x1b[2J"}',
    ]
    assert (status, "  failed: cannot list" in output) == (1, True)


def test_check_runs_no_command_and_warns_of_a_missing_one(tmp_path):
    (tmp_path / "c.yml").write_text(one_job(vipu_sd_configs="[{command: [sh, -c, touch ran]}, {command: [./absent]}]"))
    status, output, errors = run("check", "c.yml", cwd=tmp_path)
    assert (status, "and 2 sources" in output, (tmp_path / "ran").exists()) == (0, True, False)
    assert f"there is no program '{tmp_path}/absent'" in errors


def test_a_target_that_is_not_utf8_is_a_usage_error():
    status, _, errors = run("run", "127.0.0.1:1/\udcff", "--listen", "127.0.0.1:0")
    assert (status, "is not valid UTF-8" in errors) == (2, True)
