"""Turn windows of a store into the core's inputs, in the order of their times.

A target is listed for as long as the store has samples of it, if only of its `up`. So a hole in the store and a new
address are what a change of discovery is to the service: time that is unseen, and no fault.
"""

from collections.abc import Iterator
from operator import itemgetter
from typing import NamedTuple

from federator.config.jobs import Config, Job, make_job
from federator.config.model import GlobalConfig, ScrapeConfig
from federator.inputs.past.series import LabelSet, Origin
from federator.inputs.past.sheets import Sheet
from federator.inputs.past.survey import Survey
from federator.inputs.past.targets import PastTarget
from federator.inputs.past.windows import Window
from federator.model.inputs import Gap, Input, Observation, Observed, RemoveTarget
from federator.profiles.rows import first
from federator.steps import Steps

_MISSED_SCRAPES = 2.5  # with no sample for so many intervals, a target has gone
_SLOW_INTERVAL = 150.0  # taken for a target whose own has not shown yet
_LONGEST_TICK = 15.0  # pages that come within a tick share a step of the core, and the time of the last
_FAILED = "the store has up 0 for it"


class Moment(NamedTuple):
    time: float
    inputs: list[Input]


class _Event(NamedTuple):
    time: float
    target: PastTarget
    observation: Observation | None  # None when the target has gone


class _Scrape(NamedTuple):
    time: float
    earliest: float  # that it can really have been
    target: PastTarget | None  # None for one that had no series, and so says only where it was made
    observation: Observation


class Playback:
    def __init__(self, config: Config, found: Survey, step: float) -> None:
        self._config = config
        self._found = found
        self._step = step
        self._jobs: dict[str, Job] = {}
        self._targets: dict[Origin, dict[tuple[str, bool], PastTarget]] = {}
        self._listed: set[int] = set()  # the keys of the targets that the core knows of

    def moments(self, window: Window) -> Steps[list[Moment]]:
        sheets: dict[Origin, list[Sheet]] = {origin: [] for origin in self._targets}
        for sheet in window.sheets:
            sheets.setdefault(sheet.origin, []).append(sheet)
        events: list[_Event] = []
        for origin, its_sheets in sheets.items():
            scrapes: list[_Scrape] = []
            for sheet in sorted(its_sheets, key=lambda each: each.times[:1].tolist()):
                for number, scrape in enumerate(self._scrapes(sheet, window)):
                    scrapes.append(scrape)
                    if not number % 16:
                        yield
            events += self._story(origin, sorted(scrapes, key=itemgetter(0)), window.end)
        return self._in_ticks(sorted(events, key=itemgetter(0)))

    def _scrapes(self, sheet: Sheet, window: Window) -> Iterator[_Scrape]:
        """One origin may hold several hosts, or the copy that a federator has made of its series."""
        groups: dict[tuple[str, bool], list[int]] = {}
        for number, (_, each) in enumerate(sheet.rows):
            groups.setdefault((each.host, "host" in each.labels), []).append(number)
        known = self._targets.setdefault(sheet.origin, {})
        for key, numbers in groups.items():
            rows = [sheet.rows[each] for each in numbers]
            target = known[key] = known.get(key) or self._new_target(rows[0][1])
            target.interval = sheet.interval or target.interval or max(self._found.interval, _SLOW_INTERVAL)
            own_pods = None if rows[0][1].labels.get("job") in self._found.jobs_with_own_pods else window.own_pods
            for page in target.observations(rows, sheet.times, sheet.values[numbers], own_pods):
                yield _Scrape(page.time, page.time - sheet.step, target, page)
        for time in sheet.failed.tolist():
            yield _Scrape(time, time - sheet.step, None, Observation(time=time, error=_FAILED))
        for time in sheet.blank.tolist():
            yield _Scrape(time, time - sheet.step, None, Observation(time=time, blank=True))

    def _new_target(self, like: LabelSet) -> PastTarget:
        """The store's series are relabelled already, so a job of the config gives only what is federator's own."""
        if (name := first(like.labels, ("job",)) or "store") not in self._jobs:
            own = next((each.config for each in self._config.jobs if each.name == name), ScrapeConfig(job_name="store"))
            keys = {"job_name": name, "profile": own.profile, "expected_devices": own.expected_devices}
            plain = ScrapeConfig(job_name="store").model_copy(update=keys)
            self._jobs[name] = make_job(plain, GlobalConfig(), self._config.profiles)
        return PastTarget(self._jobs[name], like, self._found.metrics.target_labels)

    def _story(self, origin: Origin, scrapes: list[_Scrape], end: float) -> Iterator[_Event]:
        """Give each of an origin's scrapes to its targets, and add the moments at which those went."""
        known = self._targets[origin]
        for time, earliest, shown, observation in scrapes:
            for target in [shown] if shown else self._behind(list(known.values())):
                if target.last_heard and earliest > self._gone_after(target):
                    yield self._leave(target)
                if shown:
                    target.last_page = time
                if shown or target.last_heard:
                    target.last_heard = time
                    yield _Event(time, target, observation)
        for key, target in list(known.items()):
            if target.last_heard and end > self._gone_after(target):
                yield self._leave(target)
            if not target.last_heard:
                del known[key]
        if not known:
            del self._targets[origin]

    def _behind(self, targets: list[PastTarget]) -> list[PastTarget]:
        """Those that a failed scrape is of. An address may have been another host's before."""
        latest = max((each.last_page for each in targets), default=0)
        return [each for each in targets if each.last_page >= latest - _MISSED_SCRAPES * each.interval]

    def _gone_after(self, target: PastTarget) -> float:
        return target.last_heard + self._step + _MISSED_SCRAPES * target.interval

    def _leave(self, target: PastTarget) -> _Event:
        time, target.last_heard = target.last_heard + target.interval, 0
        return _Event(time, target, None)

    def _in_ticks(self, events: list[_Event]) -> list[Moment]:
        moments: dict[float, Moment] = {}
        tick = min(self._found.interval, _LONGEST_TICK)
        for time, target, observation in events:
            inputs = known.inputs if (known := moments.get(time // tick)) else []
            moments[time // tick] = Moment(time, inputs)
            if observation is None:
                inputs.append(RemoveTarget(target.info.key))
                self._listed.discard(target.info.key)
                continue
            if target.info.key not in self._listed:
                inputs += [target.info] if self._listed else [Gap(), target.info]
                self._listed.add(target.info.key)
            inputs.append(Observed(target.info.key, observation))
        return list(moments.values())
