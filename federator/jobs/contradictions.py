"""Hosts on which the busy cards are not those that Slurm's indexes name."""

from collections.abc import Iterator

from federator.fleet.model import FleetView
from federator.jobs.ledger import Ledger
from federator.jobs.verdict import listed
from federator.steps import Steps


class Contradictions:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._since: dict[str, float] = {}  # by the host's id
        self._found: list[str] = []

    def look(self, view: FleetView, wait: float) -> Steps[None]:
        """A card of no job works while an assumed one is idle. A new job looks so too, hence the wait."""
        busy = (view.readings["device"].column("utilization") >= view.config.idle.utilization_below).tolist()
        since, found = {}, []
        still = (view.readings["device"].column("utilization") < view.config.idle.utilization_below).tolist()
        for host in view.hosts:
            rows = list(zip(host.devices, host.rows["device"].tolist(), strict=True))
            strays = [device for device, row in rows if busy[row] and not device.workloads]
            idle = [d for d, row in rows if still[row] and any(w.assumed for w in d.workloads)] if strays else ()
            if idle:
                since[host.id] = self._since.get(host.id, view.time)
                if view.time >= since[host.id] + wait:
                    indexes = (",".join(each.identity.device for each in some) for some in (idle, strays))
                    found.append("{} (allocated and idle: {}; busy with no job: {})".format(host.name, *indexes))
                    for job in self._ledger.holding(host, {each.card for each in idle}):
                        job.note("contradicted", (host.name,))
            yield
        self._since, self._found = since, found

    def forget(self) -> None:
        self._since, self._found = {}, []

    def problems(self) -> Iterator[str]:
        if self._found:
            yield (
                f"the busy devices contradict Slurm's indexes on {listed(self._found)}; use AutoDetect in gres.conf, "
                "or have the exporter label each device with its job"
            )
