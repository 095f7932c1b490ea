"""A host's `accel_*` series, made only when a reader selects them.

The layout is kept until a state, a finding or a page's layout changes. A pull then costs one read of
each column, and one C-level format for each family.
"""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from federator.fleet.host import PRESENT, Host
from federator.fleet.records import Link, Record
from federator.fleet.reporter import Reporter
from federator.fleet.roll import owner
from federator.formats import readings
from federator.formats.families import Family
from federator.formats.labels import Labels
from federator.formats.readings import FAMILIES, OWN_LABELS, READINGS
from federator.formats.selectors import Selector
from federator.profiles.bound import BoundProfile
from federator.profiles.columns import Slot
from federator.relabel.samples import merge
from federator.series.layout import Layout, RowMaker, Snapshot, narrow, schema_of
from federator.steps import Steps


class _Cell(NamedTuple):
    reporter: Reporter
    reading: str
    slot: int


class _Line(NamedTuple):
    family: Family
    target: Labels
    labels: Labels
    value: float | _Cell


@dataclass(frozen=True, slots=True)
class _Plan:
    layout: Layout
    external: Labels
    reporters: tuple[Reporter, ...]
    constants: list[float | None]
    # For each family, positions in the constants followed by every reporter's readings.
    picks: tuple[Sequence[int], ...]


def host_snapshots(
    hosts: Iterable[Host], selectors: Sequence[Selector], external: Labels
) -> Steps[dict[int, list[Snapshot]]]:
    """For the hosts that the selectors may take, by the key of the target that each goes with."""
    useful = [each for each in selectors if any(each.matches_name(family.name) for family in FAMILIES)]
    found: dict[int, list[Snapshot]] = {}
    named = {selector.exactly("host") for selector in useful}
    for host in hosts if useful or not selectors else ():
        if not selectors or (
            (None in named or host.record.name in named) and any(_may_take(each, host) for each in useful)
        ):
            key = min((each.witness.key for each in host.reporters), default=-1)
            found.setdefault(key, []).append(snapshot(host, external))
            yield
    return found


def _may_take(selector: Selector, host: Host) -> bool:
    given = [each for each in selector.labels if each.label.removeprefix("exported_") not in OWN_LABELS]
    bases = (host.record.labels, *(_target(host, each) for each in host.reporters))
    return any(all(each.matches(base.get(each.label, "")) for each in given) for base in bases)


def snapshot(host: Host, external: Labels, *, verdicts: bool = True) -> Snapshot:
    """Without `verdicts`, only what the pages themselves say."""
    plan = host.series
    if not isinstance(plan, _Plan) or plan.external != external or not verdicts:
        plan = _plan(chain(_readings(host), _verdicts(host) if verdicts else ()), host.record.vendor, external)
        host.series = plan if verdicts else None
    flat = list(plan.constants)
    for reporter in plan.reporters:
        flat += chain.from_iterable(_unit(reporter).read(reporter.values).values())
    columns = [tuple(map(flat.__getitem__, pick)) for pick in plan.picks]
    time = max((each.time for each in host.reporters), default=0) or host.judged
    if None not in flat:
        return Snapshot(plan.layout, tuple([b"%.15g\n" * len(each) % each for each in columns]), time)
    values = tuple(b"".join([b"%.15g\n" % (value or 0) for value in each]) for each in columns)
    return narrow(Snapshot(plan.layout, values, time), lambda n, _: [value is not None for value in columns[n]])


def _unit(reporter: Reporter) -> BoundProfile:
    assert reporter.unit is not None  # it has been good
    return reporter.unit


