"""The inventory on disk."""

import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from federator.model.changes import EVENTS, FINDINGS, HOSTS, JOBS, PROGRESS, PUSHING_HOSTS, TABLES
from federator.store import database, persister
from federator.store.database import Database
from tests.support.service import becomes, one_job, running
from tests.support.site import gpus


def execute(path, script):
    connection = sqlite3.connect(path)
    connection.executescript(script)
    return connection


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_bytes(b"not a database" * 100), "is damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:5000]), "is damaged"),
        (lambda path: execute(path, "UPDATE hosts SET record = '{}'").close(), "is damaged"),
        (lambda path: path.write_bytes(path.read_bytes().replace(b"cards", b"card\xff")), "is damaged"),
        (lambda path: execute(path, "PRAGMA user_version = 4").close(), "has schema version 4"),
        (lambda path: execute(path, "PRAGMA user_version = 0").close(), "another program's database"),
        (lambda path: execute(path, "BEGIN EXCLUSIVE"), "is locked by another program"),
        (lambda path: (other := Database(path.parent), other.load()), "in use by another federator"),
    ],
    ids=range(8),
)
async def test_a_file_that_cannot_be_used_is_never_overwritten(exporter, tmp_path, monkeypatch, caplog, spoil, message):
    monkeypatch.setattr(database, "LOCK_SECONDS", 0.1)
    node, path = await exporter(gpus("a")), tmp_path / "data/fleet.db"
    async with running(tmp_path, one_job(node.address)):
        pass
    held = spoil(path)
    before, node.page = path.read_bytes(), gpus("a", "b")
    async with running(tmp_path, one_job(node.address)) as service:
        fleet = await service.json("/api/v1/fleet")
        assert (fleet["totals"]["devices"], await service.metric("federator_inventory_up")) == (2, 0)
    assert (message in fleet["problems"][0], "then restart federator" in caplog.text) == (True, True), held
    assert path.read_bytes() == before


async def test_it_writes_only_on_change(exporter, federator):
    node = await exporter(gpus("a", ECC=0))
    service = await federator(one_job(node.address))
    await becomes(lambda: service.metric("federator_inventory_writes_total"), 1)
    for page in (gpus("a", TEMP=60, ECC=0), gpus("a", ECC=0, DEV_MEM_CLOCK=5), gpus("a", ECC=0)):
        node.page = page
        await service.scrape_again()
        await service.service.state.persister.save()
    assert await service.metric("federator_inventory_writes_total") == 1


async def test_on_a_full_disk_serving_goes_on_and_the_writes_catch_up(exporter, tmp_path, monkeypatch):
    monkeypatch.setattr(persister, "SAVE_SECONDS", 0.05)
    node, cards = await exporter(gpus("a")), [f"a{n}" for n in range(200)]
    async with running(tmp_path, one_job(node.address)) as service:
        await becomes(lambda: service.metric("federator_inventory_writes_total"), 1)
        connection = service.service.state.persister._database._connection
        connection.execute("PRAGMA max_page_count = 1")  # SQLite then reports a full disk
        node.page = gpus("a", *cards, bus=False)
        await service.scrape_again()
        await becomes(lambda: service.metric("federator_inventory_up"), 0)
        assert await service.series("accel_host_devices") == {"accel_host_devices{vendor=nvidia}": "201"}
        assert "disk is full" in (await service.json("/api/v1/fleet"))["problems"][0]
        connection.execute("PRAGMA max_page_count = 100000")
        await becomes(lambda: service.metric("federator_inventory_up"), 1)
    stored = Database(tmp_path / "data").load()
    assert ([len(each.cards) for each in stored[HOSTS].values()], len(stored[EVENTS])) == ([201], 201)


