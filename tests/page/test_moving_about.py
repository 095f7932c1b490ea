"""Search, the URL, the keyboard and a proxy's prefix."""

from collections.abc import Awaitable, Callable
from typing import Any

import pytest
from aiohttp import web
from playwright.async_api import expect

from tests.support.exporters import Exporter
from tests.support.page import Tab, Watched

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_search_finds_host_pod_vendor_and_model_and_outlasts_a_reload(fleet: Watched, tab: Tab) -> None:
    await fleet.suffer("device_lost/mlu-02/7")
    await tab.open(fleet.address)
    for query, hosts in {
        "gaudi-0": ["gaudi-01"],
        "Cambricon": ["mlu-01", "mlu-02"],
        "h100": ["gpu-01", "gpu-02"],
        "nvidia nothing": [],
        "research/train-0-gpu-01": ["gpu-01"],
    }.items():
        await tab("#search").fill(query)
        await expect(tab(".host .name")).to_have_text(hosts)
    await tab.choice("Power").click()
    await tab.page.reload()
    await expect(tab("#search")).to_have_value("research/train-0-gpu-01")
    await expect(tab.choice("Power")).to_have_attribute("aria-current", "true")
    await expect(tab("#heatmap .tile:not(.unmatched)")).to_have_count(6)
    await tab("#search").fill("")
    await tab.choice("In trouble").click()
    await expect(tab(".host .name")).to_have_text(["mlu-02"])


async def test_the_keyboard_reaches_a_device_and_a_refresh_keeps_the_focus(fleet: Watched, tab: Tab) -> None:
    await tab.open(fleet.address)
    keys = tab.page.keyboard
    await keys.press("/")
    await keys.type("gpu")
    await expect(tab("#search")).to_have_value("gpu")
    await expect(tab(".host")).to_have_count(2)
    await tab.choice("In trouble").focus()
    for key in ("Tab", "End", "ArrowLeft"):
        await keys.press(key)
    await expect(tab("#tip")).to_contain_text("gpu-02 · device 6 · ok")

    await fleet.suffer("device_lost/gpu-02/6")
    await tab.refresh()
    await expect(tab("#tip")).to_contain_text("gpu-02 · device 6 · lost")
    await keys.press("Enter")
    await expect(tab("h1")).to_have_text("gpu-02 device 6")


async def test_it_works_under_a_prefix(fleet: Watched, tab: Tab, exporter: Callable[..., Awaitable[Exporter]]) -> None:
    async def forward(request: web.BaseRequest) -> web.Response:
        if not request.path.startswith("/ops/fleet/"):
            return web.Response(status=404)
        async with fleet.federator.request(request.path_qs.removeprefix("/ops/fleet")) as reply:
            return web.Response(status=reply.status, body=await reply.read(), content_type=reply.content_type)

    base = f"{(await exporter(forward)).address}/ops/fleet"
    await tab.open(base)
    await tab.choice("mlu-02").click()
    await expect(tab("#cards tbody tr")).to_have_count(8)
    await expect(tab("#charts canvas").first).to_be_visible()
    await expect(tab("#maintenance pre")).to_contain_text(f"--url http://{base}")
    await tab.choice("Its targets").click()
    await expect(tab("#active tbody tr")).to_have_count(1)
    links = await tab("a").evaluate_all("all => all.map(a => a.href)")
    assert [url for url in links + tab.requests if not url.startswith(f"http://{base}/")] == []


async def test_a_large_fleet_puts_trouble_first_and_fills_in_as_it_scrolls(fleet: Watched, tab: Tab) -> None:
    """Its hosts have only the fields that a relayed host is sure to have."""

    def host(number: int) -> dict[str, Any]:
        lost = number == 900
        devices = [{"device": str(n), "state": "lost" if lost and n == 2 else "ok"} for n in range(8)]
        return {
            "host": f"n{number}",
            "vendor": "amd",
            "via": "b",
            "present": 8 - lost,
            "expected": 8,
            "devices": devices,
        }

    reply = await fleet.federator.json("/api/v1/heatmap") | {"hosts": list(map(host, range(1500)))}
    await tab.page.route("**/api/v1/heatmap*", lambda route: route.fulfill(json=reply))
    await tab.open(fleet.address, "show=memory")
    await expect(tab(".host").first).to_contain_text("n900")
    assert await tab(".tile").count() < 3000

    await tab.page.evaluate("scrollTo(0, document.body.scrollHeight)")
    await expect(tab.tiles("n1499").last).to_be_in_viewport()
    await tab.tiles("n1499").first.focus()
    columns = await tab("#heatmap").evaluate("e => getComputedStyle(e).gridTemplateColumns.split(' ').length")
    await tab.page.keyboard.press("ArrowUp")
    await expect(tab.tiles(f"n{1499 - columns}").first).to_be_focused()
    await tab.page.keyboard.press("Home")
    await expect(tab.tiles("n900").first).to_be_in_viewport()

    await tab.tiles("n3").first.focus()
    reply["hosts"][3]["present"] = 7
    await tab.refresh()
    await expect(tab(".host").first).to_contain_text("n3")
    await expect(tab.tiles("n3").first).to_be_focused()
