"""What exporters and pushing hosts send. Whatever is accepted must be served as a page that reads the same."""

from collections.abc import Iterable
from unittest import mock

import orjson

from federator import parse
from federator.config.fleet import FleetConfig
from federator.config.jobs import Job, make_job
from federator.config.model import GlobalConfig, ScrapeConfig
from federator.core.step import Core
from federator.formats.exposition import PageError
from federator.formats.line_protocol import Point, parse_lines
from federator.formats.target_lists import discovered
from federator.inputs.intake import Intake
from federator.inputs.pages import PageReader, ScrapeCache, build_cache
from federator.inputs.push.pushing_host import merge_point
from federator.inputs.target_state import TargetState
from federator.model.changes import Changes
from federator.model.inputs import Started
from federator.outputs import fleet_json
from federator.outputs.accel_series import AccelSeries
from federator.relabel.targets import make_target
from federator.series.layout import Snapshot
from federator.series.pushed import PushedSeries
from federator.series.render import render
from federator.series.report import Report, report_layout
from federator.series.selection import select
from federator.series.view import View
from federator.steps import finish
from federator.store.rows import decode, encode
from federator.system.clock import Clock

_JOB = make_job(ScrapeConfig(job_name="j"), GlobalConfig())
_STRICT = make_job(ScrapeConfig(job_name="j", strict=True), GlobalConfig())
_AGAIN = make_job(ScrapeConfig(job_name="j", strict=True, honor_labels=True, profile="none"), GlobalConfig())
_TARGET = make_target(discovered("n:1", {}), _JOB.targets)
_REPORT = report_layout(_TARGET.labels, {}, extra=False)


def _text(*snapshots: Snapshot) -> bytes:
    return b"".join(render(finish(select(snapshots, [])), timestamps=False))


def _read(reader: PageReader, chunks: Iterable[bytes]) -> tuple[ScrapeCache, bytes]:
    for chunk in chunks:
        finish(reader.feed(chunk))
    result = finish(reader.close(_TARGET, _REPORT, 0))
    return result.cache, _text(result.snapshot)


def _samples(text: bytes) -> list[bytes]:
    return sorted(line for line in text.split(b"\n") if not line.startswith(b"#"))


def _reads_again(text: bytes) -> None:
    assert _samples(_read(PageReader(_AGAIN, None, openmetrics=False), [text])[1]) == _samples(text)


def scrape(page: bytes) -> tuple[Snapshot, bytes]:
    """A first page, and what is served of it. Raises PageError."""
    reader = PageReader(_JOB, None, openmetrics=False)
    finish(reader.feed(page))
    snapshot = finish(reader.close(_TARGET, _REPORT, 0)).snapshot
    return snapshot, _text(snapshot)


def exposition(data: bytes) -> None:
    """The first byte chooses the dialect and where the page is cut."""
    mode, body = data[0] if data else 0, data[1:]
    job, openmetrics = _STRICT if mode & 1 else _JOB, bool(mode & 2)
    try:
        known, text = _read(PageReader(job, None, openmetrics=openmetrics), [body])
    except PageError:
        return
    chunks = body[: mode >> 2], body[mode >> 2 :]
    assert all(_read(PageReader(job, last, openmetrics=openmetrics), chunks)[1] == text for last in (None, known))
    _reads_again(text)


def changed_page(data: bytes) -> None:
    """Pages with a form feed between them, each taken for a large one. What came before must not matter."""
    last = None
    with mock.patch("federator.formats.exposition.BLOCK_BYTES", 32):
        for page in data.split(b"\f")[:4]:
            try:
                expected = scrape(page)[1]
            except PageError:
                expected = None
            try:
                last, text = _read(PageReader(_JOB, last, openmetrics=False), [page])
            except PageError:
                text = None
            assert text == expected


def line_protocol(data: bytes) -> None:
    items, series = list(parse_lines(data)), PushedSeries()
    assert items == list(parse_lines(data, shortcut=False))
    for point in items:
        if isinstance(point, Point):
            merge_point(series, _JOB, point, point.timestamp or 0, 0)
    page = series.page()
    try:
        known = finish(build_cache(page, None, _JOB, _TARGET, _REPORT))
    except PageError:
        return
    _reads_again(_text(known.binding.snapshot(b"".join(page.values), 0)))


def devices(data: bytes, job: Job = _JOB, config: FleetConfig | None = None) -> None:
    """Pages of one target, one after another, with a form feed between them."""

    def check(changes: Changes) -> None:
        assert not changes.failures
        assert all(decode(each.table, encode(each.record)) for each in changes.writes if each.record)

    view, clock = View(), Clock()
    fleet = Core(config or FleetConfig(lost_after=0), clock.now())
    tracked = TargetState(job, _TARGET, intake := Intake(view, fleet, clock, check))
    intake.tell(Started())
    for page in data.split(b"\f")[:4]:
        reader = PageReader(job, tracked.cache, openmetrics=False)
        try:
            finish(reader.feed(page))
            result = finish(reader.close(_TARGET, _REPORT, 0))
        except PageError as error:
            tracked.fail(str(error), Report(False, 0, 0, 0, 0, 0, 0, 0), 0)
        else:
            tracked.succeed(result.cache, result.snapshot, Report(True, 0, 1, 1, 0, 0, 0, 0))
        finish(intake.catch_up())
        now = fleet.view()
        described = [fleet_json.describe_host(now, host, links=True) for host in now.hosts]
        orjson.dumps([finish(fleet_json.totals(now, now.hosts)), described])
        derived = AccelSeries().snapshots(now)
        served = parse(_text(*finish(view.cut(derived)).snapshots), strict=True).samples
        assert len({(each.name, *sorted(each.labels.items())) for each in served}) == len(served)
