"""The series that say how a scrape went: `up` and `scrape_*`."""

from typing import NamedTuple

from federator.formats.families import Family
from federator.formats.labels import Labels, classic_labels
from federator.series.layout import Layout, RowMaker, Snapshot, schema_of

_FAMILIES = (
    Family("up", "gauge", "1 if the last scrape of the target succeeded, else 0."),
    Family("scrape_duration_seconds", "gauge", "How long the last scrape took."),
    Family("scrape_samples_scraped", "gauge", "Samples on the target's page."),
    Family("scrape_samples_post_metric_relabeling", "gauge", "Samples left after metric relabelling."),
    Family("scrape_series_added", "gauge", "Series that the page before did not have."),
)
_EXTRA_FAMILIES = (
    Family("scrape_timeout_seconds", "gauge", "The target's scrape timeout."),
    Family("scrape_sample_limit", "gauge", "The target's sample limit; 0 is none."),
    Family("scrape_body_size_bytes", "gauge", "Size of the page, inflated; -1 if past the limit."),
)


class Report(NamedTuple):
    """One value for each family above, in order."""

    up: bool
    duration: float
    scraped: int
    kept: int
    added: int
    timeout: float
    sample_limit: int
    body_size: int


def report_layout(target: Labels, external: Labels, *, extra: bool) -> Layout:
    families = _FAMILIES + _EXTRA_FAMILIES if extra else _FAMILIES
    maker = RowMaker(external)
    rows = (maker.row(classic_labels(target)),)
    return Layout(schema_of(families), (rows,) * len(families), maker.summary(target))


def report_snapshot(layout: Layout, report: Report, time: float) -> Snapshot:
    values = (b"%d\n%.6f\n%d\n%d\n%d\n%g\n%d\n%d\n" % report).splitlines(keepends=True)
    return Snapshot(layout, tuple(values[: len(layout.fronts)]), time)


def is_up(report: Snapshot) -> bool:
    return report.values[:1] != (b"0\n",)
