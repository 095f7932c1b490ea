"""Names that users' routes, dashboards and bookmarks rely on."""

import json
import re

from ruamel.yaml import YAML

from tests.release.answers import recorded
from tests.release.harness import ROOT

NAMES = recorded("names")


def test_alerts_and_recorded_series_keep_their_names():
    groups = YAML(typ="safe").load(ROOT / "deploy/prometheus/rules.yml")["groups"]
    rules = [rule for group in groups for rule in group["rules"]]
    assert set(NAMES["alerts"]) <= {rule.get("alert") for rule in rules}
    assert set(NAMES["records"]) <= {rule.get("record") for rule in rules}


def test_dashboards_keep_their_addresses():
    files = (ROOT / "deploy/grafana/dashboards").glob("*.json")
    assert set(NAMES["dashboards"]) <= {json.loads(path.read_text())["uid"] for path in files}


def test_the_manual_keeps_its_pages():
    assert set(NAMES["pages"]) <= {path.name for path in (ROOT / "docs").iterdir()}


def test_the_runbook_keeps_the_anchors_that_alerts_link_to():
    text = (ROOT / "docs/alerts.md").read_text()
    headings = {title.lower() for title in re.findall(r"^#+ `?(\w+)`?$", text, re.MULTILINE)}
    assert set(NAMES["anchors"]) <= headings | set(re.findall(r'<a (?:id|name)="([^"]+)"', text))
