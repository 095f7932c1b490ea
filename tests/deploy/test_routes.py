"""Alertmanager's routes, as amtool resolves them."""

import subprocess

import pytest

from tests.support.shared import ROOT


@pytest.mark.parametrize(
    ("severity", "receiver"), [("critical", "critical"), ("warning", "warning"), ("info", "silent"), ("odd", "silent")]
)
@pytest.mark.parametrize("directory", ["deploy/alertmanager", "federator/monitoring"])
def test_each_severity_has_one_receiver(peer, directory, severity, receiver):
    config = f"--config.file={ROOT / directory / 'alertmanager.yml'}"
    command = [peer("amtool"), "config", "routes", "test", config, f"severity={severity}"]
    assert subprocess.run(command, capture_output=True, text=True, timeout=60, check=True).stdout.strip() == receiver
