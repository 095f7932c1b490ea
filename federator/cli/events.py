"""`federator events`"""

import time
from collections.abc import Callable
from datetime import datetime
from typing import Any

import click

from federator.cli.options import json_option, not_empty, parsed, print_json, say
from federator.cli.remote import F, Server, cluster_option, cluster_query, credential_options, url_option
from federator.cli.status_text import name_host
from federator.formats.text import count, printable
from federator.formats.times import parse_time
from federator.formats.units import format_duration


@parsed
def _checked_time(text: str) -> str:
    """Return the time as typed, so that a duration counts back from the server's clock. Raises ValueError."""
    if not text.strip():
        raise ValueError("it is empty; give a value, or leave the option out")
    parse_time(text, time.time())
    return text


def time_option(name: str, about: str) -> Callable[[F], F]:
    about += " A duration ago such as 2h, or ISO 8601, which is in UTC unless it gives a zone."
    return click.option(name, metavar="T", callback=_checked_time, help=about)


def history_options(command: F) -> F:
    limit = click.option(
        "--limit", default=100, type=click.IntRange(1, 10**9), metavar="N", help="The latest this many."
    )
    return cluster_option(limit(json_option(url_option(credential_options(command)))))


def local_time(timestamp: str) -> str:
    """With its zone, so that it can be given to --since as it is."""
    return datetime.fromisoformat(timestamp).astimezone().isoformat(timespec="seconds").replace("+00:00", "Z")


@click.command()
@click.option("--host", metavar="HOST", callback=not_empty, help="This host, and its cards wherever they were before.")
@click.option("--job", metavar="JOB", callback=not_empty, help="This job, by its id or name.")
@click.option("--serial", metavar="S", callback=not_empty, help="This card on any host, by its serial or UUID.")
@time_option("--since", "From this time on.")
@time_option("--until", "Up to this time.")
@history_options
def events(cluster: str | None, limit: int, url: str, as_json: bool, **options: Any) -> None:
    """Show the history of findings, of cards and of who changed what, the oldest first."""
    query = [(name, value) for name in ("host", "job", "serial", "since", "until") if (value := options.pop(name))]
    query += [*cluster_query(cluster), ("limit", str(limit))]
    reply = Server(url, options).call("/api/v1/events", query, expect="events")
    if as_json:
        print_json(reply)
    else:
        click.echo("\n".join(printable(_line(each)) for each in reversed(reply["events"])) or "No events.")
    for each in reply.get("unknown", ()):
        say(each)
    if reply["next"]:
        say(f"these are the latest {count(limit, 'event')}; raise --limit, or give --until, to see earlier ones")


def _line(event: dict[str, Any]) -> str:
    named = "" if event["message"].startswith("device ") else event.get("device")
    card = event.get("serial") or event.get("uuid")
    place = name_host(event) + (f" device {named}" + (f" ({card})" if card else "") if named else "")
    what = " ".join(filter(None, (event.get("severity"), event.get("finding"), event["event"])))
    what += f" after {format_duration(round(event['duration']))}" if "duration" in event else ""
    parts = [event["message"], *([f"workload {event['workload']}"] if "workload" in event else [])]
    parts += [f"action {event['action']}"] if event["event"] == "opened" and "action" in event else []
    return f"{local_time(event['time'])}  {place}  {what}: {'; '.join(parts)}"
