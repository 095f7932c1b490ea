"""Colours, rankings, charts and the device view."""

import re

import pytest
from playwright.async_api import expect

from tests.support.page import Stage, Tab, Watched, card, seconds_of
from tests.support.service import eventually

pytestmark = pytest.mark.asyncio(loop_scope="module")

# A canvas keeps no text, so what is written on one is noted on the way.
NOTE_TEXT = """
window.written = new Set();
const { fillText } = CanvasRenderingContext2D.prototype;
CanvasRenderingContext2D.prototype.fillText = function (text, ...at) {
  written.add(text);
  fillText.call(this, text, ...at);
};
"""


def drawing(watts: float) -> str:
    return card("a", 0, POWER_USAGE=500) + card("b", 1, POWER_USAGE=watts, POWER_MGMT_LIMIT=600)


async def test_outliers_stand_out_and_are_ranked(stage: Stage, tab: Tab) -> None:
    usual = "".join(card(f"a{n}", n, GPU_TEMP=65 + n % 8, POWER_USAGE=595 + n) for n in range(31))
    await stage.start({"n1": usual + card("b", 31, GPU_TEMP=86, POWER_USAGE=2217)})
    await tab.open(stage.address)
    for layer, highest, lowest in (("Temperature", "86 °C", "65 °C"), ("Power", "2217 W", "595 W")):
        await tab.choice(layer).click()
        await expect(tab("#highest li").first).to_have_text(f"n1 device 31{highest}")
        await expect(tab("#lowest li").first).to_contain_text(lowest)
        colours = await tab.tiles("n1").evaluate_all("all => all.map(e => getComputedStyle(e).backgroundColor)")
        assert colours[-1] not in colours[:-1]


async def test_a_card_past_its_limit_stands_out_among_idle_ones_and_a_calm_fleet_is_calm(
    stage: Stage, tab: Tab
) -> None:
    def page(letter: str, *degrees: int) -> str:
        return "".join(card(f"{letter}{n}", n, GPU_TEMP=each) for n, each in enumerate(degrees))

    await stage.start({"calm": page("a", *range(63, 70)), "idle": page("b", *[30] * 8), "hot": page("c", 67, 94)})
    await tab.open(stage.address, "show=temperature")
    fills = "all => all.map(e => getComputedStyle(e).backgroundColor)"
    calm, idle, (usual, hot) = [await tab.tiles(host).evaluate_all(fills) for host in ("calm", "idle", "hot")]
    assert set(calm) == {usual}
    assert hot not in calm + idle
    await expect(tab("#heatmap .outlier")).to_have_text(["94"])


async def test_label_and_figures_agree_while_federator_is_unreachable(stage: Stage, tab: Tab) -> None:
    await stage.start({"n1": drawing(300)})
    await tab.open(stage.address, "show=temperature")
    await tab.page.route("**/api/**", lambda route: route.abort())
    await tab.choice("Power").click()
    await expect(tab("#banner")).to_contain_text("cannot be reached")
    chosen = tab("[aria-label='Colour by'] [aria-current]")
    await expect(chosen).to_have_text("Temperature")
    await expect(tab.tiles("n1")).to_have_text(["50", "50"])
    await tab.page.unroute("**/api/**")
    await tab.refresh()
    await expect(chosen).to_have_text("Power")
    await expect(tab.tiles("n1")).to_have_text(["500", "300"])
    tab.forgive_failed_requests()


async def test_a_spike_is_found_with_its_time_later_and_after_a_restart(stage: Stage, tab: Tab) -> None:
    await stage.start({"n1": drawing(550)})
    await stage.wait(120)
    await stage.show(n1=drawing(1900))
    await stage.show(n1=drawing(550))
    await stage.wait(100)
    await stage.wait(500)
    await tab.open(stage.address, "show=power")
    await expect(tab("#incidents li, #ended li")).to_have_count(0)
    await expect(tab("#peaks li").first).to_have_text(re.compile("n1 device 1.*UTC.*1900 W"))
    await tab("#peaks a").first.click()
    await expect(tab("#charts figure[data-key=power]")).to_contain_text("highest 1900 W")
    await expect(tab("#charts .marks li")).to_contain_text("power over limit: 1900 W against a cap of 600 W")
    when = await tab("#charts .marks time").inner_text()
    await expect(tab("#stored")).to_have_count(0)

    await tab.page.goto("about:blank")
    await stage.restart()
    await tab.open(stage.address)
    await tab.choice("Earlier events").click()
    await tab("#events tr").filter(has_text=when).filter(has_text="opened").get_by_role("link").click()
    await expect(tab("#stored figure[data-key=power]")).to_contain_text("highest 1900 W")
    await expect(tab("#charts figure[data-key=power]")).to_contain_text("highest 550 W")
    await expect(tab("#stored .marks time")).to_have_text(when)
    plot = tab("#stored figure[data-key=power] .u-over")
    box = await plot.bounding_box()
    await plot.hover(position={"x": box["width"] - 3, "y": 20})
    await expect(tab("#stored figure[data-key=power] .readout")).to_contain_text("550 W to 1900 W")


