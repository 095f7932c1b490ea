"""A year of autoscaling, jobs and events leaves memory flat, and fleet.db under the size that the manual states."""

import gc
import re
import sqlite3
from asyncio import AbstractEventLoop
from collections import Counter, deque
from functools import _lru_cache_wrapper
from itertools import product
from types import FunctionType, ModuleType

import numpy as np

from federator.core import events
from federator.model.changes import TABLES
from federator.model.schedulers import SchedulerNode
from federator.store import database
from tests.support.jobs import JobSite
from tests.support.shared import ROOT

ROUNDS, DAYS_A_ROUND = 73, 5
SCALE = 2000  # the limits on history are this many times smaller, so that they are reached in the first half year
CONFIG = "scrape_configs: [{job_name: j}]\ninflux: {retire_after: 1m}\nslurm:\n"


def page(host, xid=0, pod=""):
    labels = (
        f'gpu="{n}",UUID="GPU-{host:08x}-90ab-4cde-8f01-23456789abc{n}",pci_bus_id="00000000:{n + 1}B:00.0",'
        f'modelName="NVIDIA H100 80GB HBM3",DCGM_FI_DRIVER_VERSION="550.90.07"'
        + (f',namespace="ml",pod="{pod}",container="main"' if pod else "")
        for n in range(8)
    )
    fields = {"GPU_TEMP": 50, "GPU_UTIL": 90, "POWER_USAGE": 500, "FB_USED": 70_000, "ECC_DBE_VOL_TOTAL": 0}
    return "".join(
        f"DCGM_FI_DEV_{name}{{{own}}} {value}\n"
        for n, own in enumerate(labels)
        for name, value in {**fields, "XID_ERRORS": 0 if n else xid}.items()
    )


class Autoscaled(JobSite):
    """Each round has a Slurm node, a Kubernetes node and a host that pushes. No name or card is used twice."""

    def __init__(self, directory):
        super().__init__(directory, CONFIG)
        self.scrape(page(0), "steady:9400").save()
        self.database._connection.execute("PRAGMA synchronous = OFF")

    def round(self, number):
        slurm, pods = f"slurm-{number:03}", f"k8s-{number:03}"
        self.nodes, self.queue = {slurm: SchedulerNode(slurm, devices=8)}, {}
        self.push(f"GaudiMon,oam_id=0,serial=AN{number:08} pwr=1", f"gaudi-{number:03}")
        for xid, other in ((0, 0), (79, 13)):
            self.scrape(page(2 * number, xid), f"{slurm}:9400")
            self.scrape(page(2 * number + 1, other, f"train-{number:03}"), f"{pods}:9400")
            self.scrape(page(0, other, f"serve-{number:03}-{xid}"), "steady:9400")
            (self.finish(number) if xid else self.submit(number, **{slurm: range(8)})).refresh()
            self.wait(30)
        self.plan(60, slurm)
        for name in (slurm, pods):
            self.remove(f"{name}:9400")
        for seconds in (600, 900, 900, DAYS_A_ROUND * 86400 - 2460):
            self.wait(seconds)
        self.forget(slurm)  # its card is faulty, so it is kept until then
        self.federate("accel_finding")
        self.save()


def census(root):
    """By type, the objects that can be reached from it, and the entries in them. Caches with a limit are left out."""
    found, seen, waiting = Counter(), set(), [root]
    while waiting:
        each = waiting.pop()
        is_ours = not isinstance(each, type | ModuleType | FunctionType | sqlite3.Connection | AbstractEventLoop)
        is_bounded = isinstance(each, _lru_cache_wrapper) and each.cache_info().maxsize
        if id(each) in seen or is_bounded or not is_ours:
            continue
        seen.add(id(each))
        if isinstance(each, np.ndarray):
            found["array cells"] += each.size
        elif isinstance(each, dict | list | set | tuple | deque | bytearray):
            found["entries"] += len(each)
        if not isinstance(each, int | float | str):  # equal ones are shared by chance; what holds them is counted
            found[type(each).__name__] += 1
        waiting += gc.get_referents(each)
    return found


def bytes_a_row(ask, table):
    """In the file, with its indexes and the room that pages have to spare."""
    ask("VACUUM")
    (before,), rows = ask("PRAGMA page_count").fetchone(), ask(f"SELECT * FROM {table}").fetchall()
    for copy, (key, record, time) in product(range(20), rows):
        ask(f"INSERT INTO {table} VALUES (?, ?, ?)", (f"{key}{copy:02}", record, time))
    return (ask("PRAGMA page_count").fetchone()[0] - before) * ask("PRAGMA page_size").fetchone()[0] / (20 * len(rows))


def test_a_year_costs_nothing(tmp_path, monkeypatch):
    full = dict.fromkeys(("findings", "jobs", "charts", "ledger"), database.HISTORY_KEPT)
    full |= {"events": 2 * events.EVENTS_KEPT, "hosts": 10_000}
    monkeypatch.setattr(database, "HISTORY_KEPT", database.HISTORY_KEPT // SCALE)
    monkeypatch.setattr(events, "EVENTS_KEPT", events.EVENTS_KEPT // SCALE)
    site, looks = Autoscaled(tmp_path), []
    ask = site.database._connection.execute
    for number in range(1, ROUNDS + 1):
        site.round(number)
        if number in (ROUNDS // 2, ROUNDS):
            rows = {
                table: ask(f"SELECT count(*) FROM {table}").fetchone()[0] for table in (each.name for each in TABLES)
            }
            looks.append((census(site), rows))
    (memory_before, rows_before), (memory, rows) = looks
    assert (site.failures, len(list(site.fleet.served()))) == ([], 1)
    assert rows == rows_before
    # Whatever grows gains at least one with each round. Fewer than that are equal values that were shared by chance.
    assert {kind: more for kind, more in (memory - memory_before).items() if more > ROUNDS // 4} == {}
    size = sum(bytes_a_row(ask, table) * count for table, count in full.items())
    stated = re.search(r"`fleet.db` stays under (\d+) MB", (ROOT / "docs/guides/operations.md").read_text())
    assert size < int(stated[1]) * 1e6
    site.database.close()
