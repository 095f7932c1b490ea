"""Sets the clock of a Python process that has this folder on its PYTHONPATH.

Stored data has absolute times, and some of it ages out by design: a departed host is forgotten after 30 days, which no
setting changes. So the tests open it at a fixed time after it was written, whatever today's date is.

The file that $CLOCK_FILE names holds two doubles. The first is added to the date. The second is time that has been
skipped, which the monotonic clock also counts. Only a recording skips time, to play half an hour in under a minute.
"""

import mmap
import os
import time
from pathlib import Path

with Path(os.environ["CLOCK_FILE"]).open("rb") as _file:
    _seconds = memoryview(mmap.mmap(_file.fileno(), 0, access=mmap.ACCESS_READ)).cast("d")
_time, _monotonic = time.time, time.monotonic

time.time = lambda: _time() + _seconds[0] + _seconds[1]
time.time_ns = lambda: int(time.time() * 1e9)
time.monotonic = lambda: _monotonic() + _seconds[1]
