"""`federator scrape`"""

import sys
import time
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import click

from federator.cli.coverage import describe_page
from federator.cli.explain import explain_samples
from federator.cli.one_page import FailureError, Read, read_lines, read_local, read_page
from federator.cli.options import say
from federator.cli.runner import FILE, read_config
from federator.client.errors import RequestError, UnreachableError
from federator.config.arguments import job_for_targets
from federator.config.jobs import Config, Job, push_job
from federator.config.model import InfluxConfig
from federator.core.step import Core
from federator.formats.exposition import PageError
from federator.formats.line_protocol import looks_like_lines
from federator.formats.text import printable, suggestion
from federator.inputs.target_info import target_info
from federator.model.inputs import Observation, Observed
from federator.outputs.accel_series import AccelSeries
from federator.series.render import render
from federator.series.selection import select
from federator.series.view import View
from federator.steps import finish


@click.command()
@click.argument("source", metavar="URL|FILE|-")
@click.option("--config", "config_path", type=FILE, metavar="FILE", help="Take the job from this config.")
@click.option("--job", "job_name", metavar="NAME", help="The job whose settings and rules apply.")
@click.option("--explain", is_flag=True, help="Show the labels after each rule, in place of the page.")
def scrape(source: str, config_path: Path | None, job_name: str | None, explain: bool) -> None:
    """Print one page, or a file of line protocol, as federator would serve it.

    The profile, its readings and skipped lines go to standard error. Exits with 1 if the scrape would
    fail, and with 2 if the page cannot be reached.
    """
    if job_name is not None and config_path is None:
        raise click.UsageError("--job names a job in a config; give --config too")
    config = read_config(config_path, offer=False) if config_path else Config(())
    data = read_local(source)
    pushed = data is not None and looks_like_lines(data)
    job = _choose_job(config, job_name, pushed=pushed)
    try:
        reads = list(read_lines(job, data or b"")) if pushed else [read_page(job, source, data, explain=explain)]
    except (PageError, RequestError) as error:
        raise FailureError(f"{source}: {error}", 2 if isinstance(error, UnreachableError) else 1) from None
    if explain:
        _print(line for each in reads for line in explain_samples(each.page, each.target, job, each.cache.profile))
    else:
        _print_page(config, job, reads)
    for each in reads:
        for line in describe_page(each.cache, each.snapshot.all_values):
            say(line)
        for skipped in each.cache.skipped:
            say("skipped line {}: {}: {}".format(*skipped))
        if (duplicates := each.cache.binding.duplicates).total:
            say(f"samples left out as they collide: {duplicates.total}, such as {duplicates.example}")


def _choose_job(config: Config, name: str | None, *, pushed: bool) -> Job:
    jobs = {job.name: job for job in (*config.jobs, config.pushes) if job}
    if name is None and pushed:
        return config.pushes or push_job(InfluxConfig(), config.external_labels, config.profiles)
    if name is None and len(config.jobs) <= 1:
        return config.jobs[0] if config.jobs else job_for_targets([], config)
    if name not in jobs:
        raise click.UsageError(printable(f"--job must name a job in the config; {suggestion(name or '', jobs)}"))
    return jobs[name]


def _print(lines: Iterable[str]) -> None:
    for line in lines:
        click.echo(printable(line))


def _print_page(config: Config, job: Job, reads: list[Read]) -> None:
    """With the readings of `accel_*`. States and findings need a service that remembers."""
    view, now = View(), time.time()
    fleet = Core(replace(config.fleet, external_labels=job.series.external_labels), now)
    for target, _, cache, snapshot in reads:
        view.put(target.key, [snapshot])
        observation = Observation(cache.hosts, snapshot.all_values, snapshot.time)
        fleet.step(now, [target_info(job, target), Observed(target.key, observation)])
    cut = finish(view.cut(AccelSeries().snapshots(fleet.view(), verdicts=False)))
    page = b"".join(render(finish(select(cut.snapshots, ()))))
    if sys.stdout.isatty():  # an exporter's text must not steer the terminal
        _print(page.decode().split("\n")[:-1])
    else:
        click.echo(page, nl=False)
