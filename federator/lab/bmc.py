"""ipmi_exporter, reading a simulated host's BMC. It goes on answering while the host is off."""

from federator.lab.nodes import Exporter, Node, family

FAULTS = frozenset({"fan_failed", "supply_failed", "dimm_failed", "cpu_failed"})
_FANS = 6
# Each general sensor's name and type, with the fault that makes it critical.
_SENSORS = (
    ("PS1 Status", "Power Supply", ""),
    ("PS2 Status", "Power Supply", "supply_failed"),
    ("DIMM A1", "Memory", "dimm_failed"),
    ("CPU1 Status", "Processor", "cpu_failed"),
)


class Bmc(Exporter):
    def __init__(self, node: Node) -> None:
        super().__init__(node.host)
        self.node = node
        node.faults_possible |= FAULTS

    @property
    def listed(self) -> bool:
        return self.node.listed

    def page(self, now: float) -> str:
        faults = self.node.faults
        is_on = "host_down" not in faults
        stopped = {2} if "fan_failed" in faults else set() if is_on else range(1, _FANS + 1)
        fans = [(f'id="{n}",name="FAN{n}"', 2 * (n in stopped)) for n in range(1, _FANS + 1)]
        sensors = [
            (f'id="{number}",name="{name}",type="{kind}"', 2 * (fault in faults))
            for number, (name, kind, fault) in enumerate(_SENSORS, 20)
        ]
        return "".join(
            (
                family("ipmi_chassis_power_state", "gauge", "1 if it is on.", [("", int(is_on))]),
                family("ipmi_fan_speed_state", "gauge", "0 nominal, 1 a warning, 2 critical.", fans),
                family("ipmi_sensor_state", "gauge", "0 nominal, 1 a warning, 2 critical.", sensors),
                family(
                    "ipmi_up", "gauge", "1 if the BMC answered.", [(f'collector="{c}"', 1) for c in ("chassis", "ipmi")]
                ),
            )
        )
