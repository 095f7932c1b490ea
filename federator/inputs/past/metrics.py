"""Choose which of a store's metrics and labels to read. All of it follows from the profiles and the checks."""

from collections.abc import Collection, Container, Iterable, Mapping
from typing import NamedTuple

from federator.config.fleet import FleetConfig
from federator.config.profile import Profile
from federator.inputs.origins import NAMING_LABELS
from federator.profiles import needs


class Metrics(NamedTuple):
    of_devices: frozenset[str]
    of_hosts: frozenset[str]  # those of the likes of node_exporter
    watched: frozenset[str]  # a change in one of these is read scrape by scrape
    counted: frozenset[str]  # a card that is away for a moment lacks samples of these
    labels: frozenset[str]  # the others are dropped, so replicas of a series become alike
    target_labels: frozenset[str]  # those that only the config's overrides read
    workload_labels: frozenset[str]


def dialects_among(profiles: Iterable[Profile], names: Collection[str]) -> list[Profile]:
    """Another federator's `accel_*` series are left out, since they repeat those of the exporters."""
    own = (each for each in profiles if each.device or each.accompanies)
    return [each for each in own if each.recognises(names, [{each.needs_label: ""}])]


def index_labels(dialects: Iterable[Profile]) -> set[str]:
    return {name for each in dialects if each.device for name in each.device.index}


def unread(dialects: Collection[Profile], names: Iterable[str], indexed: Container[str]) -> list[str]:
    """The metrics about devices that give no reading. Their labels may still say what a device is, or who has it.

    `indexed` are those of the same exporters that have one of the `index_labels`.
    """
    shown = [name for name in names if name in indexed or any(needs.shows_devices(each, name) for each in dialects)]
    read = read_by(dialects, shown)
    return sorted(name for name in shown if name not in read)


def read_by(dialects: Collection[Profile], names: Iterable[str]) -> set[str]:
    return {name for name in names if any(needs.reads(each, name) for each in dialects)}


def choose(
    config: FleetConfig, dialects: Collection[Profile], names: Collection[str], adds: Mapping[str, Collection[str]]
) -> Metrics:
    """`adds` gives, for each of the `unread` metrics, the labels that it has and no metric that is read has."""
    own, others = ([each for each in dialects if each.accompanies == flag] for flag in (False, True))
    labels = frozenset[str]().union(*map(needs.all_labels, dialects))
    of_devices, of_hosts, known = read_by(own, names), read_by(others, names), set[str]()
    for name, added in adds.items():
        if new := labels.intersection(added) - known:
            of_devices.add(name)
            known |= new
    for profile in own:  # its page must still be recognised, and must show its devices
        if not profile.recognises(of_devices, [{profile.needs_label: ""}]):
            of_devices.update(name for each in profile.recognise for one in each for name in names if one.match(name))
        if not any(needs.shows_devices(profile, name) for name in of_devices):
            of_devices.update(name for name in names if needs.shows_devices(profile, name))
    sudden = _sudden_readings(config)
    watched = {n for n in of_devices | of_hosts if any(sudden & needs.readings_from(each, n) for each in dialects)}
    matched = {matcher.label for each in config.overrides for one in each.match for matcher in one.labels}
    return Metrics(
        frozenset(of_devices),
        frozenset(of_hosts - of_devices),
        frozenset({*watched, "up"}),
        frozenset(name for each in own for name in _signs_of_life(each, of_devices)),
        labels.union(matched, NAMING_LABELS, ("exported_" + name for name in NAMING_LABELS)),
        frozenset(matched - labels),
        frozenset[str]().union(*map(needs.workload_labels, dialects)),
    )


def _sudden_readings(config: FleetConfig) -> set[str]:
    """The readings of which one scrape can open or end a critical finding, or show that a link went down."""
    raised = {
        name
        for each in (config.changes, *(one.changes for one in config.overrides))
        for name, keys in each.items()
        if keys.get("severity") == "critical"
    }
    found = {"boot_time"}
    for name, check in config.checks.items():
        found.update(check.needs)
        for case in check.all_cases():
            if (case.severity or check.severity) == "critical" or name in raised or case.when[0].falls:
                found.add(case.when[0].reading)
    return found


def _signs_of_life(profile: Profile, names: Collection[str]) -> list[str]:
    """The metrics of one reading that a dead card lacks or, failing that, of any one reading."""
    vitals = sorted(profile.when_dead.vanish, key=lambda each: (each != "memory_used", each))
    found = (
        [name for name in names if each in needs.readings_from(profile, name)] for each in (*vitals, *profile.readings)
    )
    return next(filter(None, found), [])
