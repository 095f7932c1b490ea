"""Open and ended findings, their actions, and the events that they leave."""

import asyncio
import re
from datetime import datetime

import pytest
from playwright.async_api import expect

from tests.support.page import Stage, Tab, Watched, card, pod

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

    await expect(tab("#findings h2")).to_have_text("Open findings 2 warning")
    await expect(tab("#findings li")).to_have_text([re.compile("overheating.*n2.*Inspect")] * 2)
    await expect(tab("#ended li")).to_have_text([re.compile(r"was critical.*was missing.*lasted \d+ s")] * 6)
    await expect(tab("#headline.warn li")).to_have_text(["2 degraded", "0 free", "2 hosts"])
    await expect(tab.page).to_have_title("10 of 10 · 2 findings · federator")
    await tab.choice("In trouble").click()
    await expect(tab(".host .name")).to_have_text(["n2"])


async def test_there_is_no_all_clear_while_a_critical_finding_is_open(fleet: Watched, tab: Tab) -> None:
    await fleet.suffer("device_disabled/gaudi-01/1")
    for query, seen in (("", "40 of 40"), ("host=gaudi-01", "8 of 8")):
        await tab.open(fleet.address, query)
        await expect(tab("#headline.bad #seen")).to_have_text(f"✕{seen} devices seen")


async def test_events_name_the_job_that_was_hit_and_not_its_successor(stage: Stage, tab: Tab) -> None:
    await stage.start({"n1": card("a", 0, labels=pod("first"))})
    await stage.show(n1=card("a", 0, labels=pod("first"), XID_ERRORS=31))
    await stage.wait(70)
    await stage.show(n1=card("a", 0, labels=pod("second")))
    await stage.wait(600)
    await tab.open(stage.address, "host=n1")

    await expect(tab("#findings li, #ended li")).to_have_count(0)
    await expect(tab("#pods tbody a")).to_have_text("ml/second")
    opened = tab("#events tbody tr").filter(has_text="opened")
    await expect(opened.locator("td").nth(4)).to_have_text("ml/first")
    await expect(opened.locator("td").nth(5)).to_have_text("Restart the job")
    await expect(tab("#charts .marks li")).to_have_text([re.compile("error code"), re.compile("ml/second appeared")])


async def test_events_are_in_order_with_durations_and_whole_times(stage: Stage, tab: Tab) -> None:
    """The loss is dated from before the error code, and is recorded after it."""
    await stage.start({"n1": card("a", 0) + card("b", 1)})
    await stage.wait(5)
    lost_at = stage.now()
    await stage.show(n1=card("a", 0))
    await stage.wait(10)
    await stage.show(n1=card("a", 0, XID_ERRORS=79))
    await stage.wait(170)
    await stage.show(n1=card("a", 0, XID_ERRORS=79) + card("b", 1))
    await tab.open(stage.address, "host=n1")

    rows = ["closed device lost.*was missing · lasted 3 min", "opened error code", "opened device lost", "added"]
    await expect(tab("#events tbody tr")).to_have_text([re.compile(each) for each in rows])
    shown = await tab("#events time").nth(2).inner_text()
    assert shown.endswith(" UTC+05:30")
    assert datetime.strptime(shown, "%Y-%m-%d %H:%M:%S UTC%z").timestamp() == pytest.approx(lost_at, abs=8)
    assert not re.search(r"(?<!\d{4}-\d\d-\d\d )\b\d\d:\d\d:\d\d\b", await tab("body").inner_text())


async def test_the_events_view_filters_and_names_repeat_offenders(stage: Stage, tab: Tab) -> None:
    await stage.start({"n1": card("a", 0), "n10": card("b", 0, labels=pod("x"))})
    for _ in range(3):
        await stage.show(n1=card("a", 0, XID_ERRORS=79))
        await stage.federator.change("/api/v1/clear", {"host": "n1"})
        await stage.show(n1=card("a", 0))
        await stage.wait(3600)
    await stage.show(n10=card("b", 0, labels=pod("x"), XID_ERRORS=31))
    await tab.open(stage.address, "view=events")
    await expect(tab("#offenders tbody tr")).to_have_text(
        [re.compile("n1 · device 0.*3 error code.*repeat offender.*Replace the part")]
    )

    rows = tab("#events tbody tr")
    await tab.page.get_by_label("Finding").select_option("error_code")
    await tab.page.get_by_role("combobox", name="Event").select_option("opened")
    await expect(rows).to_have_count(4)
    for label, text, count in (("Host", "n1", 3), ("Job", "ml/x", 1), ("From", "30m", 1)):
        box = tab.page.get_by_role("textbox", name=label)
        await box.fill(text)
        await box.press("Enter")
        await expect(rows).to_have_count(count)
        await tab.page.go_back()
        await expect(rows).to_have_count(4)
        await expect(box).to_have_value("")
    await tab.open(stage.address, "view=events&since=yesterdy")
    await expect(tab(".notice")).to_contain_text("yesterdy")
    tab.forgive_failed_requests()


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
    await tab("#findings a").click()
    command, _, host, _, finding, _, url = await words("#findings")
    assert (command, host, url) == ("clear", name, f"http://{stage.address}")
    reply = await stage.federator.change("/api/v1/clear", {"host": host, "finding": finding})
    assert len(reply["cleared"]) == 1


async def test_hosts_in_maintenance_or_drained_are_marked_with_reason_and_end(stage: Stage, tab: Tab) -> None:
    await stage.start({"n1": card("a", 0), "n2": card("b", 0)})
    since, until = "2030-01-01T00:00:00.000Z", "2030-01-01T02:00:00.000Z"
    statuses = {
        "n1": {"maintenance": {"reason": "new fans", "author": "ops", "since": since, "until": until}},
        "n2": {"out_of_service": {"scheduler": "slurm", "reason": "XID 79", "since": since, "dry_run": True}},
    }

    async def with_statuses(route):
        reply = await (await route.fetch()).json()
        await route.fulfill(json=reply | {"hosts": [host | statuses[host["host"]] for host in reply["hosts"]]})

    await tab.page.route(re.compile("/api/v1/(heatmap|fleet)"), with_statuses)
    await tab.open(stage.address, "refresh=3600")
    await expect(tab(".host .remark")).to_have_text(["maintenance", "would be drained"])
    planned = "new fans · by ops · until 2030-01-01 07:30:00 UTC+05:30"
    await expect(tab("#withdrawn tbody tr")).to_contain_text([planned, "XID 79 · slurm · dry run"])
    await tab("#withdrawn a").first.click()
    await expect(tab(".status")).to_contain_text(planned)
    await expect(tab("#maintenance pre")).to_contain_text("federator maintenance end --host n1")
