"""Hosts that have departed are on disk only, and come back with all that was known of them."""

import asyncio
import time
from contextlib import closing

import pytest

from federator.core.departures import LINGER_SECONDS, PATIENCE_SECONDS
from federator.core.inventory.clues import Clues, clues_to
from federator.relabel.shards import Shard
from federator.steps import finish
from federator.store import archive
from federator.store.archive import Archive, read_hosts
from federator.store.database import Database
from federator.store.persister import Persister
from federator.system.errors import Guard
from tests.support.service import becomes, eventually, one_job, running
from tests.support.site import FakeClock, gpus

FAULTS = ["device_lost c", "error_code a 79"]
WORN = gpus("a", "b", XID={"a": 79, "b": 0})


def depart(fleet, **labels):
    """n1 loses one card, has a fault on another, and leaves."""
    fleet.scrape(gpus(*"abc", XID=0), **labels).keep(30, WORN, **labels)
    assert fleet.findings() == FAULTS
    fleet.remove().wait(900).wait(300).wait(LINGER_SECONDS).wait(0)
    assert list(fleet.fleet.hosts) == []
    return fleet


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize(("page", "address"), [(WORN, "n1:9400"), (WORN, "n2:9400"), (None, "n1:9400")], ids=range(3))
def test_a_host_returns_by_its_name_or_by_its_cards(site, page, address, restart):
    fleet = depart(site())
    assert list((fleet.restart() if restart else fleet).fleet.hosts) == []
    assert fleet.scrape(page, address).findings() == FAULTS
    assert (fleet.events().count("added"), fleet.restart().findings()) == (1, FAULTS)


def test_a_card_of_a_departed_host_brings_its_fault_to_another(site):
    fleet = depart(site()).scrape(gpus(*"xyz"), "n2:9400").restart().scrape(gpus(*"xyza"), "n2:9400")
    assert (fleet.findings(), fleet.events()[-1]) == (["error_code a 79"], "moved")
    assert fleet.wait(300).wait(300).wait(0).restart().scrape(gpus("b")).findings() == ["device_lost c", FAULTS[1]]


def test_after_thirty_days_its_faults_end_and_its_row_goes(site):
    fleet = depart(site()).restart().wait(30 * 86400).restart()
    assert sorted(fleet.events()[-2:]) == ["unwatched device_lost", "unwatched error_code"]
    assert ({row.table for row in fleet.database.load()}, bool(fleet.fleet.departures)) == ({"events"}, False)


def test_a_slow_disk_delays_only_the_host_that_returns_and_not_for_long(site):
    fleet = depart(site())
    fleet._attend_to_departed = lambda: None
    fleet.scrape(gpus("x"), "n2:9400")
    assert (fleet.states(), fleet.fleet.departures.wanted) == ({"x": "ok"}, {})
    assert fleet.scrape(WORN).wait(PATIENCE_SECONDS - 1).states() == {"x": "ok"}
    assert fleet.wait(1).states() == {"a": "ok", "b": "ok", "x": "ok"}
    ids = list(fleet.fleet.departures.wanted)
    finish(fleet.fleet.take_back(ids, read_hosts(fleet.database, ids)))
    assert (fleet.keep(10, WORN).states()["a"], fleet.findings(), len(fleet.hosts())) == ("degraded", FAULTS[1:], 2)


async def test_a_read_that_fails_is_tried_again(site, monkeypatch, caplog):
    monkeypatch.setattr(archive, "_RETRY_SECONDS", 0.01)
    fleet = depart(site())
    fleet._attend_to_departed = lambda: None
    keeper = Archive(fleet.fleet, Persister(fleet.fleet.journal, fleet.database, ""))
    fleet.database._connection.execute("ALTER TABLE hosts RENAME TO aside")
    fleet.scrape(WORN)
    task = asyncio.create_task(keeper.run(Guard(), None))
    await eventually(lambda: "departed hosts cannot be recalled" in caplog.text)
    await keeper._persister.read(lambda file: file._connection.execute("ALTER TABLE aside RENAME TO hosts").fetchall())
    await becomes(fleet.findings, FAULTS)
    task.cancel()
    await keeper._persister.read(lambda _: [])  # no thread is left with the file


