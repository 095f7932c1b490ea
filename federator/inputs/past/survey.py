"""Find out what a store holds, and when, before any long read."""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from federator.config.fleet import FleetConfig
from federator.config.profile import Profile
from federator.formats.selectors import Matcher
from federator.formats.text import first_few
from federator.inputs.past import metrics, queries
from federator.inputs.past.metrics import Metrics
from federator.inputs.past.replies import TooMuchError, UnreadableError
from federator.inputs.past.store import Store, together

_PROBE_SECONDS = 6 * 3600.0
_PROBE_STEP = 300.0
_USUAL_INTERVAL = 60.0


class NothingFoundError(UnreadableError):
    """The message says what was looked for."""


class Sighting(NamedTuple):
    """The first data after some moment."""

    after: float  # its first sample is within five minutes of this
    series: dict[str, int]  # by metric


class Survey(NamedTuple):
    metrics: Metrics
    match: Sequence[Matcher]
    first: Sighting
    interval: float  # between scrapes
    jobs_with_own_pods: frozenset[str]  # their `pod` is the exporter's, and a workload's is in `exported_pod`

    @property
    def selector(self) -> str:
        return queries.selector(self.metrics.of_devices, *map(queries.written, self.match))


async def survey(
    store: Store, config: FleetConfig, profiles: Sequence[Profile], match: Sequence[Matcher], since: float, until: float
) -> Survey:
    """Raises UnreadableError."""
    names = await store.label_values("__name__", "", since, until)
    dialects = metrics.dialects_among(profiles, names)
    if not (own := [each for each in dialects if each.device]):
        raise _no_dialect(profiles, names)
    adds = await _added_labels(store, own, names, since, until)
    chosen, narrowing = metrics.choose(config, dialects, names, adds), [queries.written(each) for each in match]
    if not (first := await next_data(store, queries.selector(chosen.of_devices, *narrowing), since, until)):
        among = f" with the labels {{{','.join(narrowing)}}}; check --match" if match else "; check --since and --until"
        raise NothingFoundError(f"in that time it has no series of {first_few(sorted(chosen.of_devices), 3)}{among}")
    commonest = queries.selector([max(sorted(first.series), key=first.series.__getitem__)], *narrowing)
    jobs = await store.label_values("job", queries.selector(chosen.of_devices, 'exported_pod!=""'), since, until)
    return Survey(chosen, match, first, await _interval(store, commonest, first.after), frozenset(jobs))


async def _added_labels(
    store: Store, dialects: Sequence[Profile], names: set[str], since: float, until: float
) -> dict[str, set[str]]:
    """For each metric about devices that gives no reading, the labels that it alone has."""
    ask, read = partial(store.label_values, start=since, end=until), metrics.read_by(dialects, names)
    common, jobs = [await ask(label, queries.selector(read)) if read else set() for label in ("", "job")]
    places = [
        f'{{{label}!="",{each}}}'
        for label in sorted(metrics.index_labels(dialects))
        for each in queries.in_parts("job", jobs or [""])
    ]
    indexed = set[str]().union(*await together(ask("__name__", each) for each in places))
    unread = metrics.unread(
        dialects, names, {each for each in indexed if not each.startswith("accel_") and ":" not in each}
    )
    labels = await together(ask("", queries.selector([each])) for each in unread)
    return {name: own - common for name, own in zip(unread, labels, strict=True)}


def _no_dialect(profiles: Sequence[Profile], names: set[str]) -> NothingFoundError:
    looked_for = ", ".join(sorted(each.name for each in profiles if each.device))
    remedy = "For another exporter, give its profile with --config"
    if not names:
        remedy = "Check --since, --until and --tenant"
    elif "accel_device_state" in names:
        remedy = "It has federator's accel_* series, but an audit needs the exporters' own"
    found = f"none of its {len(names):,} metrics in that time is an accelerator's"
    return NothingFoundError(f"{found}. The exporters looked for are {looked_for}. {remedy}")


async def next_data(store: Store, selector: str, start: float, until: float) -> Sighting | None:
    """Skip empty time by the store's index, which costs it little, and then look at the samples."""

    async def may_have(start: float, end: float) -> bool:
        return bool(await store.label_values("__name__", selector, start, end))

    span, step = _PROBE_SECONDS, _PROBE_STEP
    while start < until:
        if not await may_have(start, min(start + span, until)):
            if not await may_have(start, end := until):
                break
            while end - start > span:
                middle = (start + end) / 2
                start, end = (start, middle) if await may_have(start, middle) else (middle, end)
        start = start // step * step
        end = min(start + span, math.ceil(until / step) * step)
        try:
            counts = await store.steps(
                f"count by (__name__) (last_over_time({selector}[{step:g}s]))", start + step, end, step
            )
        except TooMuchError:
            if span <= step:
                raise
            span = max(1, span // step // 2) * step
            continue
        if counts:
            series = {each.labels.get("__name__", ""): int(each.values.max()) for each in counts}
            return Sighting(min(float(each.times[0]) for each in counts) - step, series)
        start = end
    return None


async def _interval(store: Store, selector: str, start: float) -> float:
    for span in (2 * _PROBE_STEP, 3600, 86400):
        try:
            found = await store.raw(selector, start, start + span)
        except TooMuchError:
            break
        if gaps := [np.diff(each.times) for each in found if len(each.times) > 2]:
            return round(max(float(np.median(np.concatenate(gaps))), 0.1), 1)
    return _USUAL_INTERVAL
