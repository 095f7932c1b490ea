"""The fleet as lines for a terminal. Text from outside is made printable before it is coloured."""

import textwrap
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import click

from federator.formats.text import align, count, printable
from federator.formats.units import format_duration
from federator.formats.verdicts import SEVERITIES, gravity

Json = dict[str, Any]

_COLOURS = {
    **dict.fromkeys(("critical", "lost", "disabled"), "red"),
    **dict.fromkeys(("warning", "degraded", "unknown"), "yellow"),
    "info": "cyan",
    "ok": "green",
}
# The table's columns, in the order in which they give way on a narrow terminal.
_DISPENSABLE = ("MEMORY", "POWER", "BUS", "SERIAL OR UUID", "UTIL", "TEMP")
_STATES = {"faulty": "faulty", "out_of_use": "out of use", "still_out": "healthy and still out"}
_NARROWEST = 30
_DETAIL = " " * 12


class Shown(NamedTuple):
    chosen: bool  # the user has picked hosts
    devices: bool
    idle: bool
    blind: bool
    width: int


class _Line(NamedTuple):
    text: str
    indent: str = ""
    lead: str = ""  # its start, which is coloured
    meaning: str = ""
    hang: str = "  "  # the indent of its later rows


def _paint(text: str, meaning: str) -> str:
    return click.style(text, fg=_COLOURS.get(meaning), bold=meaning in ("critical", "lost", "host"))


def _rows(line: _Line, width: int) -> Iterator[str]:
    text, lead = printable(line.lead + line.text), len(printable(line.lead))
    rows = textwrap.wrap(text, width, initial_indent=line.indent, subsequent_indent=line.hang, break_on_hyphens=False)
    for number, row in enumerate(rows or [""]):
        start = len(line.hang if number else line.indent)
        yield row[:start] + _paint(row[start:][:lead], line.meaning) + row[start:][lead:] if lead > 0 else row
        lead -= len(row) - start + 1


def describe(fleet: Json, shown: Shown) -> Iterator[str]:
    width = max(shown.width, _NARROWEST)
    for line in _lines(fleet, shown, width):
        yield from [line] if isinstance(line, str) else _rows(line, width)


def _lines(fleet: Json, shown: Shown, width: int) -> Iterator[_Line | str]:
    totals, now = fleet["totals"], datetime.fromisoformat(fleet["time"])
    yield from _totals(totals)
    if not totals["expected"] and not shown.chosen:
        yield _Line("No target has shown a device yet; /api/v1/targets says how each is doing.")
    for problem in fleet["problems"]:
        yield _Line("", lead="federator: " + problem, meaning="warning")
    for host in sorted(fleet["hosts"], key=_badness):
        notable = any(host.get(key) for key in ("findings", "note", "maintenance", "out_of_service", "out"))
        if shown.devices or notable or (shown.idle and host["free"] < host["expected"]):
            yield ""
            yield from _host(host, now, idle=shown.idle)
            yield from _devices(host["devices"], width) if shown.devices else ()
    if totals["blind"]:
        yield ""
        yield from _blind(totals["blind"]) if shown.blind else [_blind_summary(totals["blind"])]


def _totals(totals: Json) -> Iterator[_Line]:
    seen, expected = totals["devices"], totals["expected"]
    states = [f"{number} {state}" for state, number in totals["states"].items() if number and state != "ok"]
    rest = f" on {count(totals['hosts'], 'host')}: " + ", ".join([*states, f"{totals['free']} free"])
    yield _Line(rest, lead=f"{seen} of {expected} devices", meaning="ok" if seen == expected else "critical")
    if out := [f"{number} {_STATES[name]}" for name in _STATES if (number := totals["host_states"][name])]:
        yield _Line(f"Hosts: {totals['host_states']['in_service']} in service, {', '.join(out)}")
    if found := {severity: number for severity, number in totals["findings"].items() if number}:
        listed = ", ".join(f"{number} {severity}" for severity, number in found.items())
        if (number := sum(totals["incidents"].values())) < sum(found.values()):
            listed += f", in {count(number, 'incident')}"
        yield _Line("", lead=f"Findings: {listed}", meaning=next(iter(found)))
    elif unseen := totals["states"]["unknown"]:
        yield _Line(
            "",
            lead=f"{count(unseen, 'device')} cannot be seen, so a fault there would go unnoticed.",
            meaning="unknown",
        )
    elif expected:
        yield _Line("No findings.")


