"""`federator monitoring`"""

import pytest
from ruamel.yaml import YAML

from tests.support.commands import run

CHECK = "{severity: info, action: none, summary: s, advice: a, when: {reading: power, above: 1}, alert: %s}"


def test_a_site_gets_its_own_links(tmp_path):
    links = ["--page-url=https://ops.example/fleet/", "--runbook-url=https://ops.example/runbook"]
    status, _, notices = run("monitoring", *links, "--release=mine", "--out", tmp_path)
    assert (status, notices) == (0, "")
    rule = YAML(typ="safe").load(tmp_path / "kubernetes/prometheus-rule.yml")
    (lost,) = (each for each in rule["spec"]["groups"][0]["rules"] if each.get("alert") == "AcceleratorLost")
    assert lost["annotations"]["page_url"].startswith("https://ops.example/fleet/?host=")
    assert lost["annotations"]["runbook_url"] == "https://ops.example/runbook#acceleratorlost"
    assert rule["metadata"]["labels"] == {"release": "mine"}
    assert not [path for path in tmp_path.rglob("*.*") if "127.0.0.1" in path.read_text()]


def test_an_edited_alertmanager_config_is_kept(tmp_path):
    (path := tmp_path / "alertmanager/alertmanager.yml").parent.mkdir()
    path.write_text("mine")
    status, _, notices = run("monitoring", "--out", tmp_path)
    assert (status, path.read_text()) == (0, "mine")
    assert "pagerduty" in path.with_name("alertmanager.yml.new").read_text()
    assert "is left as it is" in notices
    assert "only this machine can open; give --page-url" in notices


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ("--page-url=ops.example", "'ops.example' is not a plain URL; write it like"),
        ("--runbook-url=https://ops.example/{{", "is not a plain URL"),
        ("--release=a b", "cannot be a Kubernetes label's value"),
        ("--out=", "it is empty"),
        ("--out=f.yml", "cannot write f.yml/prometheus/rules.yml: Not a directory; give another --out"),
        ("--config=absent.yml", "absent.yml"),
        ("--config=f.yml", "check mine: the rules already have an alert FederatorDown; give the check another"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(tmp_path, option, words):
    (tmp_path / "c.yml").write_text(f"version: 1\nchecks: {{mine: {CHECK % 'federatorDown'}}}")
    (tmp_path / "f.yml").write_text("check_files: [c.yml]\ninflux:\n")
    status, _, errors = run("monitoring", *["--out=out"] * ("--out" not in option), option, cwd=tmp_path)
    assert (status, sorted(path.name for path in tmp_path.iterdir())) == (2, ["c.yml", "f.yml"])
    assert words in errors
