"""The release's examples, as users copied them. They name servers that do not exist, so nothing here connects."""

import json
import shutil

import pytest
from ruamel.yaml import YAML

from tests.release.harness import HERE, command, only, samples


@pytest.fixture
def examples(tmp_path):
    return shutil.copytree(HERE / "examples", tmp_path / "examples")


@pytest.mark.parametrize("name", ["dcgm.yml", "gaudi.yml", "mlu.yml", "vipu-admin.yml"])
def test_a_config_is_valid(examples, name):
    assert command("check", name, cwd=examples).returncode == 0


def test_the_config_in_the_kubernetes_manifest_is_valid(examples):
    manifests = list(YAML(typ="safe").load_all(examples / "kubernetes/federator.yaml"))
    (examples / "in-cluster.yml").write_text(only(manifests, kind="ConfigMap")["data"]["federator.yml"])
    assert command("check", "in-cluster.yml", cwd=examples).returncode == 0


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
    result = command("scrape", "aws-neuron.prom", "--config", "federator.yml", cwd=examples / "profiles")
    served = [each for each in samples(result.stdout) if each.get("vendor") == "aws"]
    counts = {(each["device"], each["kind"]): each["__value__"] for each in served if "kind" in each}
    assert counts == {("0", "correctable"): 7, ("0", "uncorrectable"): 3, ("1", "correctable"): 0}
    only(served, __name__="accel_device_info", device="1", model="inf1.6xlarge")
    assert result.returncode == 0
