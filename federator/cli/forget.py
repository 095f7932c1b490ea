"""`federator forget`"""

import sys

import click

from federator.cli.options import not_empty, say
from federator.cli.remote import credential_options, each_reply, urls_option
from federator.cli.status_text import name_finding
from federator.formats.text import printable


@click.command()
@click.option("--host", metavar="HOST", callback=not_empty, help="This host.")
@click.option("--device", metavar="D", callback=not_empty, help="Only this one: an index, UUID, serial or bus address.")
@click.option("--match", metavar="SELECTOR", callback=not_empty, help="Every host with these target labels.")
@click.option("--dry-run", is_flag=True, help="Say what would be forgotten, and change nothing.")
@urls_option
@credential_options
def forget(
    host: str | None, device: str | None, match: str | None, dry_run: bool, urls: tuple[str, ...], **credentials: str
) -> None:
    """Erase hardware that is gone for good.

    Exits with 1 if nothing matches.
    """
    if bool(host) == bool(match) or (device and not host):
        raise click.UsageError("give --host, with or without --device, or give --match")
    request = {"host": host or "", "device": device or "", "match": match or "", "dry_run": dry_run}
    worst = 0
    for where, reply in each_reply(urls, credentials, "/api/v1/forget", request, expect="forgotten"):
        if reply is None:
            worst = 2
            continue
        for each in reply["forgotten"]:
            click.echo(printable(f"{where}{'would forget' if dry_run else 'forgot'} {each['host']}: {each['what']}"))
            for finding in each.get("findings", ()):
                click.echo(printable(f"  with the open {name_finding(finding)}"))
            if each["returns"]:
                click.echo(printable(f"  it will come back: {each['returns']}"))
        if not reply["forgotten"]:
            say(f"{where}nothing matches: {reply.get('unknown') or 'check --host and --match'}")
            worst = max(worst, 1)
    sys.exit(worst)
