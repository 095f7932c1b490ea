"""`federator maintenance`"""

import sys
from collections.abc import Iterator, Sequence
from typing import Any

import click

from federator.cli.changes import change_each, change_options, hosts_option
from federator.cli.options import json_option, not_empty, parsed, positive_duration, print_json, say
from federator.cli.remote import Server, cluster_option, cluster_query, credential_options, urls_option
from federator.cli.repeats import StrictGroup
from federator.cli.status_text import Json, name_finding, name_host, name_maintenance
from federator.formats.text import printable
from federator.formats.units import format_duration
from federator.system.errors import SetupError

_match = click.option("--match", metavar="SELECTOR", callback=not_empty, help="Every host that has these labels now.")


@click.group(cls=StrictGroup)
def maintenance() -> None:
    """Planned work, during which a host raises no alert and takes no job."""


@maintenance.command()
@hosts_option("This host")
@_match
@click.option("--for", "seconds", required=True, metavar="D", callback=parsed(positive_duration), help="Such as 2h.")
@click.option("--reason", required=True, metavar="TEXT", callback=not_empty, help="What the work is.")
@click.option("--at", metavar="T", callback=not_empty, help="Begin later: after a duration, or at an ISO 8601 time.")
@click.option("--no-drain", is_flag=True, help="Only silence the hosts, and let jobs go on starting there.")
@change_options
def start(
    hosts: tuple[str, ...],
    match: str | None,
    seconds: float,
    reason: str,
    at: str | None,
    no_drain: bool,
    **options: Any,
) -> None:
    """Put hosts under maintenance, or give it a new end. Exits with 1 if a host is not known, or none matches."""
    body = {"match": match, "for": format_duration(seconds), "reason": reason, "at": at}
    _change("start", "started", hosts, body | ({"drain": False} if no_drain else {}), options)


@maintenance.command()
@hosts_option("This host")
@_match
@change_options
def end(hosts: tuple[str, ...], match: str | None, **options: Any) -> None:
    """End maintenance early or call it off, and list what is still wrong. Exits with 1 if there is none to end."""
    _change("end", "ended", hosts, {"match": match}, options)


@maintenance.command("list")
@cluster_option
@json_option
@urls_option
@credential_options
def listing(cluster: str | None, as_json: bool, urls: tuple[str, ...], **credentials: str) -> None:
    """List the maintenance that is under way or scheduled."""
    found, lines, complete = [], [], True
    for url, server in [(url, Server(url, credentials)) for url in urls]:
        try:
            windows = server.call("/api/v1/maintenance", cluster_query(cluster), expect="maintenance")["maintenance"]
        except SetupError as error:  # the other replicas are still asked
            say(str(error))
            windows, complete = [], False
        where = f"{server.url}: " if len(urls) > 1 else ""
        found += [each | {"url": url} for each in windows]
        lines += [printable(f"{where}{name_host(each)}: {name_maintenance(each)}") for each in windows]
    if as_json:
        print_json({"maintenance": found})
    elif found or complete:
        click.echo("\n".join(lines) or "No host is under maintenance.")
    sys.exit(0 if complete else 2)


def _change(verb: str, done: str, hosts: Sequence[str], body: Json, options: dict[str, Any]) -> None:
    if bool(hosts) == bool(body["match"]):
        raise click.UsageError("give --host or --match, and not both")

    def describe(window: Json) -> Iterator[str]:
        what = name_maintenance(window) if verb == "start" else f"maintenance: {window['reason']}"
        did = {"start": "scheduled", "end": "called off"}[verb] if window["scheduled"] else done
        yield f"{name_host(window)}: {did} {what}"
        yield from filter(None, [window.get("next")])
        yield from (f"still open: {name_finding(each)}" for each in window.get("findings", ()))

    change_each(
        f"/api/v1/maintenance/{verb}",
        hosts,
        body,
        options,
        expect=done,
        describe=describe,
        nothing=lambda reply: f"nothing to {verb}: {reply['unknown']}",
    )
