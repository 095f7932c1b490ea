"""An accelerator card under a stream of training jobs.

A job loads its data, trains in steps with a pause for each checkpoint, and ends; the card then idles
until the next. Power follows the load, and temperature follows power with a lag.
"""

import math
from dataclasses import dataclass
from random import Random

from federator.lab.kinds import Repair, mended_by

XIDS = {"error_code": 79, "gsp_timeout": 119, "application_error": 31}

_OFF_THE_BUS = frozenset({"error_code", "sensors_frozen"})
_LOADING_SECONDS = 20.0
_CHECKPOINT_EVERY = 90.0
_CHECKPOINT_SECONDS = 6.0
_IDLE_SHARE = 0.15
_COOLING_SECONDS = 25.0
_FLAP_SECONDS = 20  # down for this long, then up for as long
_RELAPSE_SECONDS = 120  # a repeat offender fails once in this time
_FAILING_SECONDS = 30  # and is reset after this
_STRAY_ERROR_SECONDS = 300
_STORM_ERRORS_A_SECOND = 200
_POOR_COOLING_DEGREES = 35
_HOTTEST_DEGREES = 95


@dataclass(frozen=True, slots=True)
class Workload:
    pod: str  # empty for a job of Slurm, which no page names
    namespace: str
    container: str = "trainer"
    idles: bool = False  # it holds its cards and does nothing with them


@dataclass(frozen=True, slots=True)
class Model:
    name: str
    memory_mib: int
    idle_watts: float
    cap_watts: float


class Schedule:
    """The jobs of one node. With `job_seconds` of 0, one job runs for ever."""

    def __init__(self, host: str, job_seconds: float) -> None:
        self._host = host
        self._job_seconds = job_seconds
        # Far enough into a job that a fresh fleet is busy, and different for each node.
        self._offset = _LOADING_SECONDS + Random(host).uniform(0, 0.6 * (job_seconds or 600))

    def at(self, now: float) -> tuple[Workload | None, float]:
        """The running job, and for how long it has run."""
        number, age = divmod(now + self._offset, self._job_seconds) if self._job_seconds else (0, now + self._offset)
        if self._job_seconds and age > self._job_seconds * (1 - _IDLE_SHARE):
            return None, 0.0
        return Workload(f"train-{int(number)}-{self._host}", ("research", "vision", "speech")[int(number) % 3]), age


def flap_is_down(now: float) -> bool:
    return now // _FLAP_SECONDS % 2 == 0