def _plan(lines: Iterable[_Line], vendor: str, external: Labels) -> _Plan:
    maker = RowMaker(external)
    families: dict[Family, dict[bytes, float | _Cell]] = {family: {} for family in FAMILIES}
    rows: dict[tuple[object, ...], bytes] = {}
    for family, target, labels, value in lines:
        key = (id(target), *labels.items())
        if key not in rows:
            own = {name: text for name, text in {**labels, "vendor": vendor}.items() if text}
            # A target label such as `model` gives way where the series has one of its own.
            kept = {name: text for name, text in target.items() if own.get(name) != text}
            rows[key] = maker.row(merge(kept, own, honor=False))
        families[family].setdefault(rows[key], value)
    used = {family: members for family, members in families.items() if members}
    values = [value for members in used.values() for value in members.values()]
    constants: list[float | None] = list({value for value in values if not isinstance(value, _Cell)})
    reporters = tuple(dict.fromkeys(value.reporter for value in values if isinstance(value, _Cell)))
    starts, at = {}, len(constants)
    for reporter in reporters:
        for name, column in _unit(reporter).columns.items():
            starts[reporter, name], at = at, at + len(column.slots)

    def position(value: float | _Cell) -> int:
        return starts[value[:2]] + value.slot if isinstance(value, _Cell) else constants.index(value)

    shared: dict[tuple[bytes, ...], tuple[bytes, ...]] = {}
    layout = Layout(
        schema_of(used), tuple(shared.setdefault(each, each) for each in map(tuple, used.values())), maker.summary({})
    )
    picks = tuple(array("I", map(position, members.values())) for members in used.values())
    return _Plan(layout, external, reporters, constants, picks)


def _target(host: Host, reporter: Reporter) -> Labels:
    labels = reporter.witness.labels
    return labels if labels.get("host") == host.record.name else {**labels, "host": host.record.name}


def _targets(host: Host) -> dict[Record | None, Labels]:
    """The labels that each present device's series start from."""
    made = {reporter: _target(host, reporter) for reporter in host.reporters}
    return {record: made[reporter] for record, (reporter, _) in host.suppliers.items()}


def _readings(host: Host) -> Iterator[_Line]:
    targets = _targets(host)
    for record in host.states:
        yield _Line(readings.DEVICE_INFO, targets.get(record, host.record.labels), record.labels() | record.info(), 1)
    for record, (reporter, position) in host.suppliers.items():
        unit = _unit(reporter)
        workloads = unit.devices[position].workloads
        for workload in workloads:
            yield _Line(readings.WORKLOAD_INFO, targets[record], record.labels() | workload._asdict(), 1)
        if (
            "allocated" not in unit.columns
            and host.record.tells_allocation
            and (family := READINGS["allocated"].family)
        ):
            yield _Line(family, targets[record], record.labels(), int(bool(workloads)))
    taken: set[tuple[str, Slot]] = set()
    for reporter in sorted((each for each in host.reporters if each.status == "good"), key=lambda each: each.rank):
        yield from _cells(host, reporter, targets, taken)


def _cells(
    host: Host, reporter: Reporter, targets: dict[Record | None, Labels], taken: set[tuple[str, Slot]]
) -> Iterator[_Line]:
    """`taken` holds the readings of no device that another target has supplied."""
    own = _target(host, reporter)
    for name, column in _unit(reporter).columns.items():
        reading = READINGS[name]
        for number, slot in enumerate(column.slots if reading.family else ()):
            record = reporter.records[slot.device] if slot.device >= 0 else None
            if record is None and (name, slot) not in taken:
                taken.add((name, slot))
            elif record is None or host.suppliers.get(record, (None,))[0] is not reporter:
                continue
            labels = {**(record.labels() if record else {"device": slot.index_label}), **reading.labels}
            if reading.part:
                link = host.record.links.get(owner(record, slot.index_label) + slot.part, Link())
                labels |= {reading.part: slot.part, "peer": link.peer, "peer_port": link.peer_port}
            if reading.family:
                yield _Line(reading.family, targets.get(record, own), labels, _Cell(reporter, name, number))


def _verdicts(host: Host) -> Iterator[_Line]:
    base, targets = host.record.labels, _targets(host)
    for record, state in host.states.items():
        target = targets.get(record, base)
        yield _Line(readings.DEVICE_STATE, target, {**record.labels(), "state": state}, 1)
        if record.code is not None:
            yield _Line(readings.ERROR_EVENTS, target, record.labels(), record.error_events)
    if host.states:
        yield _Line(readings.HOST_DEVICES, base, {}, sum(state in PRESENT for state in host.states.values()))
        yield _Line(readings.HOST_DEVICES_EXPECTED, base, {}, host.expected)
    by_number = {record.number: target for record, target in targets.items() if record}
    by_source = {reporter.source: _target(host, reporter) for reporter in host.reporters}
    for finding in host.record.findings:
        target = by_source.get(finding.source, base) if finding.record is None else by_number.get(finding.record, base)
        device = {name: finding.device.get(name, "") for name in ("device", "uuid")}
        labels = {"finding": finding.kind, "severity": finding.severity, "link": finding.link, "code": finding.code}
        yield _Line(readings.FINDING, target, device | labels, 1)
