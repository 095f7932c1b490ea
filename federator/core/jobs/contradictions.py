"""Hosts on which the busy cards are not those that Slurm's indexes name."""

from collections.abc import Iterator
from typing import NamedTuple

from federator.core.jobs.recent import RecentJobs
from federator.formats.text import listed
from federator.model.views import DeviceView, FleetView, HostView
from federator.steps import Steps


class _Cards(NamedTuple):
    """Each with its row in the table."""

    host: HostView
    spare: list[tuple[int, DeviceView]]
    assumed: list[tuple[int, DeviceView]]

    @classmethod
    def of(cls, host: HostView) -> "_Cards":
        rows = list(zip(host.rows["device"].tolist(), host.devices, strict=True))
        spare = [each for each in rows if not each[1].workloads]
        return cls(host, spare, [each for each in rows if spare and any(one.assumed for one in each[1].workloads)])


class Contradictions:
    def __init__(self, recent: RecentJobs) -> None:
        self._recent = recent
        self._since: dict[str, float] = {}  # by the host's id
        self._cards: dict[str, _Cards] = {}
        self._found: list[str] = []

    def look(self, view: FleetView, wait: float) -> Steps[None]:
        """A card of no job works while an assumed one is idle. A new job looks so too, hence the wait."""
        use, threshold = view.readings["device"].column("utilization"), view.config.idle.utilization_below
        busy, still = (use >= threshold).tolist(), (use < threshold).tolist()
        cards, since, found = {}, {}, []
        for host in view.hosts:
            own = self._cards.get(host.id)
            own = cards[host.id] = own if own and own.host is host else _Cards.of(host)
            if own.spare and own.assumed:
                strays = [device for row, device in own.spare if busy[row]]
                if strays and (idle := [device for row, device in own.assumed if still[row]]):
                    since[host.id] = self._since.get(host.id, view.time)
                    if view.time >= since[host.id] + wait:
                        indexes = (",".join(each.identity.device for each in some) for some in (idle, strays))
                        found.append("{} (allocated and idle: {}; busy with no job: {})".format(host.name, *indexes))
                        for job in self._recent.holding(host, {each.card for each in idle}):
                            job.note("contradicted", (host.name,))
            yield
        self._cards, self._since, self._found = cards, since, found

    def forget(self) -> None:
        self._cards, self._since, self._found = {}, {}, []

    def problems(self) -> Iterator[str]:
        if self._found:
            yield (
                f"the busy devices contradict Slurm's indexes on {listed(self._found)}; use AutoDetect in gres.conf, "
                "or have the exporter label each device with its job"
            )
