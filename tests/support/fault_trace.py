"""The InfiniteHBD trace, played as the pages of 400 simulated hosts on a Site's clock.

The trace has 584 faults of 348 days, each with its host, start, end and class, and no telemetry. Which simulated fault
stands for which class is model-labelled. A host is scraped only around its own faults and repairs.
"""

import json
import re
from collections import Counter
from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import count

from federator.lab.fleet import FleetSpec
from federator.lab.kinds import KINDS
from tests.support.shared import shared
from tests.support.simulated import Simulation

HOSTS = 400
DAY = 86400
SHOWN_AS = {
    "GPU DBE(Double Bit ECC) > Threshold": "ecc_uncorrectable",
    "GPU device unknow error": "sensors_blank",
    "GPU PCI link width low": "link_degraded",
    "GPU xid Error": "error_code",
    "GPU Lost": "device_lost",
    "GPU device not found": "device_lost",
    "GPU Temperature High": "overheating",
    "Link Down": "port_down",
    "Y-cables Taken offline": "port_down",
    "Remote Optical Module Failure": "port_down",
    "NIC Link Speed low": "port_slow",
    "nvidia-smi Timeout": "exporter_down",
    "Motherboard Failed": "host_down",
    "Machine Check Exception ( Uncorrectable )": "host_down",
    "Kernel Panic": "host_down",
    "Server down": "host_down",
    "NIC Lost": "port_gone",
    "Speed Critical (Sensor)": "fan_failed",
    "Power Supply Failure detected": "supply_failed",
    "Redundancy Lost": "supply_failed",
    "Configuration Error": "cpu_failed",
}
# Seconds after a fault begins at which its host is scraped, and by the last of which its finding must be open.
_LOOKS = {
    "device_lost": (0, 30),
    "sensors_blank": (0, 30),
    "error_code": (0, 30),
    "exporter_down": (0, 120),
    "host_down": (0, 120),
    "overheating": (0, 300),
    "port_gone": (0, 300),
    **dict.fromkeys(("fan_failed", "supply_failed", "cpu_failed"), (0, 60)),
}
_TOO_SHORT = {"port_gone": 300}  # a port may leave the page for this long while its driver is reloaded
_LOOKS_AFTER_REPAIR = (60, 70)  # a sign of a reset counts once the next page bears it out
_LOOKS_AFTER_RETURN = (0, 120)
_LOOKS_AFTER_END = (0, 10)  # with one, a host that is often down would seem to fail most of its scrapes
# The pages are cut down to what a short counters file would give, as parsing them is most of the cost.
_KEPT = re.compile(
    r"(?m)^(?:DCGM_FI_DEV_(?:GPU_TEMP|XID|ECC_DBE|PCIE_LINK_WIDTH|TOTAL_ENERGY|GPU_ENERGY)"
    r"|ipmi_|node_boot|node_infiniband_(?:state|rate|link_downed|symbol)).*\n"
)


@dataclass(eq=False)
class TracedFault:
    host: str
    about: str
    start: float
    end: float = 0
    kind: str = ""  # empty if no page can show it
    device: int = 0
    found: list = field(default_factory=list)
    still_open: list | None = None

    @property
    def played_as(self):
        return self.kind or "host_down"

    def __str__(self):
        return f"{self.played_as}/{self.host}/{self.device}"


def traced_faults():
    names, faults, under_way = {}, [], {}
    for event in json.loads(shared("corpus/traces/infinitehbd-faults.json").read_text()):
        host = names.setdefault(event["node_id"], f"gpu-{len(names) + 1:02}")
        key, time = (host, *event["fault_type"].values()), event["event_time"] * DAY
        if event["event_type"] == "fault_start":
            under_way[key] = TracedFault(host, key[-1], time, device=len(faults) % 8)
            faults.append(under_way[key])
        else:
            fault = under_way.pop(key)
            fault.end = time
            kind = SHOWN_AS.get(fault.about, "")
            fault.kind = kind if time - fault.start > _TOO_SHORT.get(kind, 0) else ""
    return faults


class Replay:
    """During a fault that no page can show, the host is taken offline, as its operators took it out of service."""

    def __init__(self, site):
        spec = FleetSpec(
            0, HOSTS, 0, dcgm_versions=("4.8", "4.9"), job_seconds=0, collect_seconds=0, health=True, bmc=True
        )
        self.simulation = Simulation(site, spec)
        self.simulation.edit = lambda _, page: "".join(_KEPT.findall(page))
        self.faults = traced_faults()
        self._steps, self._order, self._under_way = [], count(), Counter()

    def run(self):
        simulation, clock = self.simulation, self.simulation.site.clock
        for host in simulation.fleet.hosts:
            simulation.visit(host)
        self._look()
        for fault in self.faults:
            self._at(fault.start, self._begin, fault)
            self._at(fault.end, self._repair, fault)
        while self._steps:
            time, _, step, fault = heappop(self._steps)
            clock.time = simulation.fleet.epoch + time
            step(fault)
        return self

    def _at(self, time, step, fault):
        heappush(self._steps, (time, next(self._order), step, fault))

    def _look(self, fault=None):
        if fault:
            self.simulation.visit(fault.host)
        self.simulation.site.wait(0)

    def _begin(self, fault):
        self.simulation.begin(str(fault))
        self._under_way[fault.host, fault.played_as] += 1
        looks = _LOOKS.get(fault.played_as, (0,))
        for delay in looks:
            self._at(fault.start + delay, self._look, fault)
        if fault.kind:
            self._at(fault.start + looks[-1], self._note_findings, fault)

    def _repair(self, fault):
        """Every tenth card is replaced. The others get the mildest repair that mends them."""
        repair, looks = KINDS[fault.kind].mended_by if fault.kind else None, _LOOKS_AFTER_END
        if repair:
            repair, looks = "replace" if self.faults.index(fault) % 10 == 0 else repair, _LOOKS_AFTER_REPAIR
            self.simulation.begin(f"{repair}/{fault.host}/{fault.device}")
        else:
            self._under_way[fault.host, fault.played_as] -= 1
            looks = _LOOKS_AFTER_RETURN if fault.kind == "port_gone" else looks
            if not self._under_way[fault.host, fault.played_as] or KINDS[fault.played_as].strikes != "host":
                self.simulation.end(str(fault))
        for delay in looks:
            self._at(fault.end + delay, self._look, fault)
        self._at(fault.end + looks[-1], self._note_ending, fault)

    def _open(self, fault):
        return [each for each in self.simulation.open() if each.host.name == fault.host]

    def _note_findings(self, fault):
        kind = KINDS[fault.kind]
        wanted = {"card": (str(fault.device), ""), "port": ("", f"mlx5_{fault.device}/1"), "host": ("", "")}
        fault.found = [
            each.id
            for each in self._open(fault)
            if each.kind == kind.raises
            and (each.identity.device, "" if each.card else each.link or each.code.partition("port ")[2])
            == wanted[kind.strikes]
        ]

    def _note_ending(self, fault):
        fault.still_open = [each for each in self._open(fault) if each.id in fault.found]
