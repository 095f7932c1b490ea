"""How bad a fault is, and what to do about it."""

from typing import Literal

Severity = Literal["info", "warning", "critical"]
# From the mildest to the most drastic.
Action = Literal["none", "restart_workload", "reset_device", "reboot_host", "inspect", "replace"]
SEVERITIES: tuple[Severity, ...] = ("critical", "warning", "info")


def needs_repair(action: Action) -> bool:
    """Whether the hardware is at fault, so that a new job would meet the fault too."""
    return action not in ("none", "restart_workload")
