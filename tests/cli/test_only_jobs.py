"""A prometheus.yml with jobs that are not for federator."""

import json
import shlex

import pytest

from tests.support.commands import run, started
from tools.peers import free_address, get, wait_until

CONFIG = """\
scrape_config_files: [more.yml]
scrape_configs:
  - {job_name: "gpu (a.1)", static_configs: [{targets: ['127.0.0.1:1']}]}
  - {job_name: cloud, ec2_sd_configs: [{region: a}], scheme: http, scheme: https}
"""
MORE = "scrape_configs: [{job_name: gpu-b, static_configs: [{targets: ['127.0.0.1:2']}]}, {job_name: x, oauth2: {}}]"
COMMANDS = [("check",), ("targets", "--config"), ("run", "--config")]


@pytest.fixture
def directory(tmp_path):
    (tmp_path / "p.yml").write_text(CONFIG)
    (tmp_path / "more.yml").write_text(MORE)
    return tmp_path


@pytest.mark.parametrize("command", COMMANDS)
def test_a_refusal_offers_a_pattern_that_works(directory, command):
    status, _, errors = run(*command, "p.yml", cwd=directory)
    assert (status, "ec2_sd_configs" in errors) == (2, True)
    offer = shlex.split(errors.splitlines()[-1].partition("use ")[2])
    assert offer == ["--only-jobs", r"gpu \(a\.1\)|gpu-b"]
    status, output, errors = run("targets", "--config", "p.yml", *offer, cwd=directory)
    assert (status, len(json.loads(output)), "leaves out 2 of 4 jobs" in errors) == (0, 2, True)


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("gpu", "matches no job; it must match a whole name among gpu (a.1), cloud, gpu-b, x"),
        ("", "matches no job"),
        ("gpu(", "is not a valid regular expression"),
        ("cloud|gpu-b", "ec2_sd_configs"),
    ],
)
def test_a_pattern_that_cannot_work_is_an_error(directory, pattern, expected):
    status, _, errors = run("check", "p.yml", "--only-jobs", pattern, cwd=directory)
    assert (status, expected in errors) == (2, True)


def test_the_service_keeps_to_the_pattern_when_it_reloads(directory):
    address = free_address()

    def jobs():
        targets = json.loads(get(f"http://{address}/api/v1/targets"))["data"]["activeTargets"]
        return [each["scrapePool"] for each in targets]

    with started(directory, "run", "--config", "p.yml", "--only-jobs", "gpu-.", "--listen", address):
        assert wait_until(jobs) == ["gpu-b"]
        (directory / "more.yml").write_text(MORE.replace("gpu-b", "gpu-c"))
        wait_until(lambda: jobs() == ["gpu-c"])
