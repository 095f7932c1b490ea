"""The task that keeps the ledger."""

import asyncio

from federator.core.accounting.availability import Ledger
from federator.core.fleet import Fleet
from federator.system.errors import Guard
from federator.system.turns import paced

_LOOK_SECONDS = 1.0
_STOPPED_SECONDS = 60.0  # a longer wait means that the process was stopped, and saw nothing


async def keep_ledger(ledger: Ledger, fleet: Fleet, ready: asyncio.Event, guard: Guard) -> None:
    """Until cancelled."""
    await ready.wait()
    try:
        while True:
            with guard.round_of("counting availability"):
                await paced(ledger.look(fleet.served(), fleet.clock.now()))
            asleep = fleet.clock.now()
            await asyncio.sleep(_LOOK_SECONDS)
            if fleet.clock.now() > asleep + _STOPPED_SECONDS:
                ledger.lose_sight()
    finally:
        ledger.note_running()
