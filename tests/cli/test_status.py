"""`status` and `forget`, and the routes behind them."""

import asyncio
import json
import os
import pty
import subprocess

import pytest

from federator.lab.faults import Fault
from federator.lab.fleet import Fleet, FleetSpec
from federator.lab.server import Lab
from federator.system.listening import Endpoint
from tests.support.commands import FEDERATOR, run
from tests.support.service import becomes, one_job, running
from tests.support.site import gpus
from tools.peers import free_address

QUICK = "fleet: {lost_after: 0s, hold: 0s}\ninflux:\n"


def command(service, *arguments):
    return asyncio.to_thread(run, *arguments, "--url", service.address)


@pytest.fixture
async def two_hosts(exporter, federator):
    """n1 has lost its card b, and n2 is well."""
    nodes = [
        await exporter(gpus("a", "b", "c", UTIL=0).replace('"GPU-1a"', '"GPU-1a",pod="\x1b[2Jp"')),
        await exporter(gpus("x", UTIL=0)),
    ]
    groups = [
        {"targets": [node.address], "labels": {"host": f"n{n}", "rack": f"r{n}"}} for n, node in enumerate(nodes, 1)
    ]
    service = await federator(one_job(static_configs=json.dumps(groups)) + QUICK)
    nodes[0].page = gpus("a", "c", UTIL=0).replace('"GPU-1a"', '"GPU-1a",pod="\x1b[2Jp"')
    await service.scrape_again()
    await service.scrape_again()  # one page without the card may be a glitch
    service.nodes = nodes
    return service


async def test_247_of_248_with_the_card_named_also_after_a_restart(stack, tmp_path):
    fleet = Fleet(FleetSpec(vipu=0, dcgm=0, mlu=0, gaudi=31, all_counters=False, push_speed=4))
    lab = await stack.enter_async_context(Lab(fleet, tmp_path, Endpoint("127.0.0.1", 0)))
    config = lab.config_path.read_text() + "fleet: {lost_after: 6s}\n"
    serial = fleet.hosts["gaudi-23"].collect("-m", 0)[5].split('serial="')[1][:10]

    async def totals(service):
        found = (await service.json("/api/v1/fleet?limit=0"))["totals"]
        return found["devices"], found["findings"]["critical"]

    for restarted in (False, True):
        async with running(tmp_path, config) as service:
            pushing = asyncio.create_task(lab.run(f"http://{service.address}"))
            stack.callback(pushing.cancel)
            if not restarted:
                await becomes(lambda: totals(service), (248, 0))
                await lab.set_fault(Fault("device_lost", "gaudi-23", 5))
            await becomes(lambda: totals(service), (247, 1))
            status, output, _ = await command(service, "status")
            pushing.cancel()
        lines = output.splitlines()
        assert (status, lines[0].split(":")[0], lines[4]) == (
            1,
            "247 of 248 devices on 31 hosts",
            "gaudi-23  intel  7 of 8 devices",
        )
        assert f"device 5 (bus 0000:b4:00.0, serial {serial}) is missing" in output


async def test_status_gates_on_the_chosen_hosts(two_hosts):
    choices = [
        [],
        ["--host", "n1"],
        ["--host", "n2"],
        ["--match", '{rack="r2"}'],
        ["--host", "n3"],
        ["--match", "{rack="],
        ["--blind"],
    ]
    results = await asyncio.gather(*(command(two_hosts, "status", *each) for each in choices))
    assert [status for status, _, _ in results] == [1, 1, 0, 0, 1, 2, 1]
    assert "No target has shown" not in results[4][1]
    assert results[0][1].startswith(
        "3 of 4 devices on 2 hosts: 1 lost, 1 free\nHosts: 1 in service, 1 faulty\n"
        "Findings: 1 critical\n\nn1  nvidia  2 of 3"
    )
    assert results[0][1].endswith(" checks cannot run on some devices; see --blind.\n")
    assert "ecc_uncorrectable on 3 nvidia devices: add DCGM_FI_DEV_ECC_DBE_VOL_TOTAL" in results[6][1]
    assert (r"\x1b[2Jp" in results[1][1], "\x1b" in results[1][1]) == (True, False)
    assert await two_hosts.metric("federator_blind_devices", check="ecc_uncorrectable", vendor="nvidia") == 3


