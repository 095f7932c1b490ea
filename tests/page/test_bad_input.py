"""Markup in labels, broken targets, no targets, and a federator that goes away."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from pathlib import Path
from urllib.parse import urlencode

import orjson
import pytest
from aiohttp import web
from playwright.async_api import Error, expect

from tests.support.commands import started
from tests.support.exporters import Exporter
from tests.support.page import Stage, Start, Tab, Watched
from tests.support.service import one_job
from tools import peers

pytestmark = pytest.mark.asyncio(loop_scope="module")

Serve = Callable[..., Awaitable[Exporter]]
MARKUP = "<u id=x>a&amp;b</u>"
ONE_CARD = 'DCGM_FI_DEV_GPU_TEMP{gpu="0",UUID="GPU-1"} 40\n'


async def test_markup_stays_text_in_every_view(federator: Start, exporter: Serve, tab: Tab) -> None:
    card = await exporter(f'DCGM_FI_DEV_GPU_TEMP{{gpu="0",modelName="{MARKUP}",pod="{MARKUP}"}} 40\n{MARKUP}\n')
    groups = orjson.dumps([{"targets": [card.address], "labels": {"host": MARKUP}}]).decode()
    running = await federator(one_job(static_configs=groups, expected_devices=2))

    await tab.open(running.address, urlencode({"q": MARKUP}))
    await expect(tab(".host .name")).to_have_text(MARKUP)
    await expect(tab("#heatmap .tile")).to_have_text(["0", "✕"])
    await tab("#heatmap .tile").first.hover()
    await expect(tab("#tip")).to_contain_text(MARKUP)
    await tab("#heatmap .tile").first.click()
    for part in ("h1", "#identity", "#pods", "#ticket"):
        await expect(tab(part)).to_contain_text(MARKUP)
    await tab("h1 a").click()
    for part in ("#cards", "#pods", "#events"):
        await expect(tab(part)).to_contain_text(MARKUP)
    await tab("#pods tbody a").click()
    await expect(tab("h1")).to_have_text(f"Job {MARKUP}")
    for view, part in (("Jobs", "#jobs"), ("Events", "#events"), ("Hosts", "#content")):
        await tab.choice(view).click()
        await expect(tab("h1")).to_have_text(view)
        await expect(tab(part)).to_contain_text(MARKUP)
    await tab.choice("Reports").click()
    await tab.choice("Assets").click()
    await expect(tab("#by-card")).to_contain_text(MARKUP)
    await tab.choice("Targets").click()
    await expect(tab("#active details pre")).to_have_text(MARKUP)
    await expect(tab("#active details")).to_contain_text("line 2")
    assert await tab("#x").count() == 0

    with pytest.raises(Error, match="TrustedHTML"):
        await tab.page.evaluate("text => { document.body.innerHTML = text; }", MARKUP)
    tab.errors[:] = [each for each in tab.errors if "TrustedHTML" not in each]


async def test_targets_say_why_they_are_down_or_dropped(federator: Start, exporter: Serve, tab: Tab) -> None:
    good, bad, unwanted = await exporter("a 1\n"), await exporter(f"a 1\n{MARKUP}\n"), await exporter("a 1\n")
    rule = f"[{{source_labels: [__address__], regex: '{unwanted.address}', action: drop}}]"
    running = await federator(one_job(good.address, bad.address, unwanted.address, relabel_configs=rule, strict=True))
    (error,) = filter(None, (target["lastError"] for target in await running.targets()))
    assert MARKUP in error

    await tab.open(running.address)
    await expect(tab("h1")).to_have_text("No devices yet")
    await tab.choice("See how each target is doing").click()
    await expect(tab("h1")).to_have_text("1 of 2 targets up")
    await expect(tab("#active .badge")).to_have_text(["✕down", "✓up"])
    await expect(tab("#active .error")).to_have_text(error)
    await expect(tab("#dropped tbody")).to_contain_text(re.compile(rf"{unwanted.address}.*relabel_configs\[0\]"))


async def test_no_targets_and_no_such_host_are_explained(federator: Start, tab: Tab) -> None:
    running = await federator("scrape_configs: []")
    await tab.open(running.address, "show=constructor&refresh=-1&incidents=x")
    await expect(tab("main")).to_contain_text(re.compile("No targets yet.*federator run gpu-01:9400"))
    await tab.open(running.address, "host=nowhere")
    await expect(tab("main")).to_contain_text("There is no host nowhere")


async def test_it_says_when_federator_is_gone_and_recovers(exporter: Serve, tab: Tab, tmp_path: Path) -> None:
    card, address = await exporter(ONE_CARD), peers.free_address()
    with started(tmp_path, "run", card.address, "--listen", address):
        await asyncio.to_thread(peers.wait_until, lambda: peers.get(f"http://{address}/-/ready"))
        await tab.open(address, "refresh=1")
        await expect(tab("#banner")).to_be_empty()
    await expect(tab("#banner")).to_contain_text("federator cannot be reached. What you see is stale")
    await expect(tab("#seen")).to_contain_text("1 of 1")

    card.page = ONE_CARD + ONE_CARD.replace('"0"', '"1"').replace("GPU-1", "GPU-2")
    with started(tmp_path, "run", card.address, "--listen", address):
        await expect(tab("#seen")).to_contain_text("2 of 2")
        await expect(tab("#banner")).to_be_empty()
        await tab.page.close()
    tab.forgive_failed_requests()


async def test_the_last_known_fleet_outlasts_a_visit_to_a_host_while_federator_is_gone(stage: Stage, tab: Tab) -> None:
    await stage.start({"n1": ONE_CARD})
    await tab.open(stage.address)
    await tab.page.route("**/api/**", lambda route: route.abort())
    await tab.choice("n1").click()
    await expect(tab("#banner")).to_contain_text("cannot be reached")
    await tab.page.go_back()
    await expect(tab.tiles("n1")).to_have_text(["0"])
    await expect(tab(".stale #seen")).to_contain_text("1 of 1")
    await expect(tab("#banner")).to_contain_text("What you see is stale, from")
    tab.forgive_failed_requests()


async def test_data_goes_stale_while_a_reply_hangs(fleet: Watched, tab: Tab) -> None:
    await tab.page.clock.install()
    await tab.open(fleet.address)
    await tab.page.route("**/api/v1/heatmap", lambda _: None)
    await tab.page.clock.run_for(17_000)
    await expect(tab("#banner")).to_contain_text("A refresh is overdue")
    await expect(tab.page).to_have_title(re.compile("^Stale"))
    await tab.page.clock.run_for(10_000)
    await expect(tab("#banner")).to_contain_text("cannot be reached")


async def test_it_waits_for_a_federator_that_is_starting(federator: Start, exporter: Serve, tab: Tab) -> None:
    released = asyncio.Event()

    async def slow(_: web.BaseRequest) -> web.Response:
        await released.wait()
        return web.Response(text=ONE_CARD)

    running = await federator(one_job((await exporter(slow)).address, scrape_timeout="1m"), ready=False)
    await tab.page.goto(f"http://{running.address}/?refresh=1")
    await expect(tab("#banner")).to_contain_text("federator is starting")
    released.set()
    await expect(tab("#seen")).to_contain_text("1 of 1")
    tab.forgive_failed_requests()


async def test_a_view_whose_code_did_not_arrive_offers_a_reload(stage: Stage, tab: Tab) -> None:
    await stage.start({"n1": ONE_CARD})
    await tab.page.route("**/static/plot.js", lambda route: route.abort(), times=1)
    await tab.open(stage.address)
    await tab.choice("n1").click()
    await tab.choice("Reload it").click()
    await expect(tab("#charts canvas")).to_be_visible()
    tab.forgive_failed_requests()


async def test_a_host_that_has_never_answered_is_no_all_clear(federator: Start, tab: Tab) -> None:
    groups = orjson.dumps([{"targets": [peers.free_address()], "labels": {"host": "n1"}}]).decode()
    running = await federator(one_job(static_configs=groups, expected_devices=2))
    await tab.open(running.address)
    await expect(tab("#headline.bad")).to_contain_text("1 never answered")
    await tab.choice("n1").click()
    await expect(tab("main")).to_contain_text(re.compile("is down: .*refused", re.IGNORECASE))
