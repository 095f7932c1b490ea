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


def call(*command):
    result = subprocess.run([str(each) for each in command], capture_output=True, text=True, check=False, timeout=600)
    assert result.returncode == 0, result.stderr
    return result.stdout


def wheel(directory):
    call(sys.executable, "-m", "build", "--wheel", "--outdir", directory, ROOT)
    return next(directory.glob("*.whl"))


def git_url(_):
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("package", [wheel, git_url])
def test_a_clean_install_runs_the_main_job(tmp_path, package):
    call(sys.executable, "-m", "venv", tmp_path / "venv")
    only_wheels = ["--only-binary", ":all:", "--no-binary", "federator"]  # so no library needs a compiler
    call(
        tmp_path / "venv/bin/pip", "install", *only_wheels, "--constraint", ROOT / "constraints.txt", package(tmp_path)
    )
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
