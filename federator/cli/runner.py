"""What the commands that read a config or run the event loop share."""

import asyncio
import shlex
import signal
from collections.abc import Coroutine
from pathlib import Path
from typing import Any, TypeVar

import click
import uvloop

from federator.cli.options import parsed, say
from federator.config.jobs import Config
from federator.config.load import RefusedJobsError, load_config
from federator.formats.regex import Regex, any_of
from federator.system.errors import SetupError
from federator.system.listening import Endpoint

T = TypeVar("T")

FILE = click.Path(path_type=Path, readable=False)
_LONGEST_PATTERN = 500

listen_option = click.option(
    "--listen", default="127.0.0.1:9470", metavar="ADDR", callback=parsed(Endpoint.parse), help="Where to serve HTTP."
)
only_jobs_option = click.option(
    "--only-jobs",
    metavar="REGEX",
    callback=parsed(Regex),
    help="Load only the jobs whose whole name matches, and do not check the others.",
)


def read_config(
    path: Path, *, only_jobs: Regex | None = None, remote_write: bool = False, offer: bool = True
) -> Config:
    """Load a config and print its notices. With `offer`, a refusal suggests --only-jobs where that would help."""
    try:
        config = load_config(path, only_jobs=only_jobs, remote_write=remote_write)
    except RefusedJobsError as error:
        names = any_of(error.sound)
        pattern = shlex.quote(names) if 0 < len(names) <= _LONGEST_PATTERN else "REGEX"
        remedy = f"\nTo leave out jobs that are not for federator, use --only-jobs {pattern}" if offer else ""
        raise SetupError(f"{error}{remedy}") from None
    for notice in config.notices:
        say(f"{path}: notice: {notice}")
    return config


def until_stopped(work: Coroutine[Any, Any, T]) -> T | None:
    """Run the work. SIGTERM and Ctrl-C cancel it, so that it cleans up; the result is then None.

    A second signal cuts the cleaning up short.
    """

    async def main() -> T | None:
        task = asyncio.create_task(work)
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        await asyncio.wait([task])
        return None if task.cancelled() else task.result()

    return uvloop.run(main())


def finished(work: Coroutine[Any, Any, T]) -> T:
    """Run work whose result is needed. Being stopped first is a failure."""
    result = until_stopped(work)
    if result is None:
        raise click.Abort
    return result
