"""`federator clear`"""

import sys

import click

from federator.cli.options import not_empty, say
from federator.cli.remote import credential_options, each_reply, urls_option
from federator.cli.status_text import name_finding
from federator.formats.text import printable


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
    worst = 0
    for where, reply in each_reply(urls, credentials, "/api/v1/clear", request, expect="cleared"):
        if reply is None:
            worst = 2
            continue
        for each in reply["cleared"]:
            click.echo(printable(f"{where}cleared {name_finding(each)}"))
            if each["reopened"]:
                click.echo(printable(f"  it has opened again, as its cause is still there: {each['evidence']}"))
        if not reply["cleared"]:
            none_open = f"no such finding is open; 'federator status --host {host}' lists what there is"
            say(f"{where}nothing to clear: {reply['unknown'] or none_open}")
        if not reply["cleared"] or any(each["reopened"] for each in reply["cleared"]):
            worst = max(worst, 1)
    sys.exit(worst)
