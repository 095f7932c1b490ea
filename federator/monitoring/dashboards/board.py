"""A dashboard: its variables, and its panels laid out in rows."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from federator.monitoring.dashboards.panels import SOURCE, Panel

_COLUMNS = 24


class Variable(NamedTuple):
    """A choice among a label's values."""

    label: str
    series: str
    several: bool = True

    def render(self) -> dict[str, Any]:
        everything = {"allValue": ".*", "current": {"text": "All", "value": "$__all"}} if self.several else {}
        return {
            "type": "query",
            "name": self.label,
            "datasource": SOURCE,
            "query": f"label_values({self.series}, {self.label})",
            "refresh": 2,  # whenever the time range changes
            "sort": 1,
            "multi": self.several,
            "includeAll": self.several,
            **everything,
        }


class Board(NamedTuple):
    name: str
    title: str
    variables: Sequence[Variable]
    rows: Mapping[str, Sequence[Panel]]
    page_query: str = ""  # for the link to the fleet page

    def render(self, page_url: str) -> dict[str, Any]:
        source = {"type": "datasource", "name": "datasource", "query": "prometheus"}
        return {
            "uid": f"accel-{self.name}",
            "title": self.title,
            "tags": ["federator"],
            "schemaVersion": 39,
            "graphTooltip": 1,
            "refresh": "30s",
            "time": {"from": "now-30m", "to": "now"},
            "links": [
                {"type": "dashboards", "title": "Dashboards", "tags": ["federator"], "keepTime": True},
                {"type": "link", "title": "Fleet page", "url": f"{page_url}/{self.page_query}", "targetBlank": True},
            ],
            "templating": {"list": [source, *(each.render() for each in self.variables)]},
            "panels": [{"id": number, **panel} for number, panel in enumerate(self._placed(), 1)],
        }

    def _placed(self) -> Iterator[dict[str, Any]]:
        bottom = 0
        for title, panels in self.rows.items():
            place = {"x": 0, "y": bottom, "w": _COLUMNS, "h": 1}
            yield {"type": "row", "title": title, "collapsed": False, "panels": [], "gridPos": place}
            x, y = 0, (bottom := bottom + 1)
            for panel in panels:
                if x + panel.width > _COLUMNS:
                    x, y = 0, bottom
                yield {**panel.body, "gridPos": {"x": x, "y": y, "w": panel.width, "h": panel.height}}
                x, bottom = x + panel.width, max(bottom, y + panel.height)
