"""Runs a command in a fork of a process that has already loaded federator, which is most of a short command's time.

The fork has its own directory, environment, streams and signals. `tests/release` starts each command from nothing.
"""

import multiprocessing
import os
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from federator import cli
from federator.config.check_files import builtin_checks
from federator.config.profile_files import builtin_profiles

COMMANDS = ("check", "monitoring", "run", "scrape", "targets")  # the others load little

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload([__name__])
for _command in COMMANDS:
    import_module(f"federator.cli.{_command}")
builtin_checks()
builtin_profiles()


def _main(arguments, cwd, environment, files):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    sys.stdin = (files / "0").open()
    for number in (1, 2):
        os.dup2(os.open(files / str(number), os.O_WRONLY | os.O_CREAT), number)
    try:
        cli.main(arguments, prog_name="federator")
    except SystemExit as end:
        # `Process.exitcode` may be wrong while another thread starts a process.
        (files / "status").write_text(str(end.code or 0))


def run(arguments, cwd, stdin, seconds):
    """(status, output, errors). The status is None after a crash."""
    sys.audit("tests.fork")
    with tempfile.TemporaryDirectory() as directory:
        files = Path(directory)
        (files / "0").write_bytes(stdin)
        process = _forks.Process(target=_main, args=(arguments, cwd or Path.cwd(), dict(os.environ), files))
        process.start()
        process.join(seconds)
        if process.is_alive():
            process.kill()
            raise TimeoutError(f"{arguments} still runs after {seconds} s")
        status = int((files / "status").read_text()) if (files / "status").exists() else None
        return status, (files / "1").read_bytes(), (files / "2").read_bytes()
