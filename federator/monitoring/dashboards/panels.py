"""The kinds of panel, in Grafana's JSON."""

from collections.abc import Mapping, Sequence
from string import ascii_uppercase
from typing import Any, NamedTuple

SOURCE = {"type": "prometheus", "uid": "${datasource}"}
_HOST_BOARD = "/d/accel-host?${datasource:queryparam}&${__url_time_range}&var-host="

Colours = Mapping[float | None, str]  # from each value upwards; None is the lowest
PLAIN: Colours = {None: "text"}
BAD_IF_ANY: Colours = {None: "green", 1: "red"}
SHARE: Colours = {None: "super-light-blue", 0.2: "light-blue", 0.5: "blue", 0.8: "dark-blue"}


class Panel(NamedTuple):
    width: int
    height: int
    body: dict[str, Any]


def _body(kind: str, title: str, about: str, queries: Mapping[str, str], defaults: dict[str, Any]) -> dict[str, Any]:
    """`queries` has each expression under its legend."""
    instant = kind in ("stat", "table")
    targets = [
        {
            "refId": letter,
            "expr": expression,
            "legendFormat": legend,
            "instant": instant,
            "range": not instant,
            "format": "table" if kind == "table" else "time_series",
        }
        for letter, (legend, expression) in zip(ascii_uppercase, queries.items(), strict=False)
    ]
    return {
        "type": kind,
        "title": title,
        "description": about,
        "datasource": SOURCE,
        "targets": targets,
        "fieldConfig": {"defaults": defaults, "overrides": []},
    }


def _coloured(colours: Colours) -> dict[str, Any]:
    steps = [{"value": value, "color": colour} for value, colour in colours.items()]
    return {"color": {"mode": "thresholds"}, "thresholds": {"mode": "absolute", "steps": steps}}


def stat(title: str, expression: str, unit: str = "none", colours: Colours = PLAIN, about: str = "") -> Panel:
    body = _body("stat", title, about, {title: expression}, {"unit": unit, "noValue": "no data", **_coloured(colours)})
    body["options"] = {"colorMode": "value", "graphMode": "none", "reduceOptions": {"calcs": ["lastNotNull"]}}
    return Panel(4, 4, body)


def tiles(title: str, legend: str, expression: str, unit: str, colours: Colours, about: str = "") -> Panel:
    """One tile to a series, which opens its host."""
    links = [{"title": "Open the host", "url": _HOST_BOARD + "${__field.labels.host}"}]
    body = _body("stat", title, about, {legend: expression}, {"unit": unit, "links": links, **_coloured(colours)})
    body["options"] = {
        "colorMode": "background",
        "graphMode": "none",
        "textMode": "value_and_name",
        "reduceOptions": {"calcs": ["lastNotNull"]},
    }
    return Panel(12, 9, body)


def graph(title: str, queries: Mapping[str, str], unit: str = "none", about: str = "", width: int = 8) -> Panel:
    body = _body("timeseries", title, about, queries, {"unit": unit, "min": 0, "noValue": "not reported"})
    body["options"] = {"tooltip": {"mode": "multi", "sort": "desc"}}
    return Panel(width, 8, body)


def timeline(title: str, legend: str, expression: str, states: Mapping[int, tuple[str, str]]) -> Panel:
    """`states` has the word and the colour for each value."""
    names = {str(value): {"text": word, "color": colour} for value, (word, colour) in states.items()}
    # With colour by thresholds, Grafana would show their ranges in place of the words.
    defaults = {"color": {"mode": "fixed", "fixedColor": "gray"}, "mappings": [{"type": "value", "options": names}]}
    body = _body("state-timeline", title, "", {legend: expression}, defaults)
    body["options"] = {"mergeValues": True, "showValue": "auto", "legend": {"showLegend": False}}
    return Panel(24, 9, body)


def table(
    title: str, expression: str, labels: Sequence[str], value: str = "", about: str = "", width: int = 12
) -> Panel:
    """A column for each label. With `value`, one more of that name, by which the rows are sorted."""
    columns = [*labels, "Value"] if value else list(labels)
    body = _body("table", title, about, {"": expression}, {"custom": {"filterable": True}, "decimals": 0})
    order = {name: number for number, name in enumerate(columns)}
    body["transformations"] = [
        {"id": "filterFieldsByName", "options": {"include": {"names": columns}}},
        {"id": "organize", "options": {"indexByName": order, "renameByName": {"Value": value} if value else {}}},
    ]
    body["options"] = {"sortBy": [{"displayName": value or labels[0], "desc": bool(value)}]}
    link = {"title": "Open the host", "url": _HOST_BOARD + "${__value.raw}"}
    body["fieldConfig"]["overrides"] = [
        {"matcher": {"id": "byName", "options": "host"}, "properties": [{"id": "links", "value": [link]}]}
    ]
    return Panel(width, 8, body)
