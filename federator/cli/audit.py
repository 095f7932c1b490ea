"""`federator audit`"""

import gc
import re
import shutil
import sys
import time
from contextlib import aclosing
from functools import partial
from pathlib import Path

import click
from pydantic import SecretStr

from federator.audit import html, terminal
from federator.audit import run as running
from federator.audit.report import Report
from federator.audit.run import Outcome, Plan, Request
from federator.audit.sections import lasting
from federator.audit.spans import Span
from federator.cli.options import bad_parameter, not_empty, print_json, say, server_url
from federator.cli.remote import credential_options, read_secret
from federator.cli.runner import FILE, only_jobs_option, read_config, until_stopped
from federator.config.client import BasicAuth, ClientConfig, Header, TlsConfig
from federator.config.jobs import Config
from federator.formats.regex import Regex
from federator.formats.selectors import parse_selector
from federator.formats.times import parse_time
from federator.formats.units import parse_duration
from federator.inputs.past.match import Match
from federator.inputs.past.replies import LoginError, UnreadableError
from federator.inputs.past.store import Store
from federator.profiles.needs import workload_labels
from federator.store.database import StoreError
from federator.system.errors import SetupError
from federator.system.files import describe

_NOT_READ = 3
_LONG_READ = 5e6  # samples
_PASTED_PATH = re.compile(r"(/api/v1(/\w+)?|/graph|/query|/vmui)?/*([?#].*)?$")


@click.command()
@click.argument("url")
@click.option("--since", default="30d", metavar="T", callback=not_empty, help="A duration ago, or an ISO 8601 time.")
@click.option("--until", metavar="T", callback=not_empty, help="The same; the default is now.")
@click.option("--match", metavar="S", callback=not_empty, help="""Only these exporters, as in '{cluster="east"}'.""")
@click.option("--config", "config_path", type=FILE, metavar="FILE", help="For your profiles, checks and settings.")
@only_jobs_option
@click.option("--format", "form", type=click.Choice(["table", "json", "html"]), default="table", help="What to print.")
@click.option("--data-dir", type=FILE, metavar="DIR", help="Leave a new data directory, for `federator run`.")
@click.option("--step", metavar="D", help="Read quiet time at this step, or with 0 every sample. Long reads use 5m.")
@click.option("--tenant", metavar="NAME", callback=not_empty, help="For Mimir and Thanos.")
@credential_options
def audit(
    url: str,
    since: str,
    until: str | None,
    match: str | None,
    config_path: Path | None,
    only_jobs: Regex | None,
    form: str,
    data_dir: Path | None,
    step: str | None,
    tenant: str | None,
    **credentials: str,
) -> None:
    """Judge the past that a Prometheus holds.

    URL is that of Prometheus, VictoriaMetrics, Thanos or Mimir. It is only read. The exit status is 0 whatever is
    found, and 3 if the store could not be read in full.
    """
    url, period = (
        _PASTED_PATH.sub("", server_url(url.strip(), "http://prometheus:9090"), count=1),
        _period(since, until),
    )
    config = read_config(config_path, only_jobs=only_jobs) if config_path else Config(())
    with bad_parameter("--step"):
        seconds = None if step is None else parse_duration(step)
    request = Request(config, period, _match(match, config), seconds, data_dir)
    clients = _clients(tenant, credentials)
    if data_dir:
        _make_empty(data_dir)
    progress = _Progress(period.end)
    gc.freeze()
    gc.set_threshold(50_000, 20, 20)  # a window is many containers, and has next to no cycles
    try:
        outcome = until_stopped(_read(url, clients, request, progress))
    except UnreadableError as error:
        outcome, why = None, str(error).replace("set tls_config.ca_file or server_name", "give --ca-file")
    except StoreError as error:
        raise SetupError(str(error)) from None
    else:
        why = "it was interrupted before any device was seen"
    finally:
        progress.clear()
    if outcome is None:
        say(f"cannot audit {url}: {why}")
        sys.exit(_NOT_READ)
    _print(outcome, form)
    for problem in outcome.problems:
        say(f"the audit is incomplete, since {problem}")
    sys.exit(_NOT_READ if outcome.problems else 0)


def _period(since: str, until: str | None) -> Span:
    now = time.time()
    with bad_parameter("--until"):
        end = min(now, parse_time(until or "0", now))
    with bad_parameter("--since"):
        if (start := max(0, parse_time(since, now))) >= end:
            raise ValueError(f"{since} is not before {until or 'now'}; a duration counts back from now")
    return Span(start, end)


