"""`run`, `demo`, `simulate` and `targets --watch`, as processes."""

import json
import re
import signal
import socket
from functools import partial

import pytest

import federator
from federator.formats.document import load_yaml
from federator.loops import COMPILED
from tests.support.commands import run, started
from tests.support.exposition import labels_of, series
from tests.support.service import one_job
from tools.peers import free_address, get, wait_until


def federate(address):
    return wait_until(lambda: get(f"http://{address}/federate")).decode()


def shows_a_pod(address, name):
    return any(each.keys() >= {"host", "pod", "namespace", "container"} for each in labels_of(federate(address), name))


def test_version():
    loops = "compiled" if COMPILED else "pure Python"
    assert run("--version") == (0, f"federator {federator.__version__} ({loops} loops)\n", "")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_the_demo_serves_its_fleet_and_stops_cleanly(tmp_path, number):
    with started(tmp_path, "demo", "--listen", "127.0.0.1:0") as (process, log):
        address = wait_until(lambda: re.search(r"http://(\S+)/federate", log.read_text()))[1]
        for name in ("DCGM_FI_DEV_GPU_TEMP", "cnmon_mlu_temp", "mlu_utilization", "utilization"):
            wait_until(partial(shows_a_pod, address, name))  # a busy machine may miss a first scrape
        for url in re.findall(r"(?m)^  (http://\S+)", log.read_text()):
            assert get(url)
        process.send_signal(number)
        assert process.wait(20) == 0
    assert list(tmp_path.iterdir()) == [log]


def test_run_takes_targets_with_no_config_and_prints_the_job(tmp_path):
    address = free_address()
    with started(tmp_path, "simulate", "--vipu=1", "--dcgm=1", "--mlu=1", "--gaudi=0") as (simulator, log):
        wait_until(lambda: "federator run --config lab/federator.yml" in log.read_text())
        agent, _, dcgm, mlu = re.findall(r"http://(\S+)", log.read_text())
        targets = [f"http://{agent}", dcgm.removesuffix("/metrics"), mlu]
        with started(tmp_path, "run", *targets, "--listen", address) as (process, output):
            up = series(federate(address), without=("job", "host"))
            assert [value for key, value in up.items() if key.startswith("up{")] == ["1"] * 3
            job, own = load_yaml(output.read_text().split("\n\n")[0].encode()).data["scrape_configs"]
            assert (job["honor_labels"], job["static_configs"]) == ("true", [{"targets": [address]}])
            assert own == {"job_name": "federator-self", "static_configs": [{"targets": [address]}]}
        assert (
            run("check", "lab/federator.yml", cwd=tmp_path)[1] == "lab/federator.yml is valid: 4 jobs, 4 targets now\n"
        )
    assert (process.returncode, simulator.returncode) == (0, 0)
    assert (tmp_path / "data/fleet.db").exists()


def test_sigterm_does_not_wait_for_a_hanging_target(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        (tmp_path / "c.yml").write_text(one_job(f"127.0.0.1:{silent.getsockname()[1]}", scrape_timeout="10m"))
        with started(tmp_path, "run", "--config", "c.yml", "--listen", "127.0.0.1:0") as (process, _):
            silent.settimeout(30)
            with silent.accept()[0]:
                process.terminate()
                assert process.wait(20) == 0


@pytest.mark.parametrize("command", [["run", "127.0.0.1:1"], ["demo"], ["simulate"]])
def test_a_port_in_use_is_status_2_with_the_remedy(tmp_path, command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        status, _, errors = run(*command, "--listen", address, cwd=tmp_path)
    assert (status, errors.count("\n")) == (2, 1)
    assert f"cannot listen on {address}: the port is in use" in errors
    assert "--listen" in errors


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "give targets"),
        (["n1:abc", "ftp://n2"], "target 2: 'ftp://n2' has the scheme"),
        (["--config", "absent.yml"], "absent.yml: cannot read it"),
        (["127.0.0.1:1", "--listen", "9470"], "write 127.0.0.1:9470"),
    ],
)
def test_bad_usage_is_status_2(tmp_path, arguments, message):
    status, _, errors = run("run", *arguments, cwd=tmp_path)
    assert (status, message in errors) == (2, True), errors


def test_targets_watch_keeps_the_outputs_current(tmp_path):
    (tmp_path / "c.yml").write_text(
        one_job(file_sd_configs="[{files: [in.json]}]") + "file_sd_outputs: [{path: b.json}]"
    )
    with started(tmp_path, "targets", "--config", "c.yml", "--output", "a.json", "--watch") as (process, _):
        for address in ("127.0.0.1:1", "127.0.0.1:2"):
            (tmp_path / "in.json").write_text(json.dumps([{"targets": [address]}]))
            wait_until(lambda wanted=address: all(wanted in (tmp_path / f"{n}.json").read_text() for n in "ab"))
    assert process.returncode == 0
