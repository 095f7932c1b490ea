"""Recording rules for dashboards and for users' own queries."""

from typing import NamedTuple

from federator.monitoring.promql import ADDRESS, DEVICE, FINDINGS, per_device


class Record(NamedTuple):
    name: str
    expression: str
    about: str


_HOLDER = "namespace, pod, hpc_job"
_IDLE = "device:accel_allocated_idle:flag"
_WORKLOADS = "device:accel_workload_info:last"
_ALLOCATED = per_device("accel_allocated")
_PRESENT = per_device('accel_device_state{state=~"ok|degraded|disabled"} or accel_allocated')


def _idle_by(labels: str) -> str:
    holders = f"group by ({DEVICE}, {labels}) (accel_workload_info)"
    return f"count by (cluster, {labels}) (\n  {holders}\n  and on ({DEVICE}) {_IDLE}\n)"


# An alert's text reads this, so it is evaluated first and in the same group.
DETAILED = Record(
    FINDINGS,
    f'max without (job, {ADDRESS}, follows, incident) (accel_finding_info{{device!=""}})\n'
    'or max without (incident) (accel_finding_info{device=""})',
    "Every finding, with its card, job, summary and action. A card's finding has no labels of the exporter's address.",
)

USAGE = (
    Record(
        _WORKLOADS,
        f"group by ({DEVICE}, {_HOLDER}) (\n"
        "  accel_workload_info\n"
        f'  or {_WORKLOADS} and on ({DEVICE}) accel_device_state{{state=~"lost|unknown"}}\n'
        ")",
        "A device's workloads. A device that is `lost` or `unknown` keeps those that it had.",
    ),
    Record(
        "fleet:accel_useful_utilization:avg",
        # Not accel_utilization_ratio, which is as high on a starved card as on a busy one.
        f"avg by (cluster) ({per_device('accel_sm_active_ratio')})",
        "The mean SM activity of the devices that report it.",
    ),
    Record(
        "vendor:accel_allocated:sum",
        f"sum by (cluster, vendor) ({_ALLOCATED})",
        "The devices that are known to be held by a workload.",
    ),
    Record("vendor:accel_capacity:count", f"count by (cluster, vendor) ({_PRESENT})", "The devices that are present."),
    Record(
        "vendor:accel_allocation_unknown:count",
        f"count by (cluster, vendor) ({_PRESENT} unless {_ALLOCATED})\nor 0 * vendor:accel_capacity:count",
        "The present devices whose exporter cannot tell whether they are held.",
    ),
    Record(
        "fleet:accel_allocation:ratio",
        "sum by (cluster) (vendor:accel_allocated:sum) / sum by (cluster) (vendor:accel_capacity:count)",
        "The share of all present devices that are known to be held. The true share may be higher by the unknown ones.",
    ),
    Record(
        _IDLE,
        f"{_ALLOCATED} == 1\n"
        f"and {per_device('min_over_time(accel_allocated[5m])')} == 1\n"
        f"and {per_device('max_over_time(accel_utilization_ratio[5m])')} < 0.05",
        "1 for a device that has been held, and under 5% utilisation, for 5 minutes.",
    ),
    Record("namespace:accel_allocated_idle:count", _idle_by("namespace"), "Those devices, by namespace."),
    Record(
        "pod:accel_allocated_idle:count",
        _idle_by(_HOLDER),
        "Those devices, by pod or job. A shared device counts for each holder, so do not add these up.",
    ),
    Record(
        "host:accel_power_watts:sum",
        f"sum by (cluster, host) ({per_device('accel_power_watts')})\n"
        "or max by (cluster, host) (accel_chassis_power_watts)",
        "The power that a host's devices draw, or that its chassis draws if the devices report none.",
    ),
    Record("fleet:accel_power_watts:sum", "sum by (cluster) (host:accel_power_watts:sum)", "The sum over all hosts."),
)
