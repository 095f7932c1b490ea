"""An audit's report for a person: its opening sentences and its tables. The terminal and the HTML show the same."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from federator.audit.report import IDLE_SHARE
from federator.formats.text import count, first_few
from federator.formats.verdicts import SEVERITIES, gravity
from federator.reports.catalog import Columns, Row

Json = dict[str, Any]


class Section(NamedTuple):
    title: str
    note: str
    columns: Columns
    rows: Sequence[Row]
    otherwise: str = ""  # what to say if there are no rows. With nothing to say, it is then left out.


def minute(stamp: str | None) -> str:
    return stamp[:16].replace("T", " ") if stamp else ""


def lasting(hours: float) -> str:
    if hours < 2 / 60:
        return f"{hours * 3600:.0f} s"
    return f"{hours * 60:.0f} min" if hours < 2 else f"{hours:.0f} h" if hours < 72 else f"{hours / 24:.0f} days"


def name_of(row: Row) -> str:
    return f"{row['host']} ({row['cluster']})" if row["cluster"] else row["host"] or "all"


def opening(report: Json) -> list[str]:
    """The first sentence is the heading."""
    critical = [each for each in report["incidents"] if each["severity"] == "critical"]
    hardware = [each for each in critical if each["subject"] == "hardware"]
    fleet = f"{count(report['devices'], 'device')} on {count(report['hosts'], 'host')}"
    lines = [f"{fleet}, from {minute(report['since'])} to {minute(report['until'])} UTC"]
    lines += [f"This report is incomplete, since {each}." for each in report["problems"]]
    if any(each["host"] is None for each in report["unseen"]):
        lines.append(
            f"It covers {lasting(report['covered_hours'])} of the {lasting(report['asked_hours'])} that were asked for."
        )
    if hardware:
        lost = report["device_hours_lost"]
        cost = f"{lost:,.{0 if lost >= 10 else 2}f} device hours"
        hit = f" That hit {count(len(report['workloads']), 'workload')}." if report["workloads"] else ""
        lines.append(f"{count(len(hardware), 'hardware incident')} would have paged, and cost {cost}.{hit}")
    else:
        lines.append("No hardware incident would have paged.")
    if others := len(critical) - len(hardware):
        lines.append(f"{count(others, 'other incident')}, such as an exporter that is down, would have paged.")
    if gone := _gone(report):
        lines.append(f"At the end, the store has no data for {first_few(gone, 5)}.")
    if silent := report["never_shown"]:
        lines.append(f"No card was judged on {first_few(silent, 5)}, which failed or showed none in the whole period.")
    if blind := sorted({each["check"] for each in report["blind"] if each["severity"] == "critical"}):
        lines.append(f"{count(len(blind), 'critical check')} lacked readings, so some faults could not show.")
    return lines


def sections(report: Json) -> list[Section]:
    every = report["incidents"]
    latest = every[::-1]
    listed = Columns("began host devices lasted action what")

    def those(severity: str, *, of_hardware: bool) -> list[Row]:
        chosen = (each for each in latest if each["severity"] == severity)
        return _incidents(each for each in chosen if (each["subject"] == "hardware") == of_hardware)

    step = lasting(report["step_seconds"] / 3600)
    found = [
        Section("Dead or suspect at the end", "", listed, _incidents(_still_open(every)), _nothing_open(report)),
        Section("Cards to replace", "", Columns("host device serial_or_uuid why"), list(map(_card, report["replace"]))),
        Section(
            "Critical incidents",
            "These would have paged. A + marks one that goes on, or was in part unseen.",
            listed,
            those("critical", of_hardware=True),
        ),
        Section(
            "Hardware warnings", f"They rest on one reading in {step}.", listed, those("warning", of_hardware=True)
        ),
        Section(
            "Device hours lost",
            "A card is lost from the start of a critical fault until its repair. Unseen time is not counted.",
            Columns("host incidents lost_hours"),
            _lost(every),
        ),
        Section(
            "Repeat offenders", "", Columns("host device action why"), list(map(_card, report["repeat_offenders"]))
        ),
        Section(
            "Workloads hit",
            "",
            Columns("hit workload user host devices what"),
            list(map(_hit, report["workloads"][::-1])),
        ),
        Section("Exporters that failed", "These would have paged too.", listed, those("critical", of_hardware=False)),
        Section(
            "Other warnings", "These are of applications and exporters.", listed, those("warning", of_hardware=False)
        ),
        _idle(report),
        Section("Checks that were blind", "", Columns("check devices remedy"), list(_blind(report["blind"]))),
        Section(
            "Time that the store did not cover" if report["complete"] else "Time that was not covered, or not read",
            "",
            Columns("host since until lasted"),
            [_unseen(each) for each in report["unseen"]],
        ),
    ]
    return [each for each in found if each.rows or each.otherwise]


def _still_open(incidents: Iterable[Row]) -> list[Row]:
    """The gravest first. A warning is left out if its card has a critical fault too."""
    found = [each for each in incidents if not each["ended"] and each["subject"] != "application"]
    dead = {(name_of(each), card) for each in found if each["severity"] == "critical" for card in each["devices"]}
    found = [
        each
        for each in found
        if each["severity"] == "critical" or not any((name_of(each), card) in dead for card in each["devices"])
    ]
    return sorted(
        found,
        key=lambda each: (SEVERITIES.index(each["severity"]), each["subject"] != "hardware", -gravity(each["action"])),
    )


def _nothing_open(report: Json) -> str:
    if gone := _gone(report):
        return f"No fault was open, but {count(len(gone), 'host')} could not be seen."
    return "No fault was open."


def _gone(report: Json) -> list[str]:
    return [name_of(each) for each in report["unseen"] if each["host"] and each["until"] == report["until"]]


def _incidents(incidents: Iterable[Row]) -> list[Row]:
    return [
        {
            **each,
            "began": minute(each["began"]),
            "host": name_of(each),
            "devices": ",".join(each["devices"]),
            "lasted": _lasted(each),
            "what": _what(each),
        }
        for each in incidents
    ]


def _lasted(incident: Row) -> str:
    is_longer = not incident["ended"] or incident["unseen_hours"] > incident["seen_hours"] / 4
    return lasting(incident["seen_hours"]) + ("+" if is_longer else "")


def _what(incident: Row) -> str:
    """A warning's evidence has its figures. That of an error code only repeats the summary."""
    what, evidence, link = str(incident["what"]), incident["evidence"], incident["link"]
    if incident["severity"] != "critical":
        what = f"reported {evidence}" if evidence.startswith(what.removeprefix("reported ")) else f"{what}: {evidence}"
    if link and link not in what:
        what = f"link {link} {what}"
    if incident["workloads"]:
        what += f"; it hit {first_few(incident['workloads'], 3)}"
    return what + _last_seen(incident)


