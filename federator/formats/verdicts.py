"""How bad a fault is, and what to do about it."""

from typing import Literal

Severity = Literal["info", "warning", "critical"]
# From the mildest to the most drastic.
Action = Literal["none", "restart_workload", "reset_device", "reboot_host", "inspect", "replace"]
