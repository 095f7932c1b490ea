"""The events that findings leave, their filters and pages, and the cards that keep failing."""

import re
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from playwright.async_api import expect

from tests.support.page import PHONE, ZONE, Stage, Tab, card, pod, seconds_of

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def enter(tab: Tab, label: str, text: str) -> None:
    box = tab.page.get_by_role("textbox", name=label)
    await box.fill(text)
    await box.press("Enter")


async def test_events_name_the_job_that_was_hit_and_not_its_successor(stage: Stage, tab: Tab) -> None:
    await stage.start({"n1": card("a", 0, labels=pod("first"))})
    await stage.show(n1=card("a", 0, labels=pod("first"), XID_ERRORS=31))
    await stage.wait(70)
    await stage.show(n1=card("a", 0, labels=pod("second")))
    await stage.wait(600)
    await tab.open(stage.address, "host=n1")

    await expect(tab("#incidents li, #ended li")).to_have_count(0)
    await expect(tab("#pods tbody a")).to_have_text("ml/second")
    opened = tab("#events tbody tr").filter(has_text="opened")
    await expect(opened).to_have_text(re.compile(r"It hit ml/first\.$"))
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

    rows = ["closed.*device 1 was missing. It lasted 3 min", "opened.*Error code", "opened.*Device lost", "added"]
    await expect(tab("#events tbody tr")).to_have_text([re.compile(each) for each in rows])
    shown = await tab("#events time").nth(2).inner_text()
    assert shown.endswith(" UTC+05:30")
    assert seconds_of(shown) == pytest.approx(lost_at, abs=8)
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
        [re.compile("n1 device 0.*3 .error code.*repeat offender.*Replace the part")]
    )

    rows = tab("#events tbody tr")
    await expect(tab("option:is([value=maintenance_started], [value=action_taken_out])")).to_have_count(2)
    await tab.page.get_by_label("Finding").select_option("error_code")
    await tab.page.get_by_role("combobox", name="Event").select_option("opened")
    await expect(rows).to_have_count(4)
    for label, text, count in (("Host", "n1", 3), ("Job", "ml/x", 1), ("From", "30m", 1)):
        await enter(tab, label, text)
        await expect(rows).to_have_count(count)
        await tab.page.go_back()
        await expect(rows).to_have_count(4)
        await expect(tab.page.get_by_role("textbox", name=label)).to_have_value("")
    await tab.open(stage.address, "view=events&since=yesterdy")
    await expect(tab(".notice")).to_contain_text("yesterdy")
    tab.forgive_failed_requests()


async def test_repeat_offenders_count_incidents_and_spikes_as_the_report_does(stage: Stage, tab: Tab) -> None:
    def drawing(watts: int) -> str:
        return card("c", 0, POWER_USAGE=watts, POWER_MGMT_LIMIT=600)

    await stage.start({"n1": card("a", 0) + card("b", 1, ECC_DBE_VOL_TOTAL=0), "n2": drawing(500)})
    await stage.show(n1=card("a", 0) + card("b", 1, ECC_DBE_VOL_TOTAL=2, XID_ERRORS=79))
    await stage.show(n1=card("a", 0))
    for _ in range(4):
        await stage.show(n2=drawing(1900))
        await stage.show(n2=drawing(500))
        await stage.wait(70)
    rows = (await stage.federator.json("/api/v1/report/faults"))["by_card"]
    assert sorted((row["host"], row["faults"], row["occurrences"]) for row in rows) == [("n1", 1, 1), ("n2", 1, 4)]
    await tab.open(stage.address, "view=events")
    await expect(tab("#events tr").filter(has_text="n1 device 1")).to_have_count(3)
    await expect(tab("#offenders td")).to_contain_text(["n2 device 0", "1 (power over limit)", "4"])
    await expect(tab("#offenders tbody tr")).to_have_count(1)


async def test_filters_take_times_as_the_page_shows_them_and_doubt_a_mistyped_host(stage: Stage, tab: Tab) -> None:
    await stage.start({"gpu-01": card("a", 0)})
    await stage.wait(600)
    await stage.show(**{"gpu-01": card("a", 0, XID_ERRORS=79)})
    await stage.wait(600)
    await tab.page.clock.set_system_time(stage.now())
    await tab.open(stage.address, "view=events")
    opened, added = await tab("#events time").all_inner_texts()

    for label, text, left in (("From", opened, opened), ("Until", added, added), ("From", opened[11:16], opened)):
        await enter(tab, label, text)
        await expect(tab("#events time")).to_have_text([left])
        await tab.page.go_back()
        await expect(tab("#events time")).to_have_count(2)
    soon = f"{datetime.fromtimestamp(stage.now() + 600, ZoneInfo(ZONE)):%H:%M}"
    await tab.open(stage.address, f"view=events&since={opened[11:16]}&until={soon}")
    await expect(tab("#events time")).to_have_text([opened])
    await enter(tab, "Host", "gpu-1")
    await expect(tab(".notice")).to_contain_text(re.compile("no such host.*gpu-01"))


async def test_events_can_be_read_and_paged_on_a_phone(stage: Stage, tab: Tab) -> None:
    await stage.start({"n1": "".join(card(f"a{n}", n) for n in range(25))})
    await stage.show(n1="".join(card(f"a{n}", n, XID_ERRORS=31) for n in range(25)))
    await tab.page.set_viewport_size(PHONE)
    await tab.open(stage.address, "view=events")
    await expect(tab("#events tbody tr")).to_have_count(20)
    assert (await tab("#events td:last-child").first.bounding_box())["width"] > 0.8 * PHONE["width"]
    assert await tab.page.evaluate("document.body.scrollHeight") < 5 * PHONE["height"]
    await tab.choice("Older").click()
    await expect(tab("#events tbody tr").last).to_contain_text("First seen")
    await tab.choice("Newest").click()
    await expect(tab("#events tbody tr")).to_have_count(20)
