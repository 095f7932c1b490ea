"""The commands. Exit status: 0 fine, 1 the thing checked is not fine, 2 bad usage or config, 3 it cannot be told."""

import io
import os
import sys
from importlib import import_module
from typing import Any

import click

from federator import __version__
from federator.cli.options import say, start_logging
from federator.cli.repeats import StrictGroup
from federator.loops import COMPILED
from federator.system.errors import SetupError

_MODULES = {
    "audit": "audit",
    "run": "run",
    "demo": "lab",
    "simulate": "lab",
    "status": "status",
    "jobs": "jobs",
    "events": "events",
    "gate": "gate",
    "maintenance": "maintenance",
    "clear": "clear",
    "forget": "forget",
    "report": "report",
    "targets": "targets",
    "scrape": "scrape",
    "check": "check",
    "monitoring": "monitoring",
}
_LOOPS = "compiled loops" if COMPILED else "pure Python loops"

# NumPy would start a thread for each core, and federator multiplies no matrices.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def _buffer_output() -> None:
    """Put a buffer behind standard output. Under PYTHONUNBUFFERED, Python drops the rest of an interrupted write."""
    if isinstance(raw := sys.stdout and sys.stdout.buffer, io.RawIOBase):
        encoding, errors = sys.stdout.encoding, sys.stdout.errors
        sys.stdout = io.TextIOWrapper(io.BufferedWriter(raw), encoding, errors, line_buffering=True)


class _Commands(StrictGroup):
    """Imports only the command that is run, so that `status` starts at once and `run` carries no simulator."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        command: click.Command = getattr(import_module(f"{__name__}.{_MODULES[cmd_name]}"), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        _buffer_output()
        start_logging()
        try:
            return super().invoke(ctx)
        except SetupError as error:
            for line in str(error).split("\n"):
                say(line)
            raise click.exceptions.Exit(2) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(__version__, prog_name="federator", message=f"%(prog)s %(version)s ({_LOOPS})")
def main() -> None:
    """One Prometheus endpoint and one file_sd list for a fleet of AI accelerators."""
