"""`make test-quick`"""

import subprocess
import sys

from tests.support.shared import ROOT

TESTS = """
import contextlib, subprocess

def test_plain(): pass
def test_broken(): assert False
def test_peer(peer): pass
def test_process(): subprocess.run(["touch", "ran"])
def test_process_whose_refusal_is_lost():
    with contextlib.suppress(BaseException):
        subprocess.run(["touch", "ran"])
    assert False
def test_broken_after_a_refusal(): assert False
"""


def test_it_starts_no_process_and_hides_no_other_failure(tmp_path):
    (tmp_path / "test_it.py").write_text(TESTS)
    command = [sys.executable, "-m", "pytest", "--disable-plugin-autoload", "-ptests.support.selection", "--quick"]
    result = subprocess.run(command, cwd=tmp_path, env={"PYTHONPATH": ROOT}, capture_output=True, check=False)
    assert b"2 failed, 1 passed, 2 skipped, 1 deselected" in result.stdout
    assert not (tmp_path / "ran").exists()
