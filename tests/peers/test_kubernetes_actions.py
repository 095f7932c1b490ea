"""The actions on a real API server, under the shipped RBAC."""

import asyncio
import json
from functools import partial
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from federator.actions import reconciler, runner
from federator.config.kubernetes import KubernetesActions, KubernetesConfig
from federator.model.actions import NodeId, Step
from federator.schedulers.kubernetes.nodes import read_node
from federator.schedulers.kubernetes.scheduler import Kubernetes
from tests.support.actions import exporters_for, page, told
from tests.support.commands import run
from tests.support.kubernetes import manifest, running_cluster
from tests.support.service import becomes, eventually

EXAMPLES = Path(__file__).parents[2] / "examples/kubernetes"
READY = {"type": "Ready", "status": "True", "reason": "KubeletReady"}


@pytest.fixture(scope="module")
def cluster(peer, tmp_path_factory):
    peer("etcd"), peer("kube-apiserver")
    with running_cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.create(manifest("Namespace", "monitoring"))
        for name in ("rbac.yaml", "actions/rbac.yaml"):
            for each in YAML(typ="safe").load_all(EXAMPLES / name):
                cluster.create(each)
        account = "/api/v1/namespaces/monitoring/serviceaccounts/federator/token"
        token = cluster.request("POST", account, {"spec": {}})["status"]["token"]
        tls = {"ca_file": str(cluster.ca_file)}
        cluster.access = {"api_server": cluster.url, "bearer_token": token, "tls_config": tls}
        yield cluster


@pytest.fixture
def start(cluster, exporter, federator, monkeypatch):
    monkeypatch.setattr(runner, "SHORTEST_ROUND_SECONDS", 0.1)
    monkeypatch.setattr(reconciler, "FIRST_RETRY_SECONDS", 0.1)

    async def start(*names, keys="{cordon: true}", cap=9, more=""):
        for name in names:
            # The server keeps no managedFields for a node that is made with no field at all.
            labels = {} if name in ("a1", "b1") else {"labels": {"kubernetes.io/hostname": name}}
            cluster.create(manifest("Node", name, meta=labels, status={"conditions": [READY]}))
        nodes, jobs = await exporters_for(exporter, names)
        actions = f"actions: {{dry_run: false, for: 0s, max_hosts: {cap}, kubernetes: {keys}}}"
        return nodes, await federator(f"{jobs}kubernetes: {json.dumps(cluster.access)}\n{actions}\n{more}")

    return start


def conditions(cluster, name):
    return {each["type"]: each for each in cluster.request("GET", f"/api/v1/nodes/{name}")["status"]["conditions"]}


def state(cluster, *names):
    """For each, whether it is cordoned, and its condition."""
    return [
        (
            cluster.request("GET", f"/api/v1/nodes/{name}")["spec"].get("unschedulable", False),
            conditions(cluster, name).get("AcceleratorUnhealthy", {}).get("status"),
        )
        for name in names
    ]


def cordon(cluster, name, value):
    cluster.request("PATCH", f"/api/v1/nodes/{name}", {"spec": {"unschedulable": value}})


def events(cluster, name):
    return cluster.request("GET", f"/api/v1/events?fieldSelector=involvedObject.name={name}")["items"]


async def test_xid_79_cordons_a_node_until_its_repair_and_an_administrators_cordon_stays(cluster, start):
    nodes, service = await start("a1", "a2", "a3")
    cordon(cluster, "a2", True)
    for name in ("a1", "a2"):
        nodes[name].page = page(name, xid=79)
    await becomes(partial(state, cluster, *nodes), [(True, "True"), (True, "True"), (False, None)])
    found = conditions(cluster, "a1")
    assert found["AcceleratorUnhealthy"]["message"].startswith("federator: error_code 79 on device 0 UUID GPU-1aa1")
    assert READY.items() <= found["Ready"].items()
    for name in ("a1", "a2"):
        nodes[name].page = page(name, energy=5)
    await becomes(partial(state, cluster, *nodes), [(False, "False"), (True, "False"), (False, None)])
    await becomes(lambda: sorted(each["type"] for each in events(cluster, "a1")), ["Normal"] * 2 + ["Warning"] * 2)
    assert (await service.json("/api/v1/fleet"))["problems"] == []
    assert await service.metric("federator_actions_total", result="overridden") == 0


async def test_an_uncordon_stands_and_a_cordon_made_again_is_the_persons(cluster, start):
    nodes, service = await start("b1", "b2")
    for name in nodes:
        nodes[name].page = page(name, xid=79)
    await becomes(partial(state, cluster, *nodes), [(True, "True")] * 2)
    for name, value in (("b1", None), ("b2", False), ("b2", True)):  # federator's loop gets no turn meanwhile
        cordon(cluster, name, value)
    await eventually(partial(told, service, "b1", "action_overridden"))
    await becomes(
        lambda: [cluster.request("GET", f"/api/v1/nodes/{n}")["metadata"].get("annotations") for n in nodes], [None] * 2
    )
    nodes["b2"].page = page("b2", energy=5)
    await becomes(partial(state, cluster, *nodes), [(False, "True"), (True, "False")])
    nodes["b1"].page = page("b1", xid=48)
    await becomes(partial(state, cluster, *nodes), [(True, "True"), (True, "False")])


