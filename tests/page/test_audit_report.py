"""An audit's HTML report, opened from a file."""

import numpy as np
import pytest
from playwright.async_api import expect

from tests.support.audits import run_audit, scrapes
from tools import stores
from tools.past import PastHost

pytestmark = pytest.mark.asyncio(loop_scope="module")
MARKUP = "</script><img src=x onerror=document.title=1>\x1b[2J"


@pytest.fixture(scope="module")
def outputs(peer, tmp_path_factory):
    peer("prometheus")
    hosts = [PastHost(name, scrapes(2)) for name in ("gpu-01", "gpu-02", "gpu-03", "gpu-04", MARKUP)]
    for number, host in enumerate(hosts):
        host.own_labels["modelName"], host.pods = MARKUP, np.full(240, number)
        host.fall_off_the_bus(1, 40 + 30 * number, 240)
    marked = [
        each._replace(
            labels=each.labels | ({"pod": MARKUP, "UUID": MARKUP + each.labels["gpu"]} if "gpu" in each.labels else {})
        )
        for each in hosts.pop().series()
    ]
    with stores.running("prometheus", directory := tmp_path_factory.mktemp("audit")) as store:
        store.write([*marked, *(each for host in hosts for each in host.series())])
        (directory / "audit.html").write_text(run_audit(store.url, "--format=html")[1])
        return directory / "audit.html", run_audit(store.url)[1]


@pytest.mark.parametrize("width", [1280, 390])
async def test_it_fetches_nothing_keeps_text_as_text_and_charts_each_incident(chromium, outputs, width):
    page, requests, errors = await chromium.new_page(viewport={"width": width, "height": 800}), [], []
    page.on("request", lambda each: requests.append(each.url))
    page.on("pageerror", errors.append)
    page.on("console", lambda each: errors.append(each.text))
    assert outputs[0].read_text().endswith("</html>\n")
    await page.goto(outputs[0].as_uri())
    assert errors == []
    await expect(page.locator("h1")).to_contain_text("20 devices on 5 hosts")
    await expect(page.locator("#dead-or-suspect-at-the-end tbody tr")).to_have_count(5)
    await expect(page.locator("#workloads-hit")).to_contain_text("ml/</script><img src=x")
    await expect(page.locator("#charts canvas")).to_have_count(3 * 5)
    await page.locator("#timeline a[title*='gpu-01 device 1 reported XID 79']").click()
    await expect(page.locator("details:target canvas")).to_have_count(5)
    await expect(page.locator("details:target .marks")).to_contain_text("XID 79")
    assert (await page.locator("img").count(), errors) == (0, [])
    assert [each for each in requests if not each.startswith("data:")] == [outputs[0].as_uri()]
    assert await page.evaluate("document.documentElement.scrollWidth") <= width
    await page.close()


async def test_control_characters_stay_text_in_the_terminal(outputs):
    assert ("\x1b" in outputs[1], "\\x1b[2J" in outputs[1], "\x1b" in outputs[0].read_text()) == (False, True, False)
