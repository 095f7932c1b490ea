"""Takes a look at the running federator."""

import re
from collections.abc import Sequence
from pathlib import Path
from urllib.error import HTTPError

import psutil

from benchmarks.soak.judge import Look, Usage
from benchmarks.soak.timetable import Moment
from tools import peers

_UNFIT = 409


def vitals(directory: Path) -> tuple[float, float, float]:
    """Its number of tasks, and its event loop's longest pause by the clock and in CPU time."""
    tasks, pause, held = map(float, (directory / "vitals").read_text().split())
    return tasks, pause, held


def look(moment: Moment, process: psutil.Process, address: str, directory: Path, stormy: Sequence[str]) -> Look:
    """Blocks. Raises OSError."""
    usage = Usage(process.memory_info().rss / 1e6, vitals(directory)[0], process.num_fds())
    metrics = peers.get(f"http://{address}/metrics").decode()

    def total(name: str) -> float:
        if not (values := re.findall(rf"(?m)^federator_{name}\{{.*\}} (\S+)$", metrics)):
            raise OSError(f"/metrics has no federator_{name}")
        return sum(map(float, values))

    queue = (total(f"remote_write_{name}") for name in ("pending_samples", "queue_bytes", "dropped_samples_total"))
    unfit = sum(_is_unfit(address, host) for host in stormy) / len(stormy)
    return Look(moment, usage, unfit, *queue, bool(total("actions_failing")))


def _is_unfit(address: str, host: str) -> bool:
    try:
        peers.get(f"http://{address}/api/v1/gate?host={host}&unknown=pass")
    except HTTPError as error:
        error.close()
        if error.code == _UNFIT:
            return True
        raise
    return False
