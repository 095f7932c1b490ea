"""Single objects on a real API server: pods' owners under the example's RBAC, and writes."""

import json

import pytest
from ruamel.yaml import YAML

from federator.config.kubernetes import KubernetesConfig
from federator.discovery.kubernetes import api
from federator.schedulers.kubernetes import owners as module
from federator.schedulers.kubernetes.owners import Owners
from tests.support.jobs import page
from tests.support.kubernetes import TOKEN, manifest, pod, running_cluster
from tests.support.service import becomes, eventually
from tests.support.shared import ROOT
from tests.support.slurm_replies import in_background
from tools import peers

CUSTOM = {"JobSet": "jobset.x-k8s.io", "PyTorchJob": "kubeflow.org", "Sweep": "lab.example", "Study": "lab.example"}
VERSIONS = {"Job": "batch/v1", "CronJob": "batch/v1", **{kind: f"{group}/v1" for kind, group in CUSTOM.items()}}
CONTAINERS = [{"name": "a", "image": "a:1"}]
JOB = {"template": {"spec": {"containers": CONTAINERS, "restartPolicy": "Never"}}}
REPLICAS = {
    "selector": {"matchLabels": {"a": "b"}},
    "template": {"metadata": {"labels": {"a": "b"}}, "spec": {"containers": CONTAINERS}},
}
SPECS = {"Job": JOB, "CronJob": {"schedule": "@daily", "jobTemplate": {"spec": JOB}}}


@pytest.fixture(scope="module")
def cluster(peer, tmp_path_factory):
    peer("etcd"), peer("kube-apiserver")
    with running_cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        for name in ("monitoring", "ml"):
            cluster.create(manifest("Namespace", name))
        for each in YAML(typ="safe").load_all(ROOT / "examples/kubernetes/rbac.yaml"):
            cluster.create(each)
        schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
        for kind, group in CUSTOM.items():
            plural, meta = kind.lower() + "s", {"annotations": {"api-approved.kubernetes.io": "unapproved"}}
            spec = {"group": group, "scope": "Namespaced", "names": {"plural": plural, "kind": kind}}
            spec["versions"] = [{"name": "v1", "served": True, "storage": True, "schema": schema}]
            version = "apiextensions.k8s.io/v1"
            cluster.create(manifest("CustomResourceDefinition", f"{plural}.{group}", "", version, meta, spec=spec))
            peers.wait_until(lambda group=group, plural=plural: cluster.request("GET", f"/apis/{group}/v1/{plural}"))
        yield cluster


def chain(cluster, name, *kinds):
    """Objects of one name, from the top down. Returns a reference to each."""
    references = []
    for kind in kinds:
        version, meta = VERSIONS.get(kind, "apps/v1"), {"ownerReferences": references[-1:]}
        path = cluster.create(manifest(kind, name, "ml", version, meta, spec=SPECS.get(kind, REPLICAS)))
        uid = cluster.request("GET", path)["metadata"]["uid"]
        references.append({"apiVersion": version, "kind": kind, "name": name, "uid": uid, "controller": True})
    return references


def add_pod(cluster, name, references, node="n1"):
    data = pod(name, "ml", "", node)
    data["metadata"]["ownerReferences"] = references[-1:]
    return cluster.create(data)


def owner(reference):
    return reference["kind"], reference["name"], "ml", reference["uid"]


def access(cluster, token):
    tls = {"ca_file": str(cluster.ca_file)}
    return KubernetesConfig.model_validate({"api_server": cluster.url, "bearer_token": token, "tls_config": tls})


@pytest.fixture
async def resolve(cluster, stack):
    """Starts a resolver for these pods. Returns it, and its answers at each call back."""

    async def start(*names, token=None):
        path = "/api/v1/namespaces/monitoring/serviceaccounts/federator/token"
        token = token or cluster.request("POST", path, {"spec": {}})["status"]["token"]
        told = [[None] * len(names)]
        owners = Owners(access(cluster, token), lambda: told.append([owners.known.get(("ml", name)) for name in names]))
        owners.track(("ml", name) for name in names)
        await stack.enter_async_context(in_background(owners.run()))
        return owners, told

    return start


@pytest.mark.parametrize(
    ("kinds", "top"),
    [
        ("Job", 0),
        ("CronJob Job", 1),
        ("JobSet Job", 0),
        ("PyTorchJob", 0),
        ("StatefulSet", 0),
        ("Deployment ReplicaSet", 0),
    ],
)
async def test_the_pods_of_one_run_on_two_nodes_have_one_owner(cluster, resolve, kinds, top):
    name = kinds.lower().replace(" ", "-")
    references = chain(cluster, name, *kinds.split())
    for node in ("n1", "n2"):
        add_pod(cluster, f"{name}-{node}", references, node)
    owners, told = await resolve(f"{name}-n1", f"{name}-n2")
    await eventually(lambda: len(told) > 1)
    assert (told[1:], owners.error) == ([[owner(references[top])] * 2], "")


