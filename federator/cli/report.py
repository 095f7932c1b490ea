"""`federator report`"""

from typing import Any

import click

from federator.cli.events import time_option
from federator.cli.options import not_empty, print_json, say
from federator.cli.remote import Server, cluster_option, cluster_query, credential_options, url_option
from federator.formats.text import printable, suggestion
from federator.reports.catalog import REPORTS
from federator.reports.text import csv_lines, table_lines

_TABLES = "; ".join(f"{', '.join(tables)} for {name}" for name, tables in REPORTS.items() if len(tables) > 1)


@click.command()
@click.argument("name", type=click.Choice(list(REPORTS)))
@time_option("--since", "The start of the period.")
@time_option("--until", "Its end, which is now by default.")
@click.option("--by", metavar="WHAT", callback=not_empty, help=f"Only this table: {_TABLES}.")
@click.option("--format", "form", type=click.Choice(["table", "csv", "json"]), help="The default is table.")
@click.option("--json", "as_json", is_flag=True, help="The same as --format json.")
@cluster_option
@url_option
@credential_options
def report(
    name: str,
    since: str | None,
    until: str | None,
    by: str | None,
    form: str | None,
    as_json: bool,
    cluster: str | None,
    url: str,
    **credentials: str,
) -> None:
    """Account for the fleet over time.

    Without --since, a report covers all that federator remembers.
    """
    tables = REPORTS[name]
    if as_json and form not in (None, "json"):
        raise click.UsageError(f"--json and --format {form} contradict each other; give one")
    if by and by not in tables:
        raise click.BadParameter(
            printable(f"{name} has no table by {by!r}; {suggestion(by, tables)}"), param_hint="--by"
        )
    by = by or (next(iter(tables)) if form == "csv" else None)
    query = [(key, value) for key, value in (("since", since), ("until", until), ("by", by)) if value] + cluster_query(
        cluster
    )
    reply = Server(url, credentials).call(f"/api/v1/report/{name}", query, expect="report")
    for problem in reply["problems"]:
        say(f"the report may be incomplete: {problem}")
    if as_json or form == "json":
        print_json(reply)
    elif form == "csv" and by:
        click.echo("".join(csv_lines(tables[by], reply[f"by_{by}"])).encode(), nl=False)
    else:
        click.echo(printable(_heading(reply)))
        filled = [each for each in tables if reply.get(f"by_{each}")]
        for each in filled:
            click.echo("\n".join([f"\nBy {each}:", *table_lines(tables[each], reply[f"by_{each}"])]))
        if not filled:
            click.echo("There is nothing to report.")


def _heading(reply: dict[str, Any]) -> str:
    """Name the time that the report really covers."""
    title, since = (
        "Cards to return" if reply["report"] == "rma" else reply["report"].capitalize(),
        reply["covers_since"],
    )
    if since is None:
        return f"{title}: federator has no record from before {reply['until']}"
    return f"{title} from {since}{'' if since == reply['since'] else ', its first record,'} to {reply['until']}"
