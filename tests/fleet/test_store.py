"""The inventory on disk."""

import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from federator.core.findings import journal
from federator.store import database, persister
from federator.store.database import Database
from federator.store.rows import Row, stored_in
from tests.support.service import becomes, one_job, running
from tests.support.site import ADMIN, gpus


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
        (lambda path: path.write_bytes(path.read_bytes().replace(b"devices", b"device\xff")), "is damaged"),
        (lambda path: execute(path, "PRAGMA user_version = 3").close(), "has schema version 3"),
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
    stored = stored_in(Database(tmp_path / "data").load())
    assert (len(stored.hosts[0].devices), len(stored.events)) == (201, 201)


async def test_what_waits_for_a_full_disk_is_bounded_and_what_is_left_out_is_counted(site, monkeypatch):
    monkeypatch.setattr(journal, "UNSAVED_KEPT", 3)
    fleet = site()
    notes, saver = fleet.fleet.journal, persister.Persister(fleet.fleet.journal, fleet.database, "")
    notes.store("jobs", "early", "running")
    await saver.save()
    fleet.database._connection.execute("PRAGMA query_only = 1")
    notes.store("jobs", "early", "ended", 0)
    notes.store("jobs", "late", "running")
    for number in range(1, 10):
        notes.store("jobs", str(number), "ended", number)
        fleet.scrape(gpus(f"a{number}"), f"n{number}:9400").remove(f"n{number}:9400")
        fleet.fleet.forget(fleet.fleet.view().hosts, (), ADMIN)
        await saver.save()
    assert ([key for _, key in notes.unsaved.records], notes.unsaved.hosts) == (["early", "late", *"789"], {})
    assert (len(notes.unsaved.findings), notes.dropped) == (3, 12)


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
    writer.save([Row("senders", "a", "{}")])
    held = spoil(writer)
    with pytest.raises(database.StoreError, match=remedy) as caught:
        writer.save([Row("senders", "b", "{}")])
    writer.close()
    assert isinstance(caught.value, database.RefusedError) == refused, held


WRITER = """
import sys, pathlib
from federator.store.database import Database
from federator.store.rows import Row
database = Database(pathlib.Path(sys.argv[1]))
database.load()
print(flush=True)
for number in range(100_000):
    database.save([Row("hosts", f"h{n}", f"{number} {'x' * 2000}") for n in range(300)])
"""


def test_kill_9_at_any_moment_leaves_a_file_that_opens_on_a_whole_save(tmp_path):
    for pause in (0, 0.003, 0.01, 0.05, 0.113, 0.17, 0.3):
        with subprocess.Popen([sys.executable, "-c", WRITER, tmp_path], stdout=subprocess.PIPE) as writer:
            writer.stdout.readline()
            time.sleep(pause)
            writer.kill()
        reader = Database(tmp_path)
        hosts = reader.load()
        reader.close()
        assert (len(hosts), len({host.record for host in hosts})) in ((0, 0), (300, 1))
    assert hosts


def test_the_history_of_findings_is_bounded_and_spares_those_in_use(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "HISTORY_KEPT", 4)
    writer = Database(tmp_path)
    writer.save([Row("findings", "open", "{}"), *(Row("findings", str(time), "{}", time) for time in range(9))])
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
