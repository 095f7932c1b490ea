"""Hosts that have departed take little room, and come back with all that was known of them."""

import time
from contextlib import closing

import pytest

from federator.core import departed as departures
from federator.model.changes import HOSTS
from federator.relabel.shards import Shard
from federator.steps import finish
from federator.store.database import Database
from tests.support.service import becomes, one_job, running
from tests.support.site import FakeClock, gpus

FAULTS = ["device_lost c", "error_code a 79"]
WORN = gpus("a", "b", XID={"a": 79, "b": 0})


def depart(fleet, **labels):
    """n1 loses one card, has a fault on another, and leaves."""
    fleet.scrape(gpus(*"abc", XID=0), **labels).keep(30, WORN, **labels)
    assert fleet.findings() == FAULTS
    fleet.remove().wait(900).wait(300)
    assert (len(fleet.fleet._fleet.inventory.hosts), retired(fleet)) == (0, ["n1"])
    return fleet


def retired(fleet):
    return [each.name for each in finish(fleet.fleet.retired())]


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize(("page", "address"), [(WORN, "n1:9400"), (WORN, "n2:9400"), (None, "n1:9400")], ids=range(3))
def test_a_host_returns_by_its_name_or_by_its_cards(site, page, address, restart):
    fleet = depart(site())
    assert (fleet.restart() if restart else fleet).scrape(page, address).findings() == FAULTS
    assert (fleet.events().count("added"), fleet.restart().findings(), retired(fleet)) == (1, FAULTS, [])


def test_a_card_of_a_departed_host_brings_its_fault_to_another(site):
    fleet = depart(site()).scrape(gpus(*"xyz"), "n2:9400").restart().scrape(gpus(*"xyza"), "n2:9400")
    assert (fleet.findings(), fleet.events()[-1]) == (["error_code a 79"], "moved")
    assert fleet.wait(300).wait(300).wait(0).restart().scrape(gpus("b")).findings() == ["device_lost c", FAULTS[1]]


@pytest.mark.parametrize("restart", [False, True])
def test_only_the_latest_healthy_hosts_are_kept_and_every_faulty_one(site, monkeypatch, restart):
    monkeypatch.setattr(departures, "RECENT_HOSTS", 2)
    fleet = depart(site())
    for name in "wxyz":
        fleet.scrape(gpus(f"a{name}", f"b{name}"), f"{name}:9400").remove(f"{name}:9400").wait(900).wait(300)
    assert retired(fleet.restart() if restart else fleet) == ["n1", "y", "z"]
    assert fleet.keep(30, gpus("az"), "z:9400").findings() == ["device_lost bz"]
    assert retired(fleet.wait(31 * 86400)) == ["n1"]
    assert sorted(each.host.key.name for each in fleet.save().stored()[HOSTS].values()) == ["n1", "z"]
    assert set(FAULTS) < set(fleet.scrape(WORN).findings())


@pytest.fixture
def departed(site, tmp_path, monkeypatch):
    """A directory whose fleet.db has n1, which left an hour ago."""
    monkeypatch.setattr(FakeClock, "time", time.time() - 3600)
    depart(site(), rack="r1").save().database.close()
    return tmp_path


def stored_hosts(directory):
    with closing(Database(directory / "data")) as file:
        return len(file.load()[HOSTS])


async def test_the_service_knows_a_host_by_its_cards(departed, exporter):
    async with running(departed, one_job((await exporter(WORN)).address)) as service:
        await becomes(lambda: [len(each.findings) for each in service.service.state.fleet.served()], [2])


@pytest.mark.parametrize("which", [{"host": "N1.example"}, {"match": '{rack="r1"}'}, {"match": '{rack!="r2"}'}])
async def test_the_report_and_the_commands_reach_a_departed_host(departed, which):
    async def open_faults(service):
        return [each["open"] for each in (await service.json("/api/v1/report/faults"))["by_card"]]

    async with running(departed, one_job()) as service:
        assert await open_faults(service) == [1]  # its two findings are one incident
        planned = {**which, "for": "1h", "reason": "new cards"}
        assert len((await service.change("/api/v1/maintenance/start", planned))["started"]) == 1
    async with running(departed, one_job()) as service:
        (forgotten,) = (await service.change("/api/v1/forget", which))["forgotten"]
        assert (forgotten["host"], len(forgotten["findings"]), await open_faults(service)) == ("n1", 2, [0])
    assert stored_hosts(departed) == 0


@pytest.mark.parametrize("number", [0, 1])
async def test_a_shard_drops_a_departed_host_that_is_now_anothers(departed, number):
    async with running(departed, one_job(), shard=Shard(number, 2)):
        pass
    assert stored_hosts(departed) == Shard(number, 2).owns("n1")
