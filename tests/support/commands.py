"""The command line, as a user runs it."""

import os
import pwd
import subprocess
import sys
from contextlib import contextmanager

from tests.support import forked
from tools import peers

FEDERATOR = [sys.executable, "-m", "federator"]
ME = pwd.getpwuid(os.geteuid()).pw_name


def run(*arguments, cwd=None, stdin=b"", prefix=()):
    """(status, output, errors)"""
    arguments = list(map(str, arguments))
    if arguments[0] in forked.COMMANDS and not prefix:
        status, output, errors = forked.run(arguments, cwd, stdin, 60)
    else:
        # Without `env` the child would get the COLUMNS that pytest's readline sets behind Python's back.
        command = [*prefix, *FEDERATOR, *arguments]
        ended = subprocess.run(
            command, cwd=cwd, input=stdin, env=os.environ, capture_output=True, timeout=60, check=False
        )
        status, output, errors = ended.returncode, ended.stdout, ended.stderr
    assert b"Traceback" not in errors, errors.decode()
    return status, output.decode(), errors.decode()


@contextmanager
def started(directory, *arguments, prefix=()):
    """The process, and the file that takes all that it prints."""
    log = directory / f"{arguments[0]}.log"
    with peers.running([*prefix, *FEDERATOR, *arguments], log, cwd=directory) as process:
        yield process, log
    assert "Traceback" not in log.read_text(), log.read_text()
