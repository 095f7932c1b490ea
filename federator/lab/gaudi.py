"""gaudi_mon.py's five collectors on one host, as Telegraf passes them on: tags sorted, `host` added."""

from collections.abc import Callable, Iterator

from federator.lab.cards import Card, Model
from federator.lab.nodes import CARD_FAULTS, Node

GAUDI2 = Model("HL-225", 98304, 95, 600)
COLLECTORS = {"-s": 5, "-m": 60, "-iis": 60, "-eist": 10, "-eis": 60}  # and their seconds
_BUSES = ("4d", "4e", "33", "34", "b3", "b4", "9a", "9b")
_EXTERNAL = (8, 22, 23)
_INTERNAL = tuple(port for port in range(24) if port not in _EXTERNAL)
_IDLE_MIB = 768
_QUIET_COUNTERS = [
    *(f"aCBFCPAUSEFrames{way}_{priority}" for way in ("Received", "Transmitted") for priority in range(8)),
    *(f"symbol_err_corrected_lane_{lane}" for lane in range(4)),
    *(f"{stage}_FEC_SER_{part}" for stage in ("pre", "post") for part in ("int", "exp_negative")),
    *(f"{figure}_{part}" for figure in ("bandwidth_gbps", "last_data_latency_usec") for part in ("int", "frac")),
    *(f"if{way}{kind}Pkts" for way in ("In", "Out") for kind in ("Ucast", "Multicast", "Broadcast")),
    *(f"spmu_{kind}_psn" for kind in ("req_out_of_range", "req_unset", "res_duplicate", "res_out_of_sequence")),
    *"aAlignmentErrors ifInErrors ifOutErrors pcs_local_faults pcs_remote_faults pcs_remote_fault_reconfig".split(),
    *"pcs_link_restores Congestion_Q_err Eth_DB_fifo_overrun aPAUSEMACCtrlFramesReceived aFrameTooLongErrors".split(),
    *"aPAUSEMACCtrlFramesTransmitted aInRangeLengthErrors aMACControlFramesReceived VLANReceivedOK".split(),
    *"VLANTransmittedOK aMACControlFramesTransmitted".split(),
]


class GaudiHost(Node):
    faults_possible = CARD_FAULTS | {"exporter_down", "exporter_frozen"}

    def __init__(self, host: str, job_seconds: float, *, all_counters: bool) -> None:
        super().__init__(host, GAUDI2, 8, 8, job_seconds)
        self._quiet = "".join(f",{name}=0" for name in _QUIET_COUNTERS) if all_counters else ""

    def page(self, now: float) -> str:
        """One run of every collector."""
        return "".join(line + "\n" for collector in COLLECTORS for line in self.collect(collector, now))

    def collect(self, collector: str, now: float) -> list[str]:
        """Lines with no timestamp. A lost card prints none."""
        if "exporter_frozen" not in self.faults:
            self.advance(now)
        lines: Callable[[Card], Iterator[str]] = {
            "-s": self._status,
            "-m": self._metadata,
            "-iis": self._internal,
            "-eist": lambda card: self._external(card, counters=False),
            "-eis": lambda card: self._external(card, counters=True),
        }[collector]
        return [line for card in self.present for line in lines(card)]

    def _series(self, measurement: str, card: Card, **tags: object) -> str:
        tags |= {"bus_id": f"0000:{_BUSES[card.index]}:00.0", "host": self.host, "oam_id": card.index}
        return measurement + "".join(f",{name}={value}" for name, value in sorted(tags.items()))

    def _status(self, card: Card) -> Iterator[str]:
        yield (
            f"{self._series('GaudiMon', card)} temperature={card.temperature:.0f},util={100 * card.utilization:.0f},"
            f"pwr={card.power:.0f},pwr_max={card.cap_watts},mem={max(_IDLE_MIB, card.memory_mib)},"
            f"mem_max={card.model.memory_mib},un_ecc={card.ecc_errors}"
        )

    def _metadata(self, card: Card) -> Iterator[str]:
        status = "Disabled" if "device_disabled" in card.faults else "Operational"
        yield (
            f'{self._series("GaudiMon", card)} driver_version="1.17.0-28a11ca",gaudi_model="{card.model.name}",'
            f'serial="AN{int(card.serial[:6], 16):08}",status="{status}",clock=1650,os_release="Ubuntu 22.04.4 LTS",'
            'cpu_model="Simulated CPU @ 2.30GHz",num_cpu=160'
        )

    def _counters(self, card: Card, errors: int) -> str:
        octets = int(card.traffic_bytes)
        return (
            f"OctetsReceivedOK={octets},OctetsTransmittedOK={octets},cw_corrected_accum={octets // 10**9},"
            f"cw_uncorrect_accum={errors},aFrameCheckSequenceErrors={errors // 2}{self._quiet}"
        )

    def _internal(self, card: Card) -> Iterator[str]:
        for port in _INTERNAL:
            yield f"{self._series('GaudiIntIntf', card, intf=port, oper_state='UP')} {self._counters(card, 0)}"

    def _external(self, card: Card, *, counters: bool) -> Iterator[str]:
        """Link faults strike a card's first external port. A link that is down has no speed and no neighbour."""
        bus = _BUSES[card.index]
        for number, port in enumerate(_EXTERNAL):
            tags: dict[str, object] = {"intf": f"enp{int(bus, 16)}s0d{port}", "oper_state": "down"}
            if number or card.link_up:
                tags |= {"oper_state": "up", "oper_speed": 100000, "peer": "192.0.2.1", "peer_type": "switch"}
                tags |= {"peer_name": f"leaf-{self.host[-2:]}", "peer_intf": f"Ethernet1/{card.index + 1}/{number + 1}"}
            more = "," + self._counters(card, 0 if number else card.link_errors) if counters else ""
            yield f'{self._series("GaudiExtIntf", card, **tags)} cdc=1,cuc=1{more},mac="02:00:00:00:{bus}:{port:02x}"'
