"""docker-compose.yml, as Compose reads it."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from tests.support.shared import ROOT


@pytest.fixture(scope="module")
def services(peer):
    command = [peer("docker-compose"), "--file", ROOT / "docker-compose.yml", "config", "--format=json"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    assert (result.returncode, result.stderr) == (0, "")
    found = json.loads(result.stdout)["services"]
    assert found.keys() == {"fleet", "federator", "prometheus", "alertmanager", "grafana"}
    return found


def test_ports_are_published_on_loopback_only(services):
    assert {port["host_ip"] for each in services.values() for port in each["ports"]} == {"127.0.0.1"}


def test_each_image_is_built_here_or_pinned(services):
    for each in services.values():
        assert "build" in each or re.fullmatch(r"[a-z/]+:v?\d+\.\d+\.\d+", each["image"])


def test_each_service_has_a_health_check(services):
    untested = [name for name, each in services.items() if "test" not in each["healthcheck"]]
    assert untested == ["federator"]  # the image has its own


def test_what_is_mounted_from_the_checkout_exists_and_is_read_only(services):
    binds = [volume for each in services.values() for volume in each["volumes"] if volume["type"] == "bind"]
    assert {(Path(volume["source"]).exists(), volume.get("read_only")) for volume in binds} == {(True, True)}


def test_prometheus_is_in_the_group_that_may_read_its_token(services):
    (group,) = services["prometheus"]["group_add"]
    assert re.search(rf"(?m)^USER \d+:{group}$", (ROOT / "Dockerfile").read_text())


def test_grafana_is_given_the_files_that_its_settings_name(services):
    grafana = services["grafana"]
    mounts = {volume["target"]: Path(volume["source"]) for volume in grafana["volumes"]}
    provider = (mounts["/etc/grafana/provisioning/dashboards"] / "federator.yml").read_text()
    assert len(list(mounts[re.search(r"path: (\S+)", provider)[1]].glob("*.json"))) == 6
    folder, _, name = grafana["environment"]["GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH"].rpartition("/")
    assert (mounts[folder] / name).is_file()
