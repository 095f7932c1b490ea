"""Several federators: shards, and a central one above them."""

import asyncio
from collections import Counter

import pytest

from federator.lab.faults import Fault
from federator.lab.fleet import Fleet, FleetSpec
from federator.lab.server import Lab
from federator.relabel.shards import Shard, shard_of
from federator.system.listening import Endpoint
from tests.support.commands import run
from tests.support.exposition import labels_of, types
from tests.support.service import becomes, one_job, running
from tests.support.site import gpus

HOSTS = [f"node-{n}" for n in range(6000)]


def test_hosts_spread_evenly_and_one_more_shard_moves_only_its_own_share():
    before, after = ([shard_of(host, total) for host in HOSTS] for total in (5, 6))
    assert all(900 < count < 1100 for count in Counter(after).values())
    assert {new for old, new in zip(before, after, strict=True) if old != new} == {5}


def test_a_hosts_shard_is_the_same_in_every_release():
    assert [shard_of(host, 7) for host in HOSTS[:8]] == [1, 3, 0, 6, 2, 1, 5, 5]


def test_the_shard_can_come_from_a_statefulsets_ordinal():
    assert Shard.parse("auto/3", "federator-2.monitoring.svc") == Shard.parse("2/3", "any") == (2, 3)


@pytest.mark.parametrize(
    ("text", "message"), [("3/3", "count from 0"), ("1", "such as 0/3"), ("auto/3", "ordinal"), ("0/0", "no shard")]
)
def test_a_bad_shard_says_why(text, message):
    with pytest.raises(ValueError, match=message):
        Shard.parse(text, "laptop")


@pytest.fixture
async def lab(stack, tmp_path):
    spec = FleetSpec(dcgm=6, job_seconds=0, interval=3600, collect_seconds=0)
    return await stack.enter_async_context(Lab(Fleet(spec), tmp_path / "lab", Endpoint("127.0.0.1", 0)))


def lab_config(lab):
    return (
        lab.config_path.read_text().replace("files: [", f"files: [{lab.config_path.parent}/")
        + "fleet: {lost_after: 0s}\n"
    )


def central_config(*sites):
    keys = {"honor_labels": True, "metrics_path": "/federate"}
    return (
        one_job(*(site.address for site in sites), **keys).replace("job_name: j", "job_name: sites")
        + "fleet: {down_after: 0s}\n"
    )


async def test_three_shards_serve_exactly_what_one_federator_does_directly_and_through_a_central_one(
    lab, stack, tmp_path
):
    def start(name, config, shard=None):
        return stack.enter_async_context(running(tmp_path / name, config, shard=shard))

    async def label_sets(service, match='{job!="sites"}'):
        return list(await service.series(match, without=()))

    whole = await start("whole", lab_config(lab))
    shards = [await start(f"shard{n}", lab_config(lab), Shard(n, 3)) for n in range(3)]
    central = await start("central", central_config(*shards))
    expected, parts = sorted(await label_sets(whole)), [await label_sets(each) for each in shards]
    assert all(parts)
    assert sorted(key for part in parts for key in part) == expected == sorted(await label_sets(central))
    assert {key.split("{")[0].split("_")[0] for key in await label_sets(central, '{job="sites"}')} == {"up", "scrape"}
    assert types(await central.federate()) == types(await whole.federate())
    listed = [address for each in shards for address in await each.listed()]
    assert sorted(listed) == await whole.listed()
    ours, theirs = [await each.json("/api/v1/fleet?links=true") for each in (central, whole)]
    assert ours["totals"] == theirs["totals"] | {"blind": []}

    def outline(host):
        devices = [{key: value for key, value in each.items() if key != "readings"} for each in host["devices"]]
        return (
            host["host"],
            host["labels"],
            devices,
            [sorted(each["readings"].keys() - {"allocated"}) for each in host["devices"]],
            len(host["links"]),
        )

    assert list(map(outline, ours["hosts"])) == list(map(outline, theirs["hosts"]))


async def test_a_central_federator_shows_a_sites_findings_and_its_devices_are_unknown_while_it_is_down(
    lab, stack, tmp_path
):
    async with running(tmp_path / "site", lab_config(lab)) as site:
        await lab.set_fault(Fault("device_lost", "gpu-02", 3))
        await site.scrape_again()
        await site.scrape_again()
        central = await stack.enter_async_context(running(tmp_path / "central", central_config(site)))
        status, output, _ = await asyncio.to_thread(run, "status", "--url", central.address)
        assert (status, output.split(":")[0]) == (1, "87 of 88 devices on 14 hosts")
        assert "device 3, bus 00000000:5D:00.0" in output
    await central.scrape_again()
    page = await central.federate()
    assert Counter(each["state"] for each in labels_of(page, "accel_device_state")) == {"unknown": 87, "lost": 1}
    assert {each["finding"] for each in labels_of(page, "accel_finding")} == {"exporter_down", "device_lost"}
    fleet = await central.json("/api/v1/fleet")
    assert (fleet["totals"]["devices"], site.address in fleet["hosts"][0]["note"]) == (0, True)


async def test_two_replicas_of_a_site_count_once_at_the_centre_also_when_one_is_down(exporter, stack, tmp_path):
    config = one_job((await exporter(gpus("a"))).address)
    one = await stack.enter_async_context(running(tmp_path / "one", config))
    async with running(tmp_path / "two", config) as two:
        central = await stack.enter_async_context(running(tmp_path / "central", central_config(one, two)))
        assert (await central.json("/api/v1/fleet"))["totals"]["expected"] == 1
    await central.scrape_again()
    assert [each["state"] for each in labels_of(await central.federate(), "accel_device_state")] == ["ok"]


async def test_a_host_that_moves_to_another_shard_is_dropped_with_no_finding(lab, tmp_path):
    async with running(tmp_path, lab_config(lab)):
        pass
    async with running(tmp_path, lab_config(lab), shard=Shard(1, 2)) as service:
        fleet = await service.json("/api/v1/fleet")
        assert 0 < len(fleet["hosts"]) < 14
        assert {shard_of(each["host"], 2) for each in fleet["hosts"]} == {1}
        await becomes(lambda: service.federate("accel_finding"), "")