async def test_a_name_follows_its_new_pod_and_only_metadata_is_fetched(cluster, resolve, monkeypatch):
    bodies, read_body = [], api.read_body

    async def recording(response):
        bodies.append(await read_body(response))
        return bodies[-1]

    monkeypatch.setattr(api, "read_body", recording)
    first, second = chain(cluster, "first", "Job"), chain(cluster, "second", "Job")
    path = add_pod(cluster, "worker-0", first)
    add_pod(cluster, "not-on-a-gpu", first)
    owners, told = await resolve("worker-0", "later")
    await becomes(lambda: told[-1], [owner(first[0]), None])
    cluster.delete(path)
    add_pod(cluster, "later", first)
    await becomes(lambda: told[-1], [owner(first[0])] * 2)
    add_pod(cluster, "worker-0", second)
    await becomes(lambda: told[-1], [owner(second[0]), owner(first[0])])
    assert owners.known.get(("ml", "not-on-a-gpu")) is None
    owners.track(())
    await becomes(lambda: told[-1], [None, None])
    assert {b'"containers"' in body for body in bodies} == {False}


async def test_odd_references_end_the_chain(cluster, resolve):
    (ring,) = chain(cluster, "ring", "Job")
    cluster.request("PATCH", "/apis/batch/v1/namespaces/ml/jobs/ring", {"metadata": {"ownerReferences": [ring]}})
    odd = [ring, ring | {"name": "gone"}, ring | {"name": "../x"}, ring | {"apiVersion": "none.example/v1"}]
    odd.append(chain(cluster, "replaced", "JobSet", "Job")[1] | {"uid": "earlier"})
    for number, reference in enumerate(odd):
        add_pod(cluster, f"odd-{number}", [reference])
    add_pod(cluster, "bare", [])
    add_pod(cluster, "static", [{"apiVersion": "v1", "kind": "Node", "name": "n1", "uid": "1"}])
    owners, told = await resolve("bare", "static", *(f"odd-{number}" for number in range(len(odd))))
    await becomes(lambda: (told[-1], owners.error), ([None, None, *map(owner, odd)], ""))


async def test_one_message_names_a_missing_right_until_it_is_granted(cluster, resolve, monkeypatch):
    monkeypatch.setattr(module, "RETRY_SECONDS", 0.2)
    chains = [chain(cluster, name, "Study", "Sweep", "Job") for name in ("s1", "s2")]
    for references in chains:
        add_pod(cluster, references[0]["name"], references)
    owners, told = await resolve("s1", "s2")
    await becomes(lambda: told[-1], [owner(each[1]) for each in chains])
    assert owners.error == (
        "some pods cannot be followed to their top owner; "
        "grant get on sweeps (apiGroup 'lab.example') with a ClusterRole"
    )
    path = "/apis/rbac.authorization.k8s.io/v1/clusterroles/federator"
    rule = {"apiGroups": ["lab.example"], "resources": ["*"], "verbs": ["get"]}
    cluster.request("PATCH", path, {"rules": [*cluster.request("GET", path)["rules"], rule]})
    await becomes(lambda: (told[-1], owners.error), ([owner(each[0]) for each in chains], ""))


async def test_the_right_to_watch_pods_is_named_too(resolve):
    owners, _ = await resolve("p", token="nobodys-token")
    await eventually(lambda: "grant list and watch on pods (apiGroup '') with a ClusterRole" in owners.error)


async def test_a_nodes_condition_is_patched_and_an_event_is_posted(cluster, stack):
    node = cluster.create(manifest("Node", "n9", status={"conditions": [{"type": "Ready", "status": "True"}]}))
    admin, nobody = (api.ApiServer(access(cluster, token)) for token in (TOKEN, "nobodys-token"))
    stack.push_async_callback(admin.close), stack.push_async_callback(nobody.close)
    path, grant = api.api_path("v1", "nodes", "", "n9", "status"), "patch on nodes/status"
    patch = {"status": {"conditions": [{"type": "AcceleratorUnhealthy", "status": "True"}]}}
    with pytest.raises(api.DeniedError, match="grant patch on nodes/status"):
        await nobody.send("PATCH", path, grant, patch)
    await admin.send("PATCH", path, grant, patch)
    conditions = cluster.request("GET", node)["status"]["conditions"]
    assert {each["type"] for each in conditions} == {"Ready", "AcceleratorUnhealthy"}
    event = manifest("Event", "e", "default", involvedObject={"kind": "Node", "name": "n9"}, reason="Xid79")
    await admin.send("POST", api.api_path("v1", "events", "default"), "create on events", event)
    assert cluster.request("GET", "/api/v1/namespaces/default/events/e")["reason"] == "Xid79"


async def test_the_pods_of_one_job_on_two_nodes_are_one_job_in_the_service(cluster, federator, exporter):
    references, groups = chain(cluster, "whole", "Job"), []
    for node, cards in (("n1", "ab"), ("n2", "cd")):
        add_pod(cluster, f"whole-{node}", references, node)
        pods = await exporter(page(cards, dict.fromkeys(cards, f'namespace="ml",pod="whole-{node}"')))
        groups.append({"targets": [pods.address], "labels": {"host": node}})
    section = {"api_server": cluster.url, "bearer_token": TOKEN, "tls_config": {"ca_file": str(cluster.ca_file)}}
    service = await federator(
        json.dumps({"kubernetes": section, "scrape_configs": [{"job_name": "j", "static_configs": groups}]})
    )

    async def jobs():
        listed = (await service.json("/api/v1/jobs"))["jobs"]
        return [(each["id"], each["owner"], each["hosts"], len(each["devices"])) for each in listed]

    await becomes(jobs, [("ml/whole", "Job/whole", ["n1", "n2"], 4)])
    assert await service.metric("federator_scheduler_up", scheduler="kubernetes") == 1
