"""The whole fleet: health, allocation and use."""

from federator.monitoring.dashboards.board import Board, Variable
from federator.monitoring.dashboards.panels import BAD_IF_ANY, SHARE, graph, stat, table, tiles
from federator.monitoring.promql import DEVICE, FINDINGS, HOST, open_findings, per_device, per_host

_CHOSEN = 'vendor=~"$vendor"'


def _each(name: str, *more: str) -> str:
    return per_device(f"accel_{name}{{{_CHOSEN}}}", *more)


def _share(part: str, whole: str) -> str:
    """Over the devices that report both."""
    return f"sum by (vendor) ({part} and {whole}) / sum by (vendor) ({whole} and {part})"


_SEEN = per_host(f"accel_host_devices{{{_CHOSEN}}}")
_EXPECTED = per_host(f"accel_host_devices_expected{{{_CHOSEN}}}")
_POWER = f"host:accel_power_watts:sum and on (cluster, host) accel_host_devices{{{_CHOSEN}}}"
_OPEN = open_findings(_CHOSEN)
_FAULTS = f'{FINDINGS}{{{_CHOSEN},severity!="info",device!=""}}'
_ALLOCATED, _CAPACITY, _UNKNOWN = (
    f"sum(vendor:accel_{name}{{{_CHOSEN}}})" for name in ("allocated:sum", "capacity:count", "allocation_unknown:count")
)
_THROTTLED = per_device(f"rate(accel_throttle_seconds_total{{{_CHOSEN}}}[$__rate_interval])", "reason")
_IDLE = f"device:accel_allocated_idle:flag{{{_CHOSEN}}}"
_HOLDERS = f"group by ({DEVICE}, namespace, pod, hpc_job) (accel_workload_info{{{_CHOSEN}}})"
_CAN_TELL = "Of all present devices. One whose exporter cannot tell who holds it is unknown, and not counted as held."
_HAVE_SM = "SM activity, over the devices that report it. Utilisation is high on a starved card too."

BOARD = Board(
    "fleet",
    "Accelerator fleet",
    [Variable("vendor", "accel_host_devices")],
    {
        "Health": [
            stat("Devices seen", f"sum({_SEEN})"),
            stat("Devices missing", f"sum({_EXPECTED} - {_SEEN})", colours=BAD_IF_ANY),
            stat("Useful utilisation", f"avg({_each('sm_active_ratio')})", "percentunit", about=_HAVE_SM),
            stat("Allocated", f"{_ALLOCATED} / {_CAPACITY}", "percentunit", about=_CAN_TELL),
            stat("Allocation unknown", _UNKNOWN, about=_CAN_TELL),
            stat("Power", f"sum({_POWER})", "watt", about="Devices, or the chassis where a host has no such reading."),
            table(
                "Open findings",
                _OPEN,
                ["severity", "host", "device", "link", "summary", "action", "workload", "user", "serial", "bus_id"],
                width=24,
            ),
            graph("Open findings by kind", {"{{finding}}": f"count by (finding) ({_OPEN})"}),
            graph("Open findings by action", {"{{action}}": f"count by (action) ({_OPEN})"}),
            table("Hosts short of devices", f"{_EXPECTED} - {_SEEN} > 0", ["host", "vendor"], "missing", width=8),
            table(
                "Faults of devices in this period",
                f"max_over_time({_FAULTS}[$__range])",
                ["host", "device", "summary", "action", "workload", "serial", "bus_id"],
                width=16,
            ),
            graph("Devices by state", {"{{state}}": f"count by (state) ({_each('device_state', 'state')})"}),
        ],
        "Out of service": [
            table(
                "Hosts in maintenance",
                per_host(f"accel_host_maintenance{{{_CHOSEN}}}") + " == 1",
                ["host", "vendor"],
                about="They raise no alert.",
                width=8,
            ),
            graph("Hosts taken out by actions", {"{{instance}}": "federator_hosts_out_of_service"}),
            graph("Devices expected and seen", {"expected": f"sum({_EXPECTED})", "seen": f"sum({_SEEN})"}),
        ],
        "Work": [
            tiles(
                "SM activity by host",
                "{{host}}",
                f"avg by ({HOST}) ({_each('sm_active_ratio')})",
                "percentunit",
                SHARE,
                _HAVE_SM,
            ),
            tiles(
                "Hottest device by host",
                "{{host}}",
                f"max by ({HOST}) ({_each('temperature_celsius')})",
                "celsius",
                {None: "green", 80: "orange", 87: "red"},
            ),
            graph("SM activity", {"{{vendor}}": f"avg by (vendor) ({_each('sm_active_ratio')})"}, "percentunit"),
            graph(
                "Tensor activity", {"{{vendor}}": f"avg by (vendor) ({_each('tensor_active_ratio')})"}, "percentunit"
            ),
            graph(
                "Memory in use",
                {"{{vendor}}": _share(_each("memory_used_bytes"), _each("memory_total_bytes"))},
                "percentunit",
                "Over the devices that report their size.",
            ),
        ],
        "Heat and power": [
            graph("Hottest device", {"{{vendor}}": f"max by (vendor) ({_each('temperature_celsius')})"}, "celsius"),
            graph("Time throttled, worst device", {"{{reason}}": f"max by (reason) ({_THROTTLED})"}, "percentunit"),
            graph("Power", {"fleet": f"sum({_POWER})"}, "watt"),
        ],
        "Allocation": [
            graph(
                "Allocation against capacity",
                {
                    "allocated": _ALLOCATED,
                    "unknown": _UNKNOWN,
                    "capacity": _CAPACITY,
                    "allocated but idle": f"count({_IDLE})",
                },
                about=_CAN_TELL,
                width=12,
            ),
            graph(
                "Utilisation",
                {"{{vendor}}": f"avg by (vendor) ({_each('utilization_ratio')})"},
                "percentunit",
                "Time with any work on the device. It says nothing of efficiency.",
                width=12,
            ),
            table(
                "Devices by namespace",
                f"count by (namespace) (group by ({DEVICE}, namespace) ({_HOLDERS}))",
                ["namespace"],
                "devices",
            ),
            table(
                "Allocated but idle",
                f"count by (namespace, pod, hpc_job) ({_HOLDERS} and on ({DEVICE}) {_IDLE})",
                ["namespace", "pod", "hpc_job"],
                "devices",
                "Under 5% utilisation for five minutes.",
            ),
        ],
    },
)
