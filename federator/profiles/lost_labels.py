"""What a profile must leave out because `metric_relabel_configs` took away a label that it reads."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from federator.config.profile import Profile
from federator.formats.exposition import Page
from federator.formats.labels import Labels
from federator.profiles.rows import first, labels_read
from federator.relabel.rules import Rule, trace
from federator.relabel.samples import Attach, SampleRules
from federator.steps import Steps


class Loss(NamedTuple):
    warnings: tuple[str, ...] = ()
    readings: frozenset[str] = frozenset()
    devices: bool = False  # they cannot be told apart
    workloads: bool = False  # a device that names none may still have one


INTACT = Loss()


class _Need(NamedTuple):
    """Labels of which any one will do, and what is lost without them."""

    labels: tuple[str, ...]
    loss: Loss
    consequence: str


@lru_cache(maxsize=256)
def _needs(profile: Profile) -> tuple[_Need, ...]:
    readers: dict[str, set[str]] = {}
    for name, sources in profile.readings.items():
        for label in labels_read(sources):
            readers.setdefault(label, set()).add(name)
    needs = []
    if device := profile.device:
        everything = Loss(readings=frozenset(profile.readings), devices=True)
        telling = (device.join or device.index, device.slice if device.card else ())
        needs += [_Need(labels, everything, "the devices cannot be told apart") for labels in telling if labels]
        for name, sources in profile.readings.items():
            ways = {source.slices or profile.reading(name).slices for source in sources}
            for label in (*(device.slice if ways != {"max"} else ()), *(device.slice_size if "mean" in ways else ())):
                readers.setdefault(label, set()).add(name)
        workload = ("pod", "container", *profile.workloads.hpc_job)
        needs.append(_Need(workload, Loss(workloads=True), "it is not known which devices are allocated"))
    for label, names in sorted(readers.items()):
        needs.append(_Need((label,), Loss(readings=frozenset(names)), f"it leaves out {', '.join(sorted(names))}"))
    return tuple(needs)


def _may_change(rule: Rule, label: str) -> bool:
    if rule.action in ("labeldrop", "labelkeep"):
        return (rule.regex.match(label) is not None) == (rule.action == "labeldrop")
    if rule.only_filters:
        return False
    written = rule.replacement if rule.action == "labelmap" else rule.target_label
    return written == label or "$" in written


def may_lose_labels(profile: Profile, rules: SampleRules) -> list[_Need]:
    """What the rules could take away, whatever the page."""
    return [
        need for need in _needs(profile) if any(_may_change(r, name) for r in rules.written for name in need.labels)
    ]


def lost_labels(profile: Profile, page: Page, attach: Attach, rules: SampleRules) -> Steps[Loss]:
    """A label is lost when a rule removes it, or gives two of its values one name. New values are fine."""
    needs = may_lose_labels(profile, rules)
    if needs and not rules.per_sample:  # a reading that the page does not have is no loss
        shown = _readings_on(profile, frozenset(page.names))
        needs = [need for need in needs if need.loss.workloads or need.loss.devices or need.loss.readings & shown]
    culprits: dict[_Need, tuple[str, int]] = {}
    origins: dict[tuple[_Need, str, str], str] = {}
    for labels in _samples(page, attach, rules) if needs else ():
        stages = [labels, *(after for _, after in trace(labels, rules.written))]
        kept = [each for each in stages if each is not None]
        for need in needs if len(kept) == len(stages) else ():
            values = [first(each, need.labels) for each in kept]
            old, new = values[0], values[-1]
            merged = origins.setdefault((need, kept[-1].get("host", ""), new), old) != old and not need.loss.workloads
            if old and old != new and (not new or merged):
                label = next(name for name in need.labels if first(labels, (name,)))
                culprits.setdefault(need, (label, _last_change(values)))
        yield
    warnings = tuple(
        f"metric_relabel_configs[{rule}] takes away the label {label}, which the profile {profile.name} reads, "
        f"so {need.consequence}; keep the label, and copy it if you want another name"
        for need, (label, rule) in culprits.items()
    )
    losses = [need.loss for need in culprits]
    readings = frozenset(name for loss in losses for name in loss.readings)
    return Loss(warnings, readings, any(loss.devices for loss in losses), any(loss.workloads for loss in losses))


@lru_cache(maxsize=64)
def _readings_on(profile: Profile, metrics: frozenset[str]) -> frozenset[str]:
    fields = list(map(profile.field_name, metrics))
    return frozenset(
        name
        for name, sources in profile.readings.items()
        if any(term.matches_name(field) for source in sources for term in source.terms for field in fields)
    )


def _samples(page: Page, attach: Attach, rules: SampleRules) -> Iterator[Labels]:
    """One sample of each label set is enough, unless the rules tell metric names apart."""
    seen: set[int] = set()
    for name, index in zip(page.names, page.sets, strict=True):
        if rules.per_sample or (index not in seen and rules.keeps_name(name)):
            seen.add(index)
            yield {**attach(page.label_sets[index]), "__name__": name}


def _last_change(values: Sequence[str]) -> int:
    return max(rule for rule in range(len(values) - 1) if values[rule] != values[rule + 1])
