"""A store's series, cut down to the labels that matter, each with the target that it was scraped from."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from federator.formats.labels import Labels
from federator.inputs.origins import NAMED_BY_SCRAPERS, NAMING_LABELS
from federator.inputs.past import queries
from federator.inputs.past.metrics import Metrics
from federator.inputs.past.replies import Samples
from federator.profiles.extraction import Floats

Pairs = tuple[tuple[str, str], ...]
# The labels that tell a target from all others, with an empty value for each that it lacks.
Origin = Pairs
TARGET_LABELS = ("instance", "job", "cluster", "exported_instance", "exported_job")


@dataclass(slots=True, eq=False)
class LabelSet:
    pairs: Pairs
    labels: Labels
    origin: Origin
    subject: Pairs  # what the series is about: the pairs, less those that name a workload
    host: str = ""


class Series(NamedTuple):
    metric: str
    of: LabelSet
    times: Floats
    values: Floats


class LabelSets:
    """Makes one LabelSet of all that are alike."""

    def __init__(self, metrics: Metrics) -> None:
        self._kept = metrics.labels.union(TARGET_LABELS)
        self._of_workloads = metrics.workload_labels
        self.known: dict[Pairs, LabelSet] = {}

    def of(self, labels: Labels) -> LabelSet:
        pairs = tuple(sorted([each for each in labels.items() if each[0] in self._kept and each[1]]))
        if not (found := self.known.get(pairs)):
            origin = tuple([(name, labels.get(name, "")) for name in _telling_labels(labels.get("instance", ""))])
            subject = tuple([each for each in pairs if each[0] not in self._of_workloads])
            found = self.known[pairs] = LabelSet(pairs, dict(pairs), origin, subject)
        return found

    def series(self, found: Iterable[Samples], metric: str = "") -> list[Series]:
        """Give the `metric` for the result of a function, since that may have lost its name."""
        return [Series(metric or each.labels.get("__name__", ""), self.of(each.labels), *each[1:]) for each in found]


def _telling_labels(instance: str) -> tuple[str, ...]:
    """An agent on each host may scrape its own loopback address. A label of the target then names the host."""
    if instance.startswith(("localhost:", "127.0.0.1:", "[::1]:")):
        return (*TARGET_LABELS, *NAMED_BY_SCRAPERS)
    return TARGET_LABELS if instance else (*NAMING_LABELS, *TARGET_LABELS)


def matchers_of(origin: Origin) -> list[str]:
    return [queries.one_of(name, [value]) for name, value in origin]


def matchers_around(origins: Collection[Origin]) -> list[str]:
    """Matchers of which each of these origins meets one. Other series may meet them too."""
    values: dict[str, list[str]] = {}
    for origin in origins:
        name, value = next((each for each in origin if each[1]), origin[0])
        values.setdefault(name, []).append(value)
    return [matcher for name, own in values.items() for matcher in queries.in_parts(name, own)]


def by_origin(series: Iterable[Series]) -> dict[Origin, list[Series]]:
    """Each origin's are in a fixed order, so that the same series always make the same page."""
    found: dict[Origin, list[Series]] = {}
    for each in series:
        found.setdefault(each.of.origin, []).append(each)
    return {origin: sorted(own, key=lambda each: (each.metric, each.of.pairs)) for origin, own in found.items()}