def name_host(host: Json) -> str:
    return f"{host['host']} of cluster {host['cluster']}" if host.get("cluster") else f"{host['host']}"


def name_finding(finding: Json) -> str:
    place = "".join(f" {name} {finding[name]}" for name in ("device", "link", "code") if finding[name])
    return f"{finding['severity']} {finding['finding']} on {finding['host']}{place}"


def _badness(host: Json) -> tuple[object, ...]:
    severities = [finding["severity"] for finding in host["findings"] if not finding["ended"]]
    return *(-severities.count(each) for each in SEVERITIES), host["present"] - host["expected"], host["host"]


def _entry(label: str, meaning: str, text: str) -> _Line:
    return _Line(" " * max(2, 10 - len(label)) + text, "  ", label, meaning, _DETAIL)


def _host(host: Json, now: datetime, *, idle: bool) -> Iterator[_Line]:
    present = f"{host['present']} of {host['expected']} devices" + (f", {host['free']} free" if idle else "")
    yield _Line(f"  {host['vendor']}  {present}", lead=name_host(host), meaning="host")
    if host["note"]:
        yield _entry("unknown", "unknown", ("" if host["present"] else "the host cannot be seen: ") + host["note"])
    if planned := host.get("maintenance"):
        yield _entry("planned", "info", name_maintenance(planned))
    yield from _out(host, now)
    incidents: dict[str, list[Json]] = {}
    for finding in host["findings"]:
        incidents.setdefault("ended " + finding["id"] if finding["ended"] else finding["incident"], []).append(finding)
    for findings in incidents.values():
        yield from _incident(findings, now)


def _out(host: Json, now: datetime) -> Iterator[_Line]:
    """Say who has the host out and why. Its findings and its maintenance have lines of their own."""
    out, action, planned = host["out"], host["out_of_service"], host["maintenance"]
    old = " (old: the scheduler cannot be read)" if host["state_is_old"] else ""
    if out and host["state"] != "faulty" and not (planned and planned["drains"]):
        since = f", for {_ago(out['since'], now)}" if out["since"] else ""
        title = f"{_STATES[host['state']]}{out['by'] and ', by '}{out['by']}{since}"
        yield _entry("out", "warning" if out["remedy"] else "info", f"{title}: {out['reason']}{old}")
        yield from [_Line(f"return it with: {out['remedy']}", _DETAIL, hang=_DETAIL)] if out["remedy"] else ()
    elif out and out["node"] and not action:
        by = out["node"]["by"]
        yield _entry("out", "info", f"its scheduler has it out{by and ', by '}{by}: {out['node']['reason']}{old}")
    if action:
        what = "would be out of service (dry run)" if action["dry_run"] else "out of service"
        since = _ago(action["since"], now)
        yield _entry("action", "warning", f"{what} in {action['scheduler']}, for {since}: {action['reason']}")
        yield from [_Line(f"not returned yet: {action['waiting']}", _DETAIL, hang=_DETAIL)] if action["waiting"] else ()


def _incident(findings: Sequence[Json], now: datetime) -> Iterator[_Line]:
    """Give its gravest finding in full, and the others a line each."""
    first = max(findings, key=lambda each: (gravity(each["action"]), each["subject"] == "hardware", bool(each["code"])))
    yield from _finding(first, now)
    if len(devices := sorted({each["device"] for each in findings} - {""}, key=lambda each: (len(each), each))) > 1:
        yield _Line(f"devices {', '.join(devices)} failed together, so suspect the host", _DETAIL, hang=_DETAIL)
    for each in (each for each in findings if each is not first):
        where = f"device {each['device']}: " if each["device"] not in ("", first["device"]) else ""
        where = "" if each["evidence"].startswith("device ") else where
        yield _Line(f"with {each['finding']}: {where}{each['evidence']}", _DETAIL, hang=_DETAIL)


