"""`federator gate`"""

import socket
import sys

import click

from federator.cli.options import not_empty, parsed, positive_duration
from federator.cli.remote import (
    Server,
    UnavailableError,
    cluster_option,
    cluster_query,
    credential_options,
    urls_option,
)
from federator.formats.text import printable

_STATUSES = {"fit": 0, "unfit": 1}
_IF_UNKNOWN = {None: 3, "pass": 0, "fail": 1}


@click.command()
@click.argument("host", required=False, callback=not_empty)
@click.option("--unknown", type=click.Choice(["pass", "fail"]), help="Exit with 0 or 1, not 3, if it cannot tell.")
@cluster_option
@click.option("--timeout", default="5s", metavar="D", callback=parsed(positive_duration), help="For each URL.")
@urls_option
@credential_options
def gate(
    host: str | None,
    unknown: str | None,
    cluster: str | None,
    timeout: float,
    urls: tuple[str, ...],
    **credentials: str,
) -> None:
    """Say whether HOST, or else this machine, is fit for a job.

    Exits with 0 if it is, 1 if it is not, and 3 if federator cannot tell or cannot be reached. Several URLs are asked
    in turn until one can tell.
    """
    host = host or socket.gethostname()
    query = [("host", host), *cluster_query(cluster)]
    doubts = []
    for server in [Server(url, credentials) for url in urls]:
        try:
            reply = server.ask("/api/v1/gate", query, seconds=timeout)
        except UnavailableError as error:
            doubts.append(f"cannot tell for {host}: {error}")
            continue
        answer = reply.headers.get("Federator-Gate")
        if answer in _STATUSES:
            click.echo(printable(reply.line))
            sys.exit(_STATUSES[answer])
        doubts.append(reply.line if answer else f"cannot tell for {host}: {server.refusal(reply)}")
    click.echo(printable(" | ".join(dict.fromkeys(doubts))))
    sys.exit(_IF_UNKNOWN[unknown])
