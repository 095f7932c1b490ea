"""The reference of commands, from their `--help`."""

import inspect
from collections.abc import Iterator

import click

from federator.cli import main
from federator.monitoring.markdown import page, table

_COMMON = """\
Every command takes `-h` or `--help`. `federator --version` gives the version, and says whether the loops are compiled.
Logs go to standard error, `NO_COLOR` turns colour off, and SIGTERM or Ctrl-C stops a command cleanly.

| Exit status | Meaning |
|---|---|
| 0 | All is well. |
| 1 | The thing that you asked about is bad, or was not found. |
| 2 | The usage or the config is bad, the port is in use, or the server cannot be reached or refuses. |
| 3 | `gate` cannot tell or reach federator. `audit` could not read the store in full, or found no accelerator. |

A duration is written as in Prometheus, such as `90s`, `2h` or `7d`. A selector chooses hosts by their labels, such as
`'{rack="r7"}'`. [Naming a host](hosts.md#naming-a-host) has the rules for names, selectors and clusters.

Replicas and shards do not talk to each other, so `gate`, `maintenance`, `clear` and `forget` take `--url` once for
each. `$FEDERATOR_URL` may hold several URLs with spaces between them, of which other commands ask the first. A change
needs [the role `admin`](security.md#roles), and succeeds if every federator answers and one finds something to change.
"""
_CREDENTIALS = ("user", "password_file", "token_file", "ca_file", "cert_file", "key_file")


def commands() -> str:
    found = list(_contexts(click.Context(main, info_name="federator", **main.context_settings)))
    overview = ((f"[`{_name(each)}`](#{_name(each).replace(' ', '-')})", _summary(each)) for each in found)
    asking = next(each for each in found if _takes_credentials(each))
    return page(
        "# Commands",
        table(("Command", "What it does"), overview),
        "## What all commands share",
        _COMMON,
        "## Credentials",
        "No option takes a secret itself, because other users of a machine can read its command lines.",
        _options(asking, credentials=True),
        *(block for each in found for block in _command(each)),
    )


def _contexts(parent: click.Context) -> Iterator[click.Context]:
    """Yield each command that can be run, and not the groups that hold them."""
    if not isinstance(group := parent.command, click.Group):
        yield parent
        return
    for name in group.list_commands(parent):
        yield from _contexts(click.Context(group.get_command(parent, name), parent, name))


def _name(context: click.Context) -> str:
    return context.command_path.removeprefix("federator ")


def _summary(context: click.Context) -> str:
    return context.command.get_short_help_str(limit=200)


def _takes_credentials(context: click.Context) -> bool:
    return set(_CREDENTIALS) <= {each.name for each in context.command.params}


def _command(context: click.Context) -> Iterator[str]:
    yield f"## `{_name(context)}`"
    yield f"```text\n{context.command_path} {' '.join(context.command.collect_usage_pieces(context))}\n```"
    yield inspect.cleandoc(context.command.help)
    yield _options(context, credentials=False)
    yield "It also takes the options for [credentials](#credentials)." if _takes_credentials(context) else ""


def _options(context: click.Context, *, credentials: bool) -> str:
    options = (each for each in context.command.params if isinstance(each, click.Option))
    chosen = (each for each in options if (each.name in _CREDENTIALS) == credentials)
    records = filter(None, (each.get_help_record(context) for each in chosen))
    rows = [[text.replace("|", "\\|") for text in (f"`{usage}`", " ".join(about.split()))] for usage, about in records]
    return table(("Option", "Meaning"), rows) if rows else ""
