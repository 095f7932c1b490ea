"""The `accel_finding*` series of one host, with their labels."""

from operator import attrgetter
from typing import NamedTuple

from federator.formats import readings
from federator.formats.labels import Labels
from federator.model.findings import Finding
from federator.model.views import FleetView, HostView
from federator.outputs.accel_layout import Lines, named
from federator.series.layout import Layout, Snapshot, schema_of


class _Rendered(NamedTuple):
    finding: Finding
    target: Labels
    row: bytes
    info: bytes


# All else that a label shows is fixed by the id.
_labelled_by = attrgetter("severity", "action", "follows", "devices", "doubt", "identity")
_SCHEMAS = [schema_of(readings.OF_FINDINGS[:count]) for count in range(4)]


class FindingSeries:
    """The findings of one host with these targets. In a storm only the new ones are rendered."""

    def __init__(self, fleet: FleetView, host: HostView) -> None:
        self.targets = host.targets
        self._lines = Lines(fleet, host)
        self._known: dict[str, _Rendered] = {}
        self._rows: set[bytes] = set()

    def snapshot(self, host: HostView) -> Snapshot:
        """A fault that is repaired has been seen for long enough, so it is not held."""
        by_card = {each.card: each.labels for each in host.devices}
        by_source = {each.source_id(host.name): {**each.labels, "host": host.name} for each in host.targets}
        before, self._known = self._known, {}
        for finding in host.findings:
            if finding.ending != "repaired":
                target = (by_source.get(finding.source) if finding.source else by_card.get(finding.card)) or host.labels
                known = before.get(finding.id)
                if known is None or known.finding is not finding or known.target is not target:
                    known = self._render(finding, target, known)
                self._known[finding.id] = known
        every = self._known.values()
        ended = [each.row for each in every if each.finding.ended is not None]
        runs = [
            tuple(dict.fromkeys(run))
            for run in ([each.row for each in every], [each.info for each in every], ended)
            if run
        ]
        rows, maker = set().union(*runs), self._lines.maker
        maker.forget(self._rows - rows)
        self._rows = rows
        layout = Layout(_SCHEMAS[len(runs)], tuple(runs), maker.summary({}))
        return Snapshot(layout, tuple([b"1\n" * len(run) for run in runs]), 0)

    def _render(self, finding: Finding, target: Labels, old: _Rendered | None) -> _Rendered:
        if old and old.target == target and _labelled_by(old.finding) == _labelled_by(finding):
            return _Rendered(finding, target, old.row, old.info)
        labels = {"finding": finding.kind, "severity": finding.severity, "link": finding.link, "code": finding.code}
        labels |= named(finding.identity)
        row = self._lines.row
        return _Rendered(finding, target, row(target, labels), row(target, labels | _details(finding)))


def _details(finding: Finding) -> dict[str, str]:
    card, first = finding.identity, finding.workloads[: finding.first_hit]
    return {
        "action": finding.action,
        "summary": finding.summary,
        "model": card.model,
        "serial": card.serial,
        "bus_id": card.bus_id,
        "peer": finding.peer,
        "peer_port": finding.peer_port,
        "workload": ", ".join(dict.fromkeys(map(str, first))),
        "user": ", ".join(dict.fromkeys(each.user for each in first if each.user)),
        "follows": finding.follows,
        "incident": finding.incident,
        "devices": ",".join(finding.devices),
        "doubt": finding.doubt,
    }
