"""One host and its devices."""

from federator.monitoring.dashboards.board import Board, Variable
from federator.monitoring.dashboards.panels import BAD_IF_ANY, Panel, graph, stat, table, timeline
from federator.monitoring.promql import LINK, open_findings, per_device, per_host

_HERE = '{host="$host"}'
_DEVICE = "{{vendor}} {{device}}"
_STATES = {"ok": "green", "degraded": "orange", "disabled": "red", "lost": "dark-red", "unknown": "gray"}
_STATE = " or ".join(f'{n} * accel_device_state{{host="$host",state="{state}"}}' for n, state in enumerate(_STATES))
_SEEN, _EXPECTED = per_host(f"accel_host_devices{_HERE}"), per_host(f"accel_host_devices_expected{_HERE}")


def _each(name: str, *more: str) -> str:
    return per_device(f"accel_{name}{_HERE}", *more)


def _reading(title: str, name: str, unit: str) -> Panel:
    return graph(title, {_DEVICE: _each(name)}, unit)


BOARD = Board(
    "host",
    "Accelerator host",
    [Variable("host", "accel_host_devices", several=False)],
    {
        "Devices": [
            stat("Devices seen", f"sum({_SEEN})"),
            stat("Devices missing", f"sum({_EXPECTED} - {_SEEN})", colours=BAD_IF_ANY),
            stat("Allocated", f"sum({_each('allocated')})"),
            stat("Utilisation", f"avg({_each('utilization_ratio')})", "percentunit"),
            stat("Hottest device", f"max({_each('temperature_celsius')})", "celsius"),
            stat("Power", f"sum(host:accel_power_watts:sum{_HERE})", "watt"),
            timeline("State", _DEVICE, per_device(_STATE), dict(enumerate(_STATES.items()))),
            table(
                "Inventory",
                _each("device_info", "model, serial, bus_id, driver"),
                ["device", "model", "serial", "bus_id", "driver", "uuid"],
                width=24,
            ),
            table(
                "Open findings",
                open_findings('host="$host"'),
                ["severity", "device", "link", "peer_port", "summary", "action", "workload"],
                width=24,
            ),
            table(
                "Workloads",
                _each("workload_info", "namespace, pod, hpc_job, slice, user, account, owner"),
                ["device", "slice", "namespace", "pod", "owner", "hpc_job", "user", "account"],
                width=24,
            ),
        ],
        "Readings": [
            _reading("Temperature", "temperature_celsius", "celsius"),
            graph("Power", {_DEVICE: _each("power_watts"), "lowest cap": f"min({_each('power_limit_watts')})"}, "watt"),
            _reading("Utilisation", "utilization_ratio", "percentunit"),
            _reading("SM activity", "sm_active_ratio", "percentunit"),
            _reading("Memory in use", "memory_used_bytes", "bytes"),
            _reading("Clock", "clock_hertz", "hertz"),
            graph("ECC errors", {_DEVICE + " {{kind}}": _each("ecc_errors_total", "kind")}, width=12),
            graph(
                "Time throttled",
                {
                    _DEVICE + " {{reason}}": per_device(
                        f"rate(accel_throttle_seconds_total{_HERE}[$__rate_interval])", "reason"
                    )
                },
                "percentunit",
                width=12,
            ),
        ],
        "Links": [
            graph(
                "Links up",
                {_DEVICE: f"sum by (vendor, device, uuid) (max by ({LINK}) (accel_link_up{_HERE}))"},
                width=12,
            ),
            table(
                "Link errors in this period",
                per_device(f"increase(accel_link_errors_total{_HERE}[$__range])", "link, peer, peer_port") + " > 0",
                ["device", "link", "peer", "peer_port"],
                "errors",
            ),
        ],
    },
    page_query="?host=${host:percentencode}",
)
