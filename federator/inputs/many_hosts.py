"""Split a page that holds many hosts, such as Prometheus's `/federate`, by its own labels."""

from dataclasses import replace
from typing import NamedTuple

from federator.config.jobs import Job
from federator.config.profile import Profile
from federator.formats.exposition import Page
from federator.inputs.origins import HostNames
from federator.profiles.choice import choose_profiles
from federator.profiles.labelling import labeller
from federator.profiles.rows import first
from federator.relabel.samples import Attach
from federator.relabel.targets import Target
from federator.steps import Steps


class SplitPage(NamedTuple):
    page: Page  # with a `host` on every label set that tells of one
    by_host: dict[str, tuple[Profile, ...]]

    @property
    def profiles(self) -> tuple[Profile, ...]:
        """Those of all hosts, with the ones that only accompany last."""
        every = dict.fromkeys(profile for each in self.by_host.values() for profile in each)
        return tuple(sorted(every, key=lambda each: each.accompanies))

    def labeller(self, target: Target, *, honor: bool) -> Attach:
        """Each host's rows are labelled by its own profile."""
        own = {host: next(iter(profiles), None) for host, profiles in self.by_host.items()}
        ways = {each: labeller(self.page, target, each, honor=honor) for each in {None, *own.values()}}
        return lambda labels: ways[own.get(labels.get("host", ""))](labels)


def split(page: Page, job: Job) -> Steps[SplitPage]:
    """Name each label set's host, and choose each host's profiles from its own metrics."""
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
    shown: dict[str, tuple[set[str], set[int]]] = {}
    for name, number in rows:
        names, numbers = shown.setdefault(label_sets[number].get("host", ""), (set(), set()))
        names.add(name)
        numbers.add(number)
    by_host = {}
    for host, (names, numbers) in shown.items():
        by_host[host] = yield from choose_profiles(job, names, [label_sets[each] for each in numbers])
    return SplitPage(replace(page, label_sets=label_sets), by_host)
