"""An audit's report as one HTML file that fetches nothing. Its styles and its charts are the fleet page's.

It is built as a tree, so no text can become markup. All but the charts can be read with scripts turned off.
"""

import re
from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256
from importlib.resources import files
from xml.etree.ElementTree import Element, tostring

import numpy as np
import orjson

from federator.audit.readings import CHARTED, IncidentChart, Watcher
from federator.audit.report import HOURS_BY_MODEL, Report
from federator.audit.sections import Json, Section, minute, name_of, opening, sections
from federator.audit.spans import Span, gaps
from federator.formats.text import printable
from federator.model.incidents import Incident
from federator.reports.catalog import REPORTS, Row
from federator.reports.period import stamp
from federator.reports.text import cell_text, shown_columns

ROWS_SHOWN = 500
_LANES = 100
_OPEN_CHARTS = 3
_STYLES = ("page.css", "story.css", "uplot/uPlot.min.css", "audit.css")
_IMPORT = re.compile(r' from "\./([\w./-]+)";')
_TONES = {"critical": "bad", "warning": "warn"}


def _tag(name: str, classes: str = "", *children: Element | str, **attributes: str) -> Element:
    given = {key.replace("_", "-"): printable(value) for key, value in attributes.items()}
    element = Element(name, given | ({"class": classes} if classes else {}))
    for child in children:
        if not isinstance(child, str):
            element.append(child)
        elif len(element):
            element[-1].tail = (element[-1].tail or "") + printable(child)
        else:
            element.text = (element.text or "") + printable(child)
    return element


def _code(name: str, text: str, **attributes: str) -> Element:
    """A style or a script, whose text is not escaped. It must be our own, or JSON with no `<`."""
    element = Element(name, attributes)
    element.text = text
    return element


def page(report: Report, results: Json, watcher: Watcher) -> str:
    rows = {each["id"]: each for each in results["incidents"]}
    charted = [(each, chart) for each in report.incidents[::-1] if (chart := watcher.chart(each.id)) and chart.lines]
    charted.sort(key=lambda each: rows[each[0].id]["severity"] != "critical")
    linked = {each.id for each, _ in charted}
    shared = [
        Section("Faults by kind", "", REPORTS["faults"]["kind"], results["faults"]),
        Section(
            "Device hours by model",
            "Faulty hours include the warnings that call for a repair.",
            HOURS_BY_MODEL,
            results["hours_by_model"],
        ),
    ]
    own = sections(results)
    tables = [_section(each, linked) for each in (*own, *shared) if each.rows or each.otherwise]
    tables.insert(1 + bool(results["replace"]), _timeline(report, rows, linked))
    heading, *sentences = opening(results)
    is_bad = not results["complete"] or any(
        not each["ended"] and each["severity"] == "critical" for each in rows.values()
    )
    main = _tag(
        "main",
        "audit",
        _tag("p", "quiet", "federator audit"),
        _tag("h1", "", heading),
        _tag("div", f"panel verdict {'bad' if is_bad else 'plain'}", *(_tag("p", "", each) for each in sentences)),
        *tables,
        *([_charts([rows[each.id] for each, _ in charted])] if charted else []),
    )
    data = {incident.id: _chart_data(incident, chart) for incident, chart in charted}
    return "<!doctype html>\n" + tostring(_document(heading, main, data), "unicode", method="html") + "\n"


