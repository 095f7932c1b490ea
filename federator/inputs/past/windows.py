"""Read a store window by window, so that memory does not grow with the period.

A long period is read at one value a step. The store itself counts the changes and the samples within each step, and
where those or the values tell of an event, that target's raw samples are read too.
"""

import math
from collections.abc import AsyncIterator, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from federator.inputs.origins import HostNames
from federator.inputs.past import left_out, queries, sheets
from federator.inputs.past.replies import Samples, TooMuchError
from federator.inputs.past.series import LabelSets, Origin, Series, by_origin, matchers_around, matchers_of
from federator.inputs.past.sheets import Coarse, Flags, Grid, Sheet
from federator.inputs.past.store import Store, together
from federator.inputs.past.survey import Survey, next_data

COARSE_STEP = 300.0
_MOST_SCRAPES_READ_RAW = 2000
_POINTS_A_WINDOW = 600_000
_FIRST_STEPS, _MOST_STEPS = 12, 576
_NODE_NAMES = "node_uname_info"


class Window(NamedTuple):
    end: float
    sheets: list[Sheet]
    own_pods: set[str]  # the exporters' own, as `up` names them


def step_for(found: Survey, until: float, asked: float | None) -> float:
    """The step of the read, or 0 if every sample is to be read."""
    if asked is None and (until - found.first.after) / found.interval <= _MOST_SCRAPES_READ_RAW:
        return 0
    step = COARSE_STEP if asked is None else math.ceil(asked)
    return step if step > 2 * found.interval else 0


