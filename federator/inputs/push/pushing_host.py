"""One host that pushes."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from xxhash import xxh3_128_intdigest

from federator.config.jobs import Job
from federator.config.profile import Profile
from federator.formats.exposition import PageError
from federator.formats.line_protocol import Point, Tags
from federator.formats.units import format_duration
from federator.inputs.intake import Intake
from federator.inputs.pages import build_pushed_cache
from federator.inputs.target_state import TargetState
from federator.model.inputs import UNPROVEN, Observation, Silence
from federator.profiles.rows import first
from federator.relabel.rules import relabel
from federator.relabel.targets import Target
from federator.series.binding import count_added
from federator.series.layout import Snapshot
from federator.series.pushed import PushedSeries, series_name
from federator.series.report import Report
from federator.steps import Steps

MAX_PUSHED_FIELDS = 200_000  # for one host, before relabelling. A higher sample_limit raises it.
_PARTS_SECONDS = 5.0  # the parts of one flush follow each other within Telegraf's timeout


def pushed_target(job: Job, host: str) -> Target:
    labels = {"host": host, "instance": host, "job": job.name}
    key = xxh3_128_intdigest(ascii(("pushed", labels)).encode())
    return Target(key, job.name, labels, True, "", host, "", (), job.targets.interval, 0)


@lru_cache(maxsize=1024)
def _profile_of(job: Job, measurement: str) -> Profile | None:
    return next((profile for profile in job.profiles if measurement in profile.pushed.identity), None)


@lru_cache(maxsize=4096)
def _proves_presence(profile: Profile, measurement: str, field: str) -> bool:
    name = series_name(measurement, field).removeprefix(profile.prefix)
    return any(selector.matches_name(name) for selector in profile.pushed.presence)


def _identity(job: Job, point: Point) -> Sequence[str] | None:
    profile = _profile_of(job, point.measurement)
    return profile.pushed.identity[point.measurement] if profile else None


def merge_point(series: PushedSeries, job: Job, point: Point, stamp: int, now: float) -> bool:
    """False if newer values had already arrived for all of its fields."""
    return series.merge(point, _identity(job, point), stamp, now)


def _index(job: Job, measurement: str, tags: Tags, field: str = "value") -> str:
    """Of the device that a point is about, as the job's rules leave it."""
    profile, labels = _profile_of(job, measurement), {**dict(tags), "__name__": series_name(measurement, field)}
    relabel(labels, job.series.rules.written)
    return first(labels, profile.device.index) if profile and profile.device else ""


def _proven(job: Job, point: Point) -> str:
    """The index of the device that the point proves to be present, if any."""
    profile = _profile_of(job, point.measurement)
    proofs = (field for field in point.fields if profile and _proves_presence(profile, point.measurement, field))
    field = next(proofs, None)
    return "" if field is None else _index(job, point.measurement, point.tags, field)


def _collections(job: Job, points: Iterable[Point]) -> Iterator[list[Point]]:
    """A flush holds several collections. Each must pass the checks, or the next would hide a spike."""
    current: list[Point] = []
    seen: set[object] = set()
    for point in points:
        if (identity := _identity(job, point)) is not None:
            key = (point.measurement, *(tag for tag in point.tags if tag[0] in identity), next(iter(point.fields)))
            if key in seen:
                yield current
                current, seen = [], set()
            seen.add(key)
        current.append(point)
    yield current


