"""`federator jobs`"""

import sys
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from typing import Any

import click

from federator.cli.changes import hosts_option
from federator.cli.events import history_options, local_time, time_option
from federator.cli.options import not_empty, print_json, say
from federator.cli.remote import F, Server, cluster_query
from federator.cli.status_text import Json, name_finding, rough_duration
from federator.formats.text import align, count, printable

_HOSTS_LISTED = 8
_NAME_WIDTH = 40


def _filter(name: str, metavar: str, about: str) -> Callable[[F], F]:
    return click.option(name, multiple=True, metavar=metavar, callback=not_empty, help=about + "; repeatable.")


@click.command()
@click.argument("job", required=False, callback=not_empty)
@time_option("--since", "Leave out jobs that ended before this time.")
@_filter("--owner", "NAME", "Only jobs of this user, account, namespace or pods' owner")
@hosts_option("Only jobs on this host")
@_filter("--state", "STATE", "Only jobs in this state, such as running or failed")
@history_options
def jobs(
    job: str | None, since: str | None, cluster: str | None, limit: int, url: str, as_json: bool, **options: Any
) -> None:
    """List running and recent jobs, or say whether hardware is to blame for one.

    JOB is an id such as 4711 or ml/train, or a name. Exits with 1 if there is no such job.
    """
    query = [(name, str(value)) for name, value in (("job", job), ("since", since), ("limit", limit)) if value]
    chosen = {"owner": options.pop("owner"), "host": options.pop("hosts"), "state": options.pop("state")}
    filters = [(name, value) for name, values in chosen.items() for value in values]
    reply = Server(url, options).call("/api/v1/jobs", query + filters + cluster_query(cluster), expect="jobs")
    found, now = reply["jobs"], datetime.fromisoformat(reply["time"])
    if as_json:
        print_json(reply)
    else:
        for problem in reply["problems"]:
            say(f"federator: {problem}")
        if job and found:
            click.echo("\n\n".join("\n".join(map(printable, _details(each, now))) for each in found))
        elif not job:
            nothing = "No job matches." if filters else "No job has been seen on any device."
            click.echo("\n".join(_table(found, now)) if found else nothing)
    if reply["more"]:
        say(f"there are more than {count(limit, 'job')}; raise --limit to see them")
    if job and not found:
        say(f"no job {job} has been seen on any device; 'federator jobs' lists those that have")
        sys.exit(1)


def _run_time(job: Json, now: datetime) -> str:
    end = datetime.fromisoformat(job["end"]) if job["end"] else now
    return rough_duration(max(0, (end - datetime.fromisoformat(job["start"])).total_seconds()))


def _state(job: Json) -> str:
    return f"{job['state']}{' (old)' if job['old'] else ''}"


def _table(found: Sequence[Json], now: datetime) -> list[str]:
    rows = [["JOB", "NAME", "OWNER", "STATE", "TIME", "HOSTS", "DEVICES", "UTIL", "IDLE", "FINDINGS"]]
    for job in found:
        usage, hosts = job["usage"], job["hosts"]
        seen = usage["busy_seconds"] + usage["idle_seconds"]
        use = [f"{usage['mean_utilization']:.0%}", f"{usage['idle_seconds'] / seen:.0%}"] if seen else ["-", "-"]
        name = job["name"] if len(job["name"]) <= _NAME_WIDTH else job["name"][: _NAME_WIDTH - 3] + "..."
        cells = [job["id"], name, job["user"] or job["owner"] or job["namespace"], _state(job), _run_time(job, now)]
        cells += [hosts[0] if len(hosts) == 1 else str(len(hosts)), str(len(job["devices"])), *use]
        streak = [f"{job['streak']['jobs']} quick failures in a row"] if job["streak"] else []
        cells.append(", ".join([*dict.fromkeys(each["finding"] for each in job["findings"]), *streak]))
        rows.append([printable(cell) or "-" for cell in cells])
    return align(list(zip(*rows, strict=True)))


def _details(job: Json, now: datetime) -> Iterator[str]:
    named = "".join(f", {key} {job[key]}" for key in ("name", "user", "account", "owner") if job[key])
    yield f"Job {job['id']}{named}"
    yield job["verdict"]
    yield f"  state     {_state(job)}; started {local_time(job['start'])}, and ran for {_run_time(job, now)}"
    by_host: dict[str, list[str]] = {host: [] for host in job["hosts"]}
    for device in job["devices"]:
        by_host.setdefault(device["host"], []).append(device["device"])
    places = [f"{host} ({','.join(devices) or 'not known'})" for host, devices in by_host.items()]
    more = f", and {count(len(places) - _HOSTS_LISTED, 'more host')}" if len(places) > _HOSTS_LISTED else ""
    yield f"  devices   {', '.join(places[:_HOSTS_LISTED])}{more}"
    yield from _usage(job["usage"])
    for finding in job["findings"]:
        state = f"{finding['ending']} {local_time(finding['ended'])}" if finding["ended"] else "still open"
        yield f"  finding   {name_finding(finding)}, at {local_time(finding['since'])}, {state}"
        yield f"            {finding['evidence']}"
        yield from () if finding["ended"] else [f"            action {finding['action']}: {finding['advice']}"]
    yield from (f"  not seen  {sentence}" for sentence in job["unseen"])


def _usage(usage: Json) -> Iterator[str]:
    times = (f"{rough_duration(usage[name + '_seconds'])} {name}" for name in ("allocated", "busy", "idle", "unseen"))
    yield f"  time      {', '.join(times)}, over all devices"
    forms = (
        ("mean_utilization", "{:.0f}% mean utilisation", 100),
        ("peak_memory_bytes", "{:.1f} GiB of memory at the peak", 2**-30),
        ("energy_joules", "{:.2f} kWh", 1 / 3.6e6),
    )
    if figures := [form.format(usage[name] * scale) for name, form, scale in forms if usage[name] is not None]:
        yield f"  use       {', '.join(figures)}"
