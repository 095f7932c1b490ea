"""`make lab`, with real Prometheus and Alertmanager. One lab, with every fault at once, serves all the tests."""

import base64
import http.client
import json
import re
import sys
import time
from contextlib import closing, suppress
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlencode

import psutil
import pytest

from tests.support.shared import ROOT
from tools import peers

# Each with the alert that it should raise. Together they cover every vendor and exporter version.
FAULTS = {
    "device_lost/gpu-01/3": "AcceleratorLost",
    "device_lost/ipum-01/1": "AcceleratorLost",
    "device_lost/mlu-01/2": "AcceleratorLost",
    "device_lost/gaudi-01/5": "AcceleratorLost",
    "device_disabled/mlu-04/1": "AcceleratorDisabled",
    "error_code/gpu-02/0": "AcceleratorErrorCode",
    "error_code/gpu-04/0": "AcceleratorErrorCode",  # a MIG card, in three slices
    "ecc_uncorrectable/gpu-02/1": None,  # one incident with the XID beside it, which pages for both
    "ecc_uncorrectable/mlu-02/1": "AcceleratorUncorrectableECC",
    "ecc_uncorrectable/gaudi-04/1": "AcceleratorUncorrectableECC",
    "power_over_limit/gaudi-04/7": "AcceleratorOverPowerLimit",
    "overheating/gpu-02/2": "AcceleratorOverheating",
    "overheating/mlu-01/0": "AcceleratorOverheating",
    "starved/gpu-02/4": "AcceleratorStarved",
    "starved/gpu-04/4": "AcceleratorStarved",
    "link_down/gaudi-02/4": "AcceleratorLinkDown",
    "link_errors/gaudi-03/0": "AcceleratorLinkErrors",
    "link_errors/gpu-02/5": "AcceleratorLinkErrors",
    "link_errors/ipum-02/0": "AcceleratorLinkErrors",
    "link_errors/mlu-04/1": "AcceleratorLinkErrors",
    "exporter_down/gpu-03": "AcceleratorExporterDown",
    "exporter_empty/mlu-03": "AcceleratorExporterEmpty",
}
DEVICES = 4 * 4 + 4 * 8 + 2 * 4 + 2 * 8 + 4 * 8
PATIENCE = 120
NOT_SIMULATED = {"Value", "hpc_job", "user", "account", "owner"}
# test_dashboards.py has the panels that need a scheduler, remote write or maintenance.
NOT_IN_THE_LAB = re.compile(
    r"_remote_write_|_actions_|_out_of_service|_scheduler_up|_overloaded|_maintenance"
    r"|(user|account|owner)!=|targets.* == 0"
)


def query(lab, expression):
    body = peers.get(f"http://{lab.prometheus}/api/v1/query?{urlencode({'query': expression})}")
    return json.loads(body)["data"]["result"]


def ever(lab, expression):
    """At any time since the faults began: a finding with a brief cause does not stay open for every test."""
    span = {"query": expression, "start": lab.broken_at, "end": time.time(), "step": 5}
    return json.loads(peers.get(f"http://{lab.prometheus}/api/v1/query_range?{urlencode(span)}"))["data"]["result"]


def value(lab, expression):
    return next((float(each["value"][1]) for each in query(lab, expression)), None)


def delivered(lab, name, host):
    def find():
        received = json.loads(peers.get(f"http://{lab.fleet}/pager"))
        return [each for each in received if (each["labels"]["alertname"], each["labels"].get("host")) == (name, host)]

    return peers.wait_until(find, PATIENCE)[0]


