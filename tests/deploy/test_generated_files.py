"""The files of the checkout that `make monitoring` writes."""

import json
import re

import click
import pytest
from ruamel.yaml import YAML

from federator.cli import main
from federator.formats.readings import READINGS
from tests.support.shared import ROOT
from tools.generated.checkout import generated

DEPLOY = ROOT / "deploy"
DASHBOARDS = sorted(DEPLOY.glob("grafana/dashboards/*"))


def documents(path):
    return list(YAML(typ="safe").load_all(path))


def alerts():
    groups = documents(DEPLOY / "prometheus/rules.yml")[0]["groups"]
    return [rule for group in groups for rule in group["rules"] if "alert" in rule]


def test_the_committed_files_are_what_the_generator_writes():
    files = generated()
    assert not [name for name, text in files.items() if (ROOT / name).read_bytes() != text.encode()], (
        "run `make monitoring`"
    )
    assert {str(path.relative_to(ROOT)) for path in DASHBOARDS} <= files.keys()


def test_every_reading_has_a_meaning_for_the_reference():
    assert [name for name, each in READINGS.items() if not (each.family or each.about)] == []


def test_the_reference_words_conditions_and_lists_codes():
    findings, codes = ((ROOT / f"docs/reference/{name}.md").read_text() for name in ("findings", "error-codes"))
    assert "| `power` divided by `power_limit` is above `factor` | drew far more" in findings
    assert "| 79 | the GPU has fallen off the bus | critical | `reboot_host` |" in codes


def test_kubernetes_gets_the_same_rules_and_dashboards():
    [rule] = documents(DEPLOY / "kubernetes/prometheus-rule.yml")
    assert (rule["kind"], [rule["spec"]]) == ("PrometheusRule", documents(DEPLOY / "prometheus/rules.yml"))
    maps = documents(DEPLOY / "kubernetes/dashboards.yml")
    assert [each["metadata"]["labels"] for each in maps] == [{"grafana_dashboard": "1"}] * len(DASHBOARDS)
    assert {name: json.loads(text) for each in maps for name, text in each["data"].items()} == {
        f"accel-{path.name}": json.loads(path.read_bytes()) for path in DASHBOARDS
    }


def test_every_alert_links_to_its_own_section_of_the_runbook():
    sections = re.findall(r"^### (\w+)$", (ROOT / "docs/alerts.md").read_text(), re.MULTILINE)
    links = {rule["alert"]: rule["annotations"]["runbook_url"].rpartition("/")[2] for rule in alerts()}
    assert links == {name: f"runbook#{name.lower()}" for name in sections}


@pytest.mark.parametrize("path", DASHBOARDS, ids=lambda path: path.stem)
def test_panels_fit_the_grid_and_do_not_overlap(path):
    places = [panel["gridPos"] for panel in json.loads(path.read_bytes())["panels"]]
    cells = [(at["x"] + x, at["y"] + y) for at in places for x in range(at["w"]) for y in range(at["h"])]
    assert len(cells) == len(set(cells))
    assert max(x for x, _ in cells) == 23


def test_the_runbooks_commands_are_ones_that_federator_takes():
    lines = re.findall(r"(?m)^federator (\w+)(.*)\n```", (ROOT / "docs/alerts.md").read_text())
    assert {"maintenance", "status", "targets"} <= {name for name, _ in lines}
    for name, arguments in lines:
        main.get_command(click.Context(main), name).make_context(name, arguments.split())  # parsed, and not run
