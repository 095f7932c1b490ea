"""What a search, a filter or a link finds, and what the page says when it finds nothing."""

import re

import pytest
from playwright.async_api import expect

from federator.model.jobs import JobId
from federator.model.nodes import Outage
from federator.model.schedulers import Allocation, ScheduledJob, SchedulerNode
from tests.support.page import PHONE, Stage, Tab, Watched, card, pod
from tools import peers

pytestmark = pytest.mark.asyncio(loop_scope="module")

LIT = "#heatmap .tile:not(.unmatched)"
HELD = Allocation("n4", (0,), 1)
WORKERS = card("a", 0, labels=pod("worker-1")) + card("b", 1, labels=pod("worker-10"))


async def test_an_exact_name_wins_and_links_are_exact(stage: Stage, tab: Tab) -> None:
    await stage.start({"n1": WORKERS, "n10": card("c", 0), "twin@east": card("d", 0), "twin@west": card("e", 0)})
    await tab.open(stage.address)
    for query, lit in {"ml/worker-1": ["0"], "ml/worker": ["0", "1"], "worker-10": ["1"], "N1": ["0", "1"]}.items():
        await tab("#search").fill(query)
        await expect(tab(LIT)).to_have_text(lit)
    await tab("#search").fill("ml/worker-1")
    await expect(tab("#found-jobs tbody b")).to_have_text(["ml/worker-1"])
    for host in ("n1", "twin (west)"):
        await tab.open(stage.address)
        await tab.choice(host).click()
        await expect(tab("#seen")).to_contain_text("2 of 2" if host == "n1" else "1 of 1")
        await tab.choice("Its targets").click()
        await expect(tab("#active tbody a")).to_have_text([host.split()[0]])


async def test_a_state_a_code_a_bus_a_driver_or_a_job_is_found_and_enter_opens_it(stage: Stage, tab: Tab) -> None:
    fitted = card("f", 0) + card("g", 1, labels='pci_bus_id="00000000:5D:00.0"')
    others = {"n3": card("e", 0, labels='DCGM_FI_DRIVER_VERSION="535.129.03"'), "n4": fitted}
    await stage.start({"n1": card("a", 0) + card("b", 1), "n2": card("c", 0) + card("d", 1), **others})
    await stage.show(n1=card("a", 0), n2=card("c", 0, XID_ERRORS=79) + card("d", 1))
    job = ScheduledJob(JobId("slurm", 7, start=int(stage.now())), "7", "pretrain", "ada", "", "RUNNING", (HELD,))
    drained = SchedulerNode("n3", outage=Outage("person", "new fans"))
    await stage.schedule(drained, SchedulerNode("n4", devices=2), jobs=[job])
    await stage.wait(60)
    await tab.open(stage.address)
    for query, (where, opened) in {
        "lost": ("n1 · device 1", "n1 device 1"),
        "xid 79": ("n2 · device 0", "n2 device 0"),
        "drained": ("n3 · device 0", "n3"),
        "0000:5d:00.0": ("n4 · device 1", "n4 device 1"),
        "535.129": ("n3 · device 0", "n3"),
        "pretrain": ("n4 · device 0", "Job 7"),
    }.items():
        await tab("#search").fill(query)
        await expect(tab(LIT)).to_have_count(1)
        await expect(tab(LIT)).to_have_attribute("aria-label", re.compile(f"^{where} "))
        await tab("#search").press("Enter")
        await expect(tab("h1")).to_have_text(opened)
        await tab.page.go_back()
        await expect(tab("#search")).to_have_value(query)


async def test_a_switch_finds_the_hosts_that_are_cabled_to_it(fleet: Watched, tab: Tab) -> None:
    await tab.open(fleet.address, "q=leaf-01")
    await expect(tab(".host .name")).to_have_text(["gaudi-01"])


async def test_a_search_for_a_pod_lists_only_its_findings(stage: Stage, tab: Tab) -> None:
    await stage.start({"n1": WORKERS})
    await stage.show(n1=card("a", 0, labels=pod("worker-1")) + card("b", 1, labels=pod("worker-10"), XID_ERRORS=79))
    await tab.open(stage.address, "q=ml/worker-10")
    await expect(tab("#incidents li")).to_have_text([re.compile("device 1")])
    await tab("#search").fill("ml/worker-1")
    await expect(tab("#incidents")).to_contain_text("No open incidents on the devices that match")


async def test_a_pod_is_found_on_its_last_known_cards(stage: Stage, tab: Tab) -> None:
    await stage.start({"n1": WORKERS, "n2": card("c", 0) + card("d", 1, labels=pod("other"))})
    await stage.show(n1=None, n2=card("c", 0))
    await tab.open(stage.address)
    for name, where in (("ml/worker-1", "n1 · device 0"), ("ml/other", "n2 · device 1")):
        await tab("#search").fill(name)
        await expect(tab(LIT)).to_have_attribute("aria-label", f"{where} · unknown · H100 · last ran {name}")
        await expect(tab("#incidents")).to_contain_text("1 device is unknown")
    await stage.wait(130)
    await tab.open(stage.address, "q=ml/worker-1")
    await expect(tab("#incidents li")).to_have_text([re.compile("n1 .*exporter")])


