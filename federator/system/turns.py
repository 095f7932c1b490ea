"""Run long pure work on the event loop without holding it."""

import asyncio
from contextlib import suppress
from time import perf_counter

from federator.steps import Steps, T

TURN_SECONDS = 0.004
_LONGEST_TURN = 0.02


class Turn:
    """A task's time on the event loop.

    A `fair` one lasts about as long as all other tasks took together. Without that, one reader would get a thousandth
    of the time while a thousand scrapes are waiting.
    """

    __slots__ = ("_ends", "_fair")

    def __init__(self, *, fair: bool = False) -> None:
        self._ends, self._fair = perf_counter() + TURN_SECONDS, fair

    @property
    def is_over(self) -> bool:
        return perf_counter() > self._ends

    async def give_way(self) -> None:
        began = perf_counter()
        await asyncio.sleep(0)
        now = perf_counter()
        self._ends = now + (min(max(now - began, TURN_SECONDS), _LONGEST_TURN) if self._fair else TURN_SECONDS)


async def paced(steps: Steps[T], *, fair: bool = False) -> T:
    """Run the work to its end, giving other tasks a turn every few milliseconds."""
    turn = Turn(fair=fair)
    try:
        while True:
            next(steps)
            if turn.is_over:
                await turn.give_way()
    except StopIteration as end:
        result: T = end.value
        return result


async def pause(event: asyncio.Event, seconds: float) -> None:
    """Until the event is set, or the time is up.

    Not `asyncio.wait_for`, which before Python 3.12 can swallow a cancellation and so hang a shutdown.
    """
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
