"""The files under deploy/ that tools/monitoring writes."""

import json
import re
import subprocess
import sys

import pytest
from ruamel.yaml import YAML

from federator.config.check_files import builtin_checks
from tests.support.shared import ROOT
from tools.monitoring.files import Site, generate

DEPLOY = ROOT / "deploy"
DASHBOARDS = sorted(DEPLOY.glob("grafana/dashboards/*"))


def documents(path):
    return list(YAML(typ="safe").load_all(path))


def alerts(directory=DEPLOY):
    groups = documents(directory / "prometheus/rules.yml")[0]["groups"]
    return [rule for group in groups for rule in group["rules"] if "alert" in rule]


def generator(*arguments):
    command = [sys.executable, "-m", "tools.monitoring", *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=60, check=False)


def test_the_committed_files_are_what_the_generator_writes():
    generated = generate(Site())
    stale = [name for name, text in generated.items() if (DEPLOY / name).read_text(encoding="utf-8") != text]
    assert not stale, "run `make monitoring`"
    assert {str(path.relative_to(DEPLOY)) for path in DASHBOARDS} <= generated.keys()


def test_kubernetes_gets_the_same_rules_and_dashboards():
    [rule] = documents(DEPLOY / "kubernetes/prometheus-rule.yml")
    assert (rule["kind"], [rule["spec"]]) == ("PrometheusRule", documents(DEPLOY / "prometheus/rules.yml"))
    maps = documents(DEPLOY / "kubernetes/dashboards.yml")
    assert [each["metadata"]["labels"] for each in maps] == [{"grafana_dashboard": "1"}] * 5
    assert {name: json.loads(text) for each in maps for name, text in each["data"].items()} == {
        f"accel-{path.name}": json.loads(path.read_bytes()) for path in DASHBOARDS
    }


def test_every_kind_of_finding_has_an_alert():
    assert {
        kind for rule in alerts() for kind in re.findall(r'finding="(\w+)"', rule["expr"])
    } == builtin_checks().keys()


def test_every_alert_links_to_its_own_section_of_the_runbook():
    sections = re.findall(r"^### (\w+)$", (ROOT / "docs/alerts.md").read_text(), re.MULTILINE)
    links = {rule["alert"]: rule["annotations"]["runbook_url"].rpartition("/")[2] for rule in alerts()}
    assert links == {name: f"alerts.md#{name.lower()}" for name in sections}


@pytest.mark.parametrize("path", DASHBOARDS, ids=lambda path: path.stem)
def test_panels_fit_the_grid_and_do_not_overlap(path):
    places = [panel["gridPos"] for panel in json.loads(path.read_bytes())["panels"]]
    cells = [(at["x"] + x, at["y"] + y) for at in places for x in range(at["w"]) for y in range(at["h"])]
    assert len(cells) == len(set(cells))
    assert max(x for x, _ in cells) == 23


def test_a_site_gets_its_own_links(tmp_path):
    links = ["--page-url=https://ops.example/fleet/", "--runbook-url=https://ops.example/runbook"]
    assert generator(*links, "--release=mine", "--out", tmp_path).returncode == 0
    annotations = alerts(tmp_path)[0]["annotations"]
    assert annotations["page_url"].startswith("https://ops.example/fleet/?host=")
    assert annotations["runbook_url"] == "https://ops.example/runbook#acceleratorlost"
    assert documents(tmp_path / "kubernetes/prometheus-rule.yml")[0]["metadata"]["labels"] == {"release": "mine"}
    assert not [path for path in tmp_path.rglob("*.*") if "127.0.0.1" in path.read_text()]


@pytest.mark.parametrize("url", ["ops.example", "https://ops.example/{{", "https://ops.example/?a=b"])
def test_a_bad_link_is_refused_before_anything_is_written(tmp_path, url):
    result = generator("--page-url", url, "--out", tmp_path)
    assert (result.returncode, list(tmp_path.iterdir())) == (2, [])
    assert f"'--page-url': {url!r} is not a plain URL; write it like" in result.stderr
