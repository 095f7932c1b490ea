"""What must hold for every pull. Reading one takes seconds of CPU, so this runs in a process of its own."""

import re
import subprocess
from http.client import HTTPException

from isal import isal_zlib

from federator.formats.exposition import PageError, Parser
from federator.formats.grammar import grammar
from tools import peers

_HEALTHY = re.compile(rb'\nup\{[^\n]*job="(?:vipu-agents|dcgm-exporter)"[^\n]*\} 1(?=\n)')


def pull(address: str, healthy: int, with_promtool: bool) -> str:
    """What is wrong, if anything."""
    try:
        page = isal_zlib.decompress(peers.get(f"http://{address}/federate", {"Accept-Encoding": "gzip"}), 31)
    except (OSError, HTTPException, isal_zlib.error) as error:
        return repr(error)
    return _fault_in_pull(page, healthy) or (_fault_by_promtool(page) if with_promtool else "")


def _fault_in_pull(body: bytes, healthy: int) -> str:
    """Empty if the page is valid, holds no series twice, and has every healthy target up."""
    parser = Parser(grammar(openmetrics=False, strict=True))
    try:
        parser.feed(body)
        page, _ = parser.close()
    except PageError as error:
        return str(error)
    if len(set(zip(page.names, page.sets, strict=True))) < len(page.names):
        return "a series is served twice"
    up = len(_HEALTHY.findall(body))
    return "" if up == healthy else f"{up} of {healthy} healthy targets are up"


def _fault_by_promtool(body: bytes) -> str:
    """A second opinion, from Prometheus's own parser. Status 3 is for matters of style, such as DCGM's names."""
    result = subprocess.run([peers.find("promtool"), "check", "metrics"], input=body, capture_output=True, check=False)
    return "" if result.returncode in (0, 3) else f"promtool: {result.stderr[-300:].decode(errors='replace')}"
