"""`federator run`"""

import asyncio
import os
import signal
import socket
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import click

from federator.cli.options import parsed
from federator.cli.printed_jobs import scrape_jobs
from federator.cli.runner import FILE, listen_option, only_jobs_option, read_config, until_stopped
from federator.config.arguments import with_targets
from federator.config.jobs import Config
from federator.config.load import load_config
from federator.config.web import WebConfig, load_web_config
from federator.formats.regex import Regex
from federator.relabel.shards import Shard
from federator.service import Service
from federator.system.garbage import collect_garbage
from federator.system.listening import Endpoint, raise_open_file_limit
from federator.system.listening import listen as open_listener
from federator.web.waiting import wait_until_unlocked


@parsed
def _shard(text: str) -> Shard:
    return Shard.parse(text, os.environ.get("HOSTNAME") or socket.gethostname())


@click.command()
@click.argument("targets", nargs=-1, metavar="[TARGET]...")
@click.option("--config", "config_path", type=FILE, metavar="FILE", help="A prometheus.yml, or federator's own.")
@listen_option
@click.option("--data-dir", type=FILE, default="data", metavar="DIR", help="For what must outlast a restart.")
@click.option(
    "--shard", default="0/1", metavar="I/N", callback=_shard, help="Scrape one share of the hosts; I may be auto."
)
@click.option("--web-config", "web_path", type=FILE, metavar="FILE", help="TLS and credentials, as in Prometheus.")
@only_jobs_option
@click.option("--enable-remote-write", "remote_write", is_flag=True, help="Obey the config's remote_write section.")
def run(
    targets: tuple[str, ...],
    config_path: Path | None,
    listen: Endpoint,
    data_dir: Path,
    shard: Shard,
    web_path: Path | None,
    only_jobs: Regex | None,
    remote_write: bool,
) -> None:
    """Scrape the targets and serve them as one endpoint.

    A TARGET is host:port, host:port/path or a URL. With targets, no config is needed.
    """
    if not targets and config_path is None:
        raise click.UsageError("give targets, as in 'federator run gpu-01:9400', or --config FILE")
    if config_path is None and (only_jobs or remote_write):
        flag = "--only-jobs" if only_jobs else "--enable-remote-write"
        raise click.UsageError(f"{flag} applies to a config; give --config FILE")
    config = read_config(config_path, only_jobs=only_jobs, remote_write=remote_write) if config_path else Config(())
    config = with_targets(config, targets)
    read = partial(load_config, only_jobs=only_jobs, remote_write=remote_write)
    load = (lambda: with_targets(read(config_path), targets)) if config_path else None
    web = load_web_config(web_path) if web_path else WebConfig()
    with open_listener(listen) as listener:
        click.echo(scrape_jobs(config, Endpoint.reaching(listener), web))
        until_stopped(serve(config, data_dir, listener, load, shard, web))


async def serve(
    config: Config,
    data_dir: Path,
    listener: socket.socket,
    load: Callable[[], Config] | None,
    shard: Shard | None = None,
    web: WebConfig | None = None,
) -> None:
    raise_open_file_limit()
    # While a thread parses YAML, the loop waits this long after each system call. Python's 5 ms would stop scrapes.
    sys.setswitchinterval(0.0005)
    loop = asyncio.get_running_loop()
    loop.add_signal_handler(signal.SIGHUP, lambda: None)  # the config has only just been read
    await wait_until_unlocked([data_dir, data_dir / "remote-write" / "running"], listener, web or WebConfig())
    service = Service(config, data_dir, load, shard)
    loop.add_signal_handler(signal.SIGHUP, service.request_reload)
    # Only here are the loop and the process federator's alone.
    own = [loop.create_task(each) for each in (service.state.overload.run(), collect_garbage())]
    try:
        await service.run(listener, web)
    finally:
        for task in own:
            task.cancel()
