"""`federator clear`"""

import sys
from collections.abc import Iterator
from typing import Any

import click

from federator.cli.changes import change_each, change_options, hosts_option
from federator.cli.options import not_empty
from federator.cli.status_text import Json, name_finding


@click.command()
@hosts_option("The host that was repaired", required=True)
@click.option("--device", metavar="D", callback=not_empty, help="Only this one: an index, UUID, serial or bus address.")
@click.option("--finding", metavar="F", callback=not_empty, help="Only this finding, by its name or its id.")
@click.option("--note", default="", show_default=False, metavar="TEXT", help="What was done, for the history.")
@change_options
def clear(hosts: tuple[str, ...], device: str | None, finding: str | None, note: str, **options: Any) -> None:
    """Record that a fault is repaired.

    A finding whose cause is still there opens again. Exits with 1 if one does, or if there is nothing to clear.
    """
    none_open = f"no such finding is open; 'federator status --host {' --host '.join(hosts)}' lists what there is"
    cleared = change_each(
        "/api/v1/clear",
        hosts,
        {"device": device, "finding": finding, "note": note},
        options,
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
