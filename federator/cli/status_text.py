"""The fleet as lines for a terminal. Text from outside is made printable before it is coloured."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

import click

from federator.cli.options import count
from federator.formats.text import printable
from federator.formats.units import format_duration

Json = dict[str, Any]

_SEVERITIES = ("critical", "warning", "info")
_COLOURS = {
    **dict.fromkeys(("critical", "lost", "disabled"), "red"),
    **dict.fromkeys(("warning", "degraded", "unknown"), "yellow"),
    "info": "cyan",
    "ok": "green",
}


def _paint(text: str, meaning: str) -> str:
    return click.style(printable(text), fg=_COLOURS[meaning], bold=meaning in ("critical", "lost"))


def describe(fleet: Json, *, chosen: bool, devices: bool, idle: bool) -> Iterator[str]:
    totals, now = fleet["totals"], datetime.fromisoformat(fleet["time"])
    yield from _totals(totals)
    if not totals["expected"] and not chosen:
        yield "No target has shown a device yet; /api/v1/targets says how each is doing."
    for problem in fleet["problems"]:
        yield _paint("federator: " + problem, "warning")
    for host in sorted(fleet["hosts"], key=_badness):
        if devices or host["findings"] or host["note"] or (idle and host["free"] < host["expected"]):
            yield ""
            yield from _host(host, now, idle=idle)
            yield from _devices(host["devices"]) if devices else ()
    yield from _blind(totals["blind"])


def _totals(totals: Json) -> Iterator[str]:
    seen, expected = totals["devices"], totals["expected"]
    states = [f"{number} {state}" for state, number in totals["states"].items() if number and state != "ok"]
    headline = _paint(f"{seen} of {expected} devices", "ok" if seen == expected else "critical")
    yield f"{headline} on {count(totals['hosts'], 'host')}: " + ", ".join([*states, f"{totals['free']} free"])
    found = [_paint(f"{number} {severity}", severity) for severity, number in totals["findings"].items() if number]
    if found:
        yield "Findings: " + ", ".join(found)
    elif expected:
        yield "No findings."


def name_finding(finding: Json) -> str:
    place = "".join(f" {name} {finding[name]}" for name in ("device", "link", "code") if finding[name])
    return f"{finding['severity']} {finding['finding']} on {finding['host']}{place}"


def _badness(host: Json) -> tuple[object, ...]:
    severities = [finding["severity"] for finding in host["findings"] if not finding["ended"]]
    return *(-severities.count(each) for each in _SEVERITIES), host["present"] - host["expected"], host["host"]


def _host(host: Json, now: datetime, *, idle: bool) -> Iterator[str]:
    present = f"{host['present']} of {host['expected']} devices" + (f", {host['free']} free" if idle else "")
    yield f"{click.style(printable(host['host']), bold=True)}  {printable(host['vendor'])}  {present}"
    if host["note"]:
        yield "  " + _paint("unknown", "unknown") + printable(f"   {host['note']}")
    for finding in host["findings"]:
        yield from _finding(finding, now)


def _finding(finding: Json, now: datetime) -> Iterator[str]:
    named = (("device", "device"), ("bus", "bus_id"), ("serial", "serial"), ("UUID", "uuid"))
    device = ", ".join(f"{name} {finding[key]}" for name, key in named if finding[key])
    device = "" if finding["evidence"].startswith("device ") else device  # it is named there
    workloads = ", ".join(finding["workloads"])
    times = f", {finding['count']} times" if finding["count"] > 1 else ""
    details = [device, finding["evidence"], workloads and f"workload {workloads}"]
    if finding["ended"]:
        how = "no longer watched since" if finding["ending"] == "unwatched" else "ended"
        yield "  ended     " + printable(f"{finding['finding']}, {how} {_ago(finding['ended'], now)} ago{times}")
    else:
        until = ", until it is repaired" if finding["until"] == "repaired" else ""
        title = f"{finding['finding']}, for {_ago(finding['since'], now)}{times}{until}"
        yield f"  {_paint(finding['severity'].ljust(8), finding['severity'])}  {printable(title)}"
        details.append(f"action {finding['action']}: {finding['advice']}")
    yield from (" " * 12 + printable(line) for line in details if line)


def _ago(time: str, now: datetime) -> str:
    seconds = max(0, int((now - datetime.fromisoformat(time)).total_seconds()))
    return format_duration(seconds if seconds < 600 else seconds // 60 * 60)


def _devices(devices: Sequence[Json]) -> Iterator[str]:
    def cell(device: Json, name: str, form: str, scale: float = 1) -> str:
        value = device["readings"].get(name)
        return "-" if value is None else form.format(value * scale)

    rows = [["DEVICE", "STATE", "TEMP", "POWER", "UTIL", "MEMORY", "BUS", "SERIAL OR UUID", "WORKLOAD"]]
    for device in devices:
        readings = [("temperature", "{:.0f} C", 1), ("power", "{:.0f} W", 1), ("utilization", "{:.0f}%", 100)]
        cells = [cell(device, *each) for each in (*readings, ("memory_used", "{:.1f} GiB", 2**-30))]
        identity = [device["bus_id"] or "-", device["serial"] or device["uuid"] or "-"]
        workloads = ", ".join(dict.fromkeys(each["name"] for each in device["workloads"]))
        rows.append(
            [device["device"], device["state"], *cells, *identity, workloads or ("(free)" if device["free"] else "-")]
        )
    widths = [max(len(printable(row[column])) for row in rows) for column in range(len(rows[0]))]
    for number, row in enumerate(rows):
        cells = [printable(text).ljust(width) for text, width in zip(row, widths, strict=True)]
        cells[1] = _paint(cells[1], row[1]) if number else cells[1]
        yield "  " + "  ".join(cells).rstrip()


def _blind(entries: Sequence[Json]) -> Iterator[str]:
    """Those with a remedy get a line each. Those that a vendor simply lacks share one."""
    if entries:
        yield "\nChecks that cannot run:"
    lacking: dict[tuple[str, int], list[str]] = {}
    for each in entries:
        if each["remedy"]:
            link = f" ({each['link']})" if each["link"] else ""
            yield printable(
                f"  {each['check']}{link} on {count(each['devices'], each['vendor'] + ' device')}: {each['remedy']}"
            )
        else:
            lacking.setdefault((each["vendor"], each["devices"]), []).append(each["check"])
    for (vendor, number), checks in sorted(lacking.items()):
        yield printable(
            f"  {', '.join(checks)} on {count(number, vendor + ' device')}: the exporter has no such reading"
        )
