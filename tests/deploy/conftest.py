import json
import os
import subprocess

import pytest

from tests.support.shared import ROOT


@pytest.fixture(scope="session")
def lacking():
    """Ends a test that this machine cannot run. In CI that is a failure, and elsewhere a skip."""
    return pytest.fail if os.environ.get("CI") else pytest.skip


@pytest.fixture
def promtool(peer, tmp_path):
    """Runs rules over series. A number is a constant; text is promtool's notation, with one value a step."""

    def check(given, rules=ROOT / "deploy/prometheus/rules.yml", step="1m", **expectations):
        series = [
            {"series": name, "values": values if isinstance(values, str) else f"{values}+0x60"}
            for name, values in given.items()
        ]
        test = {"interval": step, "input_series": series, **expectations}
        file = {"rule_files": [str(rules)], "evaluation_interval": step, "tests": [test]}
        (path := tmp_path / "test.yml").write_text(json.dumps(file, ensure_ascii=False), encoding="utf-8")
        command = [peer("promtool"), "test", "rules", path]
        result = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
        assert result.returncode == 0, result.stdout + result.stderr

    return check
