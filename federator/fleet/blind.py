"""The checks that cannot run, for want of a reading, and what would let them."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from federator.fleet.checks import NEEDS
from federator.fleet.host import Host
from federator.fleet.records import Record
from federator.fleet.reporter import Reporter


class Blind(NamedTuple):
    check: str
    vendor: str
    remedy: str  # empty where the vendor has no such reading


def blind_checks(host: Host) -> Counter[Blind]:
    """How many present devices each enabled check cannot run on."""
    counts: Counter[Blind] = Counter()
    sighted: dict[str, set[Record]] = {check: set() for check in NEEDS}
    remedies: dict[str, str] = {}
    for reporter in host.reporters:
        if reporter.status == "good":
            for check, positions, remedy in _coverage(reporter):
                sighted[check].update(map(reporter.records.__getitem__, positions))
                remedies[check] = remedies.get(check) or remedy
    for check, records in sighted.items():
        if blind := host.suppliers.keys() - records:
            counts[Blind(check, host.record.vendor, remedies.get(check, ""))] = host.enabled_on(check, blind)
    return +counts


def _coverage(reporter: Reporter) -> Iterator[tuple[str, Iterable[int], str]]:
    """Each check, the devices that the target lets it run on, and what would let it run on the others."""
    unit = reporter.unit
    if unit is None:
        return
    profile, every = unit.profile, frozenset(range(len(unit.devices)))
    for check, needs in NEEDS.items():
        positions, remedy = every, ""
        for name in needs:
            covered = unit.columns[name].devices if name in unit.columns else frozenset()
            if not positions <= covered and not remedy and name in profile.readings:
                remedy = profile.enable.get(name, f"the exporter sends no {name.replace('_', ' ')} reading")
            positions &= covered
        if check == "error_code" and profile.error_codes.absent_when_healthy:
            positions = every
        if check == "starved" and (off := unit.profiling_off(reporter.values)):
            positions = positions.difference(off)
            remedy = "; ".join(filter(None, (f"profiling is off: {profile.profiling_off}", remedy)))
        yield check, positions, remedy
