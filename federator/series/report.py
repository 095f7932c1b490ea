"""The series that say how a scrape went: `up`, `scrape_*` and `accel_target_down`."""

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
# A site's own `up` series cannot be told from federator's, so the alert rules read this one.
TARGET_DOWN = Family("accel_target_down", "gauge", "1 while the target is down. It is absent until it first fails.")


class Report(NamedTuple):
    """One value for `up` and each `scrape_*` family, in order."""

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


def with_target_down(report: Layout) -> Layout:
    """The report of a target that has failed. One that never has saves the series."""
    if report.schema.families[-1] == TARGET_DOWN:
        return report
    return Layout(schema_of((*report.schema.families, TARGET_DOWN)), (*report.fronts, report.fronts[0]), report.summary)


def report_snapshot(layout: Layout, report: Report, time: float) -> Snapshot:
    values = (b"%d\n%.6f\n%d\n%d\n%d\n%g\n%d\n%d\n" % report).splitlines(keepends=True)
    del values[len(layout.fronts) - (marked := layout.schema.families[-1] == TARGET_DOWN) :]
    return Snapshot(layout, (*values, b"0\n" if report.up else b"1\n") if marked else tuple(values), time)


def is_up(report: Snapshot) -> bool:
    return report.values[:1] != (b"0\n",)