async def standing(service, name):
    (host,) = (await service.json(f"/api/v1/fleet?host={name}"))["hosts"]
    return host["state"], [each["finding"] for each in host["findings"] if not (each["ended"] or each["follows"])]


def report_ready(cluster, name, status):
    cluster.request("PATCH", f"/api/v1/nodes/{name}/status", {"status": {"conditions": [READY | {"status": status}]}})


async def test_a_persons_cordon_is_out_of_use_and_pages_no_one_and_a_silent_node_is_down(cluster, start):
    nodes, service = await start("f1", "f2", more="fleet: {down_after: 2s}")
    cordon(cluster, "f1", True)
    await becomes(partial(standing, service, "f1"), ("out_of_use", []))
    nodes["f1"].page = nodes["f2"].page = None
    report_ready(cluster, "f2", "Unknown")
    await becomes(partial(standing, service, "f2"), ("faulty", ["host_down"]))
    assert (await standing(service, "f1"), state(cluster, "f2")) == (("out_of_use", []), [(False, None)])
    nodes["f2"].page = page("f2")
    await becomes(partial(standing, service, "f2"), ("still_out", []))
    report_ready(cluster, "f2", "True")
    await becomes(partial(standing, service, "f2"), ("in_service", []))


async def test_maintenance_cordons_with_no_condition_and_a_node_that_is_not_ready_is_not_returned(cluster, start):
    _, service = await start("g1")
    change = partial(asyncio.to_thread, run, "maintenance")
    await change("start", "--host=g1", "--for=1h", "--reason=new fans", "--url", service.address)
    await becomes(partial(state, cluster, "g1"), [(True, None)])
    report_ready(cluster, "g1", "False")
    await change("end", "--host=g1", "--url", service.address)
    assert (
        "is not returned yet: it is NotReady" in (await eventually(partial(told, service, "g1", "action_refused")))[0]
    )
    assert await standing(service, "g1") == ("still_out", [])
    report_ready(cluster, "g1", "True")
    await becomes(partial(state, cluster, "g1"), [(False, None)])
    await becomes(partial(standing, service, "g1"), ("in_service", []))


async def test_without_cordon_only_the_condition_is_set_up_to_the_cap(cluster, start):
    nodes, service = await start("c1", "c2", "c3", "c4", keys="{}", cap="25%")
    for name in ("c1", "c2"):
        nodes[name].page = page(name, xid=79)
    await becomes(partial(service.metric, "federator_actions_capped"), 1)
    await becomes(lambda: sorted(state(cluster, *nodes), key=str), [(False, "True"), *[(False, None)] * 3])
    assert await service.metric("federator_actions_failing", scheduler="kubernetes") == 0


async def test_a_missing_grant_is_named_and_the_action_follows_once_it_is_given(cluster, start):
    role = "/apis/rbac.authorization.k8s.io/v1/clusterroles/federator-actions"
    rules = cluster.request("GET", role)["rules"]
    cluster.request("PATCH", role, {"rules": []})
    nodes, service = await start("d1", keys="{}")
    nodes["d1"].page = page("d1", xid=79)
    await becomes(partial(service.metric, "federator_actions_failing", scheduler="kubernetes"), 1)
    assert "grant patch on nodes/status" in (await service.json("/api/v1/fleet"))["problems"][0]
    cluster.request("PATCH", role, {"rules": rules})
    await becomes(partial(state, cluster, "d1"), [(False, "True")])


async def test_a_write_fails_if_the_node_changed_after_it_was_read(cluster):
    path = cluster.create(manifest("Node", "e1", status={"conditions": [READY]}))
    scheduler = Kubernetes(KubernetesConfig.model_validate(cluster.access), KubernetesActions(cordon=True))
    node = read_node(cluster.request("GET", path), "AcceleratorUnhealthy")
    cordon(cluster, "e1", True)
    for mark, make in (("cordon", False), ("condition", True)):
        assert not await scheduler.carry_out(Step(NodeId("kubernetes", "e1"), mark, make, "why"), node)
    assert state(cluster, "e1") == [(True, None)]
    node = read_node(cluster.request("GET", path), "AcceleratorUnhealthy")
    assert await scheduler.carry_out(Step(NodeId("kubernetes", "e1"), "condition", True, '"}\n\x1b[2J'), node)
    assert conditions(cluster, "e1")["AcceleratorUnhealthy"]["message"] == r'federator: "}\n\x1b[2J'
    await scheduler._server.close()


def test_the_init_container_example_is_accepted(cluster):
    path = cluster.create(YAML(typ="safe").load(EXAMPLES / "gate/job.yaml"))
    assert cluster.request("GET", path)["spec"]["template"]["spec"]["initContainers"][0]["command"][1] == "gate"