class Reader:
    def __init__(self, store: Store, found: Survey, since: float, until: float, step: float) -> None:
        self._store = store
        self._found = found
        self._metrics = found.metrics
        self._since, self._until, self._step = since, until, step
        self._hosts = HostNames()
        self._targets: set[Origin] = set()  # those of devices that the last window showed, if only by their `up`
        self._ever_shown: set[Origin] = set()
        # Of the window that is being read:
        self._own_pods: set[str] = set()
        self._points = 0
        # A slow series must have a sample before a stretch begins.
        self._lead = max(2 * found.interval, min(COARSE_STEP, 20 * found.interval))

    async def windows(self) -> AsyncIterator[Window]:
        """Raises UnreadableError."""
        unit = self._step or math.ceil(self._found.interval)
        start, steps, most = (self._found.first.after - 1) // unit * unit, _FIRST_STEPS, _MOST_STEPS
        while start < self._until:
            steps, self._points = min(steps, math.ceil((self._until - start) / unit)), 0
            try:
                window = await self._read(start, start + steps * unit)
            except TooMuchError:
                if steps == 1:
                    raise
                steps = most = steps // 2
                continue
            self._store.note_progress()
            yield window
            room = _POINTS_A_WINDOW * (window.end - start) / unit / max(self._points, 1)
            start, steps = window.end, max(1, min(int(room), 4 * steps, most))
            if not self._targets:
                if not (later := await next_data(self._store, self._metrics, self._found.match, start, self._until)):
                    return
                start, steps = max(start, (later.after - 1) // unit * unit), min(_FIRST_STEPS, most)

    async def never_shown(self, end: float) -> list[str]:
        """The targets that may have cards, and have shown none up to that time."""
        return await left_out.never_shown(self._store, self._found, self._ever_shown, end - self._lead, end)

    async def _read(self, start: float, end: float) -> Window:
        sets, metrics, self._own_pods = LabelSets(self._metrics), self._metrics, set()
        wanted = [(name, each) for name in sorted(metrics.of_devices) for each in self._found.match.written]
        series = await self._fetch(sets, wanted, start, end)
        targets = self._targets | {each.of.origin for each in series}
        self._ever_shown |= targets
        companions = await self._companions(sets, start, end)
        groups = ((["up"], targets | companions), (sorted(metrics.of_hosts), companions))
        for names, origins in groups:
            more = [(name, [each]) for name in names for each in matchers_around(origins)]
            series += [each for each in await self._fetch(sets, more, start, end) if each.of.origin in origins]
            wanted += more
        if self._step:
            end, found = await self._thinned(sets, by_origin(series), wanted, start, end)
        else:
            found = [self._raw_sheet(own, start, end) for own in by_origin(series).values()]
        for each in sets.known.values():
            each.host = self._hosts.of(each.labels)
        self._targets = targets.intersection(each.of.origin for each in series)
        return Window(min(end, self._until), found, self._own_pods)

    async def _fetch(
        self, sets: LabelSets, wanted: Iterable[tuple[str, list[str]]], start: float, end: float, counting: str = ""
    ) -> list[Series]:
        """A coarse read has one more step on each side, against which the first and the last are compared."""

        async def one(metric: str, matchers: list[str]) -> list[Series]:
            selector, step = queries.selector([metric], *matchers), self._step
            if step:
                expression = (counting or "last_over_time({})").format(f"{selector}[{step:g}s]")
                found = await self._store.steps(expression, start, end + step, step)
            else:
                found = await self._store.raw(selector, start - self._lead, end + self._found.interval)
            self._points += sum(len(each.times) for each in found)
            return sets.series(found if counting else self._chosen(found), metric)

        return [each for found in await together(one(*each) for each in wanted) for each in found]

    async def _companions(self, sets: LabelSets, start: float, end: float) -> set[Origin]:
        """Learn the hosts' names, and return the likes of node_exporter on the hosts that have devices."""
        of_devices, others = list(sets.known.values()), []
        if of_devices and self._metrics.of_hosts:
            found = await self._store.series(queries.selector([*self._metrics.of_hosts, _NODE_NAMES]), start, end)
            others = list({sets.of(each) for each in found})
        self._hosts.learn(each.labels for each in (*of_devices, *others))
        hosts = {self._hosts.of(each.labels) for each in of_devices}
        return {each.origin for each in others if self._hosts.of(each.labels) in hosts}

    async def _thinned(
        self,
        sets: LabelSets,
        series: dict[Origin, list[Series]],
        wanted: Sequence[tuple[str, list[str]]],
        start: float,
        end: float,
    ) -> tuple[float, list[Sheet]]:
        """The window's sheets, with its end, which is earlier if it has very many events."""
        grid, metrics = Grid(start, self._step, round((end - start) / self._step) + 2), self._metrics

        async def counted(names: Collection[str], how: str) -> dict[Origin, list[Series]]:
            return by_origin(await self._fetch(sets, [each for each in wanted if each[0] in names], start, end, how))

        changes = await counted(metrics.watched, "changes({}) > 0")
        counts = await counted(metrics.counted, "count_over_time({})")
        coarse = {origin: Coarse(own, counts.get(origin, ()), grid) for origin, own in series.items()}
        at_the_edge = (grid.times - grid.step < self._since) | (grid.times >= self._until)
        eventful = {
            origin: at_the_edge | each.eventful(metrics.watched, changes.get(origin, ()))
            for origin, each in coarse.items()
        }
        points = np.zeros(grid.size)
        for origin, flags in eventful.items():
            points += flags * len({(each.metric, each.of.subject) for each in series[origin]})
        affordable = np.cumsum(points[1:-1]) * grid.step / self._found.interval <= 2 * _POINTS_A_WINDOW
        end = start + max(1, int(affordable.sum())) * grid.step
        inside = (grid.times > start) & (grid.times <= end)
        raw = await together(
            self._refined(sets, origin, start + (run.start - 1) * grid.step, start + (run.stop - 1) * grid.step)
            for origin, flags in eventful.items()
            for run in _runs(inside & flags)
        )
        quiet = (sheet for origin, each in coarse.items() for sheet in each.sheets(_runs(inside & ~eventful[origin])))
        return end, [*quiet, *filter(None, raw)]

    async def _refined(self, sets: LabelSets, origin: Origin, start: float, end: float) -> Sheet | None:
        selector = queries.selector([*self._metrics.of_devices, *self._metrics.of_hosts, "up"], *matchers_of(origin))
        found = await self._store.raw(selector, start - self._lead, end + self._found.interval)
        self._points += sum(len(each.times) for each in found)
        own = by_origin(sets.series(self._chosen(found))).get(origin)
        return self._raw_sheet(own, start, end) if own else None

    def _chosen(self, found: Iterable[Samples]) -> Iterator[Samples]:
        """Where the match may be what hides a target's series, a good scrape must not pass for a blank page."""
        match = self._found.match
        for each in found:
            if (name := each.labels.get("__name__")) == "up":
                self._own_pods.add(each.labels.get("pod", ""))
            if name == "up" and not match.takes_whole(each.labels):
                if (failed := each.values == 0).any():
                    yield Samples(each.labels, each.times[failed], each.values[failed])
            elif name not in self._metrics.of_devices or match.takes(each.labels):
                yield each

    def _raw_sheet(self, series: Sequence[Series], start: float, end: float) -> Sheet:
        return sheets.of_raw(series, max(start, self._since - 0.001), min(end, self._until), self._found.interval)


def _runs(flags: Flags) -> Iterator[slice]:
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)
    return (slice(*each) for each in edges.tolist())
