"""The jobs that run now or have just ended, kept up to date from views of the fleet.

Python runs for a host only when its view has changed. A job that has ended stays for `KEPT_SECONDS`, since its fault
may show late, and then lives on only in `fleet.db`.
"""

from collections.abc import Collection, Container, Iterable, Iterator
from dataclasses import replace

from federator.core.jobs.job import TrackedJob, first_record, name_of
from federator.core.jobs.meter import Meter, Seat
from federator.model.changes import JOBS, Write
from federator.model.findings import STALLED
from federator.model.identity import PRESENT
from federator.model.jobs import ENDED, LATE_SECONDS, RUNNING, JobRecord
from federator.model.views import FleetView, HostView
from federator.profiles.devices import Workload
from federator.steps import Steps

KEPT_SECONDS = 900.0  # longer than a scheduler's snapshot lists a job that has ended
SAVE_SECONDS = 300.0  # how often the usage of running jobs is stored
_FINDINGS_AT_ONCE = 4
_UNSEEN_SECONDS = 3600.0  # a job that only labels show is taken to have ended, once its devices are unseen this long
_STARTING_SECONDS = 120.0

_Seats = dict[tuple[TrackedJob, str], bool]  # by job and card, whether the card can be seen


class RecentJobs:
    def __init__(self, stored: Iterable[JobRecord], now: float) -> None:
        self.jobs: dict[str, TrackedJob] = {}  # by key
        self._changes: dict[str, Write] = {}  # by key, those that have not been taken yet
        self._started = now
        self._meter = Meter()
        self._latest: dict[str, TrackedJob] = {}  # by workload
        self._views: dict[str, HostView] = {}  # these three by the host's id
        self._seats: dict[str, _Seats] = {}
        self._stalled: dict[str, HostView] = {}
        self._on_host: dict[str, dict[TrackedJob, None]] = {}  # by its name: all that are or were there
        self._stale: set[str] = set()  # names of hosts to look at again, though their views are the same
        self._unsaved: dict[TrackedJob, None] = {}
        self._superseded: dict[TrackedJob, TrackedJob] = {}
        self._save_at = now + SAVE_SECONDS
        self._restored: dict[str, list[TrackedJob]] = {}  # by card, until its host has a view
        for record in sorted(stored, key=lambda each: each.start):
            if not record.has_possible_times:
                self._changes[record.key] = JOBS.put(record.key, None)
                continue
            job = self.add(record)
            job.kept_until = now + (_STARTING_SECONDS if record.end is None else KEPT_SECONDS)
            for device in record.devices:
                self._on_host.setdefault(device.host, {})[job] = None
                if device.until is None:
                    self._restored.setdefault(device.card, []).append(job)
        self._unsaved.clear()

    def record_of(self, job: TrackedJob) -> JobRecord:
        return job.record(self._meter.usage(job.slot, job.allocated_seconds))

    def running_as(self, workload: str) -> TrackedJob | None:
        job = self._latest.get(workload)
        return job if job and job.facts.end is None else None

    def add(self, record: JobRecord) -> TrackedJob:
        job = self.jobs[record.key] = self._latest[record.workload] = TrackedJob.of(
            record, self._meter.open(record.usage)
        )
        self.changed(job)
        return job

    def changed(self, job: TrackedJob, hosts: Iterable[str] = ()) -> None:
        """Have the job stored soon, and those hosts looked at again for it."""
        self._unsaved[job] = None
        for name in hosts:
            self._on_host.setdefault(name, {})[job] = None
            self._stale.add(name)

    def end(self, job: TrackedJob, end: float, state: str, now: float) -> None:
        job.facts, job.kept_until = replace(job.facts, end=end, state=state), max(now, end) + KEPT_SECONDS
        job.devices = {at: each._replace(until=min(each.until or end, end)) for at, each in job.devices.items()}
        if job.is_scheduled:
            job.drop_later_findings()
        self.changed(job, {host for host, _ in job.devices})

    def running_under(self, scheduler: str) -> list[TrackedJob]:
        return [job for job in self.jobs.values() if job.facts.end is None and job.facts.scheduler == scheduler]

    def end_unlisted(self, scheduler: str, now: float, listed: Container[str] = ()) -> None:
        """End the jobs that their scheduler no longer lists. How they ended is not known."""
        for job in self.running_under(scheduler):
            if job.facts.key not in listed:
                self.end(job, max(job.facts.start, job.counted_until), "UNKNOWN", now)

    def look(self, view: FleetView, *, heard: Container[str]) -> Steps[None]:
        """Bring the jobs up to date with a view. `heard` has the schedulers that have been read since the start."""
        now = view.time
        self._meter.advance(now)
        for job in self.jobs.values():
            if job.facts.end is None and (job.facts.scheduler in heard if job.is_scheduled else job.shown):
                job.allocated += job.seats * max(0.0, now - job.counted_until)
                job.counted_until = now
        views, stale, self._stale = {}, self._stale, set()
        for host in view.hosts:
            views[host.id] = host
            if self._views.get(host.id) is not host or (stale and host.key.name in stale):
                self._note_seats(host, view.time)
                yield
                yield from self._note_findings(host, view)
        for number in self._views.keys() - views.keys():
            self._reseat(self._views[number], {}, now)
            self._meter.seat(number, ())
            self._stalled.pop(number, None)
        self._views = views
        while self._superseded:
            early, job = self._superseded.popitem()
            if not early.seats:
                self._absorb(early, job)
        self._meter.read(view, dict(self._stalls()))
        if self._restored and now >= self._started + _UNSEEN_SECONDS:
            self._restored = {}
        for job in [each for each in self.jobs.values() if not each.shown and now >= each.kept_until]:
            self._let_go(job, now)
            yield

    def _stalls(self) -> Iterator[tuple[int, float]]:
        """Yield the row of each card in a stall, with its start. A stall is of one model, as one federator sees it."""
        stalls = {
            (job, host.via, finding.identity.model): finding.since
            for host in self._stalled.values()
            for finding in host.open_findings
            if finding.kind == STALLED
            for job in self.holding(host, [finding.card])
        }
        names = {name for job, _, _ in stalls for name, _ in job.devices}
        for host in (each for each in self._views.values() if each.name in names) if stalls else ():
            for device, row in zip(host.devices, host.rows["device"].tolist(), strict=True):
                for job in self.holding(host, [device.card]):
                    if since := stalls.get((job, host.via, device.identity.model)):
                        yield row, since

    def lose_sight(self) -> None:
        self._meter.lose_sight()

    def take_changes(self, now: float, *, everything: bool) -> Steps[list[Write]]:
        if everything or now >= self._save_at:
            self._save_at = now + SAVE_SECONDS
            self._unsaved.update(dict.fromkeys(job for job in self.jobs.values() if job.facts.end is None))
        while self._unsaved:
            job, _ = self._unsaved.popitem()
            self._changes[job.facts.key] = JOBS.put(job.facts.key, self.record_of(job))
            yield
        taken, self._changes = self._changes, {}
        return list(taken.values())

    def _let_go(self, job: TrackedJob, now: float) -> None:
        if job.facts.end is not None:
            if not job.seats:
                self._changes[job.facts.key] = JOBS.put(job.facts.key, self.record_of(job), job.facts.end)
                self._remove(job)
        elif not job.is_scheduled and (not job.seats or now >= job.counted_until + _UNSEEN_SECONDS):
            self.end(job, job.counted_until, ENDED, now)

    def _remove(self, job: TrackedJob) -> None:
        del self.jobs[job.facts.key]
        if self._latest.get(job.facts.workload) is job:
            del self._latest[job.facts.workload]
        self._unsaved.pop(job, None)
        self._meter.close(job.slot)
        for name in {*job.facts.hosts, *(host for host, _ in job.devices)} & self._on_host.keys():
            self._on_host[name].pop(job, None)
            if not self._on_host[name]:
                del self._on_host[name]

    def _note_seats(self, host: HostView, now: float) -> None:
        old = self._seats.get(host.id, {})
        seats: _Seats = {}
        measured: list[Seat] = []
        for device, row in zip(host.devices, host.rows["device"].tolist(), strict=True):
            restored = self._restored.pop(device.card, ())
            if device.state in PRESENT:
                jobs = {job: each for each in device.workloads if (job := self._job_of(each, host, now))}
                for job, workload in jobs.items():
                    seats[job, device.card] = True
                    measured.append(Seat(job.slot, row, len(jobs)))
                    if job in restored or (job, device.card) in old:
                        job.follow(device.card, host.name)
                    if job.hold(host.name, device, now, assumed=workload.assumed):
                        self._on_host.setdefault(host.name, {})[job] = self._unsaved[job] = None
                for job in (each for each in restored if each not in jobs and not each.is_scheduled):
                    job.release(host.name, device.card, job.counted_until)
            else:  # its view has no workloads, but nobody has seen them leave
                for job in (*restored, *(job for job, card in old if card == device.card)):
                    if job.facts.end is None and (job.is_scheduled or device.state == "unknown"):
                        seats[job, device.card] = False
        self._reseat(host, seats, now)
        self._meter.seat(host.id, measured)

    def _note_findings(self, host: HostView, view: FleetView) -> Steps[None]:
        checks = view.config.checks
        self._stalled.pop(host.id, None)
        if any(each.kind == STALLED for each in host.findings):
            self._stalled[host.id] = host
        if blind := tuple({each.check: 0 for each in host.blind if checks[each.check].severity == "critical"}):
            for job in {job for job, _ in self._seats.get(host.id, ())}:
                job.note("blind", blind)
        for number, finding in enumerate(host.findings, 1):
            for job in self._on_host.get(host.name, ()):
                if job.consider(finding, host):
                    self.changed(job)
            if number % _FINDINGS_AT_ONCE == 0:
                yield

    def _reseat(self, host: HostView, seats: _Seats, now: float) -> None:
        old = self._seats.pop(host.id, {})
        if seats:
            self._seats[host.id] = seats
        for sign, some in ((-1, old), (1, seats)):
            for (job, _), shown in some.items():
                job.seats, job.shown = job.seats + sign, job.shown + sign * shown
        labelled = {job for job, card in seats if (at := job.devices.get((host.name, card))) and not at.assumed}
        for job, card in old.keys() - seats.keys():
            if job in labelled and (at := job.devices.get((host.name, card))) and at.assumed:
                del job.devices[host.name, card]  # the exporter has since named its real cards
            elif not job.is_scheduled:
                job.release(host.name, card, now)

    def _job_of(self, workload: Workload, host: HostView, now: float) -> TrackedJob | None:
        """Find or start a workload's job. Returns None for a label that has outlasted a scheduler's job."""
        name = name_of(workload, host)
        job = self._latest.get(name)
        if workload.run and workload.hpc_job:
            job = self.running_as(name)
        elif job and job.facts.end is not None and (workload.run or now <= job.facts.end + LATE_SECONDS):
            job.facts, job.counted_until, job.kept_until = replace(job.facts, end=None, state=RUNNING), now, 0
        elif not job or job.facts.end is not None:
            job = self.add(first_record(workload, name, host, now))
        if job and (workload.run or workload.owner):
            job.note("aliases", (str(workload), workload.pod) if workload.pod else ())
            if (early := self.running_as(name_of(workload._replace(run="", owner=""), host))) and early is not job:
                self._superseded[early] = job
        return job

    def _absorb(self, early: TrackedJob, job: TrackedJob) -> None:
        """Merge into a job the label that passed for a job of its own until its scheduler was heard."""
        self._meter.add(job.slot, self._meter.usage(early.slot, early.allocated))
        job.allocated += early.allocated
        job.findings = early.findings | job.findings
        if not job.is_scheduled:
            job.facts = replace(job.facts, start=min(job.facts.start, early.facts.start))
        self._remove(early)
        self._changes[early.facts.key] = JOBS.put(early.facts.key, None)
        self.changed(job)

    def holding(self, host: HostView, cards: Collection[str]) -> Iterator[TrackedJob]:
        return (job for job, card in self._seats.get(host.id, ()) if card in cards)
