"""The scrapes of one target."""

import logging
import time
from dataclasses import dataclass, field, replace

from federator.client.errors import RequestError, TimedOutError
from federator.client.session import Route
from federator.config.jobs import Job
from federator.formats.exposition import PageError
from federator.inputs.body import TooLargeError
from federator.inputs.intake import Intake
from federator.inputs.pages import Fingerprint, PageReader
from federator.inputs.scrape.fetch import Fetcher, ItselfError
from federator.inputs.target_state import TargetState
from federator.relabel.targets import Target
from federator.series.binding import SampleLimitError
from federator.series.report import Report
from federator.system.overload import NOTICE
from federator.system.turns import paced

log = logging.getLogger(__name__)


@dataclass(slots=True)
class Totals:
    """A job's counters since start."""

    scrapes: int = 0
    failures: int = 0
    missed: int = 0
    samples: int = 0
    parsed_pages: int = 0
    skipped_lines: int = 0


@dataclass(slots=True, eq=False)
class Pool:
    """What the targets of one job share."""

    job: Job
    fetcher: Fetcher
    totals: Totals
    empty_since: float | None = field(default_factory=time.monotonic)  # since when the job has had no target
    refusal: str = ""  # why no target of the job is scraped


class Scraper(TargetState):
    __slots__ = ("_fingerprint", "_route", "not_before", "pool")

    def __init__(self, pool: Pool, target: Target, intake: Intake) -> None:
        super().__init__(pool.job, target, intake)
        self.pool = pool
        self.not_before = 0.0
        self._route = Route(target.url)
        self._fingerprint: Fingerprint | None = None

    def set_pool(self, pool: Pool) -> None:
        """The job has changed, so its next page is parsed afresh. No scrape may be in flight."""
        self.pool, self.cache = pool, self.cache and replace(self.cache, shape=None)
        self.set_job(pool.job)

    async def scrape(self) -> None:
        """Whatever goes wrong with the request or the page is recorded as this target's failure."""
        started, clock, totals = time.time(), time.monotonic(), self.pool.totals
        size, scraped, kept, limits = 0, 0, 0, (self.target.timeout, self.job.config.sample_limit)
        excused = False
        try:
            if self.pool.refusal:
                raise RequestError(self.pool.refusal)
            reader, size = await self.pool.fetcher.fetch(self._route, self.target.timeout, self._open_reader)
            result = await paced(reader.close(self.target, self.report, started, self._fingerprint))
            self._fingerprint = result.fingerprint
            page, binding = result.cache, result.cache.binding
            totals.parsed_pages += page is not self.cache
            report = Report(True, time.monotonic() - clock, binding.scraped, binding.kept, result.added, *limits, size)
            self.succeed(page, result.snapshot, report)
        except ItselfError as failure:
            self.fail(str(failure), Report(False, 0, 0, 0, 0, *limits, 0), started)
            self._intake.hide(self.target.key)  # its `up 0` would pass for Prometheus's own `up` of that job
            return
        except SampleLimitError as failure:
            error, scraped, kept = str(failure), failure.scraped, failure.kept
        except TimedOutError as failure:
            excused = self._intake.overload.active
            error = f"no whole page in time: {NOTICE}" if excused else str(failure)
        except (PageError, RequestError) as failure:
            error, size = str(failure), -1 if isinstance(failure, TooLargeError) else size
        except Exception as failure:
            error = f"federator failed on this target ({type(failure).__name__}); please report it with the log"
            if error != self.error:
                log.exception("%s: unexpected error", self)
        else:
            totals.scrapes += 1
            totals.samples += binding.scraped
            totals.skipped_lines += page.skipped_count
            return
        totals.scrapes += 1
        totals.failures += 1
        self.fail(
            error,
            Report(False, time.monotonic() - clock, scraped, kept, 0, *limits, size),
            started,
            logged=excused or error == self.pool.refusal,
            excused=excused,
        )

    def _open_reader(self, openmetrics: bool) -> PageReader:
        return PageReader(self.job, self.cache, openmetrics=openmetrics)
