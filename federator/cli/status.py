"""`federator status`"""

import os
import shutil
import sys
import time

import click

from federator.cli import status_text
from federator.cli.options import parsed, print_json, say
from federator.cli.remote import Server, UnavailableError, cluster_option, cluster_query, credential_options, url_option
from federator.cli.status_text import Json
from federator.formats.units import parse_duration

_POLL_SECONDS = 1.0
_CRITICAL = "a critical finding is open"


@click.command()
@url_option
@click.option("--host", "hosts", multiple=True, metavar="HOST", help="Only this host, with each device; repeatable.")
@click.option("--match", metavar="SELECTOR", help="Only hosts with these target labels, such as '{rack=\"r7\"}'.")
@cluster_option
@click.option("--json", "as_json", is_flag=True, help="Print every chosen host as JSON.")
@click.option("--blind", is_flag=True, help="List each check that cannot run, with its remedy.")
@click.option("--idle", is_flag=True, help="Also require every device to be free.")
@click.option(
    "--wait", default="0", metavar="D", callback=parsed(parse_duration), help="Wait this long for all to be well."
)
@credential_options
def status(
    url: str,
    hosts: tuple[str, ...],
    match: str | None,
    cluster: str | None,
    as_json: bool,
    blind: bool,
    idle: bool,
    wait: float,
    **credentials: str,
) -> None:
    """Show the fleet: totals, then the hosts in trouble.

    Exits with 1 while a critical finding is open on the chosen hosts, or if a chosen host is not known.
    """
    server, deadline = Server(url, credentials), time.monotonic() + wait
    query = [*(("host", host) for host in hosts), *([("match[]", match)] if match is not None else [])]
    query += cluster_query(cluster)
    while time.monotonic() < deadline:
        try:
            if not _objection(server.call("/api/v1/fleet", [*query, ("limit", "0")], expect="totals"), match, idle):
                break
        except UnavailableError:
            pass  # it may be restarting; the last look below says so if it stays away
        time.sleep(max(0, min(_POLL_SECONDS, deadline - time.monotonic())))
    fleet = _fetch(server, query if hosts or as_json or idle else [*query, ("trouble", "true")])
    if as_json:
        print_json(fleet)
    else:
        # Lines that go to a pipe stay whole, for grep.
        width = shutil.get_terminal_size((0, 0)).columns if sys.stdout.isatty() or "COLUMNS" in os.environ else 0
        shown = status_text.Shown(bool(query), bool(hosts), idle, blind, width or sys.maxsize)
        lines = status_text.describe(fleet, shown)
        click.echo("\n".join(lines), color=False if os.environ.get("NO_COLOR") else None)
    if objection := _objection(fleet, match, idle):
        if objection != _CRITICAL:
            for line in fleet["unknown"] or [objection]:
                say(line)
        sys.exit(1)


def _objection(fleet: Json, match: str | None, idle: bool) -> str:
    """Why a job should not start. A name that matches nothing must not pass for a healthy host."""
    totals = fleet["totals"]
    if fleet["unknown"] or (match is not None and not totals["hosts"]):
        return "a chosen host is not known, or has shown no device; check --host and --match"
    if totals["findings"]["critical"]:
        return _CRITICAL
    if idle and not 0 < totals["free"] == totals["expected"]:
        return f"only {totals['free']} of {totals['expected']} devices are free"
    return ""


def _fetch(server: Server, query: list[tuple[str, str]]) -> Json:
    fleet: Json = server.call("/api/v1/fleet", query, expect="totals")
    while after := fleet.pop("next", None):
        page = server.call("/api/v1/fleet", [*query, ("after", after)], expect="hosts")
        fleet["hosts"] += page["hosts"]
        fleet["next"] = page["next"]
    return fleet
