"""One target of the past. Its scrapes go the way of a live target's pages, through the same profiles."""

from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

import numpy as np
import orjson
from xxhash import xxh3_128_intdigest

from federator.config.jobs import Job
from federator.formats.exposition import Page, PageError
from federator.formats.labels import Labels
from federator.inputs.pages import ScrapeCache, build_cache, observation_of, with_jobs
from federator.inputs.past.series import TARGET_LABELS, LabelSet
from federator.inputs.target_info import target_info
from federator.model.inputs import Observation
from federator.profiles.extraction import Floats
from federator.profiles.rows import first
from federator.relabel.targets import Target
from federator.series.report import report_layout
from federator.steps import finish

Rows = Sequence[tuple[str, LabelSet]]


class PastTarget:
    def __init__(self, job: Job, like: LabelSet, more_labels: Collection[str]) -> None:
        """`like` is any of its series. Of its labels, the target also takes `more_labels`."""
        self.interval = 0.0
        self.last_page = self.last_heard = 0.0
        labels = {name: first(like.labels, (name,)) for name in ("job", "instance", "cluster", *more_labels)}
        labels = {name: value for name, value in labels.items() if value} | {"host": like.host or "unnamed"}
        address = labels.setdefault("instance", labels["host"])
        key = xxh3_128_intdigest(ascii((like.origin, like.host, "host" in like.labels)).encode())
        self._job = job
        self._target = Target(key, job.name, labels, False, "http", address, "/metrics", (), 0, 0)
        self._not_own = frozenset({*TARGET_LABELS, *labels, "exported_host"})
        self._report = report_layout(labels, {}, extra=False)
        self._cache: ScrapeCache | str = ""  # or why the page cannot be used
        self._cached_for: object = None
        self.info = target_info(job, self._target)

    def observations(
        self, rows: Rows, times: Floats, values: Floats, own_pods: Collection[str] | None
    ) -> Iterator[Observation]:
        """One for each time at which it has a series. `own_pods` are the exporter's; with None, every `pod` is."""
        present = ~np.isnan(values)
        starts = np.flatnonzero((present[:, 1:] != present[:, :-1]).any(axis=0)) + 1
        for start, end in pairwise([0, *starts.tolist(), len(times)] if len(times) else []):
            if len(shown := np.flatnonzero(present[:, start])):
                self._lay_out([rows[each] for each in shown.tolist()], own_pods)
                yield from map(self._observe, _as_text(values[shown, start:end]), times[start:end].tolist())

    def _lay_out(self, rows: Rows, own_pods: Collection[str] | None) -> None:
        if (key := [(metric, each.pairs) for metric, each in rows]) == self._cached_for:
            return
        numbers = {each: number for number, each in enumerate(dict.fromkeys(each for _, each in rows))}
        label_sets = [self._own_labels(each.labels, own_pods) for each in numbers]
        page = Page([metric for metric, _ in rows], [numbers[each] for _, each in rows], label_sets=label_sets)
        self._cached_for = key
        try:
            self._cache = finish(build_cache(page, None, self._job, self._target, self._report))
        except PageError as error:
            self._cache = str(error)

    def _own_labels(self, labels: Labels, own_pods: Collection[str] | None) -> dict[str, str]:
        own = {name: value for name, value in labels.items() if name not in self._not_own}
        if own_pods is None or labels.get("pod", "") in own_pods:
            own["exporter_pod"] = labels.get("pod", "")
        return own

    def _observe(self, values: bytes, time: float) -> Observation:
        if isinstance(self._cache, str):
            return Observation(time=time, error=self._cache, excused=True)
        snapshot = self._cache.binding.snapshot(values, time)
        self._cache = with_jobs(self._cache, snapshot)
        return observation_of(self._job, self._cache, snapshot)


def _as_text(values: Floats) -> list[bytes]:
    """For each column, its values with a line for each. One call writes them all, which is ten times as fast."""
    text = orjson.dumps(np.ascontiguousarray(values.T), option=orjson.OPT_SERIALIZE_NUMPY)
    return (text[2:-2] + b",").replace(b"],[", b",|").replace(b",", b"\n").replace(b"null", b"NaN").split(b"|")
