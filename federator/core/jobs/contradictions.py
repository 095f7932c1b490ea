"""Find hosts on which the busy cards are not those that a scheduler's indexes name."""

from collections.abc import Iterable
from typing import NamedTuple

from federator.core.jobs.recent import RecentJobs
from federator.model.views import DeviceView, FleetView, HostView
from federator.steps import Steps


class _Cards(NamedTuple):
    """A host's cards of no job, and those that a job is assumed to hold. Each comes with its row in the table."""

    spare: list[tuple[int, DeviceView]]
    assumed: list[tuple[int, DeviceView]]

    @classmethod
    def of(cls, host: HostView) -> "_Cards":
        rows = list(zip(host.rows["device"].tolist(), host.devices, strict=True))
        spare = [each for each in rows if not each[1].workloads]
        return cls(spare, [each for each in rows if spare and any(one.assumed for one in each[1].workloads)])


class Contradictions:
    def __init__(self) -> None:
        self.found: list[str] = []  # a description of each host
        self._since: dict[str, float] = {}  # by the host's id
        self._cards: dict[HostView, _Cards] = {}

    def look(self, view: FleetView, hosts: Iterable[HostView], recent: RecentJobs, wait: float) -> Steps[None]:
        """Look for a card of no job that works while an assumed one is idle. A new job looks so too, hence the wait."""
        use, threshold = view.readings["device"].column("utilization"), view.config.idle.utilization_below
        busy, still = (use >= threshold).tolist(), (use < threshold).tolist()
        cards, since, found = {}, {}, []
        for host in hosts:
            own = cards[host] = self._cards.get(host) or _Cards.of(host)
            strays = [device for row, device in own.spare if busy[row]] if own.assumed else []
            if strays and (idle := [device for row, device in own.assumed if still[row]]):
                since[host.id] = self._since.get(host.id, view.time)
                if view.time >= since[host.id] + wait:
                    indexes = (",".join(each.identity.device for each in some) for some in (idle, strays))
                    found.append("{} (allocated and idle: {}; busy with no job: {})".format(host.name, *indexes))
                    for job in recent.holding(host, {each.card for each in idle}):
                        job.note("contradicted", (host.name,))
            yield
        self._cards, self._since, self.found = cards, since, found
