"""The `accel_*` series, made from a view of the fleet when a reader selects them.

A host's labels are rendered once, and kept until its view changes. A pull then takes the values of a hundred hosts from
the table in one step, and turns them into text in one more.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate

import numpy as np
import orjson
from numpy.typing import NDArray

from federator.formats import readings
from federator.formats.families import Family
from federator.formats.selectors import Selector
from federator.model.views import FleetView, HostView
from federator.outputs.accel_findings import FindingSeries
from federator.outputs.accel_layout import COLUMNS_AT_MOST, HostSeries, host_series, updated
from federator.series.layout import Snapshot
from federator.steps import Steps

_HOSTS_AT_ONCE = 128


@dataclass(slots=True)
class _Cached:
    view: HostView
    host: HostSeries | None = None
    findings: Snapshot | None = None
    finding_series: FindingSeries | None = None

    def make_findings(self, fleet: FleetView) -> Snapshot:
        if self.finding_series is None or self.finding_series.targets != self.view.targets:
            self.finding_series = FindingSeries(fleet, self.view)
        return self.finding_series.snapshot(self.view)


class AccelSeries:
    def __init__(self) -> None:
        self._cache: dict[tuple[str, object], _Cached] = {}
        self._config: object = None

    def snapshots(
        self, fleet: FleetView, selectors: Sequence[Selector] = (), *, verdicts: bool = True
    ) -> Steps[dict[int, list[Snapshot]]]:
        """For the hosts that the selectors may take, by the key of the target that each goes with.

        Without `verdicts`, only what the pages themselves say.
        """
        wanted = [each for each in readings.families(fleet.config.readings) if _taken(each, selectors)]
        useful = [each for each in selectors if any(each.matches_name(family.name) for family in wanted)]
        names = {each.exactly("host") for each in useful} or {None}
        if fleet.config is not self._config:
            self._cache, self._config = {}, fleet.config
        cache = self._cache
        hosts = [each for each in fleet.hosts if not each.passed_through and (None in names or each.name in names)]
        if len(cache) > len(fleet.hosts):
            cache = self._cache = {key: cache[key] for each in fleet.hosts if (key := (each.id, each.key)) in cache}
        table = _FlatTable(fleet) if set(wanted) - set(readings.OF_FINDINGS) else None
        with_findings = verdicts and not set(wanted).isdisjoint(readings.OF_FINDINGS)
        times = np.fmax(fleet.readings["host"].column("time"), 0).tolist()
        found: dict[int, list[Snapshot]] = {}
        for start in range(0, len(hosts) if wanted else 0, _HOSTS_AT_ONCE):
            some = []
            for host in hosts[start : start + _HOSTS_AT_ONCE]:
                if (cached := cache.get((host.id, host.key))) is None or cached.view is not host:
                    cached = cache[host.id, host.key] = _refreshed(cached, fleet, host, verdicts=verdicts)
                    yield
                if table and cached.host is None:
                    cached.host = host_series(fleet, host, verdicts=verdicts)
                    yield
                time = times[host.rows["host"][0]] or fleet.time
                if cached.host and table:
                    some.append((host.target_key, cached.host, time))
                if with_findings and host.findings:
                    if cached.findings is None:
                        cached.findings = cached.make_findings(fleet)
                        yield
                    found.setdefault(host.target_key, []).append(cached.findings._replace(time=time))
            for target, snapshot in table.snapshots(some) if table and some else ():
                found.setdefault(target, []).append(snapshot)
            yield
        return found


def _taken(family: Family, selectors: Sequence[Selector]) -> bool:
    return not selectors or any(each.matches_name(family.name) for each in selectors)


def _refreshed(old: _Cached | None, fleet: FleetView, host: HostView, *, verdicts: bool) -> _Cached:
    if old is None:
        return _Cached(host)
    series = old.host and updated(old.host, fleet, old.view, host, verdicts=verdicts)
    return _Cached(host, series, None, old.finding_series if host.findings else None)


class _FlatTable:
    """Every block of the table in one array, so that any cells can be taken at once."""

    def __init__(self, fleet: FleetView) -> None:
        blocks = list(fleet.readings.values())
        # The NaN at the end marks where a family's values stop.
        self._values = fleet.cells
        sizes = tuple((each.values.size, len(each.names)) for each in blocks)
        self._starts, self._strides = _addresses(sizes)

    def snapshots(self, hosts: Sequence[tuple[int, HostSeries, float]]) -> Iterator[tuple[int, Snapshot]]:
        columns = np.concatenate([series.columns for _, series, _ in hosts])
        rows = np.concatenate([series.rows for _, series, _ in hosts])
        values = self._values[self._starts[columns] + rows * self._strides[columns]]
        text = orjson.dumps(values, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1] + b","
        families = text.replace(b".0,", b",").replace(b",", b"\n").split(b"null\n")
        end = 0
        for key, series, time in hosts:
            start, end = end, end + series.measured
            yield key, Snapshot(series.layout, (*families[start:end], *series.constants), time)


@lru_cache(maxsize=1)
def _addresses(sizes: tuple[tuple[int, int], ...]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """For each column code of `HostSeries`, where its first row is, and how far apart its rows are."""
    offsets = list(accumulate((size for size, _ in sizes), initial=0))
    starts = [offset + np.arange(COLUMNS_AT_MOST) for offset in offsets[:-1]]
    strides = [np.full(COLUMNS_AT_MOST, width) for _, width in sizes]
    return np.concatenate([*starts, [offsets[-1]]]), np.concatenate([*strides, [0]])
