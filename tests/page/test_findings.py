"""Open and ended incidents, their actions, commands and tickets."""

import asyncio
import re

import pytest
from playwright.async_api import expect

from tests.support.page import Stage, Tab, Watched, card, seconds_of

pytestmark = pytest.mark.asyncio(loop_scope="module")

AT_ONCE = {"lost_after": "1ms", "findings": {"overheating": {"for": "0s"}}}


def eight(*, without="", hot=""):
    return "".join(
        card(letter, n, GPU_TEMP=99 if letter in hot else 50)
        for n, letter in enumerate("abcdefgh")
        if letter not in without
    )


async def test_ended_findings_stand_apart_in_the_past_tense_and_in_no_count(stage: Stage, tab: Tab) -> None:
    await stage.start({"n1": eight(), "n2": card("y", 0, GPU_TEMP=99) + card("z", 1, GPU_TEMP=99)}, **AT_ONCE)
    await stage.show(n1=eight(without="cdefgh"))
    await stage.wait(40)
    await stage.show(n1=eight())
    await tab.open(stage.address, "ended=9")

    await expect(tab("#incidents h2")).to_have_text("Incidents 2 warning")
    await expect(tab("#incidents li")).to_have_text([re.compile("warning.*n2 device .*Inspect")] * 2)
    await expect(tab("#ended li")).to_have_text(
        [re.compile(r"was critical.*n1 had 6 devices fail together.*was lost.*lasted \d+ s")]
    )
    await expect(tab("#headline.warn li")).to_have_text(["2 warning", "2 degraded", "0 free", "2 hosts"])
    await expect(tab.page).to_have_title("10 of 10 · 2 incidents · federator")
    await tab.choice("In trouble").click()
    await expect(tab(".host .name")).to_have_text(["n2"])


async def test_there_is_no_all_clear_while_a_critical_finding_is_open(fleet: Watched, tab: Tab) -> None:
    await fleet.suffer("device_disabled/gaudi-01/1")
    for query, seen in (("", "40 of 40"), ("host=gaudi-01", "8 of 8")):
        await tab.open(fleet.address, query)
        await expect(tab("#headline.bad #seen")).to_have_text(f"✕{seen} devices seen")


async def test_commands_survive_a_shell_whatever_the_host_is_called(stage: Stage, tab: Tab) -> None:
    name = "n 1's $(echo x) `y`;*"
    await stage.start({name: card("a", 0), "two\nlines'": card("b", 0)})
    await stage.show(**{name: card("a", 0, XID_ERRORS=79)})

    async def words(part: str) -> list[str]:
        script = 'federator() { printf "%s\\0" "$@"; }; ' + await tab.copy(tab(f"{part} button"))
        shell = await asyncio.create_subprocess_exec("bash", "-c", script, stdout=asyncio.subprocess.PIPE)
        return (await shell.communicate())[0].decode().split("\0")[:-1]

    await tab.open(stage.address)
    await tab(".host .name").last.click()
    assert (await words("#maintenance"))[:4] == ["maintenance", "start", "--host", "two\nlines'"]
    await tab.open(stage.address)
    await tab("#incidents a").first.click()
    command, _, host, _, finding, _, url = await words("#incidents")
    assert (command, host, url) == ("clear", name, f"http://{stage.address}")
    reply = await stage.federator.change("/api/v1/clear", {"host": host, "finding": finding})
    assert len(reply["cleared"]) == 1


async def test_a_fault_under_maintenance_is_marked_last_and_in_no_count(stage: Stage, tab: Tab) -> None:
    await stage.start({"n1": eight(), "n2": card("y", 0, GPU_TEMP=99)}, **AT_ONCE)
    await stage.maintain("n1", "new fans")
    await stage.show(n1=eight(without="d"))
    await stage.wait(40)
    await tab.open(stage.address)

    rows = tab("#incidents li")
    await expect(rows).to_have_text([re.compile("warning.*n2"), re.compile("maintenance.*n1 device 3 is lost")])
    await expect(rows.last.locator(".action")).to_have_count(0)
    await expect(tab("#headline.warn #seen")).to_contain_text("1 of 1 devices seennot counting 8 devices")
    await expect(tab("#headline li")).to_have_text(["1 warning", "1 degraded", "1 out of use", "0 free", "2 hosts"])
    await expect(tab.page).to_have_title("1 of 1 · 1 incident · federator")


async def test_a_ticket_dates_the_loss_apart_from_its_own_writing(stage: Stage, tab: Tab) -> None:
    await stage.start({"n1": eight()})
    before = stage.now()
    await stage.wait(5)
    await stage.show(n1=eight(without="d"))
    after = stage.now()
    await stage.wait(60)
    await stage.wait(3600)
    await tab.open(stage.address, "view=device&host=n1&device=3")

    ticket = await tab.copy(tab.page.get_by_role("button", name="Copy ticket text"))
    assert ticket.startswith("n1 device 3 is lost\n")
    lost, written = (
        re.findall(f"^{start} (.+)$", ticket, re.MULTILINE)[0] for start in ("State: lost since", "Written:")
    )
    assert before <= seconds_of(lost) <= after < seconds_of(written) - 3600


async def test_a_verdict_and_an_ended_incident_are_plain_sentences_with_links(stage: Stage, tab: Tab) -> None:
    def page(job: str = "", xid: int = 0) -> str:
        return card("a", 0) + card("b", 1, labels=job and f'hpc_job="{job}"', XID_ERRORS=xid)

    async def is_plain() -> None:
        await expect(tab("#content")).not_to_contain_text(re.compile(r"[a-z]_[a-z]|GPU-1b|device 1:|\dT\d"))

    await stage.start({"n1": page("4711")})
    await stage.wait(120)
    await stage.show(n1=page("4711", 79))
    await stage.show(n1=page("", 79))
    await stage.wait(3 * 3600 + 59 * 60)
    await tab.open(stage.address, "view=jobs&job=4711")
    told = "n1 device 1 reported XID 79: the GPU has fallen off the bus."
    await expect(tab("#verdict p").first).to_have_text(f"Hardware is to blame: {told} Reboot the host.")
    await expect(tab("#verdict a")).to_have_attribute("href", re.compile("view=device&host=n1"))
    await expect(tab("#incidents li")).to_contain_text(f"{told} It hit job 4711.Reboot the hostfor 3 h 59 min")
    await expect(tab("#incidents a")).to_have_text(["n1 device 1", "job 4711"])
    await is_plain()

    await stage.federator.change("/api/v1/clear", {"host": "n1"})
    await stage.show(n1=page())
    await tab.refresh()
    await expect(tab("#ended li")).to_contain_text(f"{told} It hit job 4711.lasted 3 h 59 min · repaired")
    await expect(tab("#content")).not_to_contain_text("Reboot the host")
    await is_plain()
