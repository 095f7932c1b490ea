"""How bad a fault is, whose it is, and what to do about it."""

from typing import Literal, get_args

Severity = Literal["info", "warning", "critical"]
Subject = Literal["hardware", "application", "monitoring"]
# From the mildest to the most drastic.
Action = Literal["none", "restart_workload", "reset_device", "reboot_host", "inspect", "replace"]
SEVERITIES: tuple[Severity, ...] = ("critical", "warning", "info")
_ACTIONS = get_args(Action)

ADVICE: dict[Action, str] = {
    "none": "Nothing needs to be done.",
    "restart_workload": "Tell the job's owner to restart it. The device needs no repair.",
    "reset_device": "Drain the host, stop whatever holds the device, and reset it. Replace it if the fault returns.",
    "reboot_host": "Drain the host and reboot it. If the card stays away, reseat or replace it.",
    "inspect": "Drain the host, and run the vendor's diagnostics on the device before it takes another job.",
    "replace": "Drain the host, collect the vendor's bug report, and have the card replaced.",
}


def gravity(action: Action) -> int:
    """A number that is higher for a more drastic action."""
    return _ACTIONS.index(action)


def needs_repair(action: Action) -> bool:
    """Whether the action is one that a person or a reboot must take, and not only the job."""
    return action not in ("none", "restart_workload")
