"""What the page shows of a simulated fleet."""

import re
from pathlib import Path

import pytest
from playwright.async_api import expect

from tests.support.page import PHONE, Tab, Watched
from tests.support.service import one_job, running

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_a_lost_card_is_found_and_followed_to_its_host(fleet: Watched, tab: Tab) -> None:
    await tab.open(fleet.address, "refresh=1")
    await expect(tab("#headline.good")).to_contain_text("40 of 40 devices seen")
    calm = await tab("#seen").evaluate("e => getComputedStyle(e).color")

    await fleet.suffer("device_lost/gpu-02/3", "link_down/gaudi-01/2")
    await expect(tab("#headline.bad")).to_contain_text("39 of 40 devices seen")
    await expect(tab("#seen")).not_to_have_css("color", calm)
    await expect(tab("#incidents li")).to_have_text(
        [re.compile("critical.*gpu-02 device 3 is lost"), re.compile("warning.*gaudi")]
    )
    await expect(tab.tiles("gpu-02")).to_have_text([*"012", "✕3", *"4567"])
    await expect(tab.page).to_have_title("39 of 40 · 2 incidents · federator")

    await tab.tiles("gpu-02").nth(3).click()
    await expect(tab(".heading")).to_contain_text("gpu-02 device 3✕lost")
    await expect(tab("#incidents")).to_contain_text(re.compile("Drain the host.*Reboot the host"))
    await tab.choice("gpu-02").click()
    devices = "0, 1, 2, 3 (lost), 4, 5, 6, 7"
    await expect(tab("#pods tbody td")).to_have_text(["research/train-0-gpu-02", "trainer", devices])
    await expect(tab("#events tbody tr").first).to_contain_text(re.compile("opened.*device 3.*Device lost"))

    await fleet.suffer("device_lost/gpu-02/3", "link_down/gaudi-01/2", on=False)
    await tab.choice("Fleet").click()
    await tab.refresh()
    await expect(tab("#headline.good")).to_contain_text("40 of 40 devices seen")
    assert all(url.startswith(f"http://{fleet.address}/") for url in tab.requests)


async def test_a_link_to_a_host_shows_its_dead_link_first_with_the_switch_port(fleet: Watched, tab: Tab) -> None:
    await fleet.suffer("link_down/gaudi-01/2")
    await tab.open(fleet.address, "host=gaudi-01")
    cells = tab("#links tbody tr").first.locator("td")
    await expect(cells).to_have_text(["2", "enp51s0d8", "✕down", "0", "leaf-01", "Ethernet1/3/1"])
    await tab.choice("Show 184 more").click()
    await expect(tab("#links tbody tr")).to_have_count(192)


async def test_each_layer_shows_its_reading_and_tells_zero_from_not_reported(fleet: Watched, tab: Tab) -> None:
    await fleet.suffer("device_lost/gpu-01/1", "ecc_uncorrectable/mlu-02/0")
    (host,) = (await fleet.federator.json("/api/v1/fleet?host=gpu-02"))["hosts"]
    read = host["devices"][0]["readings"]
    await tab.open(fleet.address)
    for layer, value in {
        "Temperature": read["temperature"],
        "Power": read["power"],
        "Utilisation": 100 * read["utilization"],
        "SM activity": 100 * read["sm_active"],
        "Memory": 100 * read["memory_used"] / read["memory_total"],
        "ECC": 0,
    }.items():
        await tab.choice(layer).click()
        await expect(tab.tiles("gpu-02").first).to_have_attribute("aria-label", re.compile(f"ok · {layer} "))
        assert await tab.tiles("gpu-02").first.inner_text() == str(int(value + 0.5))
        assert await tab.tiles("gpu-01").nth(1).inner_text() == "✕1"
        assert "not reported" in str(await tab.tiles("ipum-01").first.get_attribute("aria-label"))
    await expect(tab.tiles("mlu-02").first).to_have_text("2")
    await expect(tab.tiles("ipum-01").first).to_have_text("\N{EN DASH}")
    await expect(tab.tiles("ipum-01").first).to_have_css("border-style", "dotted")
    await expect(tab.tiles("gpu-02").first).to_have_css("border-style", "none")


async def test_every_view_fits_a_phone_and_follows_the_colour_scheme(fleet: Watched, tab: Tab) -> None:
    await fleet.suffer("device_lost/gpu-02/3", "exporter_down/mlu-01")
    await tab.page.set_viewport_size(PHONE)
    others = (
        "view=jobs",
        "view=jobs&job=research/train-0-gpu-02",
        "view=targets",
        "view=hosts",
        "view=reports&report=availability",
    )
    for query in ("show=power", "host=gpu-02", "view=device&host=gpu-02&device=3", "view=events", *others):
        await tab.open(fleet.address, query)
        too_wide = "all => all.filter(e => e.scrollWidth > e.clientWidth).map(e => e.tagName)"
        assert await tab("html, .panel").evaluate_all(too_wide) == []
    brightness = "e => Number(getComputedStyle(e).backgroundColor.match(/[0-9]+/)[0])"
    assert await tab("body").evaluate(brightness) > 200
    await tab.page.emulate_media(color_scheme="dark")
    assert await tab("body").evaluate(brightness) < 50


async def test_hosts_behind_another_federator_are_shown(fleet: Watched, tab: Tab, tmp_path: Path) -> None:
    await fleet.suffer("device_lost/gpu-02/3")
    config = one_job(fleet.address, metrics_path="/federate", honor_labels=True)
    async with running(tmp_path / "upper", config) as upper:
        await tab.open(upper.address, "show=ecc")
        await expect(tab("#seen")).to_contain_text("39 of 40")
        await expect(tab.tiles("gpu-02")).to_have_text([*"000", "✕3", *"0000"])
        await expect(tab("#incidents li")).not_to_contain_text("days")  # its start is not known here
        await tab.choice("gpu-02 device 3").click()
        await expect(tab(".heading")).to_contain_text("gpu-02 device 3✕lost")
        await tab.choice("gpu-02").click()
        await expect(tab(".heading")).to_contain_text(f"via {fleet.address}")
        await expect(tab("#charts figcaption").first).to_contain_text(re.compile(r"highest \d+ °C"))
        await tab.page.close()
