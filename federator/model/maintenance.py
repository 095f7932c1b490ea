"""Maintenance that silences so much, or for so long, that someone must be told of it."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from federator.model.findings import Window
from federator.model.views import HostView

BROAD_SHARE = 0.25
LONG_SECONDS = 7 * 24 * 3600


class Coverage(NamedTuple):
    cluster: str | None  # None for the whole fleet
    covered: int  # machines under maintenance
    total: int

    @property
    def is_broad(self) -> bool:
        """One machine is ordinary work, however small its cluster."""
        return self.covered > max(1, BROAD_SHARE * self.total)


def broad(hosts: Iterable[HostView]) -> list[Coverage]:
    """The clusters of which too much is under maintenance, or failing those, the fleet as a whole."""
    machines: dict[tuple[str, str], bool] = {}
    for host in hosts:
        machines[host.key.machine] = machines.get(host.key.machine, False) or bool(host.maintenance)
    totals = Counter(cluster for _, cluster in machines)
    covered = Counter(cluster for (_, cluster), planned in machines.items() if planned)
    clusters = [Coverage(name, covered[name], totals[name]) for name in sorted(covered)]
    whole = Coverage(None, covered.total(), totals.total())
    return [each for each in clusters if each.is_broad] or [whole] * whole.is_broad


def long(windows: Iterable[Window]) -> list[Window]:
    """Those that are set to last more than a week. A renewal keeps its start, so short ones in a row count too."""
    return [
        each
        for each in windows
        if each.maintenance.until and round(each.maintenance.until - each.maintenance.since) > LONG_SECONDS
    ]
