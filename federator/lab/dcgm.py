"""NVIDIA dcgm-exporter, in three generations.

3.3   `Hostname`, no bus address, empty pod labels on idle cards, a MIG card, a latched XID gauge, and a
      field whose value is an error message.
4.8   No pod labels on idle cards, and no XID family while healthy.
4.9   `hostname`, renamed fields and base units. Its operator has turned the power cap on.

With `health`, the operator has also turned on the fields that the checks need.

A card that has fallen off the bus looks like the dead A100s in GWDG's GPU Node Telemetry (doi 10.5281/zenodo.19052367).
"""

from typing import Literal, NamedTuple

from federator.lab.cards import Card, Model
from federator.lab.dcgm_fields import HEALTH, ONLY_49, THROTTLING, USUAL, Field
from federator.lab.nodes import EXPORTER_FAULTS, GO_CLIENT, SNIFFED, Node, family

Version = Literal["3.3", "4.8", "4.9"]

H100 = Model("NVIDIA H100 80GB HBM3", 81559, 72, 700)
_BUSES = ("18", "2A", "3A", "5D", "9A", "AB", "BA", "DB")
_MIG_SLICES = (("3g.40gb", 2, 0.5), ("2g.20gb", 3, 0.25), ("2g.20gb", 5, 0.25))  # profile, id, share of memory
_NOT_ON_SLICES = (
    "DEV_GPU_UTIL",
    "DEV_MEM_COPY_UTIL",
    "DEV_ENC_UTIL",
    "DEV_DEC_UTIL",
    "PROF_PCIE_TX_BYTES",
    "PROF_PCIE_RX_BYTES",
)
_XID_MESSAGES = {
    31: "GPU memory page fault",
    43: "GPU stopped processing",
    79: "GPU has fallen off the bus",
    119: "GSP RPC Timeout",
}
_BLANK = 2147483632  # what DCGM gives for a field that it cannot read
_SENSORS = ("DEV_SM_CLOCK", "DEV_GPU_TEMP", "DEV_MEMORY_TEMP", "DEV_POWER_USAGE", "DEV_GPU_UTIL")
# What a card that is off the bus goes on showing, beside its XID. Its other rows leave the page.
_FROZEN = frozenset(
    {*_SENSORS, "DEV_MEM_CLOCK", "DEV_MEM_COPY_UTIL", "DEV_ENC_UTIL", "DEV_DEC_UTIL", "DEV_NVLINK_BANDWIDTH_TOTAL"}
)
_NVLINKS = 2  # of each card; a real H100 has 18
_FABRIC_SECONDS = 30  # after a reboot, until the fabric manager has started

_USUAL_FAULTS = frozenset(
    "device_lost sensors_blank device_disabled error_code gsp_timeout application_error ecc_uncorrectable row_remapped "
    "repeat_offender overheating memory_overheating link_errors starved straggler sensors_frozen all_off_bus "
    "poor_cooling".split()
)
_POWER_FAULTS = frozenset({"power_over_limit", "config_drift"})
HEALTH_FAULTS = _POWER_FAULTS | frozenset(
    "sram_limit memory_unrepairable reset_required reboot_required remap_pending memory_worn health_warning throttled "
    "power_brake link_down link_flapping nvlink_errors link_degraded pcie_slow firmware_drift fabric_unhealthy "
    "fabric_stuck switch_error ecc_correctable".split()
)


class _Row(NamedTuple):
    labels: str
    card: Card
    share: float  # of the card's memory; below 1 on a MIG slice