@pytest.fixture(scope="module")
def lab(peer, tmp_path_factory):
    peer("prometheus"), peer("prometheus-alertmanager")
    log = tmp_path_factory.mktemp("lab") / "log"
    command = [sys.executable, "-m", "tools.lab", "--free-ports", "--fault=job_stalled/mlu-02/0"]
    with peers.running(command, log, cwd=ROOT) as process:
        peers.wait_until(lambda: "Ctrl-C" in log.read_text() or process.poll() is not None, 300)
        assert process.poll() is None, log.read_text()
        federator, prometheus, _, fleet, _ = re.findall(r"http://([\d.:]+)/", log.read_text())
        children = psutil.Process(process.pid).children()
        lab = SimpleNamespace(federator=federator, prometheus=prometheus, fleet=fleet, children=children, log=log)
        lab.password_file = Path(re.search(r"cat (\S+)", log.read_text())[1])
        lab.tokens = {path.name: path.read_text().strip() for path in lab.password_file.parent.iterdir()}
        # A fault is news only after a healthy reading.
        peers.wait_until(lambda: value(lab, 'count(accel_device_state{state="ok"})') == DEVICES, PATIENCE)
        peers.wait_until(lambda: value(lab, "count(count by (host) (GaudiExtIntf_cw_uncorrect_accum))") == 4, PATIENCE)
        peers.wait_until(lambda: query(lab, "device:accel_workload_info:last"), PATIENCE)
        lab.broken_at = time.time()
        for fault in FAULTS:
            connection = http.client.HTTPConnection(fleet, timeout=60)
            connection.request("PUT", f"/{fault}")
            assert connection.getresponse().status == 204
            connection.close()
        yield lab
    assert (process.returncode, [each for each in children if each.is_running()]) == (0, [])


def test_it_listens_on_loopback_only(lab):
    sockets = [each for child in lab.children for each in child.net_connections()]
    assert len(lab.children) == 4
    assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}


def status(lab, method, path, password):
    connection = http.client.HTTPConnection(lab.federator, timeout=60)
    connection.request(method, path, headers={"Authorization": b"Basic " + base64.b64encode(f"x:{password}".encode())})
    with closing(connection):
        return connection.getresponse().status


def test_each_token_has_its_role_and_shows_in_no_log_or_command_line(lab):
    routes = [("GET", "/api/v1/gate?host=ipum-03"), ("GET", "/"), ("POST", "/write?db=t"), ("POST", "/api/v1/clear")]
    found = {name: [status(lab, *each, token) for each in routes] for name, token in {**lab.tokens, "": ""}.items()}
    assert found == {
        "nodes": [200, 403, 403, 403],
        "prometheus": [200, 200, 403, 403],
        "people": [200, 200, 403, 403],
        "telegraf": [403, 403, 204, 403],
        "": [401] * 4,
    }
    logs = [lab.log, *(lab.password_file.parents[2] / f"{name}.log" for name in ("fleet", "federator", "prometheus"))]
    shown = "".join(path.read_text() for path in logs) + str([child.cmdline() for child in lab.children])
    assert not [name for name, token in lab.tokens.items() if token in shown]


def test_a_lost_card_reaches_the_webhook_with_what_is_needed_to_act(lab):
    alert = delivered(lab, "AcceleratorLost", "gpu-01")
    assert (alert["receiver"], alert["status"], alert["labels"]["device"]) == ("critical", "firing", "3")
    notes = alert["annotations"]
    title = r"gpu-01 device 3 \(.+\) is lost\. It hit research/train-0-gpu-01\. Action: reboot_host\."
    assert re.fullmatch(title, notes["summary"])
    assert re.search(r"Bus \S*5[dD]:00\.0\. UUID GPU-", notes["description"])
    assert notes["page_url"] == f"http://{lab.federator}/?host=gpu-01"
    assert status(lab, "GET", "/?host=gpu-01", lab.password_file.read_text().strip()) == 200
    assert notes["runbook_url"] == f"http://{lab.federator}/runbook#acceleratorlost"
    assert status(lab, "GET", "/runbook", lab.password_file.read_text().strip()) == 200
    peers.wait_until(lambda: "alert for critical: AcceleratorLost firing: gpu-01 device 3" in lab.log.read_text())


def test_other_alerts_carry_the_serial_the_code_and_the_switch_port(lab):
    assert re.search(r"Serial AN\d{8}\.", delivered(lab, "AcceleratorLost", "gaudi-01")["annotations"]["description"])
    code = delivered(lab, "AcceleratorErrorCode", "gpu-02")
    assert ") reported XID 79: the GPU has fallen off the bus." in code["annotations"]["summary"]
    assert " Devices 0,1 failed together, so suspect the host." in code["annotations"]["summary"]
    link = delivered(lab, "AcceleratorLinkDown", "gaudi-02")
    assert ") link enp179s0d8 to leaf-02 port Ethernet1/5/1 is down." in link["annotations"]["summary"]
    assert link["receiver"] == "warning"


