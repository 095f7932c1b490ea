"""What a profile made of a page, as lines for a person."""

from collections.abc import Iterator

from federator.formats.readings import READINGS
from federator.formats.text import count
from federator.inputs.pages import ScrapeCache
from federator.profiles.bound import BoundProfile
from federator.profiles.columns import Values


def describe_page(page: ScrapeCache, values: Values) -> Iterator[str]:
    if page.profile is None:
        yield "profile: none, so the page gets no accel_* series"
        return
    if not page.profile.accompanies:
        yield f"profile: {page.profile.name}, {count(sum(len(bound.devices) for bound in page.hosts), 'device')}"
    elif not page.hosts:
        yield f"profile: {page.profile.name}, with no reading"
    for bound in page.hosts:
        if bound.profile.accompanies:
            yield f"profile: {bound.profile.name}, which adds to a host that has accelerators"
        yield from (f"  warning: {warning}" for warning in bound.warnings)
        if bound.devices or bound.columns:
            yield from _readings(bound, values)


def _remedy(bound: BoundProfile, name: str) -> str:
    if name in bound.withheld:
        return "see the warning"
    fields = " or ".join(source.terms[0].text for source in bound.profile.readings[name][:2])
    return bound.profile.enable.get(name, f"the page needs {fields}")


def _readings(bound: BoundProfile, values: Values) -> Iterator[str]:
    profile, impossible = bound.profile, bound.impossible(values)
    listed = [name for name in (*READINGS, *profile.new_readings) if name != "engine_active"]
    found = [name for name in listed if name in bound.columns or (name == "allocated" and bound.tells_allocation)]
    yield f"  found: {', '.join(found) or 'no reading'}"
    for name in listed:
        if name in profile.readings and name not in found:
            yield f"  not found: {name}: {_remedy(bound, name)}"
        elif profile.reading(name).part == "link":
            for kind, devices in bound.unseen_links(name).items():
                yield f"  not found for {kind} on {count(len(devices), 'device')}: {name}: {_remedy(bound, name)}"
        if name in impossible:
            yield f"  left out as blank or impossible: {count(impossible[name], 'value')} of {name}"
    if off := bound.profiling_off(values):
        yield f"  profiling is off on {count(len(off), 'busy device')}: {profile.profiling_off}"
    lacking = [name for name in listed if name not in profile.readings and name not in found]
    if lacking and not profile.accompanies:
        yield f"  not reported by this exporter: {', '.join(lacking)}"
