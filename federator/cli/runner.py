"""What the commands that read a config or run the event loop share."""

import asyncio
import signal
from collections.abc import Coroutine
from pathlib import Path
from typing import Any, TypeVar

import click
import uvloop

from federator.cli.options import parsed, say
from federator.config.jobs import Config
from federator.config.load import load_config
from federator.system.listening import Endpoint

T = TypeVar("T")

FILE = click.Path(path_type=Path, readable=False)


listen_option = click.option(
    "--listen", default="127.0.0.1:9470", metavar="ADDR", callback=parsed(Endpoint.parse), help="Where to serve HTTP."
)


def read_config(path: Path) -> Config:
    config = load_config(path)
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