def _match(text: str | None, config: Config) -> Match:
    if text is None:
        return Match()
    with bad_parameter("--match"):
        selector = parse_selector(f"{{{text}}}" if "=" in text and "{" not in text else text)
        if selector.names:
            raise ValueError("""it names a metric; give labels only, as in '{cluster="east"}'""")
        changing = frozenset[str]().union(*map(workload_labels, config.profiles))
        if refused := [each.label for each in selector.labels if each.label in changing]:
            raise ValueError(
                f"{refused[0]} can change with a card's workload, and the card would then look lost; "
                "choose by cluster, job, instance or a host's name"
            )
    return Match(selector.labels)


def _clients(tenant: str | None, options: dict[str, str]) -> list[ClientConfig]:
    """Those to try in turn. $FEDERATOR_TOKEN may be meant for a federator, so a store gets it only by asking."""
    if options["key_file"] and not options["cert_file"]:
        raise click.UsageError("--key-file goes with --cert-file; give both")
    paths = {name: options[name] for name in ("ca_file", "cert_file") if options[name]}
    paths |= {"key_file": options["key_file"] or options["cert_file"]} if options["cert_file"] else {}
    headers = dict.fromkeys(("X-Scope-OrgID", "THANOS-TENANT"), Header(values=(tenant,))) if tenant else {}
    make = partial(
        ClientConfig,
        tls_config=TlsConfig.model_validate(paths),
        http_headers=headers,
        proxy_from_environment=True,
        follow_redirects=False,
    )
    if options["user"]:
        password = SecretStr(read_secret(options["password_file"], "FEDERATOR_PASSWORD"))
        return [make(basic_auth=BasicAuth(username=options["user"], password=password))]
    token = read_secret(options["token_file"], "FEDERATOR_TOKEN")
    with_token = [make(bearer_token=SecretStr(token))] if token else []
    return with_token if with_token and options["token_file"] else [make(), *with_token]


def _make_empty(directory: Path) -> None:
    try:
        directory.mkdir(parents=True, exist_ok=True)
        found = sorted(each.name for each in directory.iterdir() if each.name != "lost+found")
    except OSError as error:
        raise SetupError(f"cannot use {directory}: {describe(error)}; check --data-dir") from None
    if found:
        raise SetupError(
            f"{directory} already has data, such as {found[0]}; give --data-dir a new directory, or empty this one"
        )


class _Progress:
    """Says what a long read will take, and on a terminal how far it has come."""

    def __init__(self, until: float) -> None:
        self._start, self._until, self._began = 0.0, until, 0.0
        self._is_shown = False

    def planned(self, plan: Plan) -> None:
        self._start, self._began = plan.start, time.monotonic()
        if plan.samples >= _LONG_READ:
            what = f"about {plan.series:,} series over {lasting((self._until - plan.start) / 3600)}"
            cost = (
                f"go through about {plan.samples / 1e6:,.0f} million samples, and send {plan.sent / 1e6:,.1f} million"
            )
            say(f"Reading {what}. The store will {cost}.")

    def reached(self, moment: float) -> None:
        done = (moment - self._start) / (self._until - self._start)
        if done > 0 and sys.stderr.isatty():
            left = (time.monotonic() - self._began) * (1 - done) / done
            click.echo(f"\r\x1b[K{done:.0%} is read, and about {lasting(left / 3600)} are left", err=True, nl=False)
            self._is_shown = True

    def clear(self) -> None:
        if self._is_shown:
            click.echo("\r\x1b[K", err=True, nl=False)


async def _read(url: str, clients: list[ClientConfig], request: Request, progress: _Progress) -> Outcome:
    try:
        async with aclosing(Store(url, clients[0])) as store:
            return await running.audit(store, request, progress.planned, progress.reached)
    except LoginError:
        if len(clients) == 1:
            raise
    return await _read(url, clients[1:], request, progress)


def _print(outcome: Outcome, form: str) -> None:
    report = Report(outcome)
    results = report.as_json()
    if form == "json":
        print_json(results)
    elif form == "html":
        click.echo(html.page(report, results, outcome.judge.watcher).encode(), nl=False)
    else:
        click.echo("\n".join(terminal.lines(results, max(shutil.get_terminal_size((120, 24)).columns, 40))))
