"""The fields that a simulated dcgm-exporter has for each card, under their names before and from version 4.9."""

from collections.abc import Callable
from typing import NamedTuple

from federator.lab.cards import Card

_RESERVED_MIB = 480
_MIB = 1024 * 1024


class Field(NamedTuple):
    old: str
    new: str
    kind: str
    about: str
    read: Callable[[Card], float]
    scale: float = 1  # from the old unit to 4.9's
    double: bool = False


def _free(card: Card) -> int:
    return card.model.memory_mib - _RESERVED_MIB - card.memory_mib


def _zero(_: Card) -> int:
    return 0


def _clock(card: Card) -> int:
    return int(1980 * card.clock_share) if card.is_awake else 345


def _while(healthy: int = 0, **values: int) -> Callable[[Card], int]:
    """A reading that has another value during each of these faults."""
    return lambda card: next((value for kind, value in values.items() if kind in card.faults), healthy)


_slowdown = _while(throttled=0x48, power_brake=0x88, overheating=0x20, power_capped=0x4)
_generation = _while(5, pcie_slow=3)

# The default fields, and SM activity and ECC, which an operator must turn on for the usual alerts.
USUAL = (
    Field("DEV_SM_CLOCK", "DEV_SM_CLOCK_HERTZ", "gauge", "SM clock.", _clock, 1e6),
    Field("DEV_MEM_CLOCK", "DEV_MEMORY_CLOCK_HERTZ", "gauge", "Memory clock.", lambda _: 2619, 1e6),
    Field("DEV_MEMORY_TEMP", "DEV_MEMORY_TEMP_CELSIUS", "gauge", "Memory heat.", lambda c: int(c.memory_temperature)),
    Field("DEV_GPU_TEMP", "DEV_GPU_TEMP_CELSIUS", "gauge", "Core heat.", lambda c: int(c.temperature)),
    Field("DEV_POWER_USAGE", "DEV_BOARD_POWER_WATTS", "gauge", "Board power.", lambda c: round(c.power, 3), 1, True),
    Field(
        "DEV_TOTAL_ENERGY_CONSUMPTION",
        "DEV_GPU_ENERGY_JOULES_TOTAL",
        "counter",
        "Energy used since the driver loaded.",
        lambda c: int(c.energy_joules * 1000),
        0.001,
    ),
    Field(
        "DEV_PCIE_REPLAY_COUNTER",
        "DEV_PCIE_REPLAY_TOTAL",
        "counter",
        "PCIe packets sent again.",
        lambda c: c.link_errors + int(c.stray_errors),
    ),
    Field(
        "DEV_GPU_UTIL", "DEV_GPU_UTIL_RATIO", "gauge", "Time with a kernel.", lambda c: int(100 * c.utilization), 0.01
    ),
    Field("DEV_MEM_COPY_UTIL", "DEV_MEMORY_UTIL_RATIO", "gauge", "Memory use.", lambda c: int(55 * c.sm_active), 0.01),
    Field("DEV_ENC_UTIL", "DEV_ENC_UTIL_RATIO", "gauge", "Encoder use.", _zero, 0.01),
    Field("DEV_DEC_UTIL", "DEV_DEC_UTIL_RATIO", "gauge", "Decoder use.", _zero, 0.01),
    Field("DEV_FB_FREE", "DEV_FB_FREE_BYTES", "gauge", "Free frame buffer.", _free, _MIB),
    Field("DEV_FB_USED", "DEV_FB_USED_BYTES", "gauge", "Used frame buffer.", lambda c: c.memory_mib, _MIB),
    Field("DEV_FB_RESERVED", "DEV_FB_RESERVED_BYTES", "gauge", "Reserved frame buffer.", lambda _: _RESERVED_MIB, _MIB),
    Field("DEV_ECC_DBE_VOL_TOTAL", "DEV_ECC_DBE_VOL_TOTAL", "counter", "Double-bit errors.", lambda c: c.ecc_errors),
    Field(
        "DEV_UNCORRECTABLE_REMAPPED_ROWS",
        "DEV_ROW_REMAP_UNCORRECTABLE_TOTAL",
        "counter",
        "Rows moved.",
        lambda c: c.remapped_rows,
    ),
    Field("DEV_CORRECTABLE_REMAPPED_ROWS", "DEV_ROW_REMAP_CORRECTABLE_TOTAL", "counter", "Rows moved.", _zero),
    Field(
        "DEV_ROW_REMAP_FAILURE",
        "DEV_ROW_REMAP_FAILED",
        "gauge",
        "1 if moving a row failed.",
        _while(device_disabled=1),
    ),
    Field(  # typed as a counter, and really a rate
        "DEV_NVLINK_BANDWIDTH_TOTAL",
        "DEV_NVLINK_THROUGHPUT_BYTES_PER_SECOND",
        "counter",
        "NVLink traffic.",
        lambda c: int(90_000 * c.sm_active),
        1e6,
    ),
    Field(
        "PROF_GR_ENGINE_ACTIVE", "PROF_GR_ENGINE_UTIL_RATIO", "gauge", "Engine busy.", lambda c: c.utilization, 1, True
    ),
    Field("PROF_SM_ACTIVE", "PROF_SM_UTIL_RATIO", "gauge", "SMs busy.", lambda c: c.sm_active, 1, True),
    Field(
        "PROF_PIPE_TENSOR_ACTIVE",
        "PROF_TENSOR_UTIL_RATIO",
        "gauge",
        "Tensor pipe busy.",
        lambda c: 0.6 * c.sm_active,
        1,
        True,
    ),
    Field("PROF_DRAM_ACTIVE", "PROF_DRAM_UTIL_RATIO", "gauge", "Memory busy.", lambda c: 0.5 * c.sm_active, 1, True),
    Field(
        "PROF_PCIE_TX_BYTES", "PROF_PCIE_TX_BYTES", "gauge", "PCIe bytes sent a second.", lambda c: int(c.power * 4e5)
    ),
    Field(
        "PROF_PCIE_RX_BYTES", "PROF_PCIE_RX_BYTES", "gauge", "PCIe bytes read a second.", lambda c: int(c.power * 9e5)
    ),
)
ONLY_49 = (
    Field("", "DEV_FB_CAPACITY_BYTES", "gauge", "Frame buffer size.", lambda c: c.model.memory_mib, _MIB),
    Field("", "DEV_BOARD_POWER_LIMIT_ENFORCED_WATTS", "gauge", "Power cap.", lambda c: c.cap_watts),
)
THROTTLING = Field(
    "DEV_THERMAL_VIOLATION",
    "DEV_GPU_THERMAL_THROTTLE_SECONDS_TOTAL",
    "counter",
    "Time slowed down by heat.",
    lambda c: int(c.throttled_seconds * 1e9),
    1e-9,
)


