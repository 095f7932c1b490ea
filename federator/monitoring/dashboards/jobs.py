"""Jobs, with their owners, their devices and what went wrong under them."""

from federator.monitoring.dashboards.board import Board, Variable
from federator.monitoring.dashboards.panels import Panel, graph, table
from federator.monitoring.promql import DEVICE, FINDINGS, open_findings, per_device

_CHOSEN = 'vendor=~"$vendor"'
_JOB = ("workload", "namespace", "user", "account")
_FAULT = ["workload", "user", "host", "device", "summary", "action"]
_HIT = f'{_CHOSEN},workload!=""'
_IDLE = f"and on ({DEVICE}) device:accel_allocated_idle:flag"
_SHARED = "A device that several jobs share counts for each."


def _held(*labels: str) -> str:
    """1 for each device and holder. A job is named by its number in Slurm, else by its pods' owner, else by its pod."""
    named = f"accel_workload_info{{{_CHOSEN}}}"
    for label in ("pod", "owner", "hpc_job"):
        named = f'label_replace({named}, "workload", "$1", "{label}", "(.+)")'
    return f"group by ({DEVICE}, {', '.join(labels)}) ({named})"


def _by_job(function: str, reading: str) -> dict[str, str]:
    each = f"{_held('namespace', 'workload')} * on ({DEVICE}) group_left () {per_device(reading)}"
    return {"{{namespace}} {{workload}}": f"{function} by (cluster, namespace, workload) ({each})"}


def _holders(label: str, title: str, condition: str = "") -> Panel:
    held = f'group by ({DEVICE}, {label}) (accel_workload_info{{{_CHOSEN},{label}!=""}})'
    return table(f"{title} by {label}", f"count by ({label}) ({held} {condition})", [label], "devices", _SHARED, 8)


BOARD = Board(
    "jobs",
    "Accelerator jobs",
    [Variable("vendor", "accel_workload_info")],
    {
        "Jobs": [
            table("Running", f"count by (cluster, {', '.join(_JOB)}) ({_held(*_JOB)})", _JOB, "devices", _SHARED),
            table(
                "Holding idle devices",
                f"count by (cluster, {', '.join(_JOB)}) ({_held(*_JOB)} {_IDLE})",
                _JOB,
                "devices",
                "Under 5% utilisation for five minutes.",
            ),
            graph("Utilisation", _by_job("avg", "accel_utilization_ratio"), "percentunit"),
            graph("SM activity of the slowest device", _by_job("min", "accel_sm_active_ratio"), "percentunit"),
            graph("Power", _by_job("sum", "accel_power_watts"), "watt", _SHARED),
        ],
        "Faults": [
            table("Open findings that hit a job", open_findings(_HIT), _FAULT),
            table("Jobs hit in this period", f"max_over_time({FINDINGS}{{{_HIT}}}[$__range])", _FAULT),
        ],
        "Owners": [
            *(_holders(label, "Devices") for label in ("user", "account", "owner")),
            *(_holders(label, "Idle devices", _IDLE) for label in ("user", "account", "owner")),
        ],
    },
)
