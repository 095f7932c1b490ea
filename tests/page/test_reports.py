"""The reports, and the owners in the jobs view. Their figures are those of `federator report`."""

import asyncio
import csv
import math
import re

import pytest
from playwright.async_api import expect

from federator.inputs import intake
from federator.reports.period import stamp
from tests.support.commands import run
from tests.support.page import Stage, Tab, card

pytestmark = pytest.mark.asyncio(loop_scope="module")


def held(letter: str, index: int, namespace: str, use: int) -> str:
    return card(letter, index, labels=f'namespace="{namespace}",pod="run"', GPU_UTIL=use)


JOBS = held("a", 0, "busy", 95) + held("b", 1, "idle", 0) + held("c", 2, "idle", 0)


@pytest.fixture(autouse=True)
def long_waits_are_watched(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(intake, "_STOPPED_SECONDS", math.inf)


async def pass_hours(stage: Stage, hours: int) -> None:
    for _ in range(6 * hours):
        await stage.wait(600)


async def test_each_report_has_the_figures_and_the_csv_of_the_command(stage: Stage, tab: Tab) -> None:
    await stage.start({"n1": JOBS, "n2": card("d", 0, ROW_REMAP_FAILURE=0)})
    await pass_hours(stage, 1)
    since = stamp(stage.now())
    await stage.show(n2=card("d", 0, ROW_REMAP_FAILURE=1))
    await pass_hours(stage, 1)
    until = stamp(stage.now())
    await stage.wait(600)
    await tab.open(stage.address, f"view=reports&since={since}&until={until}")

    for label, name, by, columns in (
        ("Returns", "rma", "card", {"UUID": "uuid", "Incidents": "incidents"}),
        ("Availability", "availability", "host", {"Host": "host", "Faulty hours": "faulty_hours"}),
        ("Usage", "usage", "namespace", {"Namespace": "namespace", "Idle hours": "idle_hours"}),
    ):
        options = f"--by={by}", f"--since={since}", f"--until={until}", f"--url=http://{stage.address}"
        _, printed, _ = await asyncio.to_thread(run, "report", name, "--format=csv", *options)
        rows = list(csv.DictReader(printed.splitlines()))
        assert rows
        await tab.choice(label).click()
        for heading, column in columns.items():
            cells = [f"{float(row[column]):.2f}" if "hours" in column else row[column] for row in rows]
            await expect(tab(f"#by-{by} td[data-label='{heading}']")).to_have_text(cells)
        async with tab.page.expect_download() as download:
            await tab(f"#by-{by}").get_by_role("link", name="Download CSV").click()
        assert (await (await download.value).path()).read_bytes().decode() == printed

    await tab.choice("Week").click()
    await expect(tab("#by-namespace td[data-label='Idle hours']").first).to_have_text(re.compile(r"^4\.[0-4]"))
    await tab.open(stage.address, "view=reports&since=yesterdy")
    await expect(tab(".notice")).to_contain_text("yesterdy")
    tab.forgive_failed_requests()


async def test_owners_are_charged_for_the_period_alone_and_found_by_name(stage: Stage, tab: Tab) -> None:
    await stage.start({"n1": JOBS})
    await pass_hours(stage, 3)
    await tab.open(stage.address, "view=jobs&show=utilization&since=1h")
    reported = (await stage.federator.json("/api/v1/report/usage?since=1h"))["by_namespace"]
    idle = next(row["idle_hours"] for row in reported if row["namespace"] == "idle")

    await expect(tab("#owners tbody a")).to_have_text(["idle", "busy"])
    shown = float(await tab("#owners td[data-label='Idle hours']").first.inner_text())
    assert shown == pytest.approx(idle, abs=0.02)
    assert shown == pytest.approx(2, abs=0.1)
    await tab("#owners tbody").get_by_role("link", name="idle").click()
    await expect(tab("#jobs tbody b")).to_have_text(["idle/run"])
    await expect(tab("#jobs .strip .tile")).to_have_text(["0", "0"])
