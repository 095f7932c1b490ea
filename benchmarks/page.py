"""How fast the fleet page draws and responds on a large simulated fleet: `python -m benchmarks.page`."""

import asyncio
import sys
import tempfile
import time
from operator import sub
from pathlib import Path
from statistics import median

import click
from playwright.async_api import Page

from benchmarks.fleet import simulated
from benchmarks.scenarios import Scenario
from federator.lab.fleet import CONFIG_FILE, FleetSpec
from tools import browser, peers

_DEVICES_A_HOST = 8
_RUNS = 7

# Each script gives milliseconds up to the end of the frame that shows the result.
_PRELUDE = """
window.painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))));
window.drawn = new Promise((done) => {
  const watcher = new MutationObserver(() => {
    if (!document.querySelector("#heatmap .tile")) return;
    watcher.disconnect();
    painted().then(done);
  });
  watcher.observe(document, { childList: true, subtree: true });
});
"""
_SWITCH = """async (show) => {
  const start = performance.now(), tile = document.querySelector("#heatmap .tile");
  const changed = new Promise((done) => new MutationObserver(done).observe(tile, { attributeFilter: ["aria-label"] }));
  document.querySelector(`.choices a[href*="show=${show}"]`).click();
  await changed;
  return await painted() - start;
}"""
_SEARCH = """async (text) => {
  const start = performance.now(), box = document.getElementById("search");
  box.value = text;
  box.dispatchEvent(new Event("input"));
  return await painted() - start;
}"""
_SCROLL = """async (seconds) => {
  const frames = [], end = performance.now() + seconds * 1000;
  for (let last = await painted(); last < end; ) {
    scrollTo(0, (scrollY + 40) % (document.body.scrollHeight - innerHeight));
    const now = await painted();
    frames.push(now - last);
    last = now;
  }
  return frames;
}"""


class _DcgmOnly(Scenario):
    def spec(self) -> FleetSpec:
        return FleetSpec(vipu=0, dcgm=self.targets, mlu=0, interval=self.interval, collect_seconds=0)


def _report(what: str, times: list[float]) -> None:
    print(f"{what:48} median {median(times):5.0f} ms   worst {max(times):5.0f} ms")


async def _use(page: Page) -> None:
    layers = ("temperature", "power", "utilization", "sm_active", "memory", "ecc")
    _report("switch the heatmap, with its fetch", [await page.evaluate(_SWITCH, each) for each in layers])
    typed = ("g", "gp", "gpu", "gpu-", "gpu-1", "gpu-12", "gpu-1", "gpu-", "")
    _report("a keystroke in the search", [await page.evaluate(_SEARCH, each) for each in typed])
    _report("a frame, scrolling through two refreshes", await page.evaluate(_SCROLL, 12))


async def _measure(url: str, picture: Path | None) -> None:
    async with browser.chromium() as chromium:
        times, arrivals, asked = [], [], []
        for run in range(_RUNS):
            page = await chromium.new_page(viewport={"width": 1440, "height": 900})  # each has an empty cache
            await page.add_init_script(_PRELUDE)
            await asyncio.sleep(1)  # opening a window is the browser's work, not the page's
            await page.goto(url)
            times.append(await page.evaluate("drawn"))
            request = await page.evaluate("performance.getEntriesByName(`${location}api/v1/heatmap`)[0].toJSON()")
            asked.append(request["startTime"])
            arrivals.append(request["responseEnd"])
            if run < _RUNS - 1:
                await page.close()
        print(" ".join((await page.inner_text("#seen")).split()[1:]))
        _report("from navigation to the drawn heatmap", times)
        _report("  until the data is asked for", asked)
        _report("  waiting for the data", list(map(sub, arrivals, asked)))
        _report("  drawing", list(map(sub, times, arrivals)))
        if picture:
            await page.screenshot(path=picture)
        await _use(page)


def _time_route(url: str) -> None:
    times = []
    for _ in range(_RUNS):
        start = time.perf_counter()
        size = len(peers.get(url, {"Accept-Encoding": "gzip"}))
        times.append(1000 * (time.perf_counter() - start))
    _report(f"{url.partition('/api/v1/')[2]}, {size / 1000:.0f} kB with gzip", times)


@click.command(help=__doc__)
@click.option("--devices", type=click.IntRange(min=1000), default=12_000, show_default=True)
@click.option("--picture", type=click.Path(path_type=Path), help="Where to save a screenshot.")
def main(devices: int, picture: Path | None) -> None:
    try:
        browser.find()
    except browser.MissingBrowserError as error:
        sys.exit(str(error))
    scenario = _DcgmOnly(targets=devices // _DEVICES_A_HOST, interval=15)
    with tempfile.TemporaryDirectory() as name, simulated(scenario, directory := Path(name)):
        address = peers.free_address()
        url = f"http://{address}"
        command = [sys.executable, "-m", "federator", "run", "--config", CONFIG_FILE, "--listen", address]
        with peers.running(command, directory / "federator.log", cwd=directory, ready=f"{url}/-/ready"):
            time.sleep(scenario.interval)  # the first round of scrapes parses every page in full
            asyncio.run(asyncio.wait_for(_measure(url, picture), 300))
            _time_route(f"{url}/api/v1/heatmap")
            _time_route(f"{url}/api/v1/heatmap?reading=temperature")
            _time_route(f"{url}/api/v1/history/peaks?reading=power")
            _time_route(f"{url}/api/v1/cards?q=GPU-00000000")
            _time_route(f"{url}/api/v1/fleet?limit={devices}")


if __name__ == "__main__":
    main()
