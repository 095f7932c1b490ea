"""`/metrics`: federator's own series, read from its state when asked for."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from aiohttp import web
from prometheus_client import PROCESS_COLLECTOR, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from federator import __version__
from federator.model import maintenance
from federator.outputs.fleet_json import blind_counts
from federator.series.view import Cut
from federator.steps import Steps
from federator.system.turns import paced
from federator.web.actions import action_metrics
from federator.web.state import STATE, State
from federator.web.streaming import EXPOSITION

_Key = TypeVar("_Key", bound=tuple[str, ...])


# Not `job`: whoever scrapes this page has a `job` of its own.
_JOB = "scrape_job"
_TOTALS = {
    "scrapes": ("scrapes", "Scrapes that ended, well or not."),
    "failures": ("scrape_failures", "Scrapes that failed."),
    "missed": ("scrapes_missed", "Scrapes that were due and never started."),
    "samples": ("samples_scraped", "Samples on the pages of successful scrapes."),
    "parsed_pages": (
        "pages_parsed",
        "Pages parsed again, in whole or in part, because more than their values had changed.",
    ),
    "skipped_lines": ("skipped_lines", "Bad lines left out of pages."),
}


async def metrics(request: web.Request) -> web.Response:
    state = request.app[STATE]
    collector = _Collector(state, await paced(state.view.cut()))
    await paced(collector.count())
    return web.Response(body=generate_latest(collector), headers={"Content-Type": EXPOSITION})


def _gauge(name: str, about: str, labels: Iterable[str], values: Mapping[_Key, float]) -> Metric:
    family = GaugeMetricFamily(f"federator_{name}", about, labels=list(labels))
    for key, value in values.items():
        family.add_metric(key, value)
    return family


def _counter(name: str, about: str, label: str, values: Mapping[str, float]) -> Metric:
    family = CounterMetricFamily(f"federator_{name}", about, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family


def _total(name: str, about: str, value: float) -> Metric:
    return CounterMetricFamily(f"federator_{name}", about, value=value)


@dataclass(frozen=True, slots=True)
class _Collector:
    state: State
    cut: Cut
    impossible: Counter[tuple[str, str]] = field(default_factory=Counter)
    blind: Counter[tuple[str, str]] = field(default_factory=Counter)

    def count(self) -> Steps[None]:
        """The figures that take a look at every device."""
        for target in self.state.targets():
            self.impossible.update({(target.job.name, name): count for name, count in target.impossible().items()})
            yield
        by_link: Counter[tuple[str, str, str]] = Counter()
        for (check, vendor, link, _), count in blind_counts(self.state.fleet.served()).items():
            by_link[check, vendor, link] += count
        for (check, vendor, _), count in by_link.items():  # one device may be blind on several kinds of link
            self.blind[check, vendor] = max(self.blind[check, vendor], count)

    def collect(self) -> Iterator[Metric]:
        yield _gauge("build_info", "The running version.", ["version"], {(__version__,): 1})
        yield _gauge("ready", "1 once it serves series.", [], {(): self.state.ready.is_set()})
        yield _gauge("overloaded", "1 while it is short of CPU.", [], {(): self.state.overload.active})
        yield _gauge("series", "Series in the view.", [], {(): sum(len(each.layout) for each in self.cut.snapshots)})
        yield from self._scraping()
        yield from self._discovery()
        yield from self._fleet()
        if self.state.remote_write:
            yield from self.state.remote_write.status().metrics()
        yield from action_metrics(self.state)
        yield from PROCESS_COLLECTOR.collect()

    def _scraping(self) -> Iterator[Metric]:
        pools = self.state.scheduler.pools
        names = [*pools, *([job.name] if (job := self.state.receiver.job) else [])]
        health = Counter({(name, each): 0 for name in names for each in ("up", "down", "unknown")})
        duplicates = Counter({(name,): 0 for name in names})
        for each in self.state.targets():
            health[each.job.name, each.health] += 1
            duplicates[each.job.name,] += each.duplicates(self.cut.duplicates.get(each.target.key)).total
        yield _gauge("targets", "Targets, by the result of their last scrape.", [_JOB, "health"], health)
        yield _gauge("duplicate_series", "Samples now left out as they collide with another.", [_JOB], duplicates)
        for total, (name, about) in _TOTALS.items():
            yield _counter(name, about, _JOB, {job: getattr(pool.totals, total) for job, pool in pools.items()})

    def _fleet(self) -> Iterator[Metric]:
        state, receiver = self.state, self.state.receiver
        about = "Blank codes and impossible readings now left out of accel_*."
        yield _gauge("impossible_readings", about, [_JOB, "reading"], self.impossible)
        yield _gauge("blind_devices", "Devices that a check lacks the readings for.", ["check", "vendor"], self.blind)
        yield _gauge("inventory_up", "0 while the inventory cannot be stored.", [], {(): not state.persister.error})
        yield _total("inventory_writes", "Transactions that stored changes to the inventory.", state.persister.writes)
        lag = state.fleet.lag
        yield _gauge("verdict_lag_seconds", "The longest that a page has waited to be judged.", [], {(): lag.seconds})
        yield _total(
            "pages_skipped", "Pages not judged, because a newer one came while they waited.", lag.skipped_pages
        )
        yield _total("events_evicted", "Old events that gave way to new ones.", state.fleet.evicted_events)
        yield _total(
            "records_dropped", "Records of history left out while they could not be stored.", state.persister.dropped
        )
        yield _total(
            "occurrences_folded",
            "Error codes counted on another finding, past a card's limit.",
            state.fleet.folded_occurrences,
        )
        broad = sum(each.covered for each in maintenance.broad(state.fleet.served()))
        about = "Hosts under maintenance, where that is over a quarter of their cluster or of the fleet."
        yield _gauge("broad_maintenance_hosts", about, [], {(): broad})
        long = len(maintenance.long(state.fleet.maintenance))
        yield _gauge("long_maintenance_hosts", "Hosts whose maintenance lasts more than a week.", [], {(): long})
        schedulers = {(name,): up for name, up in state.fleet.jobs.schedulers().items()}
        yield _gauge("scheduler_up", "0 while a scheduler cannot be read, or only in part.", ["scheduler"], schedulers)
        refused = state.reload_errors or state.auth.error
        yield _gauge("config_up", "0 while the config or the web config on disk is refused.", [], {(): not refused})
        yield _total("gate_refusals", "Calls to the gate that were refused.", state.gate_refusals.total)
        yield _total("config_reloads", "Times that a config was taken into use after the first.", state.reloads)
        yield _total("push_batches", "Batches of line protocol received.", receiver.batches)
        yield _total("push_points", "Good lines in them.", receiver.points)
        yield _total("push_bad_lines", "Bad lines in them.", receiver.bad_lines)

    def _discovery(self) -> Iterator[Metric]:
        sources = {(each.job.name, each.source): each for each in self.state.discovery.catalogs}
        yield _gauge(
            "discovery_source_up",
            "0 while a source cannot be read and its last good list stands in.",
            [_JOB, "source"],
            {key: not catalog.failures for key, catalog in sources.items()},
        )
        yield _gauge(
            "discovery_skipped_entries",
            "Bad entries now left out of a source's list.",
            [_JOB, "source"],
            {key: len(catalog.skipped) for key, catalog in sources.items()},
        )
        writers = {str(writer.path): writer for writer in self.state.writers}
        healthy = {(path,): not writer.error for path, writer in writers.items()}
        yield _gauge("file_sd_up", "0 while a file_sd output cannot be written.", ["path"], healthy)
        writes = {path: writer.writes for path, writer in writers.items()}
        yield _counter("file_sd_writes", "Times that a file_sd output was replaced.", "path", writes)
