"""Stretches of time, such as those in which a host was seen."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Span(NamedTuple):
    start: float
    end: float

    @property
    def seconds(self) -> float:
        return self.end - self.start


def joined(spans: Iterable[Span]) -> list[Span]:
    """The same time, in order and with no overlap."""
    found: list[Span] = []
    for each in sorted(spans):
        if found and each.start <= found[-1].end:
            found[-1] = Span(found[-1].start, max(found[-1].end, each.end))
        else:
            found.append(each)
    return found


def gaps(spans: Sequence[Span], whole: Span) -> list[Span]:
    """The parts of `whole` that these joined spans leave out."""
    starts, ends = [whole.start, *(each.end for each in spans)], [*(each.start for each in spans), whole.end]
    found = (Span(max(start, whole.start), min(end, whole.end)) for start, end in zip(starts, ends, strict=True))
    return [each for each in found if each.seconds > 0]


def seconds_within(spans: Iterable[Span], whole: Span) -> float:
    return sum(max(0.0, min(each.end, whole.end) - max(each.start, whole.start)) for each in spans)
