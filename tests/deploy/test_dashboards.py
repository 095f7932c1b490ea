"""The panels for what the lab lacks: a scheduler, remote write, actions and maintenance. test_lab.py has the rest."""

import json
import re

from tests.support.shared import ROOT

VARIABLES = {"__rate_interval": "5m", "__range": "5m", "vendor": ".*", "instance": ".*"}
GAUGES = "lag_seconds pending_samples queue_bytes queue_limit_bytes".split()
COUNTERS = "sent_samples dropped_samples retries".split()
JOBS = {
    'accel_workload_info{host="a",device="0",hpc_job="7",user="ada",account="vision"}': 1,
    'accel_workload_info{host="a",device="1",hpc_job="7",user="ada",account="vision"}': 1,
    'accel_workload_info{host="b",device="0",namespace="ml",pod="t-0",owner="Job/t",container="one"}': 1,
    'accel_workload_info{host="b",device="0",namespace="ml",pod="t-1",owner="Job/t",container="two"}': 1,
    'accel_workload_info{host="b",device="1",namespace="ml",pod="bare"}': 1,
    **{
        f'accel_{name}{{host="{host}",device="{device}"}}': value
        for name, value in {"allocated": 1, "utilization_ratio": 0, "sm_active_ratio": 0, "power_watts": 100}.items()
        for host in "ab"
        for device in "01"
    },
    'accel_finding_info{host="a",device="0",finding="f",workload="job 7"}': 1,
    'accel_finding_info{host="a",device="1",finding="f",workload="job 7"}': 1,
    'accel_finding_ended{host="a",device="1",finding="f"}': 1,
}


def queries(board, *rows):
    """By the panel's title, for the rows of these titles."""
    found, row = {}, ""
    for panel in json.loads((ROOT / f"deploy/grafana/dashboards/{board}.json").read_bytes())["panels"]:
        if panel["type"] == "row":
            row = panel["title"]
        elif row in rows:
            found[panel["title"]] = [
                re.sub(r"\$([a-z_]+)", lambda m: VARIABLES[m[1]], t["expr"]) for t in panel["targets"]
            ]
    return found


def gives(expression, samples):
    listed = [{"labels": labels, "value": value} for labels, value in samples.items()]
    return {"expr": expression, "eval_time": "6m", "exp_samples": listed}


def test_a_job_is_named_by_its_number_its_owner_or_its_pod_and_counts_each_device_once(promtool):
    panels = queries("jobs", "Jobs", "Faults")
    slurm, owned, bare = 'workload="7"', 'workload="Job/t",namespace="ml"', 'workload="bare",namespace="ml"'
    running = {f'{{{slurm},user="ada",account="vision"}}': 2, f"{{{owned}}}": 1, f"{{{bare}}}": 1}
    tests = [
        gives(*panels["Running"], running),
        gives(*panels["Power"], {f"{{{slurm}}}": 200, f"{{{owned}}}": 100, f"{{{bare}}}": 100}),
        gives(f"sum by (device) ({panels['Open findings that hit a job'][0]})", {'{device="0"}': 1}),
    ]
    promtool(JOBS, promql_expr_test=tests)


def test_every_such_panel_has_data(promtool):
    given = {
        **JOBS,
        **{f"federator_remote_write_{name}": 1 for name in GAUGES},
        **{f"federator_remote_write_{name}_total": "0+1x9" for name in COUNTERS},
        **{f"federator_{name}": 1 for name in "hosts_out_of_service actions_capped actions_failing overloaded".split()},
        "federator_scheduler_up": 0,
        "federator_actions_total": "0+1x9",
        "federator_targets": 0,
        'accel_host_maintenance{host="a"}': 1,
        'accel_host_devices{host="a"}': 2,
        'accel_host_devices_expected{host="a"}': 2,
    }
    panels = queries("jobs", "Jobs", "Faults", "Owners") | queries("fleet", "Out of service")
    panels |= queries("federator", "Remote write", "Schedulers and actions")
    own = queries("federator", "Health", "Process")
    expressions = [
        each for some in (*panels.values(), own["Jobs with no target"], own["Short of CPU"]) for each in some
    ]
    assert len(expressions) > 25
    promtool(given, promql_expr_test=[gives(f"group({each})", {"{}": 1}) for each in expressions])
