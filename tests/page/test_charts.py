"""Colours, rankings, charts, the device view and jobs."""

import re
from collections import Counter

import pytest
from playwright.async_api import expect

from tests.support.page import Stage, Tab, card
from tests.support.service import eventually

pytestmark = pytest.mark.asyncio(loop_scope="module")


def drawing(watts: float) -> str:
    return card("a", 0, POWER_USAGE=500) + card("b", 1, POWER_USAGE=watts, POWER_MGMT_LIMIT=600)


async def test_outliers_stand_out_and_are_ranked(stage: Stage, tab: Tab) -> None:
    usual = "".join(card(f"a{n}", n, GPU_TEMP=65 + n % 8, POWER_USAGE=595 + n) for n in range(31))
    await stage.start({"n1": usual + card("b", 31, GPU_TEMP=86, POWER_USAGE=2217)})
    await tab.open(stage.address)
    for layer, highest, lowest in (("Temperature", "86 °C", "65 °C"), ("Power", "2217 W", "595 W")):
        await tab.choice(layer).click()
        await expect(tab("#highest li").first).to_have_text(f"n1 · device 31{highest}")
        await expect(tab("#lowest li").first).to_contain_text(lowest)
        colours = await tab.tiles("n1").evaluate_all("all => all.map(e => getComputedStyle(e).backgroundColor)")
        assert colours[-1] not in colours[:-1]
        assert max(Counter(colours).values()) <= 12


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
    await expect(tab("#findings li, #ended li")).to_have_count(0)
    await expect(tab("#peaks li").first).to_have_text(re.compile("n1 · device 1.*UTC.*1900 W"))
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
    await tab("#findings").get_by_role("link", name="n1 · device 1").click()
    await expect(tab("#charts canvas").first).to_be_visible()
    await expect(tab("#findings .action")).to_have_text("Reboot the host")
    ticket = await tab.copy(tab.page.get_by_role("button", name="Copy ticket text"))
    for part in ("Host: n1\n", "Serial number: 1650123\n", "Action: Reboot the host", "XID 79", "hit job 4711"):
        assert part in ticket


async def test_owners_are_ranked_by_idle_time_and_found_by_name(stage: Stage, tab: Tab) -> None:
    def held(letter: str, index: int, namespace: str, use: int) -> str:
        return card(letter, index, labels=f'namespace="{namespace}",pod="run"', GPU_UTIL=use)

    await stage.start({"n1": held("a", 0, "busy", 95) + held("b", 1, "idle", 0) + held("c", 2, "idle", 0)})

    async def has_idled() -> bool:
        jobs = (await stage.federator.json("/api/v1/jobs"))["jobs"]
        return any(job["usage"]["idle_seconds"] for job in jobs)

    await eventually(has_idled)
    await tab.open(stage.address, "view=jobs&show=utilization")
    await expect(tab("#owners tbody tr")).to_have_text([re.compile("^idle.* 100%"), re.compile("^busy.* 0%")])
    await tab("#owners").get_by_role("link", name="idle").click()
    await expect(tab("#jobs tbody b")).to_have_text(["idle/run"])
    await expect(tab("#jobs .strip .tile")).to_have_text(["0", "0"])
