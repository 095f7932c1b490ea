"""Names that users' routes, dashboards and bookmarks rely on."""

import json
import re

import pytest
from ruamel.yaml import YAML

from tests.release.answers import recorded
from tests.release.harness import HERE, ROOT, command

NAMES = recorded("names")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """What `federator monitoring` writes for a config with a check of the user's own."""
    directory = tmp_path_factory.mktemp("site")
    flags = ("--config", HERE / "examples/checks/federator.yml", "--only-jobs", "gpus", "--release", "mine")
    links = ("--page-url", "https://fleet.example", "--runbook-url", "https://docs.example/alerts.md")
    assert command("monitoring", "--out", "site", *flags, *links, cwd=directory).returncode == 0
    return directory / "site"


@pytest.fixture(params=["written", "shipped"])
def folder(request, site):
    return site if request.param == "written" else ROOT / "deploy"


def rules(folder):
    groups = YAML(typ="safe").load(folder / "prometheus/rules.yml")["groups"]
    return [rule for group in groups for rule in group["rules"]]


def test_alerts_and_recorded_series_keep_their_names(folder):
    found = rules(folder)
    assert set(NAMES["alerts"]) <= {rule.get("alert") for rule in found}
    assert set(NAMES["records"]) <= {rule.get("record") for rule in found}


def test_dashboards_keep_their_addresses(folder):
    files = (folder / "grafana/dashboards").glob("*.json")
    assert set(NAMES["dashboards"]) <= {json.loads(path.read_text())["uid"] for path in files}


def test_the_runbook_keeps_the_anchors_that_alerts_link_to(site):
    text = (site / "alerts.md").read_text()
    headings = {title.lower() for title in re.findall(r"^#+ `?(\w+)`?$", text, re.MULTILINE)}
    assert set(NAMES["anchors"]) <= headings | set(re.findall(r'<a (?:id|name)="([^"]+)"', text))


def test_a_users_check_gets_an_alert_that_links_to_the_users_runbook(site):
    (rule,) = [rule for rule in rules(site) if rule.get("alert") == "AcceleratorFanStopped"]
    assert rule["annotations"]["runbook_url"] == "https://docs.example/alerts.md#acceleratorfanstopped"


def test_the_files_for_alertmanager_and_kubernetes_keep_their_places(site):
    assert "receivers" in YAML(typ="safe").load(site / "alertmanager/alertmanager.yml")
    assert YAML(typ="safe").load(site / "kubernetes/prometheus-rule.yml")["metadata"]["labels"]["release"] == "mine"
    assert "grafana_dashboard" in (site / "kubernetes/dashboards.yml").read_text()
