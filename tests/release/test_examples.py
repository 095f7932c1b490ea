"""The release's examples, as users copied them. The servers that they name do not exist, and none is asked."""

import json
import shutil
import subprocess

import pytest
from ruamel.yaml import YAML

from tests.release.harness import HERE, command, eventually, only, outputs, samples


@pytest.fixture
def examples(tmp_path):
    return shutil.copytree(HERE / "examples", tmp_path / "examples")


def test_the_configs_are_valid_with_the_one_in_the_kubernetes_manifest(examples):
    manifests = list(YAML(typ="safe").load_all(examples / "kubernetes/federator.yaml"))
    (examples / "in-cluster.yml").write_text(only(manifests, kind="ConfigMap")["data"]["federator.yml"])
    names = [path.name for path in examples.glob("*.yml")] + ["checks/federator.yml"]
    assert len(outputs([["check", name] for name in names], examples)) == 10


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (
            "mixed-fleet.yml",
            {
                "gpu-01:9400": {"job": "dcgm-exporter", "host": "gpu-01", "rack": "r7"},
                "gpu-02:9400": {"job": "dcgm-exporter", "host": "gpu-02", "rack": "r7"},
                "mlu-01:9410": {"job": "mlu", "host": "mlu-01", "rack": "r7", "__metrics_path__": "/mlu/metrics"},
                "mlu-02:30108": {"job": "mlu", "host": "mlu-02", "rack": "r7"},
            },
        ),
        (
            "vipu.yml",
            {
                "ipum-01:2112": {"job": "vipu-agents", "host": "ipum-01", "agent_id": "ag01"},
                "ipum-02:2112": {"job": "vipu-agents", "host": "ipum-02", "agent_id": "ag02"},
                "vipu-server:2113": {"job": "vipu-controller", "host": "vipu-server"},
            },
        ),
    ],
)
def test_a_config_gives_its_targets(examples, name, expected):
    result = command("targets", "--config", name, cwd=examples)
    listed = {address: entry["labels"] for entry in json.loads(result.stdout) for address in entry["targets"]}
    assert (result.returncode, listed.keys()) == (0, expected.keys())
    for address, labels in expected.items():
        only([listed[address]], **labels)


def test_the_profile_reads_its_page(examples):
    result = command("scrape", "intel-xpum.prom", "--config", "federator.yml", cwd=examples / "profiles")
    served = [each for each in samples(result.stdout) if each.get("vendor") == "intel"]
    only(served, __name__="accel_temperature_celsius", device="card1", __value__=56)
    only(served, __name__="accel_memory_temperature_celsius", device="card1", __value__=44)
    only(served, __name__="accel_power_watts", device="card1", __value__=290)
    only(served, __name__="accel_device_info", device="card2", bus_id="0000:3a:00.0")
    assert result.returncode == 0


@pytest.mark.parametrize(("host", "status"), [("amd", 0), ("lost", 1), ("no-such-machine", 0)])
def test_the_prolog_fails_only_on_an_unfit_node(mixed, host, status):
    if not shutil.which("curl", path="/usr/bin:/bin"):
        pytest.skip("the prolog needs curl")
    env = {"FEDERATOR_URL": mixed.url, "SLURMD_NODENAME": host}

    def check():
        result = subprocess.run(["sh", HERE / "examples/slurm-prolog.sh"], env=env, capture_output=True, check=False)
        assert result.returncode == status

    eventually(check)
