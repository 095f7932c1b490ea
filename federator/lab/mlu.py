"""The two exporters for Cambricon MLUs."""

from collections.abc import Callable

from federator.lab.cards import Card, Model
from federator.lab.nodes import CARD_FAULTS, EXPORTER_FAULTS, SNIFFED, Node, family, go_float

MLU270 = Model("MLU270", 8192, 18, 70)
MLU590 = Model("MLU590", 81920, 90, 550)
_VIRTUAL_MIB = 32768
_MIB = 1024 * 1024

_Reading = Callable[[Card], float]


class OpenINode(Node):
    """pod-mlu-metrics-exporter. Its first HELP line says HELP twice, and idle cards come after all the
    families, with no header."""

    path = "/mlu/metrics"
    content_type = SNIFFED
    compresses = False
    faults_possible = EXPORTER_FAULTS | {"device_lost", "overheating"}

    def __init__(self, host: str, job_seconds: float) -> None:
        super().__init__(host, MLU270, 4, 3, job_seconds)

    def page(self, now: float) -> str:
        self.advance(now)
        readings: dict[str, tuple[str, _Reading]] = {
            "mlu_temp": ("Board heat in C.", lambda c: c.temperature),
            "mlu_board_utilization": ("Board use in percent.", lambda c: 100 * c.utilization),
            "physical_memory_used": ("Memory in use, in MB.", lambda c: c.memory_mib),
            "physical_memory_free": ("Memory free, in MB.", lambda c: c.model.memory_mib - c.memory_mib),
            "virtual_memory_used": ("Virtual memory in use, in MB.", lambda c: 2 * c.memory_mib),
            "virtual_memory_free": ("Virtual memory free, in MB.", lambda c: _VIRTUAL_MIB - 2 * c.memory_mib),
        }
        first, late = "", ""
        for short, (about, read) in readings.items():
            name = "cnmon_" + short
            first += f"# HELP {'' if first else 'HELP '}{name} {about}\n# TYPE {name} gauge\n"
            for card in self.present:
                labels = f'mlu="{card.index}",uuid="MLU-{int(card.serial[:9], 16):011}"'
                if job := card.workload:
                    labels += f',pod_name="{job.pod}",pod_namespace="{job.namespace}",container_name="{job.container}"'
                    first += f"{name}{{{labels}}} {int(read(card))}\n"
                else:
                    late += f"{name}{{{labels}}} {int(read(card))}\n"
        return first + late


class MluExporterNode(Node):
    """Cambricon's mlu-exporter. The prefix is a flag, and only `container` names the workload."""

    faults_possible = EXPORTER_FAULTS | CARD_FAULTS

    def __init__(self, host: str, prefix: str, job_seconds: float) -> None:
        super().__init__(host, MLU590, 8, 6, job_seconds)
        self._prefix = prefix

    def page(self, now: float) -> str:
        self.advance(now)
        whole = [{"vf": ""}]
        links = [{"link": str(link), "ppi": "N/A"} for link in range(2)]
        readings: dict[str, tuple[str, _Reading, list[dict[str, str]]]] = {
            "chip_temperature": ("gauge", lambda c: int(c.temperature), [{}]),
            "dram_ecc_dbe_count": ("counter", lambda c: c.ecc_errors, [{}]),
            "dram_ecc_sbe_count": ("counter", lambda c: int(c.stray_errors), [{}]),
            "fan_speed": ("gauge", lambda _: -1, [{}]),
            "frequency": ("gauge", lambda c: 1850 if c.workload else 1000, [{}]),
            "health": ("gauge", lambda c: "device_disabled" not in c.faults, [{"unhealth_reason": ""}]),
            "memory_free": ("gauge", lambda c: (c.model.memory_mib - c.memory_mib) * _MIB, [{}]),
            "memory_total": ("gauge", lambda c: c.model.memory_mib * _MIB, [{}]),
            "memory_used": ("gauge", lambda c: c.memory_mib * _MIB, [{}]),
            "mlulink_err_uncorrected_total": ("counter", lambda c: c.link_errors, links),
            "mlulink_status": ("gauge", lambda c: c.link_up, links),
            "pcie_replay_count": ("counter", lambda c: int(c.stray_errors), [{}]),
            "power_current_limit": ("gauge", lambda c: c.cap_watts, [{}]),
            "power_usage": ("gauge", lambda c: int(c.power), whole),
            "temperature": ("gauge", lambda c: int(c.temperature - 4), [{}]),
            "tensor_util": ("gauge", lambda c: int(60 * c.sm_active), [{}]),
            "utilization": ("gauge", lambda c: int(100 * c.utilization), whole),
        }
        families = {
            name: (kind, [(self._labels(card, each), go_float(read(card))) for card in self.present for each in extras])
            for name, (kind, read, extras) in readings.items()
        }
        buses = [(self._labels(card, {"pcie_id": f"0000:{0x1A + card.index:02x}:00.0"}), "1") for card in self.present]
        families["pcie_info"] = ("gauge", buses)
        holders = [
            self._labels(card, {"container": job.container, "namespace": job.namespace, "pod": job.pod, "vf": ""})
            for card in self.present
            if (job := card.workload)
        ]
        families["container"] = ("gauge", [(labels, "1") for labels in holders])
        return "".join(
            family(self._prefix + name, kind, f"The card's {name.replace('_', ' ')}.", samples)
            for name, (kind, samples) in sorted(families.items())
        )

    def _labels(self, card: Card, extra: dict[str, str]) -> str:
        labels = {
            "driver": "v6.2.10",
            "mcu": "v1.3.1",
            "mlu": str(card.index),
            "model": card.model.name,
            "node": self.host,
            "node_ip": "127.0.0.1",
            "sn": card.serial[:12],
            "type": card.model.name.lower(),
            "uuid": f"{card.serial[12:20]}-{card.serial[20:24]}-0000-0000-{card.serial[24:]}0000",
        }
        return ",".join(f'{name}="{value}"' for name, value in sorted((labels | extra).items()))
