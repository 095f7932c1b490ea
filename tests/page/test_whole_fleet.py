"""The fleet as a whole: its first screen, its trend, groups, filters and sorting."""

import re

import pytest
from playwright.async_api import expect

from federator.model.nodes import Outage
from federator.model.schedulers import SchedulerNode
from tests.support.page import Stage, Tab, Watched, card

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_in_an_incident_each_has_one_row_and_the_heatmap_is_in_view(fleet: Watched, tab: Tab) -> None:
    faults = "link_down/gaudi-01/2", "device_disabled/gaudi-01/1", "ecc_uncorrectable/mlu-02/0", "device_lost/mlu-01/1"
    await fleet.suffer(*faults, "device_lost/gpu-01/1", "error_code/gpu-02/3")
    await fleet.federator.change("/api/v1/maintenance/start", {"host": "ipum-01", "for": "1h", "reason": "new fans"})
    await tab.open(fleet.address)
    await expect(tab("#incidents .more")).to_contain_text("more")
    for width, height, rows in ((1280, 800, 4), (390, 844, 2), (360, 600, 1)):
        await tab.page.set_viewport_size({"width": width, "height": height})
        await tab.refresh()
        await expect(tab("#incidents li")).to_have_count(rows)
        await expect(tab("#trend")).to_be_visible()
        await expect(tab(".host").first).to_be_in_viewport(ratio=1)
    await tab("#incidents .more a").click()
    await expect(tab("#incidents li").filter(has_text="gpu-02")).to_have_text(
        [re.compile("gpu-02 device 3 .*XID 79.* It hit research/train-0-gpu-02.Reboot the host")]
    )
    fallen, warned = tab.tiles("gpu-02").nth(3), tab.tiles("gaudi-01").nth(2)
    await expect(fallen).to_have_text(re.compile(".3"))
    await expect(fallen).not_to_have_css(
        "background-color", await warned.evaluate("e => getComputedStyle(e).backgroundColor")
    )


async def test_every_headline_figure_is_a_filter(fleet: Watched, tab: Tab) -> None:
    await fleet.suffer("device_lost/gpu-02/3", "link_down/gaudi-01/2")
    await tab.open(fleet.address)
    await expect(tab("#headline li:not(:has(a))")).to_have_count(0)
    for figure, host, lit in (("1 critical", "gpu-02", 8), ("1 degraded", "gaudi-01", 1), ("1 lost", "gpu-02", 1)):
        await tab.choice(figure).click()
        await expect(tab(".host .name")).to_have_text([host])
        await expect(tab("#heatmap .tile:not(.unmatched)")).to_have_count(lit)
        await expect(tab("#incidents li")).to_contain_text([host])
    await tab.choice("1 lost").click()
    await expect(tab(".host")).to_have_count(6)
    await tab("#seen a").click()
    await expect(tab(".host .name")).to_have_text(["gaudi-01", "gpu-02"])
    await tab.choice("6 hosts").click()
    await expect(tab("h1")).to_have_text("Hosts")


async def test_the_trend_ends_with_the_present_and_forgets_after_an_hour(stage: Stage, tab: Tab) -> None:
    def page(watts: int, use: int, xid: int = 0) -> str:
        return card("a", 0, POWER_USAGE=watts, GPU_UTIL=use, XID_ERRORS=xid) + card("b", 1, POWER_USAGE=100, GPU_UTIL=0)

    async def ranges() -> list[str]:
        return await tab("#trend svg").evaluate_all("all => all.map(e => e.ariaLabel)")

    await stage.start({"n1": page(600, 90)})
    await tab.open(stage.address)
    await expect(tab("#trend b")).to_have_text(["700 W", "45%", "2"])
    await stage.show(n1=page(200, 20, 79))
    await tab.refresh()
    await expect(tab("#trend b")).to_have_text(["300 W", "10%", "1"])
    assert await ranges() == ["Power: 300 W to 700 W", "Utilisation: 10% to 45%", "Healthy devices: 1 to 2"]
    await expect(tab("#trend")).to_contain_text(re.compile(r"since \d\d:\d\d"))

    for seconds in (200, 3500):
        await stage.wait(seconds)
        await stage.federator.json("/api/v1/history/trend")
    await tab.refresh()
    await expect(tab("#trend")).to_contain_text("in the last hour")
    assert await ranges() == ["Power: 300 W", "Utilisation: 10%", "Healthy devices: 1"]


async def test_tiles_are_grouped_by_a_label_a_cluster_a_partition_or_a_model(stage: Stage, tab: Tab) -> None:
    degrees = {"n1@east": 60, "n2@west": 80, "n3@west": 64, "n4@west": 50}
    pages = {host: card(f"a{value}", 0, GPU_TEMP=value) for host, value in degrees.items()}
    await stage.start(pages, racks={"n1@east": "r10", "n2@west": "r9", "n3@west": "r10"})
    await stage.schedule(SchedulerNode("n3", partitions=("batch",)))
    await tab.open(stage.address, "show=temperature")
    for group, names in {
        "cluster": ["east", "west"],
        "partition": ["batch", "no partition"],
        "model": ["H100"],
        "rack": ["r9", "r10", "no rack"],
    }.items():
        await tab.page.get_by_label("Group by").select_option(group)
        await expect(tab("#heatmap h3 b")).to_have_text(names)
    await expect(tab("#heatmap h3").nth(1)).to_have_text("r10 2 hosts · mean 62 °C, highest 64 °C")
    await expect(tab("#heatmap .tile")).to_have_text(["80", "60", "64", "50"])
    await tab("#heatmap .tile").first.focus()
    await tab.page.keyboard.press("ArrowDown")
    await expect(tab.tiles("n1 (east)")).to_be_focused()


async def test_a_table_sorts_by_number_either_way_with_gaps_last(stage: Stage, tab: Tab) -> None:
    powered = "".join(card(f"a{n}", n, POWER_USAGE=watts) for n, watts in enumerate((90, 1000, 200), 1))
    await stage.start({"n1": card("b", 0) + powered})
    await tab.open(stage.address, "host=n1")
    for order, indexes in (("descending", "2310"), ("ascending", "1320")):
        await tab("#cards").get_by_role("link", name="Power").press("Enter")
        await expect(tab(f"#cards th[aria-sort={order}]")).to_have_text("Power")
        await expect(tab("#cards .index")).to_have_text(list(indexes))
    await tab.page.reload()
    await expect(tab("#cards .index")).to_have_text(list("1320"))


async def test_the_trend_and_the_incidents_leave_out_the_hosts_that_the_headline_does(stage: Stage, tab: Tab) -> None:
    await stage.start({"n1": card("a", 0), "n2": card("b", 0), "n3": card("c", 0, GPU_TEMP=99) + card("d", 1)})
    await stage.maintain("n2", "new fans")
    await stage.schedule(SchedulerNode("n3", outage=Outage("person", "burn-in")))
    await stage.wait(400)
    await tab.open(stage.address)
    await expect(tab("#headline.good #seen")).to_contain_text("1 of 1")
    await expect(tab("#trend [data-key=healthy] b")).to_have_text("1")
    await expect(tab("#incidents h2")).to_have_text("Incidents 1 on a drained host")
    await expect(tab("#incidents .badge")).to_have_text("●drained")
    await expect(tab(".host:is(.warn, .bad)")).to_have_count(0)
