"""The parser against prometheus-client's, on one DCGM page and one V-IPU page."""

import statistics
import timeit
from collections.abc import Callable

from prometheus_client.parser import text_string_to_metric_families

from federator.formats.exposition import Parser
from federator.formats.grammar import grammar
from federator.formats.shape import Matcher, Shape
from federator.lab.fleet import Fleet, FleetSpec


def _parse(page: bytes) -> Shape:
    parser = Parser(grammar(openmetrics=False, strict=False))
    parser.feed(page)
    _, shape = parser.close()
    return shape


def _match(shape: Shape, page: bytes) -> None:
    matcher = Matcher(shape)
    if not (matcher.feed(page) and matcher.close()):
        raise AssertionError("the repeated page did not take the cached path")


def _seconds(work: Callable[[], object], number: int) -> float:
    return min(timeit.repeat(work, number=number, repeat=3)) / number


def speed_ups() -> tuple[float, float]:
    """On a first page, and on a repeated one with new values."""
    jobs = Fleet(FleetSpec(vipu=1, dcgm=1, mlu=0)).jobs
    exporters = [*jobs["vipu-agents"], *jobs["dcgm-exporter"]]
    first, later = ([each.page(now).encode() for each in exporters] for now in (0, 5))
    shapes = list(map(_parse, first))
    ratios = []
    for _ in range(9):  # in turn, so that a change in the machine's load strikes all three alike
        theirs = _seconds(lambda: [list(text_string_to_metric_families(page.decode())) for page in later], 3)
        plain = _seconds(lambda: list(map(_parse, later)), 30)
        cached = _seconds(lambda: list(map(_match, shapes, later)), 300)
        ratios.append((theirs / plain, theirs / cached))
    return statistics.median(first for first, _ in ratios), statistics.median(again for _, again in ratios)


if __name__ == "__main__":
    print("{:.1f} times prometheus-client's speed on a first page, and {:.0f} on a repeated one".format(*speed_ups()))
