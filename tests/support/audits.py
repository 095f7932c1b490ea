"""Audits as a user runs them, and the pasts that they read."""

import json
import os
import subprocess
import time

import numpy as np

from federator.formats.times import parse_time
from tests.support.commands import FEDERATOR

INTERVAL = 30
# It ends within a step, and its scrapes lie between the steps.
END = time.time() // 300 * 300 - 3600 + 107


def scrapes(hours):
    return END - INTERVAL * np.arange(hours * 3600 // INTERVAL)[::-1]


def run_audit(url, *options, **environment):
    """(status, output, errors)"""
    command = [*FEDERATOR, "audit", url, *map(str, options)]
    ended = subprocess.run(command, capture_output=True, env=os.environ | environment, timeout=600, check=False)
    assert b"Traceback" not in ended.stderr, ended.stderr.decode()
    return ended.returncode, ended.stdout.decode(), ended.stderr.decode()


def audited(url, *options):
    status, output, errors = run_audit(url, "--format=json", *options)
    assert status == 0, errors
    return json.loads(output)


def seconds(stamp):
    return stamp and parse_time(stamp, 0)
