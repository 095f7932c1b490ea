"""`federator check`"""

import shutil
from collections.abc import Iterator
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path

import click

from federator.cli.options import say
from federator.cli.runner import FILE, finished, only_jobs_option, read_config
from federator.cli.targets import discover
from federator.client.credentials import CredentialFiles
from federator.client.errors import RequestError
from federator.config.client import ClientConfig
from federator.config.jobs import Config, Job
from federator.config.kubernetes import KubernetesConfig, KubernetesSdConfig
from federator.config.slurm import SlurmConfig
from federator.config.sources import DiscoveryConfigs
from federator.config.web import load_web_config
from federator.discovery.commands import no_program
from federator.discovery.kubernetes.access import find_access
from federator.formats.regex import Regex
from federator.formats.text import count, printable
from federator.system.files import expand


@click.command()
@click.argument("path", type=FILE, metavar="[CONFIG]", required=False)
@click.option("--web-config", "web_path", type=FILE, metavar="FILE", help="Check this web config too, or alone.")
@only_jobs_option
@click.option("--enable-remote-write", "remote_write", is_flag=True, help="Check the remote_write section too.")
def check(path: Path | None, web_path: Path | None, only_jobs: Regex | None, remote_write: bool) -> None:
    """Validate a config, and warn of faults in the files that it names. No server is asked and nothing is run."""
    if web_path:
        load_web_config(web_path)
        click.echo(printable(f"{web_path} is valid"))
    if not path:
        if not web_path:
            raise click.UsageError("give a CONFIG, --web-config FILE, or both")
        return
    config = read_config(path, only_jobs=only_jobs, remote_write=remote_write)
    for warning in _warnings(config):
        say(f"warning: {warning}")
    remote = DiscoveryConfigs.model_fields.keys() - {"static_configs", "file_sd_configs"}
    local = [replace(job, config=job.config.model_copy(update=dict.fromkeys(remote, ()))) for job in config.jobs]
    targets = finished(discover(Config(tuple(local)), None)).targets()
    summary = f"{path} is valid: {count(len(config.jobs), 'job')}, {count(len(targets), 'target')} now"
    if unasked := sum(len(getattr(job.config, key)) for job in config.jobs for key in remote):
        summary += f", and {count(unasked, 'source')} that 'federator targets' would ask"
    click.echo(printable(summary))


def _warnings(config: Config) -> Iterator[str]:
    for receiver in config.remote_write:
        try:
            CredentialFiles(receiver.client()).load()
        except RequestError as error:
            yield f"remote write to {receiver.title}: {error}"
    yield from (f"job {job.name}: {warning}" for job in config.jobs for warning in _job_warnings(job))
    if isinstance(slurm := config.schedulers.get("slurm"), SlurmConfig) and not shutil.which(program := slurm.program):
        yield f"slurm: {no_program(program)}; install Slurm's commands, or set command_prefix"
    if isinstance(cluster := config.schedulers.get("kubernetes"), KubernetesConfig):
        try:
            access = find_access(cluster)
            CredentialFiles(access.client).load()
        except RequestError as error:
            yield f"kubernetes: {error}"
        else:
            if access.plugin and not shutil.which(program := access.plugin.program):
                yield f"kubernetes: the kubeconfig's exec plugin cannot run: {no_program(program)}; install it"


def _job_warnings(job: Job) -> Iterator[str]:
    clients: list[ClientConfig] = [job.config, *job.config.http_sd_configs, *job.config.kubernetes_sd_configs]
    for client in clients:
        try:
            kubeconfig = isinstance(client, KubernetesSdConfig) and client.kubeconfig_file and find_access(client)
            CredentialFiles(kubeconfig.client if kubeconfig else client).load()
        except RequestError as error:
            yield str(error)
    for program in job.config.programs:
        if not shutil.which(program):
            yield f"{no_program(program)}; install it, or change command"
    if not any(getattr(job.config, key) for key in DiscoveryConfigs.model_fields):
        yield "it has no source of targets; add static_configs, file_sd_configs or another"
    for pattern in (each for source in job.config.file_sd_configs for each in source.files):
        if not any(each.exists() for each in expand(pattern)):
            close = get_close_matches(pattern.name, [each.name for each in expand(pattern.parent / "*")], n=1)
            yield f"no file matches {pattern}; " + (f"did you mean {close[0]!r}?" if close else "check its name")
