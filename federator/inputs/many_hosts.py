"""Split a page that holds many hosts, such as Prometheus's `/federate`, by its own labels."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from federator.config.jobs import Job
from federator.config.profile import Profile
from federator.formats.exposition import Page
from federator.formats.labels import Labels
from federator.inputs.origins import HostNames
from federator.profiles.bound import BoundProfile, Origin
from federator.profiles.choice import choose_profiles
from federator.profiles.labelling import labeller
from federator.profiles.rows import first
from federator.relabel.samples import Attach
from federator.relabel.targets import Target
from federator.series.layout import Layout
from federator.steps import Steps


class SplitPage(NamedTuple):
    page: Page  # with a `host` on every label set that tells of one
    by_host: dict[str, dict[Profile, Origin]]  # each host's profiles, with where their series were scraped

    @property
    def profiles(self) -> tuple[Profile, ...]:
        """Those of all hosts, with the ones that only accompany last."""
        every = dict.fromkeys(profile for each in self.by_host.values() for profile in each)
        return tuple(sorted(every, key=lambda each: each.accompanies))

    def own_part(self, bound: BoundProfile) -> BoundProfile | None:
        """The bound profile with its origin. None if it only read another's metrics, as two profiles may."""
        if (chosen := self.by_host.get(bound.host)) is None:  # a rule has renamed the host
            return bound
        return replace(bound, origin=chosen[bound.profile]) if bound.profile in chosen else None

    def labeller(self, target: Target, *, honor: bool) -> Attach:
        """Each host's rows are labelled by its own profile."""
        own = {host: min(each, key=lambda one: one.accompanies, default=None) for host, each in self.by_host.items()}
        ways = {each: labeller(self.page, target, each, honor=honor) for each in {None, *own.values()}}
        return lambda labels: ways[own.get(labels.get("host", ""))](labels)


def split(page: Page, job: Job) -> Steps[SplitPage]:
    """Name each label set's host, and choose each host's profiles from each of its exporters' metrics."""
    (hosts := HostNames()).learn(page.label_sets)
    rows = list(zip(page.names, page.sets, strict=True))
    exporters = {page.label_sets[number].get("pod") for name, number in rows if name == "up"}
    moved = {first(each, ("job",)) for each in page.label_sets if "exported_pod" in each}
    label_sets = []
    for each in page.label_sets:
        is_own_pod = each.get("pod") in exporters or first(each, ("job",)) in moved
        added = {"host": hosts.of(each), "exporter_pod": each.get("pod", "") if is_own_pod else ""}
        label_sets.append(each | {name: value for name, value in added.items() if value and not each.get(name)})
        yield
    places = [(each.get("host", ""), _origin(each)) for each in label_sets]
    shown: dict[tuple[str, Origin], tuple[set[str], set[int]]] = {}
    for name, number in rows:
        names, numbers = shown.setdefault(places[number], (set(), set()))
        names.add(name)
        numbers.add(number)
    by_host: dict[str, dict[Profile, Origin]] = {}
    for (host, origin), (names, numbers) in shown.items():
        profiles = yield from choose_profiles(job, names, [label_sets[each] for each in numbers])
        by_host[host] = dict.fromkeys(profiles, origin) | by_host.get(host, {})
    return SplitPage(replace(page, label_sets=label_sets), by_host)


def _origin(labels: Labels) -> Origin:
    return Origin(first(labels, ("job",)), first(labels, ("instance",)))


class Ups(NamedTuple):
    """Where a page has the `up` of other targets."""

    family: int
    origins: tuple[Origin, ...]

    @classmethod
    def of(cls, layout: Layout) -> "Ups | None":
        for number, family in enumerate(layout.schema.families):
            if family.name == "up":
                return cls(number, tuple(_origin(layout.summary.labels(row)) for row in layout.rows()[number]))
        return None

    def read(self, values: Sequence[bytes]) -> dict[Origin, bool]:
        return {origin: float(each) > 0 for origin, each in zip(self.origins, values[self.family].split(), strict=True)}
