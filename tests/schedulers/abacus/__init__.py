"""A made-up scheduler, whose state is a JSON file. This folder and `KIND` are all that federator knows of it."""

import asyncio
import json
import time

from federator.config.fields import File, Section
from federator.config.schedulers import SchedulerKind
from federator.model.jobs import JobId
from federator.model.schedulers import Allocation, ScheduledJob, SchedulerNode, SchedulerSnapshot


class AbacusConfig(Section):
    state_file: File | None = None


class AbacusActions(Section):
    pass


KIND = SchedulerKind("Abacus", f"{__name__}:Abacus", AbacusConfig, AbacusActions)


class Abacus:
    wanted, error = ("drain",), ""

    def __init__(self, config, actions):
        self._file = config.state_file

    async def watch_jobs(self, heard, hosts):
        while True:
            running = {}
            for number, (node, card, start) in json.loads(self._file.read_text())["jobs"].items():
                key, held = JobId("abacus", number, start), (Allocation(node, (card,), 1),)
                running[key] = ScheduledJob(key, number, "sums", "ada", "lab", "RUNNING", held)
            heard(SchedulerSnapshot(await self.nodes(fresh=True), running, last_good=time.time()))
            await asyncio.sleep(0.1)

    async def watch_nodes(self, *, dry_run):
        pass

    async def nodes(self, *, fresh):
        marks = json.loads(self._file.read_text())["marks"]
        return {name: SchedulerNode(name, devices=2, ours=frozenset(own)) for name, own in marks.items()}

    async def carry_out(self, step, node):
        state = json.loads(self._file.read_text())
        state["marks"][node.name] = [step.mark] if step.make else []
        self._file.write_text(json.dumps(state))
        return True

    async def announce(self, note, node):
        pass