class Card:
    def __init__(self, host: str, index: int, model: Model) -> None:
        self.index = index
        self.model = model
        self.random = Random(f"{host}/{index}")
        self.serial = f"{self.random.getrandbits(128):032x}"
        self.workload: Workload | None = None
        self.is_awake = False  # an idle card lowers its clock and its PCIe speed
        self.waits = False  # in a collective, for another card of its host
        self.utilization = 0.0  # 0 to 1
        self.sm_active = 0.0
        self.clock_share = 1.0  # of its full clock
        self.power = model.idle_watts
        self.cap_watts = model.cap_watts
        self.temperature = 0.0
        self.memory_mib = 0
        self.link_up = True
        self.remapped_rows = 0
        self.faults: set[str] = set()
        self._restart_driver()
        self.energy_joules = self.random.uniform(3e6, 9e7)  # in millijoules this is past 2^31, as in life
        self._ambient = self.random.uniform(27, 33)

    def _restart_driver(self) -> None:
        self.energy_joules = self.traffic_bytes = self.throttled_seconds = self.stray_errors = 0.0
        self.ecc_errors = self.corrected_errors = self.link_errors = self.nvlink_errors = 0
        self.error_code = 0  # stays once set, as the real gauge does
        self.is_off_the_bus = False
        self._time: float | None = None

    @property
    def memory_temperature(self) -> float:
        return 99 if "memory_overheating" in self.faults else min(self.temperature + 6, 94)

    def latch(self, kind: str) -> None:
        """Take on what a fault leaves behind, however brief it is and whether or not a page is made meanwhile."""
        if not self.is_off_the_bus:
            self.error_code = XIDS.get(kind, self.error_code)
            self.is_off_the_bus = kind in _OFF_THE_BUS

    def repair(self, repair: Repair) -> None:
        if self.is_off_the_bus and repair == "reset":  # the driver cannot reach it
            return
        self.faults -= mended_by(repair)
        self._restart_driver()
        if repair == "replace":
            self.serial, self.remapped_rows = f"{self.random.getrandbits(128):032x}", 0

    def advance(self, now: float, workload: Workload | None, age: float) -> None:
        self.workload = workload
        if self.is_off_the_bus and self._time is not None:  # its last readings stay
            return
        noise, model = self.random.random(), self.model
        if workload is None:
            load, filled = 0.0, 0.0
        elif workload.idles or self.waits or self.faults & {"job_stalled", "stalled"}:
            load, filled = 0.0, 0.9
        elif age < _LOADING_SECONDS:
            load, filled = 0.05 + 0.1 * noise, 0.9 * age / _LOADING_SECONDS
        elif age % _CHECKPOINT_EVERY < _CHECKPOINT_SECONDS:
            load, filled = 0.1 + 0.15 * noise, 0.9
        else:
            load, filled = 0.9 + 0.04 * math.sin(age / 2) + 0.06 * noise, 0.9 + 0.02 * noise
        self.is_awake = workload is not None
        self.utilization = load
        self.sm_active = load * (0.7 + 0.1 * noise)
        self.memory_mib = int(model.memory_mib * filled)
        self.clock_share, self.cap_watts, self.link_up = 1.0, model.cap_watts, True
        self.power = model.idle_watts + (0.93 * model.cap_watts - model.idle_watts) * load + 2 * noise
        if self.waits and workload and not workload.idles:
            self.utilization, self.power = 1.0, 1.6 * model.idle_watts + 2 * noise
        settled = self._ambient + 44 * self.power / model.cap_watts
        if "poor_cooling" in self.faults:
            settled = min(settled + _POOR_COOLING_DEGREES, _HOTTEST_DEGREES)
        elapsed = 0.0 if self._time is None else now - self._time
        kept = 0 if self._time is None else math.exp(-elapsed / _COOLING_SECONDS)
        self.temperature = settled + (self.temperature - settled) * kept
        self.energy_joules += self.power * elapsed
        self.traffic_bytes += 2e9 * load * elapsed
        self._time = now
        if self.faults:
            self._count_errors(now, elapsed)
            self._misbehave(now, elapsed)

    def _count_errors(self, now: float, elapsed: float) -> None:
        faults = self.faults
        self.ecc_errors += "ecc_uncorrectable" in faults
        self.corrected_errors += int(_STORM_ERRORS_A_SECOND * elapsed) * ("ecc_correctable" in faults)
        self.remapped_rows += "row_remapped" in faults
        self.link_errors += max(40, int(elapsed)) * ("link_errors" in faults)
        self.nvlink_errors += "nvlink_errors" in faults
        self.stray_errors += elapsed / _STRAY_ERROR_SECONDS * ("corrected_errors" in faults)
        if self.is_off_the_bus:
            return
        self.error_code = next((code for kind, code in XIDS.items() if kind in faults), self.error_code)
        if "repeat_offender" in faults and now % _RELAPSE_SECONDS >= _RELAPSE_SECONDS - _FAILING_SECONDS:
            self.error_code = XIDS["gsp_timeout"]
        elif "repeat_offender" in faults and self.error_code:
            self._restart_driver()

    def _misbehave(self, now: float, elapsed: float) -> None:
        faults = self.faults
        self.link_up = not ("link_down" in faults or ("link_flapping" in faults and flap_is_down(now)))
        if "config_drift" in faults:
            self.cap_watts = round(0.95 * self.cap_watts)
        if "power_capped" in faults and self.utilization > 0.5:  # a card at its cap keeps overshooting a little
            self.power, self.clock_share = self.cap_watts * self.random.uniform(0.98, 1.1), 0.97
        if "power_over_limit" in faults:
            self.power = self.model.cap_watts * 19 / 6
        if "overheating" in faults:
            self.temperature = 92 + 3 * self.random.random()
        if "straggler" in faults:
            self.clock_share = 0.8
        if faults & {"throttled", "power_brake"}:
            self.clock_share = 0.5
        if faults & {"overheating", "throttled"}:
            self.throttled_seconds += 0.6 * elapsed
        if "starved" in faults:
            self.utilization, self.sm_active = 0.97, 0.1
