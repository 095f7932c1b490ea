"""What the commands that change something share: their options, and telling each federator about each host."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import click

from federator.cli.options import bad_parameter, not_empty, say
from federator.cli.remote import F, Server, cluster_option, credential_options, urls_option
from federator.cli.status_text import Json
from federator.formats.text import printable
from federator.schedulers.slurm.hostlists import expand_hostlist
from federator.system.errors import SetupError

_HOSTLIST = re.compile(r",|\[[^:]*$")  # an IPv6 address in brackets is none


def _expanded(context: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> tuple[str, ...]:
    with bad_parameter():
        lists = [
            expand_hostlist(each) if _HOSTLIST.search(each) else [each] for each in not_empty(context, parameter, given)
        ]
    return tuple(name for each in lists for name in each)


def hosts_option(about: str, *, required: bool = False) -> Callable[[F], F]:
    about += ", or a list such as gpu-[01-08]; repeatable."
    return click.option(
        "--host", "hosts", multiple=True, required=required, metavar="HOST", callback=_expanded, help=about
    )


def change_options(command: F) -> F:
    """Their values go to `change_each`."""
    author = click.option(
        "--author",
        default=lambda: os.environ.get("SUDO_USER") or None,
        show_default=False,
        metavar="NAME",
        callback=not_empty,
        help="A name to record beside the one that federator verifies. The default is the user who ran sudo.",
    )
    return cluster_option(author(urls_option(credential_options(command))))


def change_each(
    path: str,
    hosts: Sequence[str],
    body: Json,
    options: dict[str, Any],
    *,
    expect: str,
    describe: Callable[[Any], Iterable[str]],
    nothing: Callable[[Any], str],
) -> list[Any]:
    """Tell each federator of each host, and print and return what they list under `expect`.

    `nothing` explains an empty reply. Exits with 2 if a call failed, and with 1 if a host was changed nowhere. One
    federator is enough, since only one shard has the host.
    """
    servers = [Server(url, options) for url in options["urls"]]
    body = body | {key: options[key] for key in ("cluster", "author")}
    changed: list[Any] = []
    errors: set[str] = set()
    missed = False
    for host in dict.fromkeys(hosts) or [None]:
        before = len(changed)
        asked = {key: value for key, value in (body | {"host": host}).items() if value is not None}
        for server in servers:
            where = f"{server.url}: " if len(servers) > 1 else ""
            try:
                reply = server.call(path, body=asked, expect=expect)
            except SetupError as error:  # the other replicas and hosts are still told
                if str(error) not in errors:
                    say(str(error))
                errors.add(str(error))
                continue
            for title, *details in map(describe, reply[expect]):
                click.echo("\n  ".join(map(printable, (where + title, *details))))
            if not reply[expect]:
                say(where + (f"{host}: " if len(hosts) > 1 else "") + nothing(reply))
            elif reply.get("warning"):
                say(f"{where}this is not stored yet: {reply['warning']}")
            changed += reply[expect]
        missed |= len(changed) == before
    if errors or missed:
        sys.exit(2 if errors else 1)
    return changed
