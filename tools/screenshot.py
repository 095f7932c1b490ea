"""Takes the README's picture of the fleet page from the demo: `python -m tools.screenshot [FILE]`."""

import asyncio
import re
import sys
import tempfile
from pathlib import Path

from tools import browser, peers

PICTURE = Path(__file__).resolve().parent.parent / "docs/fleet-page.png"
_MAX_BYTES = 300_000
_INCIDENTS_SECONDS = 120  # the demo's have all happened well within this


async def _take(url: str) -> bytes:
    async with browser.chromium() as chromium:
        page = await chromium.new_page(viewport={"width": 1280, "height": 800}, color_scheme="light", locale="en-GB")
        await page.goto(f"{url}/?show=power&refresh=1")
        for finding in ("is disabled", "XID 79"):
            await page.locator("#incidents").get_by_text(finding).wait_for(timeout=_INCIDENTS_SECONDS * 1000)
        return await page.screenshot(full_page=True)


def main(path: Path) -> None:
    browser.find()
    with tempfile.TemporaryDirectory() as directory:
        log = Path(directory) / "demo.log"
        with peers.running([sys.executable, "-m", "federator", "demo", "--listen", "127.0.0.1:0"], log):
            url = peers.wait_until(lambda: re.findall(r"http://127\.0\.0\.1:\d+", log.read_text()))[0]
            peers.wait_until(lambda: peers.get(f"{url}/-/ready"))
            picture = asyncio.run(_take(url))
    if len(picture) > _MAX_BYTES:
        sys.exit(f"the picture has {len(picture):,} bytes, and the limit is {_MAX_BYTES:,}")
    path.write_bytes(picture)
    print(f"wrote {path}, {len(picture):,} bytes")


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]) if sys.argv[1:] else PICTURE)
    except browser.MissingBrowserError as error:
        sys.exit(str(error))
