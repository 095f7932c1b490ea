"""`federator maintenance`"""

import getpass
import os
import sys
from collections.abc import Iterator, Sequence

import click
import orjson

from federator.cli.options import not_empty, parsed, positive_duration
from federator.cli.remote import change_each, credential_options, each_reply, urls_option
from federator.cli.status_text import Json, name_finding, name_maintenance
from federator.formats.text import printable
from federator.formats.units import format_duration


def _user() -> str:
    try:
        return os.environ.get("SUDO_USER") or getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return f"uid {os.getuid()}"


_host = click.option("--host", metavar="HOST", callback=not_empty, help="This host.")
_match = click.option("--match", metavar="SELECTOR", callback=not_empty, help="Every host that has these labels now.")
_author = click.option("--author", default=_user, show_default="your user name", metavar="NAME", callback=not_empty)


@click.group()
def maintenance() -> None:
    """Planned work, during which a host raises no alert and no action."""


@maintenance.command()
@_host
@_match
@click.option("--for", "seconds", required=True, metavar="D", callback=parsed(positive_duration), help="Such as 2h.")
@click.option("--reason", required=True, metavar="TEXT", callback=not_empty, help="What the work is.")
@_author
@urls_option
@credential_options
def start(
    host: str | None,
    match: str | None,
    seconds: float,
    reason: str,
    author: str,
    urls: tuple[str, ...],
    **credentials: str,
) -> None:
    """Put hosts under maintenance, or give it a new end. Exits with 1 if no host matches."""
    request = {"host": host, "match": match, "for": format_duration(seconds), "reason": reason, "author": author}
    _change("start", "started", request, urls, credentials)


@maintenance.command()
@_host
@_match
@_author
@urls_option
@credential_options
def end(host: str | None, match: str | None, author: str, urls: tuple[str, ...], **credentials: str) -> None:
    """End maintenance early, and list what is still wrong. Exits with 1 if there is none to end."""
    _change("end", "ended", {"host": host, "match": match, "author": author}, urls, credentials)


@maintenance.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@urls_option
@credential_options
def listing(as_json: bool, urls: tuple[str, ...], **credentials: str) -> None:
    """List the hosts under maintenance."""
    replies = list(each_reply(urls, credentials, "/api/v1/maintenance", None, expect="maintenance"))
    found = [
        (where, each | {"url": url})
        for url, (where, reply) in zip(urls, replies, strict=True)
        for each in (reply["maintenance"] if reply else ())
    ]
    complete = all(reply for _, reply in replies)
    if as_json:
        click.echo(orjson.dumps({"maintenance": [each for _, each in found]}, option=orjson.OPT_INDENT_2))
    elif found or complete:
        lines = [printable(f"{where}{_name(each)}: {name_maintenance(each)}") for where, each in found]
        click.echo("\n".join(lines) or "No host is under maintenance.")
    sys.exit(0 if complete else 2)


def _change(verb: str, done: str, request: Json, urls: Sequence[str], credentials: dict[str, str]) -> None:
    if bool(request["host"]) == bool(request["match"]):
        raise click.UsageError("give --host or --match, and not both")

    def describe(window: Json) -> Iterator[str]:
        what = name_maintenance(window) if verb == "start" else f"maintenance: {window['reason']}"
        yield f"{_name(window)}: {done} {what}"
        yield from (f"still open: {name_finding(each)}" for each in window.get("findings", ()))

    change_each(
        urls,
        credentials,
        f"/api/v1/maintenance/{verb}",
        request,
        expect=done,
        describe=describe,
        nothing=lambda reply: f"nothing to {verb}: {reply['unknown']}",
    )


def _name(window: Json) -> str:
    return f"{window['host']}" + (f" of cluster {window['cluster']}" if window["cluster"] else "")
