"""Which metrics and labels a profile reads, so that nothing else has to be fetched from a store."""

from collections.abc import Iterable
from functools import lru_cache

from federator.config.profile import Profile
from federator.formats.selectors import Selector
from federator.profiles.rows import labels_read
from federator.relabel.targets import WORKLOAD_LABELS


def _named(profile: Profile, selectors: Iterable[Selector], metric: str) -> bool:
    name = profile.field_name(metric)
    return any(each.names and each.matches_name(name) for each in selectors)


def readings_from(profile: Profile, metric: str) -> set[str]:
    """The readings that take their value from this metric."""
    return {name for name, own in profile.readings.items() if any(_named(profile, each.terms, metric) for each in own)}


def reads(profile: Profile, metric: str) -> bool:
    """Whether the metric bears on a reading, a workload or the numbering of devices."""
    sources = (source for each in profile.readings.values() for source in each)
    selectors = [each for source in sources for each in (*source.terms, *source.when, *source.unless)]
    selectors += [*profile.workloads.job_in_value, *(profile.device.renumbered if profile.device else ())]
    join = profile.workloads.join
    return _named(profile, selectors, metric) or bool(join and join.metric.match(metric))


def shows_devices(profile: Profile, metric: str) -> bool:
    """Whether a row of this metric proves that a device is there."""
    return profile.device is not None and _named(profile, profile.device.found_in, metric)


@lru_cache(maxsize=256)
def workload_labels(profile: Profile) -> frozenset[str]:
    """The labels that change when another workload takes a device."""
    copied = (source for name, source in profile.labels.items() if name in WORKLOAD_LABELS)
    claim = [profile.claimed_only.label] if profile.claimed_only else []
    return _also_exported({*WORKLOAD_LABELS, *copied, *profile.workloads.hpc_job, *profile.workloads.user, *claim})


@lru_cache(maxsize=256)
def all_labels(profile: Profile) -> frozenset[str]:
    """Every label that can bear on what the profile makes of a page."""
    names = {profile.needs_label, *profile.labels, *profile.labels.values()}
    names.update(*map(labels_read, profile.readings.values()), join.on if (join := profile.workloads.join) else ())
    lists = [profile.workloads.job_in_value, *(own for _, own in profile.device or () if isinstance(own, tuple))]
    for each in (each for own in lists for each in own):
        names.update([each] if isinstance(each, str) else (matcher.label for matcher in each.labels))
    return _also_exported(names - {""}) | workload_labels(profile)


def _also_exported(names: set[str]) -> frozenset[str]:
    return frozenset(names.union("exported_" + name for name in names))
