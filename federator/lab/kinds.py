"""Everything that can be set off in a simulated fleet: what it strikes, what it should raise, and what mends it."""

from typing import Literal, NamedTuple

Repair = Literal["reset", "reboot", "replace"]
REPAIRS: tuple[Repair, ...] = ("reset", "reboot", "replace")  # each also mends all that those before it do


class Kind(NamedTuple):
    strikes: Literal["card", "port", "host"]
    raises: str = ""  # the finding; empty for what healthy hardware does too
    mended_by: Repair | None = None  # the mildest repair that ends it


KINDS = {
    "device_lost": Kind("card", "device_lost", "reboot"),
    "sensors_blank": Kind("card", "device_lost", "reboot"),
    "sensors_frozen": Kind("card", "device_lost", "reboot"),
    "device_disabled": Kind("card", "device_disabled", "replace"),
    "sram_limit": Kind("card", "device_disabled", "replace"),
    "memory_unrepairable": Kind("card", "device_disabled", "replace"),
    "error_code": Kind("card", "error_code", "reboot"),
    "gsp_timeout": Kind("card", "error_code", "reset"),
    "application_error": Kind("card", "error_code", "reset"),
    "ecc_uncorrectable": Kind("card", "ecc_uncorrectable", "reset"),
    "row_remapped": Kind("card", "ecc_uncorrectable", "reset"),
    "ecc_correctable": Kind("card", "ecc_correctable", "reset"),
    "reset_required": Kind("card", "reset_required", "reset"),
    "reboot_required": Kind("card", "reset_required", "reboot"),
    "remap_pending": Kind("card", "reset_required", "reset"),
    "memory_worn": Kind("card", "memory_worn", "replace"),
    "health_warning": Kind("card", "health_warning", "reset"),
    "repeat_offender": Kind("card", "repeat_offender", "replace"),
    "power_over_limit": Kind("card", "power_over_limit", "replace"),
    "overheating": Kind("card", "overheating", "replace"),
    "memory_overheating": Kind("card", "overheating", "replace"),
    "poor_cooling": Kind("card", "poor_cooling", "replace"),
    "throttled": Kind("card", "throttled", "replace"),
    "straggler": Kind("card", "straggler", "replace"),
    "power_brake": Kind("card", "throttled"),
    "link_down": Kind("card", "link_down", "replace"),
    "link_flapping": Kind("card", "link_flapping", "replace"),
    "link_errors": Kind("card", "link_errors", "replace"),
    "nvlink_errors": Kind("card", "link_errors", "replace"),
    "link_degraded": Kind("card", "link_degraded", "reboot"),
    "pcie_slow": Kind("card", "link_degraded", "reboot"),
    "config_drift": Kind("card", "config_drift", "replace"),
    "firmware_drift": Kind("card", "config_drift", "replace"),
    "starved": Kind("card", "starved"),
    "stalled": Kind("card", "stalled"),
    "port_gone": Kind("port", "host_hardware"),
    "port_down": Kind("port", "link_down"),
    "port_flapping": Kind("port", "link_flapping"),
    "port_slow": Kind("port", "link_degraded"),
    "port_errors": Kind("port", "link_errors"),
    "all_off_bus": Kind("host", "error_code", "reboot"),
    "fabric_stuck": Kind("host", "fabric_unhealthy", "reboot"),
    "fabric_unhealthy": Kind("host", "fabric_unhealthy", "reboot"),
    "switch_error": Kind("host", "fabric_unhealthy", "reboot"),
    "fan_failed": Kind("host", "host_hardware"),
    "supply_failed": Kind("host", "host_hardware"),
    "dimm_failed": Kind("host", "host_hardware"),
    "cpu_failed": Kind("host", "host_hardware"),
    "host_down": Kind("host", "host_down"),
    "exporter_down": Kind("host", "exporter_down"),
    "exporter_empty": Kind("host", "exporter_empty", "reboot"),
    "exporter_flaky": Kind("host", "exporter_flaky", "reboot"),
    "exporter_frozen": Kind("host", "exporter_frozen", "reboot"),
    "exporter_ambiguous": Kind("host", "exporter_ambiguous"),
    "host_gone": Kind("host", "host_gone"),
    "job_stalled": Kind("card"),
    "power_capped": Kind("card"),
    "corrected_errors": Kind("card"),
    "repartition": Kind("card"),
    "reset": Kind("card"),
    "reboot": Kind("host"),
    "replace": Kind("card"),
}


def mended_by(repair: Repair) -> set[str]:
    enough = REPAIRS[: REPAIRS.index(repair) + 1]
    return {name for name, kind in KINDS.items() if kind.mended_by in enough}
