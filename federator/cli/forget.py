"""`federator forget`"""

from collections.abc import Iterator

import click

from federator.cli.options import not_empty
from federator.cli.remote import change_each, credential_options, urls_option
from federator.cli.status_text import Json, name_finding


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

    def describe(gone: Json) -> Iterator[str]:
        yield f"{'would forget' if dry_run else 'forgot'} {gone['host']}: {gone['what']}"
        yield from (f"with the open {name_finding(each)}" for each in gone.get("findings", ()))
        if gone["returns"]:
            yield f"it will come back: {gone['returns']}"

    change_each(
        urls,
        credentials,
        "/api/v1/forget",
        request,
        expect="forgotten",
        describe=describe,
        nothing=lambda reply: f"nothing matches: {reply.get('unknown') or 'check --host and --match'}",
    )
