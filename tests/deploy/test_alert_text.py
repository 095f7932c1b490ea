"""What an alert says, as Prometheus expands its templates."""

import json

import pytest

from federator.config.check_files import builtin_checks
from tests.support.commands import run

CHECKS = builtin_checks()
ODD = 'a&b "x" \\ {{ $value }} %s é'


def info(labels):
    return "accel_finding_info{" + ",".join(f"{k}={json.dumps(v, ensure_ascii=False)}" for k, v in labels.items()) + "}"


def expecting(name, labels, summary, description, query="?host=a"):
    annotations = {
        "summary": summary,
        "description": description,
        "page_url": f"http://127.0.0.1:9470/{query}",
        "runbook_url": f"http://127.0.0.1:9470/runbook#{name.lower()}",
    }
    return [
        {"alertname": name, "eval_time": "3m", "exp_alerts": [{"exp_labels": labels, "exp_annotations": annotations}]}
    ]


@pytest.mark.parametrize(
    ("labels", "title", "facts"),
    [
        (
            {
                "device": "3",
                "uuid": "U",
                "serial": "S",
                "model": "H100",
                "bus_id": "9b",
                "workload": "job 7",
                "user": "ada",
            },
            "a device 3 (serial S) is bad. It hit job 7 of ada. Action: inspect.",
            "Model H100. Serial S. Bus 9b. UUID U. ",
        ),
        (
            {"device": "3", "uuid": "U", "workload": ODD},
            f"a device 3 (U) is bad. It hit {ODD}. Action: inspect.",
            "UUID U. ",
        ),
        (
            {"link": "e1", "peer": "leaf", "peer_port": "1/5", "action": "none"},
            "a link e1 to leaf port 1/5 is bad.",
            "",
        ),
    ],
)
def test_the_title_gives_the_card_the_meaning_the_job_and_the_action(promtool, labels, title, facts):
    labels = {"host": "a", "finding": "link_down", "summary": "is bad", "action": "inspect"} | labels
    expected = expecting("AcceleratorLinkDown", labels, title, facts + CHECKS["link_down"].advice)
    promtool({info(labels): 1}, alert_rule_test=expected)


def test_an_exporters_alert_gives_its_present_address_whatever_its_host_is_called(promtool):
    labels = {"host": ODD, "job": "j", "finding": "exporter_down", "summary": "is off", "action": "inspect"}
    given = {info(labels | {"instance": "old"}): "1 stale", info(labels | {"instance": "new"}): "_ 1x9"}
    description = f"Scrape job j. Address: new. {CHECKS['exporter_down'].advice}"
    query = "?host=a%26b+%22x%22+%5C+%7B%7B+%24value+%7D%7D+%25s+%C3%A9"
    title = f"{ODD} is off. Action: inspect."
    promtool(given, alert_rule_test=expecting("AcceleratorExporterDown", labels, title, description, query))


def test_a_shared_fault_counts_its_hosts_and_lists_the_first_fifty(promtool):
    labels = {"cluster": "oslo", "finding": "exporter_down", "severity": "critical"}
    labels |= {"summary": "has an exporter that is down", "action": "inspect"}
    hosts = [f"n{n:02}" for n in range(52)]
    expected = expecting(
        "AcceleratorSharedFault",
        labels | {"outage": "60"},
        "52 hosts of oslo failed at once: each has an exporter that is down. The cause is probably shared. "
        "Action: inspect.",
        f"Hosts: {', '.join(hosts[:50])} and more. "
        "Look at what they have in common: a rack's power, a switch, a rollout, or federator's own network.",
        query="",
    )
    promtool({info(labels | {"host": host}): "_ 1x9" for host in hosts}, alert_rule_test=expected)


def test_a_users_check_gets_an_alert_and_a_section_in_which_its_words_stay_text(promtool, tmp_path):
    advice = '{{ $labels.host }} {{{ `x` "y" \\ <b> é {'
    check = {"severity": "warning", "action": "inspect", "summary": "is {{ warm", "advice": advice}
    check |= {"when": {"reading": "temperature", "above": "limit"}, "settings": {"limit": 70}}
    (tmp_path / "mine.yaml").write_text(json.dumps({"version": 1, "checks": {"too_warm": check}}))
    config = "check_files: [mine.yaml]\nfleet: {findings: {too_warm: {limit: 75, for: 2m}}}\ninflux:\n"
    (tmp_path / "f.yml").write_text(config)
    assert run("monitoring", "--out=out", "--config=f.yml", cwd=tmp_path)[0] == 0
    labels = {"host": "a", "finding": "too_warm", "summary": "is {{ warm", "action": "inspect"}
    expected = expecting("AcceleratorTooWarm", labels, "a is {{ warm. Action: inspect.", advice)
    expected.append({"alertname": "AcceleratorOtherFinding", "eval_time": "3m", "exp_alerts": []})
    promtool({info(labels): 1}, tmp_path / "out/prometheus/rules.yml", alert_rule_test=expected)
    section = (tmp_path / "out/alerts.md").read_text().split("### AcceleratorTooWarm\n")[1].split("\n#")[0]
    for words in ("lasted for 2m", "`limit` is 75", '{{{ \\`x\\` "y" \\\\ \\<b> é {', "federator status --host HOST"):
        assert words in section
