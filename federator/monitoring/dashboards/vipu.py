"""Graphcore's IPU-Machines and their controller."""

from federator.monitoring.dashboards.board import Board, Variable
from federator.monitoring.dashboards.panels import BAD_IF_ANY, Panel, graph, stat, table
from federator.monitoring.promql import per_device, per_host

_CHOSEN = '{agent_id=~"$agent_id"}'
_AGENT = "{{agent_id}}"


def _count(title: str, name: str) -> Panel:
    return stat(title, f"sum(max by (cluster, host) (vipu_num_{name}))")


def _gateway(name: str) -> dict[str, str]:
    rate = f"rate(gw_link_{name}_count{_CHOSEN}[$__rate_interval])"
    return {_AGENT + " {{gwlink}}": f"max by (cluster, agent_id, gwlink) ({rate})"}


def _latency(title: str, name: str, label: str, chosen: str = "") -> Panel:
    buckets = f"sum by (le, {label}) (rate(grpc_{name}_latency_hist_bucket{chosen}[5m]))"
    return graph(title, {"{{" + label + "}}": f"histogram_quantile(0.99, {buckets})"}, "µs", width=12)


_LINK_ERRORS = f"increase(ipu_link_err_cnt{_CHOSEN}[$__range])"
_INLET = 'accel_chassis_temperature_celsius{agent_id=~"$agent_id",sensor=~".*inlet.*"}'

BOARD = Board(
    "vipu",
    "V-IPU",
    [Variable("agent_id", 'accel_host_devices{vendor="graphcore"}')],
    {
        "Agents and partitions": [
            _count("Agents", "agents"),
            stat(
                "Agents not answering",
                'sum(1 - max by (cluster, host) (up{agent_id=~"$agent_id",agent_id!=""}))',
                colours=BAD_IF_ANY,
            ),
            _count("Clusters", "clusters"),
            _count("Allocations", "allocations"),
            _count("Partitions", "partitions_total"),
            stat(
                "IPUs attached", "sum(" + per_device('accel_allocated{vendor="graphcore",agent_id=~"$agent_id"}') + ")"
            ),
            table(
                "Machines",
                per_host('accel_host_devices{vendor="graphcore",agent_id=~"$agent_id"}', "agent_id"),
                ["agent_id", "host"],
                "IPUs",
            ),
            graph("Partitions", {"{{host}}": "max by (cluster, host) (vipu_num_partitions_total)"}, width=12),
        ],
        "Chassis": [
            graph("Power", {_AGENT: per_host(f"accel_chassis_power_watts{_CHOSEN}", "agent_id")}, "watt"),
            graph(
                "Hottest sensor",
                {_AGENT: per_host(f"accel_chassis_temperature_celsius{_CHOSEN}", "agent_id")},
                "celsius",
            ),
            graph("Inlet", {_AGENT: per_host(_INLET, "agent_id")}, "celsius"),
            graph("Slowest fan", {_AGENT: f"min by (cluster, agent_id) (chassis_fan{_CHOSEN})"}, "rotrpm", width=12),
            table("Fans", f"max by (cluster, agent_id, fan_id) (chassis_fan{_CHOSEN})", ["agent_id", "fan_id"], "rpm"),
        ],
        "Links": [
            table(
                "IPU-Link errors in this period",
                f"max by (cluster, agent_id, device_id, ipu_link) ({_LINK_ERRORS}) > 0",
                ["agent_id", "device_id", "ipu_link"],
                "errors",
                width=8,
            ),
            graph("GW-Link bytes received", _gateway("rx_total_bytes"), "Bps"),
            graph("GW-Link packets dropped", _gateway("pkt_drop"), "pps"),
        ],
        "Controller": [
            _latency("Calls to agents, 99th percentile", "agent", "agent", '{agent=~"$agent_id"}'),
            _latency("Calls from users, 99th percentile", "user_facing_api", "endpoint"),
        ],
    },
)
