"""Faults and repairs to set off in a simulated fleet."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from federator.formats.text import suggestion
from federator.formats.units import parse_duration
from federator.lab import bmc
from federator.lab.dcgm import HEALTH_FAULTS
from federator.lab.kinds import KINDS, REPAIRS
from federator.lab.nodes import REBOOT_SECONDS, Exporter, Node

_SPEC = re.compile(r"([^/@+]+)/([^/@+]+)(?:/([0-9]{1,3}))?(?:@([^+]+))?(?:\+(.+))?")


class Fault(NamedTuple):
    kind: str
    host: str
    device: int = 0
    start: float = 0  # seconds from now
    duration: float = 0  # 0: until it is mended

    @classmethod
    def parse(cls, text: str) -> "Fault":
        """`KIND/HOST[/DEVICE][@START][+DURATION]`. Raises ValueError."""
        match = _SPEC.fullmatch(text)
        if match is None:
            raise ValueError(
                f"{text!r} is not a fault; write it like device_lost/gpu-01/3, or link_down/gaudi-01/2@10s+1m"
            )
        return cls(
            match[1], match[2], int(match[3] or 0), parse_duration(match[4] or "0"), parse_duration(match[5] or "0")
        )

    def __str__(self) -> str:
        strikes = KINDS[self.kind].strikes
        part = {"card": f" device {self.device}", "port": f" port {self.device}", "host": ""}[strikes]
        return f"{self.kind} on {self.host}{part}"

    def place(self, exporters: Mapping[str, Exporter]) -> set[str]:
        """The set that holds this fault while it lasts. Raises ValueError."""
        exporter = exporters.get(self.host)
        if exporter is None:
            raise ValueError(f"there is no host {self.host!r}; {suggestion(self.host, exporters)}")
        if self.kind not in (possible := exporter.faults_possible | exporter.quiet_faults):
            needs_health = self.kind in HEALTH_FAULTS or (self.kind in KINDS and KINDS[self.kind].strikes == "port")
            hint = "a host of dcgm-exporter 4 can, with --health" if needs_health else suggestion(self.kind, possible)
            hint = "a host of dcgm-exporter can, with --bmc" if self.kind in bmc.FAULTS else hint
            raise ValueError(f"{self.host} cannot show {self.kind!r}; {hint}")
        strikes = KINDS[self.kind].strikes
        if strikes == "host" or not isinstance(exporter, Node):
            return exporter.faults
        if self.device >= len(exporter.cards):
            raise ValueError(f"{self.host} has devices 0 to {len(exporter.cards) - 1}")
        return exporter.cards[self.device].faults if strikes == "card" else exporter.ports[self.device].faults

    def begin(self, exporters: Mapping[str, Exporter], now: float) -> None:
        """A repair is done at once, and a reboot keeps the host away for `duration`. Raises ValueError."""
        faults, node = self.place(exporters), exporters[self.host]
        if not isinstance(node, Node):
            faults.add(self.kind)
        elif self.kind not in REPAIRS:
            faults.add(self.kind)
            node.latch(self.kind, self.device)
        elif self.kind == "reboot":
            node.reboot(now, self.duration or REBOOT_SECONDS)
        else:
            node.cards[self.device].repair(self.kind)

    def end(self, exporters: Mapping[str, Exporter]) -> None:
        """Its cause stops. What it has left behind, such as an error code, stays until a repair. Raises ValueError."""
        self.place(exporters).discard(self.kind)


# What the Gaudi guide tells of: a lost card, a power spike on bus 9b, a link that goes down, bit errors on
# another, and a disabled card.
INCIDENTS = (
    Fault("device_lost", "gaudi-03", 5, start=8),
    Fault("power_over_limit", "gaudi-04", 7, start=17, duration=5),
    Fault("link_down", "gaudi-02", 4, start=25, duration=40),
    Fault("link_errors", "gaudi-07", 0, start=30, duration=120),
    Fault("device_disabled", "gaudi-06", 1, start=45),
    # And on the Slurm nodes, a slow card in job 4712, a card that kills job 4711, and the reboot that mends that.
    Fault("straggler", "hpc-03", 6),
    Fault("error_code", "hpc-02", 3, start=35),
    Fault("reboot", "hpc-02", start=240),
)
