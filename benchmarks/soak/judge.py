"""What must hold during a soak."""

import re
import statistics
import subprocess
from collections.abc import Sequence
from typing import NamedTuple

from federator.formats.exposition import PageError, Parser
from federator.formats.grammar import grammar
from tools import peers

_HEALTHY = re.compile(rb'\nup\{[^\n]*job="(?:vipu-agents|dcgm-exporter)"[^\n]*\} 1(?=\n)')
_GROWTH_ALLOWED = 1.1


class Usage(NamedTuple):
    megabytes: float
    tasks: float
    sockets: float


def fault_in_pull(body: bytes, healthy: int) -> str:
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


def fault_by_promtool(body: bytes) -> str:
    """A second opinion, from Prometheus's own parser. Status 3 is for matters of style, such as DCGM's names."""
    result = subprocess.run([peers.find("promtool"), "check", "metrics"], input=body, capture_output=True, check=False)
    return "" if result.returncode in (0, 3) else f"promtool: {result.stderr[-300:].decode(errors='replace')}"


def early_and_late(usage: Sequence[Usage]) -> tuple[Usage, Usage]:
    """The medians of the second quarter and of the last. The first is warm-up."""
    quarter = len(usage) // 4
    early, late = (zip(*part, strict=True) for part in (usage[quarter : 2 * quarter], usage[-quarter:]))
    return Usage(*map(statistics.median, early)), Usage(*map(statistics.median, late))


def growing(early: Usage, late: Usage) -> list[str]:
    return [name for name, was, now in zip(Usage._fields, early, late, strict=True) if now > was * _GROWTH_ALLOWED]
