"""`federator monitoring`"""

import re
from functools import partial
from pathlib import Path

import click

from federator.cli.options import not_empty, parsed, say
from federator.cli.runner import FILE, only_jobs_option, read_config
from federator.config.fleet import FleetConfig
from federator.formats.regex import Regex
from federator.formats.text import count, printable
from federator.monitoring.files import ALERTMANAGER, RUNBOOK, Site, generate
from federator.system.errors import SetupError
from federator.system.files import describe, replace_file

_LAB = Site()


@parsed
def _plain_url(text: str) -> str:
    """Braces would be read as a template, and a query or an anchor is added later."""
    if not re.fullmatch(r"https?://[^\s/{}?#][^\s{}?#]*", text) or not text.isprintable():
        raise ValueError(f"{text!r} is not a plain URL; write it like https://example.com/a, with no ? or #")
    return text.rstrip("/")


@parsed
def _release(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9]([A-Za-z0-9_.-]{0,61}[A-Za-z0-9])?", text):
        raise ValueError(f"{text!r} cannot be a Kubernetes label's value; give the name that `helm list` shows")
    return text


_url_option = partial(click.option, metavar="URL", callback=_plain_url)


@click.command()
@click.option("--out", required=True, metavar="DIR", callback=not_empty, help="The directory to write to.")
@_url_option("--page-url", default=_LAB.page_url, help="Where a browser reaches federator.")
@_url_option(
    "--runbook-url", help=f"Where you serve {RUNBOOK} yourself. By default, alerts link to federator's own copy."
)
@click.option("--config", type=FILE, help="A config, whose own checks get alerts and whose settings the runbook gives.")
@click.option(
    "--release",
    default=_LAB.release,
    callback=_release,
    help="The Helm release whose Prometheus should take the rules.",
)
@only_jobs_option
def monitoring(
    out: str, page_url: str, runbook_url: str | None, config: Path | None, release: str, only_jobs: Regex | None
) -> None:
    """Write the alert rules, the dashboards, the runbook, an Alertmanager config and the DCGM counters files."""
    if only_jobs and not config:
        raise click.UsageError("--only-jobs applies to a config; give --config FILE")
    fleet = read_config(config, only_jobs=only_jobs).fleet if config else FleetConfig()
    files = generate(Site(page_url, runbook_url, release), fleet)
    for name, text in files.items():
        path, data = Path(out, name), text.encode()
        try:
            if name == ALERTMANAGER and path.is_file() and path.read_bytes() != data:  # it is there to be edited
                kept, path = path, path.with_name(path.name + ".new")
                say(f"notice: {kept} is left as it is, since it may hold your receivers; compare it with {path}")
            replace_file(path, data, 0o644)
        except OSError as error:
            raise SetupError(printable(f"cannot write {path}: {describe(error)}; give another --out")) from None
    click.echo(printable(f"Wrote {count(len(files), 'file')} to {out}"))
    if page_url == _LAB.page_url:
        say(f"notice: alerts link to {page_url}, which only this machine can open; give --page-url")
