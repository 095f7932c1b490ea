"""A Slurm that hangs at times, and checks each drain and undrain."""

import asyncio
import sys
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from benchmarks.soak.timetable import STORM, Timetable
from federator.lab.slurm import Cluster, Job, Node, render

_UNANSWERED_EVERY = 7  # updates
_NOTICED = STORM[4:]  # by then every stormy card has shown a fatal XID


class Slurm:
    def __init__(self, timetable: Timetable, nodes: Sequence[str], stormy: int, directory: Path) -> None:
        self.cap = min(stormy // 2, 5)
        self.drained: dict[str, str] = {}  # each with its reason
        self.drains: Counter[int] = Counter()  # by cycle
        self.undrains = self.most_drained = self.answered = self.hung = self.hanging = 0
        self.faults: list[str] = []
        self._timetable, self._nodes, self._stormy = timetable, nodes, nodes[:stormy]
        self._socket = directory / "slurm.socket"
        self._starts: dict[int, int] = {}  # by cycle, when its jobs started
        self.prefix = [sys.executable, "-I", "-S", str(Path(__file__).with_name("slurm_command.py")), str(self._socket)]

    async def start(self) -> asyncio.Server:
        return await asyncio.start_unix_server(self._answer, self._socket)

    async def _answer(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError, asyncio.CancelledError):
            words = (await reader.readline()).decode().removesuffix("\n").split("\0")
            if words[0] and (reply := self.reply(words)) is not None:
                self.answered += 1
                writer.write(reply.encode())
            elif words[0]:
                self.hung, self.hanging = self.hung + 1, self.hanging + 1
                await reader.read()  # until federator ends the command
                self.hanging -= 1
        writer.close()

    def reply(self, words: Sequence[str]) -> str | None:
        """None for a command that hangs. Some updates take effect first."""
        if self._timetable.now().slurm_hangs:
            return None
        if words[:2] != ["scontrol", "update"]:
            return render(self._cluster(), words)
        keys = dict(word.split("=", 1) for word in words[2:])
        self._update(keys["NodeName"], keys["State"], keys.get("Reason", "").strip('"'))
        return "" if (self.drains.total() + self.undrains) % _UNANSWERED_EVERY != 2 else None

    def _update(self, node: str, state: str, reason: str) -> None:
        now, fault = self._timetable.now(), ""
        if state == "DRAIN" and node not in self.drained:
            self.drained[node] = reason
            self.drains[now.cycle] += 1
            self.most_drained = max(self.most_drained, len(self.drained))
            if node not in self._stormy:
                fault = "it is healthy"
            elif len(self.drained) > self.cap:
                fault = f"max_hosts is {self.cap}, and that many were out"
        elif state == "UNDRAIN" and node in self.drained:
            del self.drained[node]
            self.undrains += 1
            fault = "it is not repaired" if now.step in _NOTICED else ""
        else:
            fault = "that was not called for"
        if fault:
            self.faults.append(f"{node} was set to {state} in cycle {now.cycle + 1}, though {fault}")

    def _cluster(self) -> Cluster:
        """Each stormy node runs a new job in each cycle, and the one before has failed."""
        cycle, count = self._timetable.now().cycle + 1, len(self._stormy)
        start = self._starts.setdefault(cycle, int(time.time()))
        runs = [(cycle, "RUNNING", 0), *([(cycle - 1, "FAILED", start)] if cycle - 1 in self._starts else [])]
        jobs = [
            Job(run * count + n + 1, state=state, start=self._starts[run], end=end, devices={node: range(8)})
            for run, state, end in runs
            for n, node in enumerate(self._stormy)
        ]
        nodes = [
            Node(name, name, flags=["DRAIN"] if name in self.drained else [], reason=self.drained.get(name, ""))
            for name in self._nodes
        ]
        return Cluster(nodes, jobs)