def test_each_fault_fires_its_alert_and_nothing_else_fires(lab):
    def firing():
        found = (each["metric"] for each in ever(lab, 'ALERTS{alertstate="firing"}'))
        return {(each["alertname"], *filter(None, (each.get("host"), each.get("device")))) for each in found}

    expected = {(name, *fault.split("/")[1:]) for fault, name in FAULTS.items() if name}
    peers.wait_until(lambda: firing() >= expected, PATIENCE)
    assert firing() == expected
    groups = json.loads(peers.get(f"http://{lab.prometheus}/api/v1/rules"))["data"]["groups"]
    assert {rule["health"] for group in groups for rule in group["rules"]} == {"ok"}


def test_a_disabled_card_holds_back_its_own_warnings_only(lab):
    def held_back():
        address = re.search(r"http://(\S+)/ +Alertmanager", lab.log.read_text())[1]
        alerts = json.loads(peers.get(f"http://{address}/api/v2/alerts"))
        return {
            (each["labels"]["alertname"], each["labels"]["host"]) for each in alerts if each["status"]["inhibitedBy"]
        }

    delivered(lab, "AcceleratorLost", "mlu-01"), delivered(lab, "AcceleratorOverheating", "mlu-01")
    assert peers.wait_until(held_back, PATIENCE) == {("AcceleratorLinkErrors", "mlu-04")}


def test_both_ways_of_scraping_are_used_and_nothing_is_counted_twice(lab):
    peers.wait_until(lambda: value(lab, 'sum(up{job="vipu-agents"})') == 4, PATIENCE)
    targets = json.loads(peers.get(f"http://{lab.prometheus}/api/v1/targets"))["data"]["activeTargets"]
    direct = {each["labels"]["agent_id"] for each in targets if each["scrapePool"] == "direct"}
    assert direct == {"ag01", "ag02", "ag03", "ag04"}
    url = next(each["scrapeUrl"] for each in targets if each["scrapePool"] == "federator")
    federated = peers.get(url, {"Authorization": f"Bearer {lab.tokens['prometheus']}"}).decode()
    assert set(re.findall(r'^(accel_|\w+)\w*\{.*job="vipu-agents"', federated, re.MULTILINE)) == {"accel_"}
    assert value(lab, "count(chassis_fan)") == 4 * 10
    assert value(lab, "count(accel_device_info)") == value(lab, "sum(accel_host_devices_expected)") == DEVICES


@pytest.mark.parametrize("path", sorted(ROOT.glob("deploy/grafana/dashboards/*.json")), ids=lambda path: path.stem)
def test_every_query_of_the_dashboard_returns_data(lab, path):
    board = json.loads(path.read_bytes())
    values = {"__rate_interval": "1m", "__range": "30m"}
    for variable in board["templating"]["list"][1:]:
        series, label = re.fullmatch(r"label_values\((.+), (\w+)\)", variable["query"]).groups()
        assert all(each["metric"].get(label) for each in peers.wait_until(lambda series=series: query(lab, series)))
        values[variable["name"]] = variable.get("allValue")

    def answers(panel, target):
        """Numbers, with the labels that the panel shows."""
        shown = set(re.findall(r"\{\{(\w+)\}\}", target["legendFormat"]))
        shown |= set(panel["transformations"][1]["options"]["indexByName"]) if panel["type"] == "table" else set()
        results = []
        for host in (
            ("gpu-02", "gpu-04", "gaudi-03") if "$host" in target["expr"] else ("",)
        ):  # no vendor reports everything
            expression = re.sub(r"\$([a-z_]+)", lambda name, host=host: values[name[1]] or host, target["expr"])
            results += [each for each in ever(lab, expression) if each["values"][-1][1] != "NaN"]
        return results and shown - NOT_SIMULATED <= {name for each in results for name in each["metric"]}

    def empty():
        targets = ((each, target) for each in board["panels"] for target in each.get("targets", ()))
        return [
            (each["title"], t["expr"])
            for each, t in targets
            if not (NOT_IN_THE_LAB.search(t["expr"]) or answers(each, t))
        ]

    with suppress(TimeoutError):
        peers.wait_until(lambda: not empty(), PATIENCE)
    assert empty() == []