def name_maintenance(planned: Json) -> str:
    until = planned["until"] and datetime.fromisoformat(planned["until"]).strftime(" until %Y-%m-%d %H:%M UTC")
    if planned.get("scheduled"):
        until = datetime.fromisoformat(planned["since"]).strftime(" from %Y-%m-%d %H:%M UTC") + until
    until = (until or "") + ("" if planned["drains"] else ", with no drain")
    author, claimed = planned["author"], planned["claimed_author"]
    doubt = claimed and (" (unverified)" if claimed == author else f" (for {claimed!r}, unverified)")
    return f"maintenance{until}{author and ', by '}{author}{doubt}: {planned['reason']}"


def _finding(finding: Json, now: datetime) -> Iterator[_Line]:
    named = (("device", "device"), ("bus", "bus_id"), ("serial", "serial"), ("UUID", "uuid"))
    device = ", ".join(f"{name} {finding[key]}" for name, key in named if finding[key])
    device = "" if finding["evidence"].startswith("device ") else device  # it is named there
    workloads = ", ".join(finding["workloads"])
    times = f", {finding['count']} times" if finding["count"] > 1 else ""
    details = [device, finding["evidence"], workloads and f"workload {workloads}"]
    if finding["ended"]:
        how = "no longer watched since" if finding["ending"] == "unwatched" else "ended"
        yield _entry("ended", "", f"{finding['finding']}, {how} {_ago(finding['ended'], now)} ago{times}")
    else:
        until = ", until it is repaired" if finding["until"] == "repaired" else ""
        title = f"{finding['finding']}, for {_ago(finding['since'], now)}{times}{until}"
        yield _entry(finding["severity"], finding["severity"], title)
        details.append(f"action {finding['action']}: {finding['advice']}")
    yield from (_Line(line, _DETAIL, hang=_DETAIL) for line in details if line)


def rough_duration(seconds: float) -> str:
    """From ten minutes on, in whole minutes."""
    return format_duration(round(seconds) if seconds < 600 else seconds // 60 * 60)


def _ago(time: str, now: datetime) -> str:
    return rough_duration(max(0, int((now - datetime.fromisoformat(time)).total_seconds())))


def _devices(devices: Sequence[Json], width: int) -> Iterator[str]:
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
    table = {name: [printable(text) for text in (name, *cells)] for name, *cells in zip(*rows, strict=True)}
    widths = {name: max(map(len, column)) for name, column in table.items()}
    for name in _DISPENSABLE:
        if sum(widths.values()) + 2 * len(widths) - max(0, widths["WORKLOAD"] - 20) > width:
            del widths[name]
    for number, line in enumerate(align([table[name] for name in widths])):
        row = f"  {line}" if len(line) + 2 <= width else f"  {line[: width - 5]}..."
        start, state = 4 + widths["DEVICE"], table["STATE"][number]
        yield row[:start] + row[start:].replace(state, _paint(state, state), 1) if number else row


def _blind_summary(entries: Sequence[Json]) -> _Line:
    return _Line(f"{count(len({each['check'] for each in entries}), 'check')} cannot run on some devices; see --blind.")


def _blind(entries: Sequence[Json]) -> Iterator[_Line]:
    """Those with a remedy get a line each. Those that a vendor simply lacks share one."""
    yield _Line("Checks that cannot run:")
    lacking: dict[tuple[str, int], list[str]] = {}
    for each in entries:
        if each["remedy"]:
            link = f" ({each['link']})" if each["link"] else ""
            devices = count(each["devices"], each["vendor"] + " device")
            yield _Line(f"{each['check']}{link} on {devices}: {each['remedy']}", "  ", hang="    ")
        else:
            lacking.setdefault((each["vendor"], each["devices"]), []).append(each["check"])
    for (vendor, number), checks in sorted(lacking.items()):
        devices = count(number, vendor + " device")
        yield _Line(f"{', '.join(checks)} on {devices}: the exporter has no such reading", "  ", hang="    ")
