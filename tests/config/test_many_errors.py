"""However much is wrong with a config, a person is shown the first few errors and a count."""

import pytest
from click.testing import CliRunner

from federator import cli
from federator.config.arguments import with_targets
from federator.config.load import load_config
from federator.config.problems import ConfigError
from federator.config.web import load_web_config

MAIN = "check_files: [checks.yml]\n"
CHECK = "{summary: s, severity: info, action: inspect, advice: a, replaces: zz, when: [{reading: power, above: 1}]}"
CHECKS = ["version: 1\nchecks:\n", *(f"  c{number}: {CHECK}\n" for number in range(1000))]
JOBS = "scrape_configs:\n" + "".join(f"- job_name: job-{number}\n" for number in range(300))


@pytest.fixture
def check(tmp_path, monkeypatch):
    """Gives the lines of errors that `federator check` prints for a config."""
    monkeypatch.setattr(cli, "start_logging", lambda: None)

    def run(config, *flags):
        (tmp_path / "c.yml").write_text(config)
        result = CliRunner().invoke(cli.main, ["check", str(tmp_path / "c.yml"), *flags])
        assert result.exit_code == 2
        return result.stderr.splitlines()

    return run


def test_a_command_prints_the_first_errors_and_counts_the_rest(check, tmp_path):
    (tmp_path / "checks.yml").write_text("".join(CHECKS))
    *shown, last = check(MAIN)
    assert [line.split(": ")[1] for line in shown] == [f"checks.c{number}.replaces" for number in range(20)]
    assert last == "and 980 more errors; mend these first"
    assert max(map(len, shown)) < 700


async def test_so_do_a_reload_its_log_and_the_status(federator, tmp_path, caplog):
    running = await federator("global:")
    (tmp_path / "checks.yml").write_text("".join(CHECKS[:51]))
    (tmp_path / "federator.yml").write_text(MAIN)
    async with running.request("/-/reload", "POST") as reply:
        answer = await reply.text()
    logged = "\n".join(dict.fromkeys(caplog.messages))  # the watch on the file may have reloaded it too
    for text in (answer, logged, (await running.json("/api/v1/fleet"))["problems"][0]):
        assert (text.count(".replaces"), "and 30 more errors" in text) == (20, True)


def test_so_do_the_web_config_and_targets_on_the_command_line(tmp_path):
    (tmp_path / "web.yml").write_text("".join(f"key{number}: 1\n" for number in range(21)))
    with pytest.raises(ConfigError, match=r"\nand 1 more error; mend these first$"):
        load_web_config(tmp_path / "web.yml")
    (tmp_path / "c.yml").write_text("global:")
    with pytest.raises(ConfigError, match=r"\nand 80 more errors; mend these first$"):
        with_targets(load_config(tmp_path / "c.yml"), ["ftp://a"] * 100)


def test_a_long_list_of_choices_is_counted(check):
    (line,) = check(JOBS, "--only-jobs", "other")
    assert line.endswith("job-18, job-19 and 280 more")
    (line,) = check("fleet: {findings: {zzzz: {}}}")
    assert (line.count(", "), line.endswith(" more")) == (19, True)


def test_the_offer_to_leave_out_a_job_does_not_name_hundreds_of_others(check):
    assert check(JOBS + "- {job_name: bad, scheme: ftp}")[-1].endswith("use --only-jobs REGEX")


def test_a_huge_value_is_cut_and_its_place_and_remedy_are_kept(check):
    line, _ = check(f"scrape_configs: [{{job_name: j, scheme: {'x' * 50_000}}}]")
    assert len(line) < 1100
    assert "c.yml:1: scrape_configs[0].scheme: 'xxx" in line
    assert line.endswith("use 'http' or 'https'")
