"""Work out which card each of a scheduler's indexes names.

Slurm counts a node's cards in the order of their buses, as exporters do, or in that of their device files' minor
numbers. Where an exporter gives the minor numbers and the two orders agree, the indexes are certain. Where they
differ, the busy cards tell which one is in use.
"""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from federator.model.views import FleetView, HostView

Order = tuple[str, ...]  # for each of the scheduler's indexes, the exporter's


class Holdings(NamedTuple):
    """What a scheduler has handed out on one node."""

    indexes: frozenset[int]
    steady_from: float  # before this, the readings may be those of a job that has ended


class _Sign(NamedTuple):
    order: Order
    indexes: frozenset[int]
    snapshot_time: float


@lru_cache(maxsize=256)
def _orders(indexes: Order, minors: tuple[int, ...]) -> frozenset[Order]:
    if len(set(minors)) != len(indexes) or indexes != tuple(map(str, range(len(indexes)))):
        return frozenset()
    return frozenset((indexes, tuple(index for _, index in sorted(zip(minors, indexes, strict=True)))))


def possible_orders(host: HostView) -> frozenset[Order]:
    """It is empty if the minor numbers are not known."""
    return _orders(tuple([each.identity.device for each in host.devices]), host.minors) if host.minors else frozenset()


class Numbering:
    def __init__(self) -> None:
        self.changes = 0
        self._settled: dict[str, Order] = {}  # these two by the host's id
        self._signs: dict[str, _Sign] = {}

    def order_of(self, host: HostView) -> Order | None:
        """None while it is a guess."""
        if len(possible := possible_orders(host)) == 1:
            return next(iter(possible))
        return settled if (settled := self._settled.get(host.id)) in possible else None

    def look(self, view: FleetView, held: Mapping[HostView, Holdings], snapshot_time: float) -> None:
        """Settle the order where only one puts every busy card under a job.

        A job may have started since the snapshot, so a later snapshot must show the same holdings.
        """
        use, signs = view.readings["device"].column("utilization"), {}
        for host, (indexes, steady_from) in held.items():
            flags = (use[host.rows["device"]] >= view.config.idle.utilization_below).tolist()
            busy = {each.identity.device for each, flag in zip(host.devices, flags, strict=True) if flag}
            fitting = [each for each in possible_orders(host) if busy <= {each[n] for n in indexes if n < len(each)}]
            if len(fitting) != 1 or view.time < steady_from or fitting[0] == self._settled.get(host.id):
                continue
            sign = _Sign(fitting[0], indexes, snapshot_time)
            signs[host.id] = first if (first := self._signs.get(host.id)) and first[:2] == sign[:2] else sign
            if signs[host.id].snapshot_time < snapshot_time:
                self._settled[host.id] = sign.order
                self.changes += 1
        self._signs = signs
