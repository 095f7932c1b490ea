"""Released commands keep their flags and exit codes: 0 when all is fine, 1 when the thing checked is not, else 2.

Only `gate` has a 3, for when it cannot tell.
"""

import json
import re
import socket
import sys

import pytest

import federator
from tests.release import answers, story_0_1
from tests.release.harness import Service, address_in, command, eventually, only, outputs, samples, serving, started

FLAGS = answers.recorded("names")["flags"]
CONFIG = """
scrape_configs:
  - job_name: a
    static_configs: [{targets: ['127.0.0.1:9400']}]
    metric_relabel_configs: [{target_label: seen_by, replacement: job-a}]
  - job_name: b
    static_configs: [{targets: ['127.0.0.1:9401']}]
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "federator.yml").write_text(CONFIG)
    return lambda *arguments, **options: command(*arguments, cwd=tmp_path, **options)


def test_every_command_has_its_flags(tmp_path):
    helps = dict(zip(FLAGS, outputs([[*name.split(), "--help"] for name in FLAGS], tmp_path), strict=True))
    for name, text in helps.items():
        assert set(FLAGS[name]) <= set(re.findall(r"^ +(--[\w-]+)", text, re.MULTILINE)), name
    assert "127.0.0.1:9470" in helps["run"]


def test_the_version_is_printed(run):
    assert federator.__version__ in run("--version").stdout


def test_bad_usage_exits_with_2(run):
    assert run("run").returncode == 2


def test_a_port_in_use_and_an_unreachable_server_exit_with_2_and_the_gate_with_3(run):
    with socket.socket() as taken:
        taken.bind(("127.0.0.1", 0))  # it never listens, so a connection is refused
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        assert run("run", "--listen", address, address).returncode == 2
        assert run("status", "--url", f"http://{address}").returncode == 2
        assert run("scrape", f"http://{address}/metrics").returncode == 2
        assert run("gate", "gpu-01", "--url", f"http://{address}").returncode == 3


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ([], 1),
        (["--host", "no-such-machine"], 1),
        (["--match", '{rack="healthy"}', "--wait", "30s"], 0),
        (["--host", "dcgm-4", "--idle", "--wait", "30s"], 0),
        (["--host", "amd", "--idle"], 1),
    ],
    ids=str,
)
def test_status_gates_a_job(mixed, run, arguments, status):
    assert run("status", "--url", mixed.url, *arguments).returncode == status


@pytest.mark.parametrize(("arguments", "status"), [(["amd"], 0), (["lost"], 1), (["down", "--unknown", "pass"], 0)])
def test_gate_answers_with_its_exit_status(mixed, run, arguments, status):
    def check():
        result = run("gate", *arguments, env={"FEDERATOR_URL": mixed.url})
        assert result.returncode == status
        assert arguments[0] in result.stdout

    eventually(check)


def test_status_prints_the_fleet_as_json(mixed, run):
    old = {"time": answers.TIME, "problems": [], "hosts": [only(answers.recorded("fleet")["hosts"], host="lost")]}
    old["totals"] = {"hosts": 1, "devices": 1, "expected": 2, "findings": {"critical": 1}}

    def check():
        result = run("status", "--url", mixed.url, "--host", "lost", "--json")
        assert result.returncode == 1
        assert not answers.missing(old, json.loads(result.stdout))

    eventually(check)


def test_forget_erases_a_device_or_a_host(mixed):
    def forget(*arguments):
        return mixed.command("forget", *arguments).returncode

    mixed.push(story_0_1.gaudi("gaudi-09", story_0_1.HEALTHY))
    eventually(lambda: mixed.host("gaudi-09"))
    assert forget("--match", '{host="gaudi-09"}', "--dry-run") == 0
    assert forget("--host", "gaudi-09", "--device", "AN00000903") == 0
    only(mixed.events(host="gaudi-09"), event="forgotten", device="3")
    assert forget("--host", "gaudi-09") == 0
    assert not mixed.series('{host="gaudi-09"}')
    assert forget("--host", "no-such-machine") == 1


def test_scrape_reads_a_url_or_standard_input_under_a_jobs_rules(run):
    with serving({"/metrics": "a 1\n", "/prose": "<html>Welcome</html>\n"}) as address:
        fetched = run("scrape", f"http://{address}/metrics")
        assert run("scrape", f"http://{address}/prose").returncode == 1
    only(samples(fetched.stdout), __name__="a", __value__=1, host="127.0.0.1")
    job = ("-", "--config", "federator.yml", "--job", "a")
    only(samples(run("scrape", *job, stdin="a 1\n").stdout), __name__="a", job="a", seen_by="job-a")
    explained = run("scrape", *job, "--explain", stdin="a 1\n")
    assert (fetched.returncode, explained.returncode) == (0, 0)
    assert "job-a" in explained.stdout


def test_targets_keeps_a_file_current_and_outlasts_its_source(run, tmp_path):
    def written():
        return [entry["targets"] for entry in json.loads((tmp_path / "out.json").read_text())]

    pages = {"/": [{"targets": ["127.0.0.1:9400"]}]}
    arguments = ("targets", "--config", "federator.yml", "--output", "out.json", "--data-dir", "lists")
    with serving(pages) as address:
        job = {"job_name": "a", "http_sd_configs": [{"url": f"http://{address}/"}]}
        (tmp_path / "federator.yml").write_text(json.dumps({"scrape_configs": [job]}))
        with started(tmp_path, *arguments, "--watch"):
            assert eventually(written) == [["127.0.0.1:9400"]]
        assert "127.0.0.1:9400" in run("targets", "--config", "federator.yml", "--explain").stdout
        pages.clear()
        (tmp_path / "out.json").unlink()
        assert run(*arguments).returncode == 1
    assert written() == [["127.0.0.1:9400"]]


def test_simulate_writes_lists_that_the_documented_vipu_admin_reads(run, tmp_path):
    def lists():
        return {name: json.loads((tmp_path / f"sim/{name}.json").read_text()) for name in ("vipu-agents", "mlu")}

    flags = "--dir sim --vipu 1 --dcgm 1 --mlu 2 --gaudi 0 --slurm 1 --health --listen 127.0.0.1:0"
    flags += " --control 127.0.0.1:0 --push-speed 2"
    flags += " --throttling --churn 0 --job-length 0 --dcgm-collect 1s --fault device_lost/gpu-01/3@30s+1m"
    with serving({}) as address, started(tmp_path, "simulate", *flags.split(), "--push-to", f"http://{address}"):
        assert [entry["labels"]["host"] for entry in eventually(lists)["mlu"]] == ["mlu-01", "mlu-02"]
        eventually((tmp_path / "sim/federator.yml").read_text)
        words = [sys.executable, "-m", "federator.lab.vipu_admin", "--agents", "sim/vipu-agents.json"]
        job = {"job_name": "a", "vipu_sd_configs": [{"command": words}]}
        (tmp_path / "federator.yml").write_text(json.dumps({"scrape_configs": [job]}))
        listed = json.loads(run("targets", "--config", "federator.yml").stdout)
    assert [entry["labels"]["agent_id"] for entry in listed] == ["ag01"]


def test_the_demo_serves_a_fleet(tmp_path):
    with started(tmp_path, "demo", "--listen", "127.0.0.1:0") as output:
        service = Service("http://" + address_in(output), tmp_path)
        assert eventually(lambda: service.json("/sd"))


def test_the_data_directory_is_data_by_default(mixed):
    eventually((mixed.directory / "data/fleet.db").stat)
