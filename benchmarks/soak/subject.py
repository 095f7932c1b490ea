"""federator with a wall clock that jumps. The file `vitals` has its number of tasks and its longest pauses.

The first is by the clock. The second counts only the loop's own CPU, and so leaves out waiting for a core.
"""

import asyncio
import time
from pathlib import Path
from typing import Any

from federator.cli import main
from federator.core.jobs import recent
from federator.service import Service
from federator.system.files import replace_file

_STEP_EVERY_SECONDS = 47
_PULSE_SECONDS = 0.02
_OFFSETS = (0, 3600, -7200, 86_400)
_real_time, _run = time.time, Service.run


def _stepped_time() -> float:
    return _real_time() + _OFFSETS[int(time.monotonic() / _STEP_EVERY_SECONDS) % len(_OFFSETS)]


async def _take_vitals(service: Service) -> None:
    await service.state.ready.wait()
    longest = held = 0.0
    while True:
        replace_file(Path("vitals"), b"%d %f %f" % (len(asyncio.all_tasks()), longest, held), 0o600)
        for _ in range(round(1 / _PULSE_SECONDS)):
            before, cpu = time.monotonic(), time.thread_time()
            await asyncio.sleep(_PULSE_SECONDS)
            longest = max(longest, time.monotonic() - before - _PULSE_SECONDS)
            held = max(held, time.thread_time() - cpu)


async def _run_counting(service: Service, *arguments: Any, **options: Any) -> None:
    counting = asyncio.create_task(_take_vitals(service))
    try:
        await _run(service, *arguments, **options)
    finally:
        counting.cancel()


time.time, Service.run = _stepped_time, _run_counting
recent.KEPT_SECONDS = 300  # at 15 minutes, the jobs that have ended would still be piling up in the second quarter
main()
