"""`federator forget`"""

import sys

import click

from federator.cli.options import say
from federator.cli.remote import DEFAULT_URL, Server, credential_options
from federator.formats.text import printable
from federator.system.errors import SetupError


@click.command()
@click.option("--host", default="", metavar="HOST", help="This host.")
@click.option(
    "--device", default="", metavar="D", help="Only this device of it: an index, UUID, serial or bus address."
)
@click.option("--match", default="", metavar="SELECTOR", help="Every host with these target labels.")
@click.option("--dry-run", is_flag=True, help="Say what would be forgotten, and change nothing.")
@click.option("--url", "urls", multiple=True, default=[DEFAULT_URL], metavar="URL", help="The federator; repeatable.")
@credential_options
def forget(host: str, device: str, match: str, dry_run: bool, urls: tuple[str, ...], **credentials: str) -> None:
    """Erase hardware that is gone for good.

    Exits with 1 if nothing matches.
    """
    if bool(host) == bool(match) or (device and not host):
        raise click.UsageError("give --host, with or without --device, or give --match")
    request = {"host": host, "device": device, "match": match, "dry_run": dry_run}
    worst = 0
    for server in [Server(url, credentials) for url in urls]:
        try:
            reply = server.call("/api/v1/forget", body=request, expect="forgotten")
        except SetupError as error:  # the other replicas are still told
            say(str(error))
            worst = 2
            continue
        where = f"{server.url}: " if len(urls) > 1 else ""
        for each in reply["forgotten"]:
            click.echo(printable(f"{where}{'would forget' if dry_run else 'forgot'} {each['host']}: {each['what']}"))
            if each["returns"]:
                click.echo(printable(f"  it will come back: {each['returns']}"))
        if not reply["forgotten"]:
            say(f"{where}nothing matches; 'federator status --json' lists what is known")
            worst = max(worst, 1)
        elif reply["warning"]:
            say(f"{where}this is not stored yet: {reply['warning']}")
    sys.exit(worst)
