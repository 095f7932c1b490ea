"""`federator forget`"""

from collections.abc import Iterator
from typing import Any

import click

from federator.cli.changes import change_each, change_options, hosts_option
from federator.cli.options import not_empty
from federator.cli.status_text import Json, name_finding, name_host


@click.command()
@hosts_option("This host")
@click.option("--device", metavar="D", callback=not_empty, help="Only this one: an index, UUID, serial or bus address.")
@click.option("--match", metavar="SELECTOR", callback=not_empty, help="Every host with these target labels.")
@click.option("--dry-run", is_flag=True, help="Say what would be forgotten, and change nothing.")
@change_options
def forget(hosts: tuple[str, ...], device: str | None, match: str | None, dry_run: bool, **options: Any) -> None:
    """Erase hardware that is gone for good.

    Exits with 1 if nothing matches.
    """
    if bool(hosts) == bool(match) or (device and not hosts):
        raise click.UsageError("give --host, with or without --device, or give --match")

    def describe(gone: Json) -> Iterator[str]:
        yield f"{'would forget' if dry_run else 'forgot'} {name_host(gone)}: {gone['what']}"
        yield from (f"with the open {name_finding(each)}" for each in gone.get("findings", ()))
        if gone["returns"]:
            yield f"it will come back: {gone['returns']}"

    change_each(
        "/api/v1/forget",
        hosts,
        {"device": device, "match": match, "dry_run": dry_run},
        options,
        expect="forgotten",
        describe=describe,
        nothing=lambda reply: f"nothing matches: {reply.get('unknown') or 'check --host and --match'}",
    )