async def test_status_is_coloured_on_a_terminal(two_hosts):
    ours, theirs = pty.openpty()
    environment = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    await asyncio.to_thread(
        subprocess.run, [*FEDERATOR, "status", "--url", two_hosts.address], stdout=theirs, env=environment
    )
    assert os.read(ours, 100).startswith(b"\x1b[31m\x1b[1m3 of 4 devices")
    os.close(ours), os.close(theirs)


async def test_status_waits_until_every_device_is_free(two_hosts):
    two_hosts.nodes[1].page = gpus("x", UTIL=90)
    await two_hosts.scrape_again()
    status, _, errors = await command(two_hosts, "status", "--host", "n2", "--idle", "--wait", "100ms")
    assert (status, errors) == (1, "only 0 of 1 devices are free\n")
    waiting = asyncio.ensure_future(command(two_hosts, "status", "--host", "n2", "--idle", "--wait", "50s"))
    assert not (await asyncio.wait([waiting], timeout=1.5))[0]
    two_hosts.nodes[1].page = gpus("x", UTIL=0)
    await two_hosts.scrape_again()
    assert (await waiting)[0] == 0


@pytest.mark.parametrize("arguments", [["status"], ["forget", "--host", "n1"]])
def test_an_unreachable_server_is_status_2(arguments):
    status, _, errors = run(*arguments, "--url", free_address())
    assert (status, "start federator, or give --url" in errors) == (2, True)


async def test_the_fleet_and_its_events_are_filtered_and_paged(two_hosts):
    first = await two_hosts.json("/api/v1/fleet?limit=1")
    second = await two_hosts.json(f"/api/v1/fleet?limit=1&after={first['next']}")
    assert [(page["hosts"][0]["host"], page["next"]) for page in (first, second)] == [("n1", "n1"), ("n2", None)]
    assert [each["host"] for each in json.loads((await command(two_hosts, "status", "--json"))[1])["hosts"]] == [
        "n1",
        "n2",
    ]
    first = await two_hosts.json("/api/v1/events?host=n1&limit=1")
    second = await two_hosts.json(f"/api/v1/events?host=n1&limit=1&before={first['next']}")
    assert [(page["events"][0]["event"], bool(page["next"])) for page in (first, second)] == [
        ("opened", True),
        ("added", False),
    ]
    assert await two_hosts.status("/api/v1/events?limit=many") == 400


async def test_forgetting_a_lost_device_closes_its_finding_and_spares_its_renumbered_sibling(two_hosts):
    arguments = ["forget", "--host", "n1", "--device", "1"]
    assert (await command(two_hosts, *arguments, "--dry-run"))[1].startswith("would forget n1: device 1 (bus 0000:62")
    assert (await command(two_hosts, "status"))[0] == 1
    assert "UUID GPU-1b" in (await command(two_hosts, *arguments))[1]
    status, output, _ = await command(two_hosts, "status")
    assert (status, output[:14]) == (0, "3 of 3 devices")
    assert "it will come back: a target still shows it" in (await command(two_hosts, *arguments))[1]
    await two_hosts.scrape_again()
    assert (await command(two_hosts, "status"))[1].startswith("3 of 3 devices")


async def test_forgetting_a_rack_says_that_discovery_will_bring_it_back(two_hosts):
    status, output, _ = await command(two_hosts, "forget", "--match", '{rack="r1"}')
    assert (status, output.splitlines()[1:]) == (
        0,
        [
            "  with the open critical device_lost on n1 device 1",
            "  it will come back: discovery still lists it, in job j",
        ],
    )
    assert await two_hosts.federate('{__name__=~"accel_.+",host="n1"}') == ""
    await two_hosts.scrape_again()
    assert (await command(two_hosts, "status"))[0] == 0
    assert (await command(two_hosts, "forget", "--host", "nobody"))[0] == 1


async def test_a_pushed_host_is_forgotten_for_good(tmp_path):
    async with running(tmp_path, QUICK) as service:
        await service.text("/write?db=t", method="POST", data="GaudiMon,host=g,oam_id=0 pwr=1\ncpu,host=plain f=1")
        assert "it is still pushing" in (await command(service, "forget", "--host", "g"))[1]
        async with service.as_admin("/api/v1/forget", data='{"host": "plain"}') as reply:
            assert reply.status == 415
    async with running(tmp_path, QUICK) as service:
        assert await service.series('{__name__=~"up|accel.+"}', without=("job", "instance")) == {"up{host=plain}": "1"}
        assert (await command(service, "forget", "--match", '{job="telegraf"}'))[0] == 0
        assert await service.federate() == ""
