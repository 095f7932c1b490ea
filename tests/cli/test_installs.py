"""The package, installed as users install it, running the main job away from the checkout."""

import json
import os
import re
import subprocess
import sys

import pytest

from tests.support.exposition import labels_of
from tests.support.shared import ROOT
from tools import peers

pytestmark = pytest.mark.installs


def call(*command, cwd=None):
    result = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True, check=False, timeout=600)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    directory = tmp_path_factory.mktemp("wheel")
    call(sys.executable, "-m", "build", "--wheel", "--outdir", directory, ROOT)
    return next(directory.glob("*.whl"))


@pytest.fixture
def git_url():
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("package", ["wheel", "git_url"])
def test_a_clean_install_runs_the_main_job(tmp_path, request, package):
    call(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    # Most of what is installed is never imported, so compiling all of it would be wasted.
    install = [sys.executable, "-m", "pip", "--python", tmp_path / "venv/bin/python", "install", "--no-compile"]
    only_wheels = ["--only-binary", ":all:", "--no-binary", "federator"]  # so no library needs a compiler
    call(*install, *only_wheels, "--constraint", ROOT / "constraints.txt", request.getfixturevalue(package))
    command, address, log = tmp_path / "venv/bin/federator", peers.free_address(), tmp_path / "log"
    if os.environ.get("CI"):  # which has a compiler; the image's test builds without one
        assert "(compiled loops)" in call(command, "--version")
    with peers.running([command, "simulate", "--gaudi=0"], log, cwd=tmp_path):
        config = peers.wait_until(lambda: re.search(r"run --config (\S+)", log.read_text()))[1]
        run = [command, "run", "--config", config, "--listen", address]
        with peers.running(run, log, cwd=tmp_path, ready=f"http://{address}/-/ready"):
            page = peers.get(f"http://{address}/federate").decode()
            listed = peers.wait_until(lambda: json.loads((tmp_path / "lab/file_sd/all.json").read_text()))
    assert len(labels_of(page, "up")) == len(listed) == 13
    assert labels_of(page, "cnmon_mlu_temp")[0]["pod"].startswith("train-")


def test_a_wheel_writes_rules_that_promtool_accepts_and_a_config_that_amtool_accepts(peer, wheel, tmp_path):
    call(sys.executable, "-m", "zipfile", "--extract", wheel, tmp_path)
    # The current directory comes first on Python's path, so this is the wheel's copy.
    assert str(tmp_path) in call(sys.executable, "-c", "import federator; print(federator.__file__)", cwd=tmp_path)
    call(sys.executable, "-m", "federator", "monitoring", "--out=out", cwd=tmp_path)
    call(peer("promtool"), "check", "rules", tmp_path / "out/prometheus/rules.yml")
    call(peer("amtool"), "check-config", "out/alertmanager/alertmanager.yml", cwd=tmp_path)
    assert "### AcceleratorLost" in (tmp_path / "out/alerts.md").read_text()
    assert {path.name for path in tmp_path.glob("out/dcgm/*")} == {path.name for path in ROOT.glob("examples/*.csv")}