def test_a_host_that_the_file_has_lost_is_learned_anew_at_once(site):
    fleet = depart(site())
    fleet.database._connection.execute("DELETE FROM hosts")
    assert (fleet.scrape(gpus("a")).states(), bool(fleet.fleet.departures)) == ({"a": "ok"}, False)


@pytest.mark.parametrize("disk", ["none", "read-only", "good"])
async def test_a_host_leaves_memory_only_once_it_is_on_disk(site, disk):
    fleet = site()
    fleet._attend_to_departed = lambda: None
    fleet.scrape(gpus("a")).save()
    fleet.database._connection.execute(f"PRAGMA query_only = {disk == 'read-only'}")
    fleet.remove().wait(900).wait(300).wait(LINGER_SECONDS)
    await Archive(fleet.fleet, Persister(fleet.fleet.journal, None if disk == "none" else fleet.database, "")).tidy()
    assert len(list(fleet.fleet.retired())) == (disk != "good")


def test_clues_lead_to_every_host_that_has_them_and_to_no_other():
    clues, ids = Clues(), [f"{number:016x}" for number in range(3000)]
    own = {each: clues_to([f"n{each}", "shared"]) for each in ids}
    for each in ids:
        clues.add(each, own[each])
    assert [clues.remove(ids[0], own[ids[0]]), clues.remove(ids[1], None), clues.remove(ids[0], None)] == [1, 1, 0]
    assert [list(clues.hosts(clues_to([f"n{each}"]))) for each in ids] == [[], [], *([each] for each in ids[2:])]
    assert list(clues.hosts(clues_to(["shared", "other"]))) == ids[2:]


@pytest.fixture
def departed(site, tmp_path, monkeypatch):
    """A directory whose fleet.db has n1, which left an hour ago."""
    monkeypatch.setattr(FakeClock, "time", time.time() - 3600)
    depart(site(), rack="r1").database.close()
    return tmp_path


async def test_the_service_recalls_a_host_for_its_cards(departed, exporter):
    async with running(departed, one_job((await exporter(WORN)).address)) as service:
        await becomes(lambda: [len(each.findings) for each in service.service.state.fleet.served()], [2])


@pytest.mark.parametrize("which", [{"host": "N1.example"}, {"match": '{rack="r1"}'}, {"match": '{rack!="r2"}'}])
async def test_the_report_and_the_commands_reach_a_host_on_disk(departed, which):
    async def open_faults(service):
        return [each["open"] for each in (await service.json("/api/v1/report/faults"))["by_card"]]

    async with running(departed, one_job()) as service:
        assert (await open_faults(service), list(service.service.state.fleet.hosts)) == ([1, 1], [])
        planned = {**which, "for": "1h", "reason": "new cards"}
        assert len((await service.change("/api/v1/maintenance/start", planned))["started"]) == 1
    async with running(departed, one_job()) as service:
        (forgotten,) = (await service.change("/api/v1/forget", which))["forgotten"]
        assert (forgotten["host"], len(forgotten["findings"]), await open_faults(service)) == ("n1", 2, [0, 0])
    with closing(Database(departed / "data")) as file:
        assert "hosts" not in {row.table for row in file.load()}


async def test_a_shard_drops_a_departed_host_that_is_now_anothers(departed):
    other = next(each for each in (Shard(0, 2), Shard(1, 2)) if not each.owns("n1"))
    async with running(departed, one_job(), shard=other) as service:
        await becomes(lambda: bool(service.service.state.fleet.departures), False)
        await becomes(lambda: list(service.service.state.fleet.hosts), [])