async def test_what_waits_for_a_full_disk_is_bounded_and_what_is_left_out_is_counted(site, monkeypatch):
    monkeypatch.setattr(persister, "UNSAVED_KEPT", 3)
    fleet = site()
    saver = persister.Persister(fleet.database, "")
    fleet.on_changes = lambda changes: saver.add(changes.writes)
    saver.add([JOBS.put("early", "running")])
    await saver.save()
    fleet.database._connection.execute("PRAGMA query_only = 1")
    saver.add([JOBS.put("early", "ended", 0), JOBS.put("late", "running")])
    for number in range(1, 10):
        saver.add([JOBS.put(str(number), "ended", number)])
        fleet.scrape(gpus(f"a{number}", XID=0), f"n{number}:9400").scrape(gpus(f"a{number}", XID=79), f"n{number}:9400")
        fleet.remove(f"n{number}:9400").forget()
        await saver.save()
    waiting = {each.name: [key for table, key in saver._unsaved if table == each.name] for each in TABLES}
    assert (waiting["jobs"], waiting["hosts"], len(waiting["findings"])) == (["early", "late", *"789"], [], 3)
    assert saver.dropped == 4 * 6  # of each of the others, a job, a finding, a chart and an account


@pytest.mark.parametrize(
    ("spoil", "remedy", "refused"),
    [
        (lambda writer: execute(writer.path, "BEGIN; SELECT * FROM hosts"), "close the program that", False),
        (lambda writer: writer.path.unlink(), "was deleted, moved or replaced", False),
        # The same result code as for a file opened without write permission, which root always has.
        (lambda writer: writer._connection.execute("PRAGMA query_only = 1"), "make it writable, then restart", False),
        (lambda writer: writer.path.write_bytes(b"not a database" * 100), "is damaged", True),
    ],
    ids=range(4),
)
def test_a_failed_write_gives_the_remedy_for_its_cause(tmp_path, monkeypatch, spoil, remedy, refused):
    monkeypatch.setattr(database, "LOCK_SECONDS", 0.1)
    writer = Database(tmp_path)
    writer.save([PUSHING_HOSTS.put("a", {})])
    held = spoil(writer)
    with pytest.raises(database.StoreError, match=remedy) as caught:
        writer.save([PUSHING_HOSTS.put("b", {})])
    writer.close()
    assert isinstance(caught.value, database.RefusedError) == refused, held


WRITER = """
import sys, pathlib
from federator.store.database import Database
from federator.model.changes import PROGRESS, Progress
database = Database(pathlib.Path(sys.argv[1]))
database.load()
print(flush=True)
for number in range(100_000):
    database.save([PROGRESS.put(f"{n} {'x' * 1000}", Progress(number)) for n in range(300)])
"""


def test_kill_9_at_any_moment_leaves_a_file_that_opens_on_a_whole_save(tmp_path):
    for pause in (0, 0.003, 0.01, 0.05, 0.113, 0.17, 0.3):
        with subprocess.Popen([sys.executable, "-c", WRITER, tmp_path], stdout=subprocess.PIPE) as writer:
            writer.stdout.readline()
            time.sleep(pause)
            writer.kill()
        reader = Database(tmp_path)
        rows = reader.load()[PROGRESS]
        reader.close()
        assert (len(rows), len(set(rows.values()))) in ((0, 0), (300, 1))
    assert rows


def test_the_history_of_findings_is_bounded_and_spares_those_in_use(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "HISTORY_KEPT", 4)
    writer = Database(tmp_path)
    writer.save([FINDINGS.put("open", {}), *(FINDINGS.put(str(time), {}, time) for time in range(9))])
    writer.close()
    with closing(sqlite3.connect(writer.path)) as connection:
        assert sorted(key for (key,) in connection.execute("SELECT key FROM findings")) == [*"45678", "open"]


def test_a_kind_of_finding_that_is_not_known_harms_nothing_and_is_kept(site):
    fleet = site().scrape(gpus("a", "b")).keep(30, gpus("a")).scrape(gpus("a", XID=79)).restart()
    renamed = "UPDATE findings SET record = replace(record, 'error_code', 'from_the_future')"
    execute(fleet.database.path, renamed + "; INSERT INTO findings VALUES ('x', '{\"new\": 1}', NULL)").close()
    assert fleet.restart().keep(400, gpus("a")).restart().findings() == ["device_lost b"]
    with closing(sqlite3.connect(fleet.database.path)) as connection:
        records = [record for (record,) in connection.execute("SELECT record FROM findings WHERE time IS NULL")]
    assert (len(records), sum("from_the_future" in each for each in records)) == (3, 1)
