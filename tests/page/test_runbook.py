"""The runbook, as federator serves it."""

import json
import re
from pathlib import Path

import pytest
from playwright.async_api import expect

from federator.config.web import load_web_config
from federator.monitoring.files import Site, generate
from tests.support.page import Start, Tab, card
from tests.support.service import one_job

pytestmark = pytest.mark.asyncio(loop_scope="module")

MARKUP = "<u id=x>a</u> <script>document.title = 1</script>"


async def test_alerts_and_incidents_link_to_their_sections_in_which_text_stays_text(
    federator: Start, exporter, tab: Tab, tmp_path: Path
) -> None:
    check = {"severity": "warning", "action": "inspect", "summary": f"is {MARKUP}", "advice": "Open a window."}
    check |= {"when": {"reading": "temperature", "above": 40}, "runbook": f"{MARKUP} [b](javascript:alert(1))"}
    (tmp_path / "mine.yaml").write_text(json.dumps({"version": 1, "checks": {"too_warm": check}}))
    running = await federator(one_job((await exporter(card("a", 0))).address) + "check_files: [mine.yaml]\n")
    files = generate(Site(f"http://{running.address}"), running.service.state.fleet.config)
    links = dict(re.findall(r"- alert: (\w+)\n.*?runbook_url: '?([^'\s]+)", files["prometheus/rules.yml"], re.DOTALL))

    await tab.page.goto(links["AcceleratorTooWarm"])
    await expect(tab(":target")).to_have_text("AcceleratorTooWarm")
    await expect(tab(":target")).to_be_in_viewport()
    sections = dict(await tab("h3").evaluate_all("all => all.map(e => [e.textContent, e.id])"))
    assert links == {name: f"http://{running.address}/runbook#{anchor}" for name, anchor in sections.items()}
    await expect(tab("#runbook")).to_contain_text(f"{MARKUP} [b](javascript:alert(1))")
    await expect(tab("#x, script, a[href^=javascript]")).to_have_count(0)

    await tab("#bar a").click()
    await tab("#incidents a").click()
    await tab("#incidents").get_by_role("link", name="Runbook").click()
    await expect(tab(":target")).to_contain_text(f'The finding is too_warm, which reads "is {MARKUP}"')
    await expect(tab(":target")).to_be_in_viewport()


async def test_a_link_with_a_token_in_it_opens_the_page_and_the_runbook(
    federator: Start, exporter, tab: Tab, tmp_path: Path
) -> None:
    token = "0123456789abcdef" * 2
    (tmp_path / "web.yml").write_text(f"bearer_tokens: [{{name: people, token: {token}}}]\nroles: {{read: [people]}}")
    running = await federator(
        one_job((await exporter(card("a", 0))).address), web=load_web_config(tmp_path / "web.yml")
    )
    await tab.open(f"anyone:{token}@{running.address}", "view=hosts")
    await tab.choice("Fleet").click()
    await expect(tab("#seen")).to_contain_text("1 of 1")
    await tab.choice("Runbook").click()
    await expect(tab("#runbook h1")).to_have_text("Alerts")
