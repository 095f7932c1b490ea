"""A restart changes no alert."""

import asyncio
import sys

from federator import service
from tests.support.service import becomes, one_job, running
from tests.support.site import gpus
from tools import peers


async def test_a_hanging_exporter_delays_only_itself_and_its_stored_findings_are_served(
    exporter, tmp_path, monkeypatch
):
    async def hang(_):
        await asyncio.sleep(60)

    monkeypatch.setattr(service, "_LONGEST_START", 0.2)
    sick, well = await exporter(gpus("a")), await exporter(gpus("b"))
    config = one_job(scrape_timeout="50s") + (
        f"    static_configs: [{{targets: ['{sick.address}'], labels: {{host: n1}}}}, {{targets: ['{well.address}']}}]"
    )
    async with running(tmp_path, config) as first:
        sick.page = gpus("a", XID=79)
        await first.scrape_again()
        before = await first.federate("accel_finding_info")
    sick.page = hang
    async with running(tmp_path, config, ready=False) as second:
        await becomes(lambda: second.status("/-/ready"), 200, 20)
        assert ("XID 79" in before, await second.federate("accel_finding_info")) == (True, before)
        await becomes(lambda: second.series("up"), {"up{}": "1"})
        assert "still starting" in (await second.json("/api/v1/fleet"))["problems"][0]
        assert await second.status("/-/ready?warm=true") == 503


async def test_a_new_process_waits_for_the_old_one_and_takes_its_inventory_over(exporter, tmp_path):
    node, address, log = await exporter(gpus("a", "b")), peers.free_address(), tmp_path / "new.log"
    config = one_job(node.address) + "fleet: {lost_after: 0s}"
    command = [sys.executable, "-m", "federator", "run", "--config", tmp_path / "federator.yml", "--listen", address]

    def get(path):
        try:
            return peers.get(f"http://{address}{path}").decode()
        except OSError as error:
            return getattr(error, "code", None)

    old = running(tmp_path, config)
    first = await old.__aenter__()
    await first.service.state.persister.save()
    with peers.running([*command, "--data-dir", tmp_path / "data"], log):
        try:
            await becomes(lambda: asyncio.to_thread(get, "/-/ready"), 503)
            await becomes(lambda: "waiting for it to stop" in log.read_text(), True)
            assert "healthy" in await asyncio.to_thread(get, "/-/healthy")
            node.page = gpus("a")
            await first.scrape_again()
            await first.scrape_again()
        finally:
            await old.__aexit__(None, None, None)
        await becomes(lambda: asyncio.to_thread(lambda: 'finding="device_lost"' in str(get("/federate"))), True)