def _health(old: str, new: str, about: str, read: Callable[[Card], float], kind: str = "gauge") -> Field:
    return Field("DEV_" + old, "DEV_" + (new or old), kind, about, read)


# What the example counters files add for the checks.
HEALTH = (
    THROTTLING,
    _health("ENFORCED_POWER_LIMIT", "BOARD_POWER_LIMIT_ENFORCED_WATTS", "Power cap.", lambda c: c.cap_watts),
    _health("GPU_MAX_OP_TEMP", "GPU_MAX_OP_TEMP_CELSIUS", "Core heat limit.", lambda _: 87),
    _health("MEM_MAX_OP_TEMP", "MEMORY_MAX_OP_TEMP_CELSIUS", "Memory heat limit.", lambda _: 95),
    _health("CLOCKS_EVENT_REASONS", "", "Why the clock is low.", lambda c: _slowdown(c) if c.is_awake else 0x1),
    _health(
        "ECC_SBE_VOL_TOTAL", "", "Single-bit errors.", lambda c: c.corrected_errors + int(c.stray_errors), "counter"
    ),
    _health("ROW_REMAP_PENDING", "", "1 if a row waits to be moved.", _while(remap_pending=1)),
    _health("RETIRED_SBE", "PAGE_RETIRED_SBE_TOTAL", "Pages retired.", _while(memory_worn=61), "counter"),
    _health("THRESHOLD_SRM", "SRAM_EXCEEDED", "1 past the SRAM error limit.", _while(sram_limit=1)),
    _health("MEMORY_UNREPAIRABLE_FLAG", "MEMORY_UNREPAIRABLE", "1 if beyond repair.", _while(memory_unrepairable=1)),
    _health(
        "GET_GPU_RECOVERY_ACTION",
        "GPU_RECOVERY_ACTION",
        "What the driver asks for.",
        _while(reboot_required=2, reset_required=1),
    ),
    _health("PCIE_LINK_WIDTH", "", "PCIe lanes.", _while(16, link_degraded=8)),
    _health("PCIE_MAX_LINK_WIDTH", "", "PCIe lanes at most.", lambda _: 16),
    _health("PCIE_LINK_GEN", "", "PCIe generation.", lambda c: _generation(c) if c.is_awake else 1),
    _health("PCIE_MAX_LINK_GEN", "", "PCIe generation at most.", lambda _: 5),
    _health("NVLINK_ERROR_DL_CRC", "NVLINK_CRC_ERROR_TOTAL", "CRC errors.", lambda c: int(c.stray_errors), "counter"),
    _health("NVLINK_ERROR_DL_RECOVERY", "NVLINK_RECOVERY_TOTAL", "Recoveries.", lambda c: c.nvlink_errors, "counter"),
)
