"""Prometheus's node_exporter beside an accelerator's exporter, cut down to the boot time and the InfiniBand ports."""

from collections.abc import Callable

from federator.lab.nodes import REBOOT_SECONDS, Exporter, Node, family, go_float
from federator.lab.ports import Port

_PORT_FAULTS = frozenset({"port_down", "port_flapping", "port_slow", "port_errors", "port_gone"})
_TRAINING_SECONDS = 40  # after a reboot, until the subnet manager has made the ports active
_FIRST_BOOT = -30 * 86400.0
_FAMILIES: dict[str, tuple[str, Callable[[Port], float]]] = {
    "excessive_buffer_overrun_errors_total": ("counter", lambda _: 0),
    "link_downed_total": ("counter", lambda port: port.downs),
    "link_error_recovery_total": ("counter", lambda _: 0),
    "local_link_integrity_errors_total": ("counter", lambda _: 0),
    "physical_state_id": ("gauge", lambda port: 5 if port.up else 2),
    "port_errors_received_total": ("counter", lambda _: 0),
    "rate_bytes_per_second": ("gauge", lambda port: port.rate),
    "state_id": ("gauge", lambda port: 4 if port.up else 1),
    "symbol_error_total": ("counter", lambda port: int(port.symbol_errors)),
}


class NodeExporter(Exporter):
    def __init__(self, node: Node, epoch: float, *, infiniband: bool) -> None:
        """`epoch` is the Unix time at which the fleet started. With `infiniband`, it gives the node its ports."""
        super().__init__(node.host)
        self.node = node
        self._epoch = epoch
        node.faults_possible |= {"host_down"}
        if infiniband:  # one for each card, and one with no cable
            cards = len(node.cards)
            node.ports = [Port(f"mlx5_{number}", cabled=number < cards) for number in range(cards + 1)]
            node.faults_possible |= _PORT_FAULTS

    @property
    def listed(self) -> bool:
        return self.node.listed

    def answers(self, now: float) -> bool:
        return self.node.is_up(now)

    def page(self, now: float) -> str:
        node = self.node
        booted = self._epoch + max(_FIRST_BOOT, node.up_since - REBOOT_SECONDS)
        for port in node.ports:
            port.advance(now, trained=now >= node.up_since + _TRAINING_SECONDS)
        ports = [port for port in node.ports if "port_gone" not in port.faults]
        page = family("node_boot_time_seconds", "gauge", "When the host booted.", [("", go_float(int(booted)))])
        for name, (kind, read) in _FAMILIES.items():
            samples = [(f'device="{port.name}",port="1"', go_float(read(port))) for port in ports]
            page += family(f"node_infiniband_{name}", kind, f"The port's {name.replace('_', ' ')}.", samples)
        return page
