"""`federator targets`"""

import asyncio
import sys
from pathlib import Path

import click

from federator.cli.options import say
from federator.cli.runner import FILE, finished, only_jobs_option, read_config, until_stopped
from federator.config.jobs import Config
from federator.config.load import output_conflict
from federator.config.model import FileSdOutput
from federator.discovery.manager import Discovery
from federator.discovery.reasons import explain_catalog
from federator.formats.regex import Regex
from federator.formats.text import printable
from federator.outputs.file_sd import FileSdWriter
from federator.outputs.target_list import render_target_list
from federator.steps import finish


@click.command()
@click.option("--config", "config_path", type=FILE, metavar="FILE", required=True, help="The config to read.")
@click.option("--output", type=FILE, metavar="FILE", help="Write this file_sd file, and print nothing.")
@click.option("--watch", is_flag=True, help="Keep going, and keep the config's file_sd_outputs current too.")
@click.option("--data-dir", type=FILE, metavar="DIR", help="Keep each source's last good list here.")
@click.option("--explain", is_flag=True, help="Say why each target is kept, dropped or refused, and print no JSON.")
@only_jobs_option
def targets(
    config_path: Path, output: Path | None, watch: bool, data_dir: Path | None, explain: bool, only_jobs: Regex | None
) -> None:
    """Discover and relabel targets, and print them as file_sd JSON. Nothing is scraped.

    Exits with 1 if a source could not be read.
    """
    if explain and (output or watch):
        raise click.UsageError("--explain prints once and writes no list; leave out --output and --watch")
    config = read_config(config_path, only_jobs=only_jobs)
    if output and (conflict := output_conflict(output.absolute(), config.jobs)):
        raise click.BadParameter(conflict, param_hint="--output")
    extra = [FileSdOutput.model_construct(path=output)] if output else []
    if watch:
        until_stopped(_watch(config, data_dir, [*extra, *config.outputs]))
    elif not finished(_explain(config, data_dir) if explain else _once(config, data_dir, extra)):
        sys.exit(1)


async def discover(config: Config, data_dir: Path | None) -> Discovery:
    """Hear from every source once."""
    discovery = Discovery(config.jobs, data_dir, wait_for_all=True)
    async with asyncio.TaskGroup() as tasks:
        running = tasks.create_task(discovery.run())
        await discovery.complete.wait()
        await discovery.saved()
        running.cancel()
    return discovery


def _listing(discovery: Discovery) -> bytes:
    return finish(render_target_list(discovery.targets().values(), ()))


async def _explain(config: Config, data_dir: Path | None) -> bool:
    catalogs = (await discover(config, data_dir)).catalogs
    for job in config.jobs:
        lines = [line for catalog in catalogs if catalog.job is job for line in explain_catalog(catalog)]
        click.echo("\n".join(map(printable, lines or [f"job {job.name}: no source; add one, such as static_configs"])))
    return not any(catalog.failures for catalog in catalogs)


async def _once(config: Config, data_dir: Path | None, outputs: list[FileSdOutput]) -> bool:
    discovery = await discover(config, data_dir)
    failing = [catalog for catalog in discovery.catalogs if catalog.failures]
    if not outputs:
        click.echo(_listing(discovery), nl=False)
        return not failing
    writer = FileSdWriter(outputs[0], discovery)
    # Run from cron, one bad read must not take a source's targets out of the file.
    if any(not catalog.stands_in for catalog in failing) and writer.path.exists():
        say(f"{writer.path} is left as it was, as a source failed; with --data-dir its last good list would stand in")
        return False
    await writer.write()
    if writer.error:
        say(writer.error)
    return not (failing or writer.error)


async def _watch(config: Config, data_dir: Path | None, outputs: list[FileSdOutput]) -> None:
    discovery = Discovery(config.jobs, data_dir)
    changed = asyncio.Event()
    discovery.on_change(changed.set)
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(discovery.run())
        for output in outputs:
            tasks.create_task(FileSdWriter(output, discovery).run())
        await discovery.complete.wait()
        printed = b""
        while await changed.wait():
            changed.clear()
            if not outputs and (listing := _listing(discovery)) != printed:
                click.echo(printed := listing, nl=False)
