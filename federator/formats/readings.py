"""The readings that a profile can map, and the `accel_*` series that each becomes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from federator.formats.families import Family
from federator.formats.labels import Labels


@dataclass(frozen=True, slots=True)
class Reading:
    family: Family | None  # None for a reading that only feeds the health checks
    # Anything outside these bounds is impossible, not merely alarming.
    low: float
    high: float
    slices: Literal["max", "sum", "mean"] = "max"  # how the slices of a card add up
    labels: Labels = field(default_factory=dict, hash=False)
    part: str = ""  # the label that tells several of a kind apart
    of_device: bool = True
    worst_wins: bool = False  # where several targets report it, the highest stands, and not the best target's
    # Which of a page's rows stands, for a reading that tells of a fault. A tuple lists the states, the mildest first.
    worst: Literal["highest", "lowest", "gravest code", "every bit"] | tuple[int, ...] | None = None
    restarts: bool = False  # it is 0 when the driver starts, so its first value is no baseline
    about: str = field(default="", compare=False)  # for the reference, where there is no family to say it

    @property
    def scope(self) -> str:
        """What has one such reading: a device, the host, or a kind of part such as a link."""
        return self.part or ("device" if self.of_device else "host")


def _gauge(name: str, about: str) -> Family:
    return Family("accel_" + name, "gauge", about)


def _counter(name: str, about: str) -> Family:
    return Family("accel_" + name, "counter", about)


_ECC = _counter("ecc_errors_total", "Memory errors.")
_THROTTLE = _counter("throttle_seconds_total", "Time spent slowed down.")
_COUNT = 1e14  # below every blank code of a double or a 64-bit integer
_MEMORY = 2.0**44


def _flag(about: str) -> Reading:
    """It is set when above 0."""
    return Reading(None, 0, _COUNT, worst_wins=True, worst="highest", about=f"Flag: {about}")


def _component_state(what: str) -> Reading:
    about = f"The state of {what}: 0 good, 1 a warning, 2 or 3 failed."
    return Reading(None, 0, 3, part="component", of_device=False, worst_wins=True, worst="highest", about=about)


# The basic readings. Where two exporters show one device, the one that maps more of these ranks first.
FIRST_READINGS = {
    "temperature": Reading(_gauge("temperature_celsius", "Temperature of the device."), -50, 300),
    "power": Reading(_gauge("power_watts", "Power that the device draws."), 0, 20_000),
    "power_limit": Reading(_gauge("power_limit_watts", "The device's own power cap."), 1, 20_000),
    "clock": Reading(_gauge("clock_hertz", "Core clock."), 0, 2e10),
    "utilization": Reading(_gauge("utilization_ratio", "Share of time that the device is busy."), 0, 1, "mean"),
    "sm_active": Reading(_gauge("sm_active_ratio", "Share of the compute cores at work."), 0, 1, "mean"),
    "tensor_active": Reading(_gauge("tensor_active_ratio", "Share of time that tensor units work."), 0, 1, "mean"),
    "engine_active": Reading(None, 0, 1, "mean", about="Share of time that the graphics engine works."),
    "memory_used": Reading(_gauge("memory_used_bytes", "Device memory in use."), 0, _MEMORY, "sum"),
    "memory_total": Reading(_gauge("memory_total_bytes", "Size of the device's memory."), 1, _MEMORY, "sum"),
    "allocated": Reading(_gauge("allocated", "1 if a workload or process holds the device."), 0, 1),
    "disabled": _flag("the vendor calls the device unhealthy."),
    "error_code": Reading(
        _gauge("error_code", "The last error code, which stays after recovery."), 0, _COUNT, worst="gravest code"
    ),
    "ecc_correctable": Reading(_ECC, 0, _COUNT, labels={"kind": "correctable"}),
    "ecc_uncorrectable": Reading(_ECC, 0, _COUNT, labels={"kind": "uncorrectable"}),
    "throttle_power": Reading(_THROTTLE, 0, 1e9, labels={"reason": "power"}),
    "throttle_thermal": Reading(_THROTTLE, 0, 1e9, labels={"reason": "thermal"}),
    "link_up": Reading(_gauge("link_up", "1 if the link is up."), 0, 1, part="link", worst="lowest"),
    "link_errors": Reading(_counter("link_errors_total", "Uncorrected errors and replays."), 0, _COUNT, part="link"),
    "chassis_power": Reading(_gauge("chassis_power_watts", "Power that the chassis draws."), 0, 1e6, of_device=False),
    "chassis_temperature": Reading(
        _gauge("chassis_temperature_celsius", "Temperature in the chassis."), -50, 300, part="sensor", of_device=False
    ),
}

READINGS = FIRST_READINGS | {
    # A card without the sensor, or without a limit, reports 0.
    "memory_temperature": Reading(_gauge("memory_temperature_celsius", "Temperature of the device's memory."), 1, 300),
    "temperature_limit": Reading(_gauge("temperature_limit_celsius", "The device's own temperature limit."), 30, 200),
    "memory_temperature_limit": Reading(
        _gauge("memory_temperature_limit_celsius", "The device's own limit for its memory's temperature."), 30, 200
    ),
    "remap_pending": _flag("bad memory waits for a reset to be taken out of use."),
    "remap_failed": _flag("bad memory could not be taken out of use."),
    "remapped_rows_uncorrectable": Reading(None, 0, _COUNT, about="Memory rows remapped for uncorrectable errors."),
    "retired_pages": Reading(None, 0, _COUNT, about="Memory pages that were retired."),
    "sram_limit_exceeded": _flag("SRAM errors have passed the vendor's limit."),
    "memory_unrepairable": _flag("the memory cannot be repaired."),
    "ecc_uncorrectable_volatile": Reading(
        None, 0, _COUNT, restarts=True, about="Uncorrectable memory errors since the driver loaded."
    ),
    "recovery_action": Reading(
        None,
        0,
        255,
        worst_wins=True,
        worst=(0, 3, 5, *range(8, 256), 1, 4, 6, 2, 7),
        about="What the driver asks for: 0 nothing, 2 or 7 a reboot, and any other number a reset of some kind.",
    ),
    "clock_events": Reading(
        None, 0, 0xFFFF, worst="every bit", about="NVML's bit mask of the reasons for a lowered clock."
    ),
    "hardware_slowdown": _flag("the hardware has cut the clock."),
    "thermal_slowdown": _flag("the clock is cut for heat."),
    "power_brake": _flag("the platform holds the power brake on."),
    "slowdown_seconds": Reading(None, 0, 1e9, about="Time in a hardware slowdown, a thermal one or a power brake."),
    "pcie_width": Reading(None, 1, 32, worst="lowest", about="PCIe lanes in use."),
    "pcie_width_max": Reading(None, 1, 32, about="The most PCIe lanes that the card can use."),
    "pcie_speed": Reading(None, 2, 256, worst="lowest", about="PCIe speed, in GT/s."),
    "pcie_speed_max": Reading(None, 2, 256, about="The highest PCIe speed that the card can use, in GT/s."),
    "fabric_failed": _flag("the fabric manager has failed, or the fabric is unhealthy."),
    "fabric_status": Reading(
        None,
        0,
        4,
        worst=(0, 3, 2, 1, 4),
        restarts=True,
        about="The fabric manager: 1 not started, 2 starting, 3 good, 4 failed.",
    ),
    "energy": Reading(None, 0, 1e12, about="Joules since the driver loaded. A fall shows a reset."),
    # The part is the code, in decimal.
    "error_count": Reading(None, 0, _COUNT, part="code", about="How often the code has occurred."),
    "error_recent": Reading(None, 0, _COUNT, part="code", about="How often it did in the exporter's window."),
    "error_active": Reading(
        None,
        0,
        _COUNT,
        part="code",
        worst="gravest code",
        about="Above 0 while the code is active. If the part is no number, the value is the code.",
    ),
    "health_watch": Reading(
        None, 0, 2, part="watch", worst_wins=True, worst="highest", about="0 pass, 1 warn, 2 fail."
    ),
    "link_corrected_errors": Reading(None, 0, _COUNT, part="link", about="Errors that it recovered from."),
    "link_uncorrected_errors": Reading(None, 0, _COUNT, part="link", about="Errors of which one is a fault."),
    "link_bit_error_ratio": Reading(None, 0, 1, part="link", about="Bad bits per bit."),
    "link_optional": Reading(None, 0, 1, part="link", about="1 if the link may be unused on one card and not another."),
    "link_downs": Reading(None, 0, _COUNT, part="link", about="Times that the link went down."),
    "link_speed": Reading(None, 0, 1e13, part="link", worst="lowest", about="The link's speed, in bytes a second."),
    "link_width": Reading(None, 0, 1024, part="link", worst="lowest", about="The link's lanes."),
    "boot_time": Reading(None, 1, 1e11, of_device=False, about="When the host booted, in Unix seconds."),
    "powered": Reading(None, 0, 1, of_device=False, about="1 if the BMC says that the host is switched on."),
    "fan_state": _component_state("a fan"),
    "supply_state": _component_state("a power supply"),
    "memory_state": _component_state("the host's memory"),
    "cpu_state": _component_state("a processor"),
    "host_memory_errors": Reading(
        None, 0, _COUNT, part="component", of_device=False, about="Uncorrectable errors in the host's memory."
    ),
    "host_memory_lost": Reading(
        None, 0, _COUNT, part="component", of_device=False, about="Bytes of the host's memory that were found corrupt."
    ),
    "switch_fatal_error": Reading(
        None,
        0,
        1e6,
        part="switch",
        of_device=False,
        restarts=True,
        worst="highest",
        about="The switch's fatal SXID, or 0.",
    ),
}

DEVICE_FACTS = ("driver", "firmware")  # text, which checks can compare with a device's peers

DEVICE_INFO = _gauge("device_info", "What the device is.")
WORKLOAD_INFO = _gauge("workload_info", "A workload on the device.")
DEVICE_STATE = _gauge("device_state", "1 for the device's current state.")
ERROR_EVENTS = _counter("error_events_total", "Occurrences of error codes.")
HOST_DEVICES = _gauge("host_devices", "Devices that are present.")
HOST_DEVICES_EXPECTED = _gauge("host_devices_expected", "Devices that should be present.")
HOST_MAINTENANCE = _gauge("host_maintenance", "1 while the host is under maintenance.")
HOST_OUT = _gauge("host_out", "1 while the host is not in service, with its state and why.")
FINDING = _gauge("finding", "1 while the finding is open, or held after its end.")
FINDING_INFO = _gauge("finding_info", "What the finding is about and what to do, as when it opened.")
FINDING_ENDED = _gauge("finding_ended", "1 while the finding has ended, and is only held.")
OF_FINDINGS = (FINDING, FINDING_INFO, FINDING_ENDED)


def families(readings: Mapping[str, Reading]) -> tuple[Family, ...]:
    """Every `accel_*` family."""
    measured = dict.fromkeys(reading.family for reading in readings.values() if reading.family)
    of_hosts = (HOST_DEVICES, HOST_DEVICES_EXPECTED, HOST_MAINTENANCE, HOST_OUT)
    return (*measured, DEVICE_INFO, WORKLOAD_INFO, DEVICE_STATE, ERROR_EVENTS, *of_hosts, *OF_FINDINGS)
