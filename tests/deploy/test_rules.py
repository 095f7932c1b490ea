"""Every rule under `promtool test rules`, with a case that gives a result and one that gives none."""

import pytest
from ruamel.yaml import YAML

from federator.config.check_files import builtin_checks
from federator.monitoring import paging
from tests.support.shared import ROOT

CASES = YAML(typ="safe").load(ROOT / "tests/deploy/rule_cases.yml")
GROUPS = YAML(typ="safe").load(ROOT / "deploy/prometheus/rules.yml")["groups"]
# test_paging.py has these.
ELSEWHERE = {"AcceleratorSharedFault", *(each.name for each in paging.records(builtin_checks()))}
OF_CHECKS = {check.alert for check in builtin_checks().values()}
NAMES = {rule.get("alert") or rule["record"] for group in GROUPS for rule in group["rules"]} - ELSEWHERE - OF_CHECKS


@pytest.mark.parametrize("name", sorted(NAMES))
def test_the_rule_gives_a_result_only_when_it_should(promtool, name):
    assert {bool(case["gives"]) for case in CASES[name]} == {True, False}
    firing = f'ALERTS{{alertname="{name}",alertstate="firing"}}'
    expression = f"sum without (alertname, alertstate) ({name if ':' in name else firing})"
    for case in CASES[name]:
        samples = [{"labels": labels, "value": value} for labels, value in case["gives"].items()]
        promtool(case["given"], promql_expr_test=[{"expr": expression, "eval_time": "20m", "exp_samples": samples}])


def test_each_finding_fires_the_alert_of_its_check_and_no_other_until_it_goes(promtool):
    checks = builtin_checks()
    given = {f'accel_finding_info{{host="{name}",finding="{name}",severity="info"}}': "1x5 stale" for name in checks}
    hosts = {each.alert: "" if each.raised_for == "cluster" else f',host="{name}"' for name, each in checks.items()}
    expected = [{"labels": f'{{alertname="{alert}"{host}}}', "value": 1} for alert, host in hosts.items()]
    firing = 'count by (alertname, host) (ALERTS{alertstate="firing",finding!=""})'
    promtool(
        given,
        promql_expr_test=[
            {"expr": firing, "eval_time": "5m", "exp_samples": expected},
            {"expr": firing, "eval_time": "6m", "exp_samples": []},
        ],
    )
