"""One request's line protocol, read a part at a time, and what could not be kept of it."""

from collections import Counter

from federator.formats.line_protocol import BadLine, Point, parse_lines
from federator.series.limits import most_varied
from federator.steps import Steps

# In tags and fields. Parsed, they take up to a hundred times their text. Telegraf's usual batch is one part.
PART_SIZE = 100_000
_BAD_LINES_KEPT = 20
_REFUSALS_KEPT = 5
_REFUSED_EXAMINED = 10_000


class Batch:
    def __init__(
        self, body: bytes, precision: str, default_host: str, bad_kept: int = _BAD_LINES_KEPT, *, anonymous: bool = True
    ) -> None:
        self.anonymous = anonymous  # it came with no credential
        self.ended = False
        self.points = 0
        self.bad: list[BadLine] = []  # the first few
        self.bad_count = 0
        self.refusals: dict[str, str] = {}  # by host, for the first few that met a limit
        self.refused_points = 0
        self._items = parse_lines(body, precision)
        self._default_host = default_host
        self._bad_kept = bad_kept

    def next_part(self, size: int = PART_SIZE) -> Steps[dict[str, list[Point]]]:
        """The next points, by host."""
        hosts: dict[str, list[Point]] = {}
        for item in self._items:
            if isinstance(item, Point):
                host = next((value for name, value in item.tags if name == "host"), self._default_host)
                hosts.setdefault(host, []).append(item)
                self.points += 1
                size -= len(item.tags) + len(item.fields)
            else:
                self.bad_count += 1
                self.bad += [item] if len(self.bad) < self._bad_kept else []
                size -= 1
            if size <= 0:
                return hosts
            yield
        self.ended = True
        return hosts

    def refuse_host(self, host: str, points: list[Point], limit: int) -> None:
        if self._count(host, points):
            remedy = "raise it, or forget the hosts that are gone"
            self.refusals[host] = f"the new host {host[:100]!r} is past influx.target_limit of {limit}; {remedy}"

    def refuse_fields(self, host: str, points: list[Point], limit: int) -> None:
        if self._count(host, points):
            examined = points[:_REFUSED_EXAMINED]
            name = Counter(point.measurement for point in examined).most_common(1)[0][0]
            tags = {tag for point in examined if point.measurement == name for tag in point.tags if tag[0] != "host"}
            varied = f", where the tag {most_varied(tags)[:100]!r} varies most" if tags else ""
            self.refusals[host] = (
                f"host {host[:100]!r} is past the limit of {limit} fields, mostly with {name[:100]!r}{varied}; "
                "drop that in Telegraf with namedrop or tagexclude, or set influx.sample_limit higher"
            )

    def _count(self, host: str, refused: list[Point]) -> bool:
        """Whether the refusal is one to describe."""
        self.refused_points += len(refused)
        return host not in self.refusals and len(self.refusals) < _REFUSALS_KEPT
