"""Find out what a store holds, and when, before any long read."""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from federator.config.fleet import FleetConfig
from federator.config.profile import Profile
from federator.formats.text import first_few
from federator.inputs.past import metrics, queries
from federator.inputs.past.match import Match
from federator.inputs.past.metrics import Metrics
from federator.inputs.past.replies import TooMuchError, UnreadableError
from federator.inputs.past.sheets import interval_of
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
    matchers: list[str]  # that found it


class Survey(NamedTuple):
    metrics: Metrics
    match: Match
    first: Sighting
    interval: float  # between scrapes
    jobs_with_own_pods: frozenset[str]  # their `pod` is the exporter's, and a workload's is in `exported_pod`


async def survey(
    store: Store, config: FleetConfig, profiles: Sequence[Profile], match: Match, since: float, until: float
) -> Survey:
    """Raises UnreadableError."""
    names = await store.label_values("__name__", "", since, until)
    dialects = metrics.dialects_among(profiles, names)
    if not (own := [each for each in dialects if each.device]):
        raise _no_dialect(profiles, names)
    adds = await _added_labels(store, own, names, since, until)
    chosen = metrics.choose(config, dialects, names, adds)
    if not (first := await next_data(store, chosen, match, since, until)):
        among = f" with the labels {{{match.text}}}; check --match" if match.text else "; check --since and --until"
        raise NothingFoundError(f"in that time it has no series of {first_few(sorted(chosen.of_devices), 3)}{among}")
    commonest = queries.selector([max(sorted(first.series), key=first.series.__getitem__)], *first.matchers)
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


async def next_data(store: Store, chosen: Metrics, match: Match, start: float, until: float) -> Sighting | None:
    """The first data of any chosen device between the times."""
    found = [await _first_of(store, chosen, each, start, until) for each in match.written]
    return min(filter(None, found), key=lambda each: each.after, default=None)


async def _first_of(store: Store, chosen: Metrics, matchers: list[str], start: float, until: float) -> Sighting | None:
    """Skip empty time by the store's index, which costs it little, and then look at the samples."""
    selector = queries.selector(chosen.of_devices, *matchers)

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
            return Sighting(min(float(each.times[0]) for each in counts) - step, series, matchers)
        start = end
    return None


async def _interval(store: Store, selector: str, start: float) -> float:
    for span in (2 * _PROBE_STEP, 3600, 86400):
        try:
            found = await store.raw(selector, start, start + span)
        except TooMuchError:
            break
        if interval := interval_of(each.times for each in found if len(each.times) > 2):
            return interval
    return _USUAL_INTERVAL