def _document(title: str, main: Element, data: Json) -> Element:
    static, modules = files("federator.web") / "static", dict[str, str]()
    wanted = ["audit.js"]
    for name in wanted:
        source = (static / name).read_text("utf-8")
        wanted += [each for each in dict.fromkeys(_IMPORT.findall(source)) if each not in wanted]
        named = _IMPORT.sub(r' from "\1";', source)  # a relative import has no meaning in a data URL
        modules[name] = "data:text/javascript;base64," + b64encode(named.encode()).decode()
    scripts = [("importmap", orjson.dumps({"imports": modules}).decode()), ("module", 'import "audit.js";')]
    hashes = " ".join(f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'" for _, text in scripts)
    policy = f"default-src 'none'; script-src data: {hashes}; style-src 'unsafe-inline'; img-src data:; base-uri 'none'"
    head = _tag(
        "head",
        "",
        _tag("meta", charset="utf-8"),
        _tag("meta", http_equiv="Content-Security-Policy", content=policy),
        Element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        _tag("link", rel="icon", href="data:,"),
        _tag("title", "", f"federator audit: {title}"),
        _code("style", "".join((static / each).read_text("utf-8") for each in _STYLES)),
    )
    text = orjson.dumps(data, option=orjson.OPT_SERIALIZE_NUMPY).decode().replace("<", "\\u003c")
    code = [
        _code("script", text, type="application/json", id="chart-data"),
        *(_code("script", b, type=a) for a, b in scripts),
    ]
    return _tag("html", "", head, _tag("body", "", main, *code), lang="en")


def _titled(title: str, note: str, *content: Element) -> Element:
    heading = _tag("h2", "", title, _tag("span", "quiet", f" {note}"))
    return _tag("section", "", heading, *content, id=title.lower().replace(" ", "-"))


def _section(section: Section, linked: set[str]) -> Element:
    if not section.rows:
        return _titled(section.title, "", _tag("p", "", section.otherwise))
    names = shown_columns(section.columns, section.rows)
    head = _tag("tr", "", *(_tag("th", "", _heading(name)) for name in names))
    body = (_tag("tr", "", *(_cell(name, row, linked) for name in names)) for row in section.rows[:ROWS_SHOWN])
    table = _tag("div", "panel", _tag("table", "", _tag("thead", "", head), _tag("tbody", "", *body)))
    more = len(section.rows) - ROWS_SHOWN
    rest = [_tag("p", "aside", f"{more:,} more are in the JSON.")] if more > 0 else []
    return _titled(section.title, section.note, table, *rest)


def _heading(name: str) -> str:
    return name.replace("_", " ").capitalize().replace("uuid", "UUID")


def _cell(name: str, row: Row, linked: set[str]) -> Element:
    text = cell_text(name, row.get(name))
    content: list[Element | str] = [text]
    if name == "action":
        content = [_tag("span", f"action {text}", text.replace("_", " "))]
    elif name == "began" and "severity" in row:
        sign = _tag(
            "span",
            f"sign {_TONES[row['severity']]}",
            "✕ " if row["severity"] == "critical" else "▲ ",
            title=row["severity"],
        )
        content = [sign, _tag("a", "", text, href=f"#incident-{row['id']}") if row["id"] in linked else text]
    is_prose = name in ("what", "why", "remedy", "workload", "serial_or_uuid", "model", "host")
    return _tag("td", "", _tag("div", "" if is_prose else "value", *content), data_label=_heading(name))


def _timeline(report: Report, rows: dict[str, Row], linked: set[str]) -> Element:
    """A lane for each host. Where there are too many, those with the most incidents are shown."""
    period, seen = report.period, report.by_machine()
    by_machine: dict[tuple[str, str], list[Incident]] = {machine: [] for machine in seen}
    for incident in (each for each in report.incidents if rows[each.id]["subject"] != "application"):
        host = report.host_key(incident.findings[0])
        by_machine.setdefault(host.machine, []).append(incident)
    shown = sorted(sorted(by_machine, key=lambda each: -len(by_machine[each]))[:_LANES])

    def place(span: Span) -> str:
        left, width = ((each / max(period.seconds, 1)) for each in (span.start - period.start, span.seconds))
        return f"left:{max(left, 0):.3%};width:{width:.3%}"

    def bars(machine: tuple[str, str]) -> Iterator[Element]:
        for incident in sorted(by_machine[machine], key=lambda each: rows[each.id]["severity"], reverse=True):
            row, one = rows[incident.id], incident.as_one()
            tone = _TONES[row["severity"]] if one.subject == "hardware" else "note"
            link = {"href": f"#incident-{incident.id}"} if incident.id in linked else {}
            about = f"{minute(row['began'])} {row['summary']}"
            yield _tag(
                "a",
                f"bar {tone}",
                style=place(Span(one.since, one.ended or period.end)),
                title=about,
                aria_label=about,
                **link,
            )
        for gap in gaps(seen.get(machine, []), period):
            yield _tag("span", "bar unseen", style=place(gap))

    lanes = [
        each
        for name, cluster in shown
        for each in (
            _tag("span", "", name_of({"host": name, "cluster": cluster})),
            _tag("div", "lane", *bars((name, cluster))),
        )
    ]
    ticks = (minute(stamp(period.start + period.seconds * part / 2)) for part in range(3))
    axis = _tag("div", "axis", *(_tag("span", "", each) for each in ticks))
    keys = {
        "seen": "no fault",
        "bad": "critical fault",
        "warn": "warning",
        "note": "exporter's fault",
        "unseen": "not seen",
    }
    legend = _tag("ul", "key", *(_tag("li", "", _tag("span", f"bar {tone}"), text) for tone, text in keys.items()))
    note = f"It shows the {_LANES} of {len(by_machine):,} hosts with the most incidents."
    return _titled(
        "Timeline",
        note if len(by_machine) > _LANES else "",
        _tag("div", "panel timeline", *lanes, _tag("span"), axis, legend),
    )


def _charts(incidents: Sequence[Row]) -> Element:
    def entries(rows: Iterable[Row]) -> Iterator[Element]:
        for number, row in enumerate(rows):
            title = _tag("summary", "", _tag("b", "", minute(row["began"])), f" {row['summary']}")
            entry = _tag(
                "details",
                "",
                title,
                _tag("p", "aside", row["advice"]),
                _tag("div"),
                id=f"incident-{row['id']}",
                data_incident=row["id"],
            )
            entry.attrib |= {"open": ""} if number < _OPEN_CHARTS else {}
            yield entry

    note = "They are in your time zone, and the tables are in UTC. A dead card's line stops."
    return _titled("Charts", note, _tag("noscript", "", "The charts need JavaScript."), *entries(incidents))


def _chart_data(incident: Incident, chart: IncidentChart) -> Json:
    """In the form of the service's charts and events."""
    lines = []
    for name, values in chart.lines.items():
        columns = zip(CHARTED, np.ascontiguousarray(values.T, np.float32), strict=True)
        lines.append(
            {"name": printable(name), "readings": {key: own for key, own in columns if not np.isnan(own).all()}}
        )
    events = [
        {
            "event": "opened",
            "time": stamp(each.since),
            "finding": each.kind,
            "severity": each.severity,
            "message": printable(each.evidence),
            "device": printable(each.identity.device),
        }
        for each in incident.findings
    ]
    steps = len(next(iter(chart.lines.values())))
    return {
        "start": chart.start,
        "step": chart.step,
        "end": chart.start + steps * chart.step,
        "lines": lines,
        "events": events,
    }
