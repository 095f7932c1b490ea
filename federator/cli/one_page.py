"""Get one page for `federator scrape`: from an exporter, a file or standard input."""

import gzip
import os
import re
import sys
import time
import zlib
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import click

from federator.cli.explain import explain_target
from federator.cli.options import bad_parameter, say
from federator.cli.runner import finished
from federator.cli.targets import discover
from federator.client.session import Route
from federator.config.arguments import split_target
from federator.config.jobs import Config, Job
from federator.formats.exposition import Page
from federator.formats.target_lists import Discovered, discovered
from federator.formats.text import decode_file, printable
from federator.inputs.pages import PageReader, ScrapeCache, build_cache
from federator.inputs.push.batch import Batch
from federator.inputs.push.pushing_host import merge_point, pushed_target
from federator.inputs.scrape.fetch import Fetcher
from federator.relabel.targets import Dropped, Refused, Target, make_target
from federator.series.layout import Layout, Snapshot
from federator.series.pushed import PushedSeries
from federator.series.report import report_layout
from federator.steps import finish
from federator.system.files import describe

_ALL = sys.maxsize
_STAND_IN = "localhost"  # the address of a page that comes from a file


class FailureError(click.ClickException):
    def __init__(self, message: str, exit_code: int) -> None:
        super().__init__(printable(message))
        self.exit_code = exit_code  # type: ignore[misc]


class Read(NamedTuple):
    """One target's page."""

    target: Target
    page: Page
    cache: ScrapeCache
    snapshot: Snapshot


def read_page(job: Job, source: str, data: bytes | None, *, explain: bool) -> Read:
    found = _find(job, source) if data is None else discovered(_STAND_IN, {})
    if explain:
        click.echo("\n".join(map(printable, explain_target(found, job))))
    target = _target(found, job, local=data is not None)
    reader = finished(_fetch(job, target)) if data is None else _read(job, data)
    result = finish(reader.close(target, _report(job, target), time.time()))
    return Read(target, result.parsed or Page(), result.cache, result.snapshot)


def read_lines(job: Job, data: bytes) -> Iterator[Read]:
    # gaudi_mon.py puts no host on its interface lines, and leaves that to Telegraf.
    named = re.search(rb"(?m)^[^ \n]*,host=([\w.-]+)[, ]", data)
    batch = Batch(data, "ns", named[1].decode() if named else _STAND_IN, _ALL)
    hosts = finish(batch.next_part(_ALL))
    for bad in batch.bad:
        say("skipped line {}: {}: {}".format(*bad))
    for host, points in hosts.items():
        merged, target = PushedSeries(), pushed_target(job, host)
        for point in points:
            merge_point(merged, job, point, point.timestamp or 0, 0)
        page = merged.page()
        known = finish(build_cache(page, None, job, target, _report(job, target)))
        yield Read(target, page, known, known.binding.snapshot(b"".join(page.values), time.time()))


def _report(job: Job, target: Target) -> Layout:
    return report_layout(target.labels, job.series.external_labels, extra=bool(job.config.extra_scrape_metrics))


def read_local(source: str) -> bytes | None:
    """The page in UTF-8 if it is in a file or on standard input, and None if the source is an address."""
    if source != "-" and not os.path.lexists(source) and re.match(r"[^/]*(://|:[0-9]+(/|$))", source):
        return None
    try:
        data = sys.stdin.buffer.read() if source == "-" else Path(source).read_bytes()
        data = gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
        return decode_file(data).encode()
    except OSError as error:
        raise FailureError(f"cannot read {source}: {describe(error)}; give a file, a URL or host:port", 2) from None
    except (ValueError, EOFError, zlib.error) as error:
        raise FailureError(f"cannot read {source}: {error}", 1) from None


def _find(job: Job, source: str) -> Discovered:
    """The job's own entry for the address if it has one, so that its labels apply too."""
    with bad_parameter("URL"):
        scheme, address = split_target(source)
    for catalog in finished(discover(Config((job,)), None)).catalogs:
        for found, outcome in catalog.entries():
            if isinstance(outcome, Target):
                listed = outcome.address == address.authority and address.rest in ("", outcome.path)
                if listed and scheme in ("", outcome.scheme):
                    return found
            elif dict(found)["__address__"] in (address.authority, address.authority + address.rest):
                return found
    return discovered(address.authority + address.rest, {"__scheme__": scheme})


def _target(found: Discovered, job: Job, *, local: bool) -> Target:
    outcome = make_target(found, job.targets)
    if local and not isinstance(outcome, Target):
        say("the job's relabel_configs do not keep a target that stands for a file, so they are left out")
        outcome = make_target(found, replace(job.targets, rules=()))
    if isinstance(outcome, Dropped):
        raise FailureError(f"the target is dropped by relabel_configs[{outcome.rule}]; --explain shows why", 1)
    if isinstance(outcome, Refused):
        raise FailureError(f"the target is refused: {outcome.reason}", 1)
    return outcome


async def _fetch(job: Job, target: Target) -> PageReader:
    fetcher = Fetcher(job)
    try:
        return (await fetcher.fetch(Route(target.url), target.timeout, partial(_reader, job))).reader
    finally:
        await fetcher.close()


def _reader(job: Job, openmetrics: bool) -> PageReader:
    return PageReader(job, None, openmetrics=openmetrics, skipped_kept=_ALL)


def _read(job: Job, data: bytes) -> PageReader:
    """A file has no Content-Type, so its `# EOF` line says that it is OpenMetrics."""
    reader = _reader(job, re.search(rb"(?m)^# EOF\r?$", data) is not None)
    finish(reader.feed(data))
    return reader