async def test_a_healthy_match_is_said_to_be_out_of_trouble(stage: Stage, tab: Tab) -> None:
    await stage.start({"n1": card("a", 0)})
    for view, listed in (("", ".host"), ("targets", "#active tbody tr")):
        await tab.open(stage.address, f"view={view}&trouble=1&q=n1")
        await expect(tab("main")).to_contain_text("n1 matches, and is not in trouble.")
        await tab.open(stage.address, f"view={view}&trouble=0")
        await expect(tab(listed)).to_have_count(1)
        await expect(tab.choice("In trouble")).not_to_have_attribute("aria-current", "true")


async def test_a_serial_or_uuid_finds_its_card_even_after_it_was_replaced(stage: Stage, tab: Tab) -> None:
    def fitted(letter: str, **fields: float) -> str:
        labels = f'pci_bus_id="0000:53:00.0",DCGM_FI_DEV_SERIAL="1650{letter}12345"'
        return card("a", 0) + card(letter, 1, labels=labels, **fields)

    await stage.start({"n1": fitted("b")})
    await stage.show(n1=fitted("b", XID_ERRORS=79))
    await stage.show(n1=fitted("c"))
    await stage.wait(60)
    for query in ("gpu-1C", "1650c123"):
        await tab.open(stage.address, f"q={query}")
        await expect(tab(LIT)).to_have_text(["1"])
    await tab("#search").fill("1650b12345")
    await tab("#found-cards tbody tr").filter(has_text="removed").get_by_role("link").click()
    await expect(tab("#ticket")).to_contain_text(re.compile("Serial number: 1650b12345.*fallen off the bus", re.DOTALL))


async def test_back_and_the_fleet_link_keep_scroll_focus_and_search(stage: Stage, tab: Tab) -> None:
    await stage.start({f"n{n}": card(f"a{n}", 0) for n in range(30)})
    await tab.page.set_viewport_size(PHONE)
    await tab.open(stage.address, "q=h100")
    tile = tab.tiles("n25")
    for leave in (tab.page.go_back, tab.choice("Fleet").click):
        await tile.focus()
        scrolled = await tab.page.evaluate("scrollY")
        assert scrolled > 1000
        await tile.press("Enter")
        await expect(tab("h1")).to_have_text("n25 device 0")
        await leave()
        await expect(tile).to_be_focused()
        await expect(tab("#search")).to_have_value("h100")
        assert await tab.page.evaluate("scrollY") == scrolled


async def test_a_link_to_a_device_marks_the_one_card_and_brings_it_into_view(stage: Stage, tab: Tab) -> None:
    await stage.start({"n1": "".join(card(letter, n) for n, letter in enumerate("abcdefgh"))})
    await tab.page.set_viewport_size(PHONE)
    await tab.open(stage.address, "host=n1&device=7")
    await expect(tab("#cards tr[aria-current]")).to_be_in_viewport(ratio=0.9)

    await stage.show(n1="".join(card(letter, n) for n, letter in enumerate("acdefgh")))
    await stage.wait(60)
    await tab.open(stage.address, "host=n1&device=1")
    await expect(tab("#cards tr[aria-current]")).to_have_text([re.compile("lost.*GPU-1b")])
    await tab("#cards tr").filter(has_text="GPU-1c").get_by_role("link").click()
    await expect(tab("#identity")).to_contain_text("GPU-1c")


async def test_a_host_whose_target_refuses_connections_gives_that_cause(stage: Stage, tab: Tab) -> None:
    await stage.start({"n1": card("a", 0)}, {"targets": [peers.free_address()], "labels": {"host": "dead"}})
    await tab.open(stage.address, "view=targets")
    await tab.choice("dead").click()
    await expect(tab("h1")).to_have_text("dead")
    await expect(tab("main")).to_contain_text(re.compile("is down: .*refused", re.IGNORECASE))
    await expect(tab("main")).not_to_contain_text("retired")


async def test_a_silent_pusher_shows_its_last_push(stage: Stage, tab: Tab) -> None:
    await stage.start({"n1": card("a", 0)})
    await stage.federator.text("/write?db=telegraf", method="POST", data=b"cpu,host=quiet usage=1")
    await tab.open(stage.address, "view=targets&host=quiet&refresh=1")
    pushed = await tab("#active time").inner_text()
    await stage.wait(3600)
    await expect(tab("#active .badge")).to_have_text("✕down")
    await expect(tab("#active tbody td").nth(3)).to_have_text(f"{pushed}its last push")


async def test_the_name_of_a_host_finds_no_job_that_only_contains_it(stage: Stage, tab: Tab) -> None:
    await stage.start({"n1": card("a", 0), "n2": card("b", 0, labels=pod("copy-from-n1"))})
    await tab.open(stage.address, "q=n1")
    await expect(tab(".host .name")).to_have_text(["n1"])
    await tab("#search").press("Enter")
    await expect(tab("h1")).to_have_text("n1")
