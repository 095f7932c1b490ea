"""Read a store and judge what it holds. The next window is fetched while the last is judged."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple

from federator.audit.judge import Judge
from federator.audit.spans import Span
from federator.config.jobs import Config
from federator.inputs.past.match import Match
from federator.inputs.past.playback import Playback
from federator.inputs.past.replies import UnreadableError
from federator.inputs.past.store import Store
from federator.inputs.past.survey import NothingFoundError, survey
from federator.inputs.past.windows import Reader, Window, step_for
from federator.store.database import Database
from federator.system.turns import paced


class Request(NamedTuple):
    config: Config
    period: Span
    match: Match = Match()
    step: float | None = None  # with None, it suits the period
    data_dir: Path | None = None


class Plan(NamedTuple):
    """What a read will take, if the fleet stays the size that it has at the start."""

    start: float
    series: int
    samples: float  # that the store goes through
    sent: float  # those that it sends


class Outcome(NamedTuple):
    judge: Judge
    asked: Span
    interval: float
    step: float  # 0 if every sample was read
    problems: list[str]  # why it is incomplete
    never_shown: list[str]  # by `instance`


async def audit(
    store: Store, request: Request, planned: Callable[[Plan], None], reached: Callable[[float], None]
) -> Outcome:
    """Raises UnreadableError if no device could be judged. After a later failure or a cancellation it is incomplete."""
    config, (since, until) = request.config, request.period
    found = await survey(store, config.fleet, config.profiles, request.match, since, until)
    step, series, seconds = step_for(found, until, request.step), found.first.series, until - found.first.after
    # The store goes through a series again to count its changes, or its samples.
    again = (found.metrics.watched, found.metrics.counted) if step else ()
    scanned = sum(count * (1 + sum(name in each for each in again)) for name, count in series.items())
    sent = sum(series.values()) * seconds / (step or found.interval)
    planned(Plan(found.first.after, sum(series.values()), scanned * seconds / found.interval, sent))
    judge = Judge(config.fleet, step or found.interval, keeps_writes=bool(request.data_dir))
    reader, playback, problems, silent = Reader(store, found, since, until, step), Playback(config, found, step), [], []
    with ExitStack() as stack:
        database = stack.enter_context(closing(Database(request.data_dir))) if request.data_dir else None

        async def take(window: Window) -> None:
            await paced(judge.take(await paced(playback.moments(window))))
            if database and judge.tally.hosts:
                database.save(judge.take_writes())
            reached(window.end)

        try:
            await _each_window(reader.windows(), take)
            silent = await reader.never_shown(judge.core.now)
        except (UnreadableError, asyncio.CancelledError) as error:
            if not judge.tally.hosts:
                raise
            problems.append(f"the store could not be read further: {error}" if str(error) else "it was interrupted")
        if not judge.tally.hosts:
            raise NothingFoundError("its series have an exporter's names, but show no device; check their labels")
        judge.finish()
        if database:
            database.save(judge.take_writes())
    if judge.failure:
        problems.append(f"federator failed on {judge.failure.place} ({judge.failure.error!r}); please report this")
    return Outcome(judge, request.period, found.interval, step, problems, silent)


async def _each_window(windows: AsyncIterator[Window], take: Callable[[Window], Awaitable[None]]) -> None:
    async def fetch() -> Window | None:
        return await anext(windows, None)

    coming = asyncio.create_task(fetch())
    try:
        while window := await coming:
            coming = asyncio.create_task(fetch())
            await take(window)
    finally:
        coming.cancel()
        await asyncio.gather(coming, return_exceptions=True)
