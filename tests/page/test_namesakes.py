"""Links and commands, where a name or an index fits more than one host, card or job."""

import asyncio
import re
import shlex

import pytest
from playwright.async_api import expect

from tests.support.commands import run
from tests.support.page import Stage, Tab, card, pod

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_a_tile_a_job_and_a_command_keep_to_their_cluster(stage: Stage, tab: Tab) -> None:
    await stage.start({"twin@east": card("a", 0, labels=pod("run")), "twin": card("b", 0) + card("c", 1)})
    await stage.wait(60)
    lone = card("b", 0, labels=pod("run"))
    await stage.show(**{"twin@east": card("a", 0, labels=pod("run"), XID_ERRORS=79), "twin": lone + card("c", 1)})
    await tab.open(stage.address)
    await expect(tab.tiles("twin").first).to_have_attribute("href", re.compile("card=GPU-1b"))
    await tab("#incidents").get_by_role("link", name="ml/run").click()
    await expect(tab("#heatmap .name")).to_have_text(["twin (east)"])
    await tab("#incidents").get_by_role("link", name="twin (east) device 0").click()
    _, *words = shlex.split(await tab("#incidents pre").inner_text())
    status, _, complaint = await asyncio.to_thread(run, *words)
    assert (status, complaint) == (0, "")


async def test_an_incident_links_to_the_run_that_it_hit_and_not_to_the_latest(stage: Stage, tab: Tab) -> None:
    await stage.start({"n1": card("a", 0, labels=pod("run")) + card("b", 1)})
    await stage.show(n1=card("a", 0, labels=pod("run"), XID_ERRORS=79) + card("b", 1))
    await stage.show(n1=card("a", 0, XID_ERRORS=79) + card("b", 1))
    await stage.wait(600)
    await stage.show(n1=card("a", 0, XID_ERRORS=79) + card("b", 1, labels=pod("run")))
    await tab.open(stage.address)
    await tab("#incidents").get_by_role("link", name="ml/run").click()
    await expect(tab("#runs tbody tr")).to_contain_text(["running"])
    await expect(tab("#incidents li")).to_contain_text(["XID 79"])


async def test_a_link_to_a_card_that_has_gone_does_not_open_its_successor(stage: Stage, tab: Tab) -> None:
    def fitted(serial: str, **fields: float) -> str:
        page = card("x", 0, labels=f'pci_bus_id="0000:53:00.0",DCGM_FI_DEV_SERIAL="{serial}"', **fields)
        return page.replace('UUID="GPU-1x",', "")

    await stage.start({"n1": fitted("1650123") + card("a", 1) + card("b", 2), "n2": card("c", 0)})
    await stage.show(n1=fitted("1650123", ROW_REMAP_FAILURE=1) + card("a", 1) + card("b", 2))
    await stage.show(n1=fitted("1650456") + card("b", 2), n2=card("c", 0) + card("a", 1))
    await stage.wait(600)
    await tab.open(stage.address, "view=reports&report=faults")
    await tab("#by-card tr").filter(has_text="1650123").locator("[data-label=Device] a").click()
    await expect(tab("#ticket")).to_contain_text("Serial number: 1650123")

    await tab.open(stage.address, "view=device&host=n1&card=GPU-1a")
    await tab(".notice").get_by_role("link", name="n2 device 1").click()
    await expect(tab("#ticket")).to_contain_text("State: ok")