class PushingHost(TargetState):
    __slots__ = (
        "_anonymous_at",
        "_began",
        "_behind",
        "_first_proof",
        "_newest",
        "_passed_over",
        "_proofs",
        "_series",
        "heard",
        "stale",
    )

    def __init__(self, job: Job, host: str, intake: Intake, now: float) -> None:
        super().__init__(job, pushed_target(job, host), intake)
        self.heard = now
        self._series = PushedSeries()
        self._anonymous_at = -math.inf  # when a push with no credential last came
        self._newest = -(2**63)  # of its timestamps
        self._behind: tuple[float, float] | None = None  # since when they have been older, and by what offset
        self._passed_over: dict[str, float] = {}  # by index, since when only its siblings have proved to be present
        self._first_proof = self._began = math.inf

    def set_job(self, job: Job) -> None:
        super().set_job(job)
        self.stale = True  # the layout was made under other settings
        self._proofs: dict[str, float] = {}  # by index, when each device last proved to be present

    @property
    def due(self) -> float:
        """When something next expires."""
        silent = math.inf if self.up is False and not self._series else self.heard
        return min(self._series.oldest, silent) + self.job.targets.interval

    def resume(self, time: float) -> None:
        """After a restart a known host is up, with no samples, until its time runs out."""
        self._publish(Report(True, 0, 0, 0, 0, 0, 0, 0), time, None)
        self.started = 0.0  # it is shown as the last push, and there has been none

    def take(self, points: Sequence[Point], now: float, time: float, *, anonymous: bool) -> Steps[list[Point]]:
        """Gives the points that there was no room for. `time` stands in for a missing timestamp."""
        refused: list[Point] = []
        before, self.heard, self._began = self.heard, now, min(self._began, now)
        if anonymous:
            self._anonymous_at = now
        unstamped = int(time * 1e9)
        newest = max(unstamped if point.timestamp is None else point.timestamp for point in points)
        self._follow_clock(newest, now)
        for collection in _collections(self.job, points):
            proving: dict[str, int] = {}
            fresh = False
            for point in collection:
                if not self._has_room(point):
                    refused.append(point)
                    yield
                    continue
                stamp = unstamped if point.timestamp is None else point.timestamp
                taken = merge_point(self._series, self.job, point, stamp, now)
                if index := _proven(self.job, point):
                    proving[index], fresh = stamp, fresh or taken
                yield
            for index, stamp in proving.items() if fresh else ():  # a batch that was held up proves nothing
                # The sender's clock says how old the collection is, within the bounds of our own.
                self._proofs[index] = max(before, now - (newest - stamp) / 1e9, self._proofs.get(index, 0))
                self._first_proof = min(self._first_proof, now)
                self._passed_over.pop(index, None)
            yield from self.publish(time)
        return refused

    @property
    def field_limit(self) -> int:
        return max(MAX_PUSHED_FIELDS, self.job.config.sample_limit)

    def _has_room(self, point: Point) -> bool:
        """Known fields go on being updated at the limit."""
        room = self.field_limit - len(self._series)
        return len(point.fields) <= room or self._series.growth(point, _identity(self.job, point)) <= max(room, 0)

    def _follow_clock(self, newest: int, now: float) -> None:
        """Old timestamps that keep pace with our clock are no backlog: the sender's clock was set back."""
        if newest >= self._newest:
            self._newest, self._behind = newest, None
        elif self._behind is None or abs(newest / 1e9 - now - self._behind[1]) > _PARTS_SECONDS:
            self._behind = now, newest / 1e9 - now
        elif now >= self._behind[0] + 3 * _PARTS_SECONDS:
            self._series.forget_timestamps()
            self._newest, self._behind = newest, None

    def drop_device(self, index: str) -> Steps[None]:
        """Or its lingering fields would bring a forgotten card back."""
        self._series.drop(lambda measurement, tags: _index(self.job, measurement, tags) == index)
        self._proofs.pop(index, None)
        if self.up:
            yield from self.publish(self.started)

    def expire(self, now: float) -> Steps[None]:
        ttl = self.job.targets.interval
        self._series.expire(now - ttl)
        if self.heard + ttl > now:
            yield from self.publish(self.started)
        else:
            self._proofs, self._first_proof, self._began = {}, math.inf, math.inf
            error = f"nothing was pushed within the ttl of {format_duration(ttl)}; check Telegraf on the host"
            pushed = self.started
            self.fail(
                error,
                Report(False, 0, 0, 0, 0, 0, 0, 0),
                self._intake.clock.system(),
                excused=self._intake.overload.active,
            )
            self.started = pushed

    def publish(self, time: float) -> Steps[None]:
        cache, added = self.cache, 0
        if cache is None or self._series.reshaped or self.stale:
            last, self.stale = None if self.stale else cache, True
            try:
                cache = yield from build_pushed_cache(self._series, last, self.job, self.target, self.report)
            except PageError as error:
                self.fail(str(error), Report(False, 0, len(self._series.values()), 0, 0, 0, 0, 0), time)
                return
            self.stale = False
            added = count_added(self.cache.binding.layout if self.cache else None, cache.binding.layout)
        binding = cache.binding
        report = Report(True, 0, binding.scraped, binding.kept, added, 0, 0, 0)
        filling = self.heard < self._began + self.job.targets.interval
        indexes = [device.index_label for bound in cache.hosts for device in bound.devices]
        self.succeed(
            cache,
            binding.snapshot(self._series.values(), time),
            report,
            self._silence(indexes, provable=bool(cache.profile and cache.profile.pushed.presence)),
            filling=filling,
            anonymous=self._series.oldest <= self._anonymous_at,  # one of its values may have yet to expire
        )

    def _publish(self, report: Report, time: float, observation: Observation | None, *pages: Snapshot) -> None:
        """A writer that has its answer expects to read what it wrote."""
        super()._publish(report, time, observation, *pages)
        self._intake.take_in([self.target.key])

    def _silence(self, indexes: Sequence[str], *, provable: bool) -> Silence | None:
        """A batch may be sent in parts, so a device is absent only once later batches lack it too."""
        newest = max(self._proofs.values(), default=0)
        if newest + self.job.targets.interval < self.heard:  # the proving reading has stopped for all alike
            self._proofs, self._passed_over, self._first_proof = {}, {}, math.inf
            return UNPROVEN if provable else None
        self._passed_over = {
            index: self._passed_over.get(index, newest) for index, time in self._proofs.items() if time < newest
        }
        wait = self._intake.fleet.config.lost_after
        absent = {
            index: self._proofs[index]
            for index, since in self._passed_over.items()
            if self._proofs[index] <= newest - wait and since <= newest - min(wait / 2, _PARTS_SECONDS)
        }
        absent |= {index: self._first_proof for index in indexes if index not in self._proofs}
        jumped = self._intake.clock.jumped  # a sender's own times leave out the clock's steps
        return Silence(newest + jumped, {index: since + jumped for index, since in absent.items()})

    def __str__(self) -> str:
        return f"host {self.target.address} of job {self.job.name}"
