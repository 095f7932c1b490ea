"""What the page is served from. No browser is needed."""

import pytest

from tests.support.page import Start, Watched

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_the_page_has_a_strict_policy_and_is_revalidated(federator: Start) -> None:
    running = await federator("scrape_configs: []")
    async with running.request("/") as reply:
        policy, tag = reply.headers["Content-Security-Policy"], reply.headers["ETag"]
    assert policy.startswith("default-src 'none'; script-src 'self';")
    assert "unsafe" not in policy
    assert await running.status("/", headers={"If-None-Match": tag}) == 304
    assert await running.status("/static/main.js", headers={"If-None-Match": tag}) == 200
    assert await running.status("/static/page.py") == 404
    assert "MIT License" in await running.text("/static/uplot/LICENSE")
    index = await running.text("/")
    assert "static/heatmap.js" in index
    assert "static/plot.js" not in index


async def test_the_heatmap_agrees_with_the_fleet_route(fleet: Watched) -> None:
    await fleet.suffer("device_lost/gpu-02/3")
    wanted = ("temperature", "memory_used", "sm_active", "chassis_power")
    brief = await fleet.federator.json("/api/v1/heatmap", params=[("reading", name) for name in wanted])
    full = {host["host"]: host for host in (await fleet.federator.json("/api/v1/fleet"))["hosts"]}
    hosts = {host["host"]: host for host in brief["hosts"]}
    assert hosts.keys() == full.keys()
    assert hosts.pop("gpu-02")["findings"][0]["finding"] == "device_lost"
    assert hosts["ipum-01"]["chassis"] == {"chassis_power": full["ipum-01"]["chassis"]["chassis_power"]}
    for name, host in hosts.items():
        assert (host["present"], host["expected"]) == (full[name]["present"], full[name]["expected"])
        for ours, theirs in zip(host["devices"], full[name]["devices"], strict=True):
            readings = {key: value for key, value in theirs["readings"].items() if key in wanted}
            assert ours.get("readings", {}) == pytest.approx(readings)
            assert [each["name"] for each in ours["workloads"]] == [each["name"] for each in theirs["workloads"]]
            assert (ours["state"], ours.get("free", False)) == (theirs["state"], theirs["free"])


async def test_an_unknown_reading_is_refused(federator: Start) -> None:
    running = await federator("scrape_configs: []")
    async with running.request("/api/v1/heatmap?reading=temprature") as reply:
        assert reply.status == 400
        assert "temperature" in await reply.text()
