"""federator's own health."""

from federator.monitoring.dashboards.board import Board, Variable
from federator.monitoring.dashboards.panels import BAD_IF_ANY, graph, stat, table

_CHOSEN = '{instance=~"$instance"}'
_JOB = "{{scrape_job}}"
_RECEIVER = "{{instance}} to {{remote_name}}"


def _rate(name: str, by: str = "scrape_job") -> str:
    return f"sum by ({by}) (rate(federator_{name}_total{_CHOSEN}[$__rate_interval]))"


def _failing(name: str) -> str:
    return f"sum(1 - federator_{name}_up{_CHOSEN})"


def _remote(name: str) -> dict[str, str]:
    return {_RECEIVER: f"federator_remote_write_{name}{_CHOSEN}"}


def _process(expression: str) -> dict[str, str]:
    """Every Prometheus client has these names."""
    return {"{{instance}}": f"{expression} and on (job, instance) federator_build_info{_CHOSEN}"}


BOARD = Board(
    "federator",
    "federator",
    [Variable("instance", "federator_build_info")],
    {
        "Health": [
            stat("Series", f"sum(federator_series{_CHOSEN})"),
            stat("Targets down", 'sum(federator_targets{instance=~"$instance",health="down"})', colours=BAD_IF_ANY),
            stat("Sources failing", _failing("discovery_source"), colours=BAD_IF_ANY),
            stat("file_sd files failing", _failing("file_sd"), colours=BAD_IF_ANY),
            stat("Configs refused", _failing("config"), colours=BAD_IF_ANY),
            stat("Inventories not stored", _failing("inventory"), colours=BAD_IF_ANY),
            table(
                "Checks that lack their readings",
                f"sum by (check, vendor) (federator_blind_devices{_CHOSEN})",
                ["check", "vendor"],
                "devices",
                "No alert of this kind can fire for these devices.",
            ),
            table("Versions", f"federator_build_info{_CHOSEN}", ["instance", "version"], width=6),
            table(
                "Jobs with no target", f"sum by (scrape_job) (federator_targets{_CHOSEN}) == 0", ["scrape_job"], width=6
            ),
        ],
        "Scrapes and pushes": [
            graph("Targets", {"{{health}}": f"sum by (health) (federator_targets{_CHOSEN})"}),
            graph("Samples a second", {_JOB: _rate("samples_scraped")}),
            graph(
                "Scrapes lost a second",
                {_JOB + " failed": _rate("scrape_failures"), _JOB + " missed": _rate("scrapes_missed")},
            ),
            graph("Bad lines a second", {_JOB: _rate("skipped_lines")}),
            graph(
                "Pages parsed again a second",
                {_JOB: _rate("pages_parsed")},
                about="A page whose labels keep changing costs several times as much.",
            ),
            graph(
                "Pushed lines a second",
                {
                    "{{instance}} good": _rate("push_points", "instance"),
                    "{{instance}} bad": _rate("push_bad_lines", "instance"),
                },
            ),
        ],
        "Remote write": [
            graph("Behind by", _remote("lag_seconds"), "s", "The age of the oldest batch that is not yet sent."),
            graph("Samples sent a second", {"{{remote_name}}": _rate("remote_write_sent_samples", "remote_name")}),
            graph(
                "Samples dropped a second",
                {"{{remote_name}} {{reason}}": _rate("remote_write_dropped_samples", "remote_name, reason")},
            ),
            graph("Samples waiting", _remote("pending_samples")),
            graph(
                "Queue on disk",
                _remote("queue_bytes") | {_RECEIVER + " cap": f"federator_remote_write_queue_limit_bytes{_CHOSEN}"},
                "bytes",
            ),
            graph("Retries a second", {"{{remote_name}}": _rate("remote_write_retries", "remote_name")}),
        ],
        "Schedulers and actions": [
            stat("Hosts out of service", f"sum(federator_hosts_out_of_service{_CHOSEN})"),
            stat("Held back by max_hosts", f"max(federator_actions_capped{_CHOSEN})", "bool_yes_no", BAD_IF_ANY),
            stat("Actions failing", f"sum(federator_actions_failing{_CHOSEN})", colours=BAD_IF_ANY),
            stat("Schedulers not read", _failing("scheduler"), colours=BAD_IF_ANY),
            table(
                "Actions in this period",
                f"sum by (scheduler, result) (increase(federator_actions_total{_CHOSEN}[$__range]))",
                ["scheduler", "result"],
                "actions",
                width=8,
            ),
        ],
        "Process": [
            graph("CPU", _process(f"rate(process_cpu_seconds_total{_CHOSEN}[$__rate_interval])"), "percentunit"),
            graph("Memory", _process(f"process_resident_memory_bytes{_CHOSEN}"), "bytes"),
            graph("Time to serve /federate", {"{{instance}}": 'scrape_duration_seconds{job="federator"}'}, "s"),
            graph("Short of CPU", {"{{instance}}": f"federator_overloaded{_CHOSEN}"}, "bool_yes_no", width=24),
        ],
    },
)