async def test_a_missing_serial_is_explained_and_the_history_can_be_off(stage: Stage, tab: Tab) -> None:
    await stage.start({"n1": card("a", 0)}, history=False)
    for query, part in (("host=n1", "#cards"), ("view=device&host=n1&device=0", "#identity")):
        await tab.open(stage.address, query)
        await expect(tab(part)).to_contain_text(re.compile("sends no serial number.*DCGM_FI_DEV_SERIAL"))
        await expect(tab(part)).to_contain_text(re.compile("sends no bus address.*pci_bus_id"))
        await expect(tab("#charts")).to_contain_text("The history is turned off")


async def test_a_dead_job_leads_to_its_card_chart_action_and_ticket_in_three_clicks(stage: Stage, tab: Tab) -> None:
    serial = 'DCGM_FI_DEV_SERIAL="1650123"'

    def page(job: str = "", xid: int = 0) -> str:
        held = f',hpc_job="{job}"' if job else ""
        return card("a", 0, labels=held[1:], GPU_UTIL=90) + card("b", 1, labels=serial + held, XID_ERRORS=xid)

    await stage.start({"n1": page("4711")})
    await stage.wait(120)
    await stage.show(n1=page("4711", 79))
    await stage.show(n1=page("", 79))
    await stage.wait(600)
    await stage.wait(600)
    await tab.open(stage.address)
    await tab("#search").fill("4711")
    await tab("#found-jobs").get_by_role("link", name="4711").click()
    await expect(tab("#verdict.bad")).to_contain_text("n1")
    await expect(tab("#heatmap .tile")).to_have_count(2)
    await tab("#incidents").get_by_role("link", name="n1 device 1").click()
    await expect(tab("#charts canvas").first).to_be_visible()
    await expect(tab("#incidents .action")).to_have_text("Reboot the host")
    ticket = await tab.copy(tab.page.get_by_role("button", name="Copy ticket text"))
    for part in ("Host: n1\n", "Serial number: 1650123\n", "Action: Reboot the host", "XID 79", "hit job 4711"):
        assert part in ticket


async def test_a_spike_that_worsens_is_kept_at_its_worst_across_a_restart(stage: Stage, tab: Tab) -> None:
    await stage.start({"n1": drawing(550)})
    await stage.wait(120)
    await stage.show(n1=drawing(900))
    await stage.wait(80)
    before = stage.now()
    await stage.show(n1=drawing(1900))
    after = stage.now()
    await stage.show(n1=drawing(550))
    await stage.wait(300)
    await stage.wait(600)
    await stage.restart()
    await tab.open(stage.address, "view=device&host=n1&device=1")
    await expect(tab("#stored figure[data-key=power]")).to_contain_text("highest 1900 W")
    (minute,) = re.findall("Power reached 1900 W in the minute from (.+)", await tab("#ticket").inner_text())
    assert before - 60 < seconds_of(minute) <= after
    await expect(tab("#charts h2")).to_contain_text(re.compile(r"Readings since \d\d:\d\d"))
    await tab.open(stage.address, "show=power")
    await expect(tab("#peaks h3")).to_contain_text(re.compile(r"peaks since \d\d:\d\d"))


async def test_charts_draw_the_limits_and_pick_out_the_faulty_card(stage: Stage, tab: Tab) -> None:
    await stage.start({"n1": drawing(550) + card("c", 2, POWER_USAGE=500)}, findings={"overheating": {"above": 83}})
    await stage.show(n1=drawing(1900) + card("c", 2, POWER_USAGE=500))
    await tab.page.add_init_script(NOTE_TEXT)
    await tab.open(stage.address, "host=n1")
    await expect(tab("#charts h2")).to_contain_text("Each band runs from a minute's lowest reading to its highest")
    await expect(tab("#charts .legend li")).to_have_text(["device 1", "the other devices"])
    await expect(tab("#charts .swatch").first).to_have_class("swatch bad")
    await eventually(lambda: tab.page.evaluate("['cap 600 W', 'limit 83 °C'].every((each) => written.has(each))"))


async def test_a_graphcore_host_charts_its_chassis_first(fleet: Watched, tab: Tab) -> None:
    (host,) = (await fleet.federator.json("/api/v1/fleet?host=ipum-01"))["hosts"]
    await tab.open(fleet.address, "host=ipum-01")
    for reading, unit in (("chassis_power", "W"), ("chassis_temperature", "°C")):
        chart, now = tab(f"#charts figure[data-key={reading}]"), host["chassis"][reading]
        await expect(chart.locator("canvas")).to_be_in_viewport(ratio=1)
        (highest,) = re.findall(rf"highest (\d+) {unit}", await chart.inner_text())
        assert int(highest) == pytest.approx(now if unit == "W" else max(now.values()), rel=0.1)
    await expect(tab("#charts .legend").first).to_contain_text("the other sensors")
