"""Limits on one target's series: Prometheus's, where zero means none, and those that bound memory."""

import json
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from string import digits

from federator.formats.exposition import Page, PageError
from federator.formats.labels import Labels

# These hold before relabelling, so they bound memory. A sample_limit above the first raises them all in step.
MAX_PAGE_SAMPLES = 2_000_000
MAX_LABEL_SETS = 500_000
MAX_PAGE_LABELS = 4_000_000
MAX_OTHER_LINES = 1_000_000
MAX_NAMES = 20_000  # each is a family, and a family costs every pull Python-level work
RELAYED_SAMPLES = 4 * MAX_PAGE_SAMPLES  # another federator's page holds a whole fleet
_EXAMINED = 20_000  # samples, evenly spread, from which a culprit is named


@dataclass(frozen=True, slots=True)
class Limits:
    sample_limit: int = 0
    label_limit: int = 0
    label_name_length_limit: int = 0
    label_value_length_limit: int = 0

    def check_name(self, name: str) -> None:
        """The metric name counts as a label. Raises PageError."""
        self._check_lengths(name, {"__name__": name})

    def check_labels(self, name: str, labels: Labels) -> None:
        """Raises PageError."""
        if 0 < self.label_limit <= len(labels):
            raise _label_limit_error(
                f"{name} has {len(labels) + 1} labels, its name among them", "label_limit", self.label_limit
            )
        self._check_lengths(name, labels)

    def _check_lengths(self, name: str, labels: Labels) -> None:
        if not (self.label_name_length_limit or self.label_value_length_limit):
            return
        for label, value in labels.items():
            if 0 < self.label_name_length_limit < len(label.encode()):
                what = f"{name} has the label name {label[:100]!r}"
                raise _label_limit_error(what, "label_name_length_limit", self.label_name_length_limit)
            if 0 < self.label_value_length_limit < len(value.encode()):
                what = f"{name} has a {label} of {len(value.encode())} bytes"
                raise _label_limit_error(what, "label_value_length_limit", self.label_value_length_limit)


def most_varied(pairs: set[tuple[str, str]]) -> str:
    """The name with the most values; of equals, the first in order. There must be a pair."""
    return Counter(sorted(name for name, _ in pairs)).most_common(1)[0][0]


def name_culprits(page: Page, positions: Sequence[int]) -> str:
    """Of these samples of the page: the largest family, its most varied label, and a rule that drops it."""
    examined = positions[:: 1 + len(positions) // _EXAMINED]
    name = Counter(page.names[at] for at in examined).most_common(1)[0][0]
    sets = (page.label_sets[page.sets[at]].items() for at in examined if page.names[at] == name)
    pairs = set(islice(chain.from_iterable(sets), 10 * _EXAMINED))
    varied = f", where the label {most_varied(pairs)[:100]} varies most" if pairs else ""
    rule = f"{{source_labels: [__name__], regex: {json.dumps(re.escape(name), ensure_ascii=False)}, action: drop}}"
    return f"the largest family is {name}{varied}. In metric_relabel_configs, {rule} drops it"


def check_page_size(page: Page, other_lines: int, sample_limit: int) -> None:
    """For a page that is still arriving. Raises PageError."""
    sizes = {
        "samples": (len(page.names), MAX_PAGE_SAMPLES),
        "label sets": (len(page.label_sets), MAX_LABEL_SETS),
        "labels": (page.label_count, MAX_PAGE_LABELS),
    }
    for what, (count, default) in sizes.items():
        if count > (limit := _scaled_limit(default, sample_limit)):
            culprits = name_culprits(page, range(len(page.names)))
            raise PageError(f"{_past_limit(limit, what, sample_limit)}; {culprits} once it is read")
    if other_lines > (limit := _scaled_limit(MAX_OTHER_LINES, sample_limit)):
        raise PageError(
            f"{_past_limit(limit, 'lines that are no samples', sample_limit)}; check the port and the metrics path"
        )


def within_page_limits(samples: int, label_sets: int, labels: int, other_lines: int, sample_limit: int) -> bool:
    """Whether `check_page_size` would pass a page with these counts."""
    counts = samples, label_sets, labels, other_lines
    defaults = MAX_PAGE_SAMPLES, MAX_LABEL_SETS, MAX_PAGE_LABELS, MAX_OTHER_LINES
    return all(count <= _scaled_limit(default, sample_limit) for count, default in zip(counts, defaults, strict=True))


def check_names(names: Collection[str], sample_limit: int) -> None:
    """Raises PageError."""
    if len(names) > (limit := _scaled_limit(MAX_NAMES, sample_limit)):
        starts = Counter(name.rpartition("_")[0] or name.rstrip(digits) for name in islice(names, _EXAMINED))
        raise PageError(
            f"{_past_limit(limit, 'metric names', sample_limit)}; "
            f"many start with {starts.most_common(1)[0][0][:100]!r}. Have the source put what varies in a label"
        )


def _scaled_limit(default: int, sample_limit: int) -> int:
    return max(default, default * sample_limit // MAX_PAGE_SAMPLES)


def _past_limit(limit: int, what: str, sample_limit: int) -> str:
    double = 2 * max(MAX_PAGE_SAMPLES, sample_limit)
    return f"the page is past the limit of {limit} {what} before relabelling, which a sample_limit of {double} doubles"


def _label_limit_error(what: str, key: str, limit: int) -> PageError:
    return PageError(f"{what}, past {key} of {limit}. Raise the limit, or drop it with metric_relabel_configs")
