"""What a scraped target and a pushing host have in common."""

import logging
from collections.abc import Sequence

from federator.config.jobs import Job
from federator.inputs.intake import Intake
from federator.inputs.pages import ScrapeCache, observation_of
from federator.inputs.target_info import target_info
from federator.model.inputs import Observation, Silence
from federator.relabel.targets import Target
from federator.series.layout import Duplicates, Snapshot
from federator.series.report import Report, report_layout, report_snapshot, with_target_down

log = logging.getLogger(__name__)


class TargetState:
    """One target: what it has put in the view, and how its last reading went."""

    __slots__ = (
        "_intake",
        "cache",
        "duration",
        "error",
        "job",
        "profile",
        "report",
        "started",
        "target",
        "up",
        "values",
    )

    def __init__(self, job: Job, target: Target, intake: Intake) -> None:
        self.target = target
        self.up: bool | None = None  # None until its first reading
        self.error = ""
        self.started = 0.0
        self.duration = 0.0
        self.cache: ScrapeCache | None = None  # the last good page; it outlasts failures, as the cache
        self.values: Sequence[bytes] = ()
        self.profile = ""  # the last one recognised
        self._intake = intake
        self.set_job(job)

    def set_job(self, job: Job) -> None:
        """What is in the view stays until the next reading."""
        self.job = job
        extra = bool(job.config.extra_scrape_metrics)
        self.report = report_layout(self.target.labels, job.series.external_labels, extra=extra)
        self._intake.add(target_info(job, self.target))

    def withdraw(self) -> None:
        self._intake.remove(self.target.key)

    @property
    def health(self) -> str:
        return "unknown" if self.up is None else "up" if self.up else "down"

    def duplicates(self, to_others: Duplicates | None) -> Duplicates:
        """Samples that collide within the page, plus those that the view takes from other targets."""
        own = self.cache.binding.duplicates if self.cache and self.up else Duplicates()
        return own.plus(*to_others) if to_others else own

    def impossible(self) -> dict[str, int]:
        """The readings that are left out of `accel_*`, counted by kind."""
        counts: dict[str, int] = {}
        for bound in self.cache.hosts if self.cache and self.up else ():
            for name, count in bound.impossible(self.values).items():
                counts[name] = counts.get(name, 0) + count
        return counts

    def succeed(
        self,
        page: ScrapeCache,
        snapshot: Snapshot,
        report: Report,
        silence: Silence | None = None,
        *,
        filling: bool = False,
        anonymous: bool = False,
    ) -> None:
        if self.up is False:
            log.info("%s is up again", self)
        if page is not self.cache:
            self._take_cache(page)
        self.up, self.error, self.values = True, "", snapshot.all_values
        observation = observation_of(self.job, page, snapshot)
        if silence or filling or anonymous:
            observation = observation._replace(silence=silence, filling=filling, anonymous=anonymous)
        self._publish(report, snapshot.time, observation, snapshot)

    def fail(self, error: str, report: Report, time: float, *, logged: bool = False, excused: bool = False) -> None:
        if self.up is not False and not logged:
            log.warning("%s is down: %s", self, error)
        self.up, self.error, self.values = False, error, ()
        self._publish(report, time, Observation(time=time, error=error, excused=excused))

    def _publish(self, report: Report, time: float, observation: Observation | None, *pages: Snapshot) -> None:
        self.started, self.duration = time, report.duration
        if not report.up:
            self.report = with_target_down(self.report)
        self._intake.put(self.target.key, (report_snapshot(self.report, report, time), *pages), observation)

    def _take_cache(self, page: ScrapeCache) -> None:
        before, self.cache = self.cache, page
        if page.profile:
            self.profile = page.profile.name
        told = {warning for bound in before.hosts for warning in bound.warnings} if before else set()
        for warning in sorted({warning for bound in page.hosts for warning in bound.warnings} - told):
            log.warning("%s: %s", self, warning)
        if page.skipped and not (before and before.skipped):
            first = page.skipped[0]
            log.warning("%s: bad lines skipped: %d; line %d: %s", self, page.skipped_count, first.line, first.reason)
        if page.binding.duplicates.total and not (before and before.binding.duplicates.total):
            log.warning("%s: samples left out as they collide: %d, such as %s", self, *page.binding.duplicates)

    def __str__(self) -> str:
        return f"target {self.target.address}{self.target.path} of job {self.job.name}"
