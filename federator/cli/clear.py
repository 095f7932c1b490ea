"""`federator clear`"""

import sys
from collections.abc import Iterator

import click

from federator.cli.options import not_empty
from federator.cli.remote import change_each, credential_options, urls_option
from federator.cli.status_text import Json, name_finding


@click.command()
@click.option("--host", required=True, metavar="HOST", callback=not_empty, help="The host that was repaired.")
@click.option("--device", metavar="D", callback=not_empty, help="Only this one: an index, UUID, serial or bus address.")
@click.option("--finding", metavar="F", callback=not_empty, help="Only this finding, by its name or its id.")
@click.option("--note", default="", metavar="TEXT", help="What was done, for the history.")
@urls_option
@credential_options
def clear(
    host: str, device: str | None, finding: str | None, note: str, urls: tuple[str, ...], **credentials: str
) -> None:
    """Record that a fault is repaired.

    A finding whose cause is still there opens again. Exits with 1 if one does, or if there is nothing to clear.
    """
    request = {"host": host, "device": device, "finding": finding, "note": note}
    none_open = f"no such finding is open; 'federator status --host {host}' lists what there is"
    cleared = change_each(
        urls,
        credentials,
        "/api/v1/clear",
        request,
        expect="cleared",
        describe=_describe,
        nothing=lambda reply: f"nothing to clear: {reply['unknown'] or none_open}",
    )
    if any(each["reopened"] for each in cleared):
        sys.exit(1)


def _describe(finding: Json) -> Iterator[str]:
    yield f"cleared {name_finding(finding)}"
    if finding["reopened"]:
        yield f"it has opened again, as its cause is still there: {finding['evidence']}"
