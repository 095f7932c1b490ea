"""The clock that a federator under test is given. shifted/sitecustomize.py says why, and applies it."""

import struct
import time

from tests.release.harness import HERE


class Clock:
    def __init__(self, directory, start):
        self._path = directory / "clock"
        self._shift, self._skipped = start - time.time(), 0
        self._path.write_bytes(struct.pack("dd", self._shift, 0))
        self.environment = {"PYTHONPATH": str(HERE / "shifted"), "CLOCK_FILE": str(self._path)}

    def now(self):
        return time.time() + self._shift + self._skipped

    def skip(self, seconds):
        self._skipped += seconds
        with self._path.open("r+b") as file:  # in place, because the process has the file mapped
            file.write(struct.pack("dd", self._shift, self._skipped))
