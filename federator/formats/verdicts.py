"""How bad a fault is, whose it is, and what to do about it."""

from typing import Literal

Severity = Literal["info", "warning", "critical"]
Subject = Literal["hardware", "application", "monitoring"]
# From the mildest to the most drastic.
Action = Literal["none", "restart_workload", "reset_device", "reboot_host", "inspect", "replace"]
SEVERITIES: tuple[Severity, ...] = ("critical", "warning", "info")


def needs_repair(action: Action) -> bool:
    """Whether the action is one that a person or a reboot must take, and not only the job."""
    return action not in ("none", "restart_workload")