class DcgmNode(Node):
    compresses = False
    quiet_faults = Node.quiet_faults | {"repartition"}

    def __init__(
        self,
        host: str,
        version: Version,
        in_use: int,
        job_seconds: float,
        collect_seconds: float,
        *,
        throttling: bool = False,
        health: bool = False,
    ) -> None:
        super().__init__(host, H100, 8, in_use, job_seconds)
        self.content_type = GO_CLIENT if version == "4.9" else SNIFFED
        self._version = version
        self._health = health and version != "3.3"  # which lacks many of those fields
        fields = [each for each in USUAL if version != "3.3" or each.old != "DEV_FB_RESERVED"]
        self.faults_possible = EXPORTER_FAULTS | _USUAL_FAULTS | {"stalled"}
        for wanted, more, faults in (
            (version == "4.9", ONLY_49, _POWER_FAULTS),
            (throttling, [THROTTLING], {"throttled"}),
            (self._health, HEALTH, HEALTH_FAULTS),
        ):
            if wanted:
                fields += more
                self.faults_possible |= faults
        self._fields = list({each.new: each for each in fields}.values())
        self._collect_seconds = collect_seconds
        self._collected: tuple[float, str] | None = None

    def page(self, now: float) -> str:
        """The exporter collects on a timer of its own, and serves the same page in between."""
        if self._collected and "exporter_ambiguous" not in self.faults:  # or the last page was another machine's
            then, page = self._collected
            if then >= self.up_since and then // self._collect_seconds == now // self._collect_seconds:
                return page
        self.advance(now)
        rows = [row for card in self.present for row in self._rows(card)]
        page = "".join([self._family(field, rows) for field in self._fields]) + self._error_codes(rows)
        if self._health:
            live = [row for row in rows if not row.card.is_off_the_bus]
            page += self._fabric(live, now) + self._watches(live)
        if self._collect_seconds:
            self._collected = now, page
        return page

    def _error_codes(self, rows: list[_Row]) -> str:
        name = "DCGM_FI_DEV_XID_ERROR" if self._version == "4.9" else "DCGM_FI_DEV_XID_ERRORS"
        if self._version == "3.3":
            broken = [(row.labels, "ERROR - FAILED TO CONVERT TO STRING") for row in rows[-1:]]
            page = family(name, "gauge", "The last XID code.", [(row.labels, row.card.error_code) for row in rows])
            return page + family("DCGM_FI_DEV_VGPU_PER_PROCESS_UTILIZATION", "gauge", "", broken)
        codes = [
            (f'{row.labels},err_code="{code}",err_msg="{_XID_MESSAGES.get(code, "Unknown Error")}"', code)
            for row in rows
            if (code := row.card.error_code)
        ]
        return family(name, "gauge", "The last XID code.", codes)

    def _fabric_status(self, now: float) -> int:
        """1 is not started, 2 in progress, 3 good and 4 failed."""
        if "fabric_unhealthy" in self.faults:
            return 4
        if now < self.up_since + _FABRIC_SECONDS:
            return 1
        return 2 if "fabric_stuck" in self.faults else 3

    def _fabric(self, rows: list[_Row], now: float) -> str:
        status = self._fabric_status(now)
        links = [
            (f'nvlink="{link}",{self._identity(card, "gpu_uuid", "model_name")},hostname="{self.host}"', int(up))
            for card in self.present
            if not card.is_off_the_bus
            for link in range(_NVLINKS)
            for up in [status != 1 and (card.link_up or link > 0)]
        ]
        switch = f'nvswitch="nvswitch0",{"hostname" if self._version == "4.9" else "Hostname"}="{self.host}"'
        fatal = "DCGM_FI_DEV_SXID_FATAL_ERROR" if self._version == "4.9" else "DCGM_FI_DEV_NVSWITCH_FATAL_ERRORS"
        return (
            family("DCGM_FI_DEV_FABRIC_MANAGER_STATUS", "gauge", "3 is good.", [(row.labels, status) for row in rows])
            + family("DCGM_FI_DEV_NVLINK_GET_STATE", "gauge", "1 if the link is up.", links)
            + family(fatal, "gauge", "The last fatal SXID.", [(switch, 20034 * ("switch_error" in self.faults))])
        )

    def _watches(self, rows: list[_Row]) -> str:
        samples = []
        for labels, card, _ in rows:
            cause, result = ("CORRUPT_INFOROM", 10) if "health_warning" in card.faults else ("OK", 0)
            samples.append((f'{labels},health_error_code="DCGM_FR_{cause}",health_watch="INFOROM"', result))
        return family("DCGM_EXP_GPU_HEALTH_STATUS", "gauge", "0 passes, 10 warns and 20 fails.", samples)

    def _family(self, field: Field, rows: list[_Row]) -> str:
        renamed = self._version == "4.9"
        scale = field.scale if renamed else 1
        double = field.double or scale < 1
        samples: list[tuple[str, object]] = []
        for labels, card, share in rows:
            if card.is_off_the_bus and field.old not in _FROZEN:
                continue
            value = field.read(card) * scale
            if "sensors_blank" in card.faults and field.old in _SENSORS:
                value = _BLANK
            if share < 1:
                if field.old in _NOT_ON_SLICES:
                    continue
                # Slices split the memory, and each repeats the whole card's sensors, read a moment apart.
                value *= share if field.old.startswith("DEV_FB_") else 1
                value += card.random.random() / 3 if field.old == "DEV_POWER_USAGE" and not card.is_off_the_bus else 0
            samples.append((labels, f"{value:f}" if double else int(value)))
        kind = "gauge" if renamed and field.new.endswith("PER_SECOND") else field.kind
        return family("DCGM_FI_" + (field.new if renamed else field.old), kind, field.about, samples)

    def _identity(self, card: Card, uuid_label: str = "UUID", model_label: str = "modelName") -> str:
        serial, index = card.serial, card.index
        uuid = f"GPU-{serial[:8]}-{serial[8:12]}-{serial[12:16]}-{serial[16:20]}-{serial[20:]}"
        bus = "" if self._version == "3.3" else f'pci_bus_id="00000000:{_BUSES[index]}:00.0",'
        return f'gpu="{index}",{uuid_label}="{uuid}",{bus}device="nvidia{index}",{model_label}="{card.model.name}"'

    def _rows(self, card: Card) -> list[_Row]:
        first, old, job = self._identity(card), self._version == "3.3", card.workload
        if self._version == "4.9":
            last = f'hostname="{self.host}",DCGM_FI_SYSTEM_DRIVER_VERSION="580.105.08"'
        else:
            last = f'Hostname="{self.host}",DCGM_FI_DRIVER_VERSION="{"535.129.03" if old else "580.105.08"}"'
        if self._health:
            serial = "DCGM_FI_DEV_BOARD_SERIAL" if self._version == "4.9" else "DCGM_FI_DEV_SERIAL"
            firmware = "96.00.61.00.01" if "firmware_drift" in card.faults else "96.00.99.00.01"
            last += f',{serial}="165{int(card.serial[:8], 16):010}",DCGM_FI_DEV_VBIOS_VERSION="{firmware}"'
        if job and job.pod:
            last += f',container="{job.container}",namespace="{job.namespace}",pod="{job.pod}"'
        elif old:
            last += ',container="",namespace="",pod=""'
        if (old and card.index == 0) != ("repartition" in card.faults):
            return [
                _Row(f'{first},GPU_I_PROFILE="{profile}",GPU_I_ID="{number}",{last}', card, share)
                for profile, number, share in _MIG_SLICES
            ]
        return [_Row(f"{first},{last}", card, 1)]
