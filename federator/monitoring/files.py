"""The generated files, as text."""

import json
from importlib.resources import files
from io import StringIO
from typing import Any, NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.scalarstring import walk_tree

from federator.config.fleet import FleetConfig
from federator.monitoring import rules
from federator.monitoring.dashboards import fleet, host, itself, jobs, links, vipu
from federator.monitoring.runbook import runbook

RUNBOOK = "alerts.md"
ALERTMANAGER = "alertmanager/alertmanager.yml"
COUNTERS = "dcgm/"

_BOARDS = (fleet.BOARD, host.BOARD, jobs.BOARD, links.BOARD, vipu.BOARD, itself.BOARD)
_HEADER = "# Written by `federator monitoring`, which replaces this file each time.\n"


class Site(NamedTuple):
    """What differs from one installation to the next. The defaults are the lab's."""

    page_url: str = "http://127.0.0.1:9470"
    runbook_url: str | None = None  # unless it is the one that federator serves
    release: str = "kube-prom"


def generate(site: Site, config: FleetConfig) -> dict[str, str]:
    """By path in the output directory. Raises SetupError."""
    package = files(__package__)
    counters = sorted(package.joinpath("counters").iterdir(), key=lambda each: each.name)
    groups = rules.groups(config.checks, site.page_url, site.runbook_url or f"{site.page_url}/runbook")
    boards = {each.name: each.render(site.page_url) for each in _BOARDS}
    rule = {
        "apiVersion": "monitoring.coreos.com/v1",
        "kind": "PrometheusRule",
        "metadata": {"name": "federator", "labels": {"release": site.release}},
        "spec": {"groups": groups},
    }
    config_maps = [
        {
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": {"name": f"federator-dashboard-{name}", "labels": {"grafana_dashboard": "1"}},
            # Grafana's sidecar puts every dashboard in one folder, under its key.
            "data": {f"accel-{name}.json": json.dumps(board)},
        }
        for name, board in boards.items()
    ]
    return {
        "prometheus/rules.yml": _yaml({"groups": groups}),
        "kubernetes/prometheus-rule.yml": _yaml(rule),
        "kubernetes/dashboards.yml": _yaml(*config_maps),
        **{f"grafana/dashboards/{name}.json": json.dumps(board, indent=2) + "\n" for name, board in boards.items()},
        RUNBOOK: runbook(config),
        ALERTMANAGER: package.joinpath("alertmanager.yml").read_text(encoding="utf-8"),
        **{COUNTERS + each.name: each.read_text(encoding="utf-8") for each in counters},
    }


def _yaml(*documents: dict[str, Any]) -> str:
    walk_tree(list(documents))  # text of several lines becomes a block
    yaml, text = YAML(), StringIO()
    yaml.width = 1 << 20
    yaml.indent(sequence=4, offset=2)
    yaml.dump_all(documents, text)
    return _HEADER + text.getvalue()