def _last_seen(row: Row) -> str:
    return f"; the host was last seen at {minute(row['last_seen'])}" if row["last_seen"] else ""


def _card(row: Row) -> Row:
    why = row["evidence"] if row["finding"] == "repeat_offender" else row["summary"]
    if row["finding"] == "device_lost":
        why = "is lost, even after a reboot"
    mark = row["serial"] or row["uuid"] or row["bus_id"]
    return {**row, "host": name_of(row), "serial_or_uuid": mark, "why": why + _last_seen(row)}


def _lost(incidents: Iterable[Row]) -> list[Row]:
    hosts: dict[str, list[float]] = {}
    for each in incidents:
        if each["severity"] == "critical" and each["subject"] == "hardware":
            hosts.setdefault(name_of(each), []).append(float(each["device_hours_lost"]))
    ordered = sorted(hosts.items(), key=lambda item: -sum(item[1]))
    return [{"host": host, "incidents": len(own), "lost_hours": sum(own)} for host, own in ordered]


def _hit(row: Row) -> Row:
    what = (
        f"it started after the fault; its hardware {row['what']}"
        if row["started_on_it"]
        else f"its hardware {row['what']}"
    )
    return {**row, "hit": minute(row["hit"]), "host": name_of(row), "devices": ",".join(row["devices"]), "what": what}


def _idle(report: Json) -> Section:
    hosts: dict[str, list[Row]] = {}
    for each in report["idle"]:
        hosts.setdefault(name_of(each), []).append(each)
    rows: list[Row] = [
        {
            "host": host,
            "idle_hours": sum(each["idle_hours"] for each in own),
            "devices": ",".join(each["device"] for each in own),
        }
        for host, own in hosts.items()
    ]
    rows.sort(key=lambda row: -row["idle_hours"])
    share = "" if report["idle_share"] is None else f"Cards were idle for {report['idle_share']:.0%} of their time."
    note = f"{share} These were idle for at least {IDLE_SHARE:.0%} of theirs."
    return Section("Idle cards", note, Columns("host idle_hours devices"), rows, share)


def _blind(blind: Iterable[Row]) -> Iterator[Row]:
    """Checks with the same remedy share a row."""
    alike: dict[tuple[str, str], list[Row]] = {}
    for each in blind:
        alike.setdefault((each["vendor"], each["remedy"]), []).append(each)
    for (vendor, remedy), own in alike.items():
        first, *more = dict.fromkeys(each["check"] for each in own)
        text = remedy or f"the {vendor} exporter has no such reading"
        also = f" (also for {', '.join(more)})" if more else ""
        links = f"for {own[0]['link']} links, " if own[0]["link"] else ""
        yield {"check": first, "devices": max(each["devices"] for each in own), "remedy": links + text + also}


def _unseen(row: Row) -> Row:
    return {
        "host": name_of(row),
        "since": minute(row["since"]),
        "until": minute(row["until"]),
        "lasted": lasting(row["hours"]),
    }
