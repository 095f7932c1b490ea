"""What a profile made of a page, as lines for a person."""

from collections.abc import Iterator

from federator.cli.options import count
from federator.formats.readings import READINGS
from federator.ingest.pages import ScrapeCache
from federator.profiles.bound import BoundProfile
from federator.profiles.columns import Values


def describe_page(page: ScrapeCache, values: Values) -> Iterator[str]:
    if page.profile is None:
        yield "profile: none, so the page gets no accel_* series"
        return
    yield f"profile: {page.profile.name}, {count(sum(len(unit.devices) for unit in page.units), 'device')}"
    for unit in page.units:
        yield from _readings(unit, values)


def _readings(unit: BoundProfile, values: Values) -> Iterator[str]:
    profile, impossible = unit.profile, unit.impossible(values)
    listed = [name for name in READINGS if name != "engine_active"]
    found = [name for name in listed if name in unit.columns or (name == "allocated" and unit.tells_allocation)]
    yield f"  found: {', '.join(found) or 'no reading'}"
    for name in listed:
        if name in profile.readings and name not in found:
            fields = " or ".join(source.terms[0].text for source in profile.readings[name][:2])
            yield f"  not found: {name}: {profile.enable.get(name, f'the page needs {fields}')}"
        if name in impossible:
            yield f"  left out as blank or impossible: {count(impossible[name], 'value')} of {name}"
    if off := unit.profiling_off(values):
        yield f"  profiling is off on {count(len(off), 'busy device')}: {profile.profiling_off}"
    if lacking := [name for name in listed if name not in profile.readings and name not in found]:
        yield f"  not reported by this exporter: {', '.join(lacking)}"
