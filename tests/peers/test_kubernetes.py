"""Kubernetes discovery against a real API server."""

import asyncio
import base64
import json
import re

import pytest
from ruamel.yaml import YAML

from federator.discovery.kubernetes import access, api
from tests.support.discovery import discovering
from tests.support.kubernetes import TOKEN, endpoint_slice, manifest, pod, reference, running_cluster, write_kubeconfig
from tests.support.service import becomes, eventually
from tests.support.shared import ROOT, guide
from tools import peers

META = "__meta_kubernetes_"
# The server refuses loopback addresses in endpoints. These are for documentation, and every job that finds one
# drops it or scrapes nothing.
A, B, C = "192.0.2.1", "192.0.2.2", "192.0.2.3"
FROM_THE_JOB = ("job", "__scheme__", "__metrics_path__", "__scrape_interval__", "__scrape_timeout__")
# For each role: its targets, the labels on which the peer's version and Prometheus 3 differ, and some of those.
ROLES = {
    "pod": (6, "pod_container_(id|image)", {"pod_container_image": "c:1", "pod_container_init": "true"}),
    "service": (2, "service_port_number", {"service_port_number": "9400"}),
    "node": (1, "node_condition_.+", {"node_condition_memorypressure": "false"}),
    "endpoints": (4, "pod_container_(image|init)|endpoints_annotation.+", {"pod_container_init": "false"}),
    "endpointslice": (
        3,
        "pod_container_(image|init)|endpointslice_endpoint_node_name|service_(type|cluster_ip)",
        {"endpointslice_endpoint_node_name": "n1", "pod_container_image": "a:1"},
    ),
}


@pytest.fixture(scope="module")
def cluster(peer, tmp_path_factory):
    peer("etcd"), peer("kube-apiserver")
    with running_cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


def documents(text):
    return list(YAML(typ="safe").load_all(text))


def populate(cluster):
    meta = {"labels": {"app.kubernetes.io/name": "x", "empty": ""}, "annotations": {"prometheus.io/scrape": "true"}}
    cluster.create(manifest("Namespace", "same", meta=meta))
    addresses = [{"type": "Hostname", "address": "n1"}, {"type": "InternalIP", "address": "127.0.0.9"}]
    status = {"addresses": addresses, "daemonEndpoints": {"kubeletEndpoint": {"Port": 10250}}}
    status["conditions"] = [{"type": "MemoryPressure", "status": "False"}]
    cluster.create(manifest("Node", "n1", meta=meta, spec={"providerID": "lab://1"}, status=status))
    cluster.create(manifest("Node", "no-address"))
    ports = [{"name": "metrics", "containerPort": 9400}, {"containerPort": 53, "protocol": "UDP"}]
    spec = {"containers": [{"name": "a", "image": "a:1", "ports": ports}, {"name": "b", "image": "b:1"}]}
    spec["initContainers"] = [{"name": "first", "image": "c:1"}]
    pods = [pod("p1", "same", A, labels=meta["labels"], spec=spec), pod("p2", "same", B, "n2")]
    port = {"name": "metrics", "port": 9400}
    service = manifest("Service", "s", "same", meta=meta, spec={"ports": [port]})
    outside = {"type": "ExternalName", "externalName": "x.example", "ports": [{"port": 1}]}
    subset = {
        "addresses": [{"ip": A, "nodeName": "n1", "hostname": "h", "targetRef": reference(pods[0])}, {"ip": C}],
        "notReadyAddresses": [{"ip": B, "targetRef": reference(pods[1])}],
        "ports": [port],
    }
    for each in (
        *pods,
        pod("no-ip", "same", ""),
        pod("v6", "same", "::1"),
        service,
        manifest("Service", "outside", "same", spec=outside),
        manifest("Endpoints", "s", "same", meta=meta, subsets=[subset]),
        endpoint_slice(service, pods, [{**port, "appProtocol": "http"}]),
    ):
        cluster.create(each)


def comparable(entries, differing):
    def counts(name, value):
        return value and name not in FROM_THE_JOB and not re.fullmatch(META + f"({differing})", name)

    return sorted(sorted(item for item in labels.items() if counts(*item)) for labels in entries)


def dropping(cluster, role):
    section = cluster.section(role, namespaces={"names": ["same"]})
    rules = [{"action": "drop", "source_labels": ["job"], "regex": ".+"}]
    return {"job_name": role, "kubernetes_sd_configs": [section], "relabel_configs": rules}


@pytest.fixture(scope="module")
def references(cluster, peer, tmp_path_factory):
    """Each role's peer. This Prometheus asks for a version of EndpointSlices that the server no longer has."""
    peer("prometheus-with-kubernetes")
    populate(cluster)
    directory, first, second = tmp_path_factory.mktemp("peers"), peers.free_address(), peers.free_address()
    addresses = dict.fromkeys(ROLES, first) | {"endpointslice": second}
    for name, address in (("p.yml", first), ("v.yml", second)):
        jobs = [dropping(cluster, role) for role in ROLES if addresses[role] == address]
        (directory / name).write_text(json.dumps({"scrape_configs": jobs}))
    prometheus = peers.prometheus_command(directory / "p.yml", first, "prometheus-with-kubernetes")
    vmagent = [peer("vmagent"), "-promscrape.config=v.yml", f"-httpListenAddr={second}"]
    vmagent += ["-remoteWrite.url=http://127.0.0.1:1/", f"-remoteWrite.tmpDataPath={directory}/queue"]
    with peers.running(prometheus, directory / "p.log"), peers.running(vmagent, directory / "v.log", cwd=directory):
        yield addresses


@pytest.mark.parametrize("role", ROLES)
async def test_the_labels_equal_those_of_a_real_peer(cluster, references, tmp_path, role):
    def dropped():
        reply = json.loads(peers.get(f"http://{references[role]}/api/v1/targets"))["data"]["droppedTargets"]
        return [each["discoveredLabels"] for each in reply if each["discoveredLabels"]["job"] == role]

    count, differing, newer = ROLES[role]
    async with discovering(tmp_path, dropping(cluster, role)) as discovery:
        ours = discovery.found()
    for labels in ours:
        if META + "endpointslice_name" in labels and META + "endpointslice_port" not in labels:
            # Unlike Prometheus, vmagent leaves the slice's labels off a pod's other ports.
            for name in [name for name in labels if name.startswith(META + "endpointslice_")]:
                del labels[name]
    peers.wait_until(lambda: len(dropped()) >= count, 30)
    assert comparable(ours, differing) == comparable(dropped(), differing)
    assert any({META + name: value for name, value in newer.items()}.items() <= each.items() for each in ours)


async def test_targets_follow_pods_through_a_restart_of_the_server(cluster, stack, tmp_path, monkeypatch):
    monkeypatch.setattr(api, "PAGE_SIZE", 2)
    cluster.create(manifest("Namespace", "churn", meta={"labels": {"team": "a"}}))
    node = cluster.create(manifest("Node", "n7"))
    paths = [cluster.create(pod(f"p{n}", "churn", f"127.0.0.{n}", labels={"app": "x"})) for n in (2, 3, 4)]
    cluster.create(pod("other", "churn", "127.0.0.99"))
    keys = {"selectors": [{"role": "pod", "label": "app=x"}], "attach_metadata": {"node": True, "namespace": True}}
    job = {"kubernetes_sd_configs": [cluster.section("pod", namespaces={"names": ["churn"]}, **keys)]}
    discovery = await stack.enter_async_context(discovering(tmp_path, job))

    def placed():
        return sorted((target.address, target.labels["host"]) for _, target in discovery.targets().values())

    assert placed() == [(f"127.0.0.{n}:9400", "n1") for n in (2, 3, 4)]
    cluster.delete(paths[0])
    cluster.create(pod("p2", "churn", "127.0.0.5", "n7", {"app": "x"}))
    cluster.request("PATCH", paths[1], {"metadata": {"labels": {"app": "y"}}})
    moved = [("127.0.0.4:9400", "n1"), ("127.0.0.5:9400", "n7")]
    await becomes(placed, moved)
    cluster.request("PATCH", node, {"metadata": {"labels": {"rack": "r7"}}})
    await becomes(lambda: discovery.found()[0].get(META + "node_label_rack"), "r7")
    assert discovery.found()[0][META + "namespace_label_team"] == "a"

    cluster.stop()
    try:
        await eventually(lambda: "cannot connect" in discovery.failures())
        assert placed() == moved
        await discovery.saved()
        async with discovering(tmp_path, job) as restarted:  # D7
            assert restarted.addresses() == discovery.addresses()
    finally:
        await asyncio.to_thread(cluster.start)
    cluster.delete(paths[2])
    await becomes(lambda: (placed(), discovery.failures()), (moved[1:], ""))


async def test_a_403_says_what_to_grant_and_a_new_kubeconfig_counts_at_once(cluster, stack, tmp_path):
    write_kubeconfig(tmp_path / "kubeconfig", cluster, {"token": "nobodys-token"})
    job = {"kubernetes_sd_configs": [{"role": "service", "kubeconfig_file": "kubeconfig"}]}
    discovery = await stack.enter_async_context(discovering(tmp_path, job))
    assert "grant list and watch on services (apiGroup '') with a ClusterRole" in discovery.failures()
    assert "nobodys-token" not in discovery.failures()
    admin = cluster.authority.issue_cert("a.example", common_name="admin", organization_name="system:masters")
    admin.private_key_pem.write_to_path(tmp_path / "key.pem")
    certificate = base64.b64encode(admin.cert_chain_pems[0].bytes()).decode()
    write_kubeconfig(
        tmp_path / "kubeconfig", cluster, {"client-certificate-data": certificate, "client-key": "key.pem"}
    )
    await eventually(lambda: "kubernetes.default.svc:443" in discovery.addresses())


@pytest.mark.parametrize("kind", ["token", "certificate"])
async def test_an_exec_plugin_lets_federator_in(cluster, tmp_path, kind):
    admin = cluster.authority.issue_cert("a.example", common_name="admin", organization_name="system:masters")
    pair = {"clientCertificateData": admin.cert_chain_pems[0], "clientKeyData": admin.private_key_pem}
    status = {"token": TOKEN} if kind == "token" else {name: pem.bytes().decode() for name, pem in pair.items()}
    version = "client.authentication.k8s.io/v1beta1"
    (tmp_path / "reply").write_text(json.dumps({"apiVersion": version, "kind": "ExecCredential", "status": status}))
    plugin = {"apiVersion": version, "command": "cat", "args": [str(tmp_path / "reply")], "env": None}
    write_kubeconfig(tmp_path / "kubeconfig", cluster, {"exec": plugin})
    job = {"kubernetes_sd_configs": [{"role": "service", "kubeconfig_file": "kubeconfig"}]}
    async with discovering(tmp_path, job) as discovery:
        assert ("kubernetes.default.svc:443" in discovery.addresses(), discovery.failures()) == (True, "")


@pytest.fixture(scope="module")
def guides(cluster):
    """The guides' own Services, with a pod and a slice for each as their controllers would make them."""
    cluster.create(manifest("Namespace", "monitoring"))
    (dcgm,) = documents(
        "apiVersion: v1\nkind: Service\n"
        + re.sub(
            r"(?m)^(name|namespace|labels|selector|ports):",
            r"  \1:",
            guide("gpu-alerting.txt", "metadata:\nname: dcgm", "---"),
        )
    )
    daemons, mlu = documents(guide("mlu.txt", "apiVersion: extensions", "EOF"))
    spec = daemons["spec"]["template"]["spec"]
    dns = manifest("Service", "dns", "kube-system", meta={"annotations": mlu["metadata"]["annotations"]})
    dns["spec"] = {"ports": [{"port": 9153}]}
    for service, backend in (
        (dcgm, pod("dcgm-1", "monitoring", A, "gpu-1", dcgm["spec"]["selector"])),
        (mlu, pod("mlu-1", "kube-system", B, "mlu-1", mlu["spec"]["selector"], spec)),
        (dns, pod("dns-1", "kube-system", C)),
    ):
        ports = [{"name": each.get("name", ""), "port": each["port"]} for each in service["spec"]["ports"]]
        for each in (service, backend, endpoint_slice(service, [backend], ports)):
            cluster.create(each)


def scraped(discovery):
    return sorted((target.url, target.labels["host"]) for _, target in discovery.targets().values())


def install(labels, *ports, init=False):
    spec = {"containers": [{"name": "exporter", "image": "exporter:1", "ports": list(ports)}]}
    return labels, spec | ({"initContainers": [{"name": "wait", "image": "wait:1"}]} if init else {})


NAME, METRICS = "app.kubernetes.io/name", {"name": "metrics", "containerPort": 9400}
HABANA = {"name": "habana-metrics", "containerPort": 41611}
# The pods that each vendor's manifests make, with their address, and the job and port that must find them.
INSTALLS = {
    "operator": (install({"app": "nvidia-dcgm-exporter"}, METRICS, init=True), "127.0.1.1", "dcgm-exporter", 9400),
    "dcgm-chart": (install({NAME: "dcgm-exporter"}, METRICS), "127.0.1.2", "dcgm-exporter", 9400),
    "both": (install({NAME: "dcgm-exporter", "app": "dcgm-exporter"}, METRICS), "127.0.1.3", "dcgm-exporter", 9400),
    "amd": (
        install({"app": "x-amdgpu-metrics-exporter"}, {"containerPort": 5000}, init=True),
        "127.0.1.4",
        "amd-exporter",
        5000,
    ),
    "habana": (install({NAME: "metric-exporter-ds"}, HABANA), "127.0.1.5", "habana-exporter", 41611),
    "cambricon": (install({"app": "mlu-monitoring"}), "127.0.1.6", "mlu-exporter", 30108),
    "cambricon-v6": (install({"app": "mlu-monitoring"}), "[::1]", "mlu-exporter", 30108),
    "bystander": (install({"app": "web"}, METRICS), "127.0.1.7", None, None),
}


@pytest.mark.parametrize("name", INSTALLS)
async def test_the_examples_find_a_vendors_own_install_once(cluster, stack, tmp_path, name):
    (labels, spec), address, job, port = INSTALLS[name]
    cluster.create(manifest("Namespace", name))
    stack.callback(cluster.delete, cluster.create(pod("p", name, address.strip("[]"), name, labels, spec)))
    write_kubeconfig(tmp_path / "kubeconfig", cluster, {"token": TOKEN})
    config_map = documents((ROOT / "examples/kubernetes/federator.yaml").read_text())[0]
    examples = [config_map["data"]["federator.yml"]]
    examples += [(ROOT / "examples/mlu.yml").read_text()] * (name == "cambricon")
    for text in examples:
        jobs = documents(text)[0]["scrape_configs"]
        for section in (section for each in jobs for section in each["kubernetes_sd_configs"]):
            section["kubeconfig_file"] = "kubeconfig"
        async with discovering(tmp_path, *jobs) as discovery:
            found = [(each.pool, each.url) for _, each in discovery.targets().values() if each.labels["host"] == name]
            assert (found, discovery.failures()) == ([(job, f"http://{address}:{port}/metrics")] if job else [], "")


@pytest.mark.usefixtures("guides")
async def test_the_example_manifests_are_accepted_and_work_under_their_rbac(cluster, stack, tmp_path, monkeypatch):
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {"group": "monitoring.coreos.com", "scope": "Namespaced"}
    spec["names"] = {"plural": "servicemonitors", "kind": "ServiceMonitor"}
    spec["versions"] = [{"name": "v1", "served": True, "storage": True, "schema": schema}]
    name = "servicemonitors.monitoring.coreos.com"
    cluster.create(manifest("CustomResourceDefinition", name, version="apiextensions.k8s.io/v1", spec=spec))
    peers.wait_until(lambda: cluster.request("GET", "/apis/monitoring.coreos.com/v1/servicemonitors"))
    files = sorted((ROOT / "examples/kubernetes").glob("*.yaml"))
    objects = {each["kind"]: each for path in files for each in documents(path.read_text())}
    paths = {kind: cluster.create(each) for kind, each in objects.items()}
    shards = [
        cluster.create(each) for each in documents((ROOT / "examples/kubernetes/sharded/statefulset.yaml").read_text())
    ]
    spec = cluster.request("GET", shards[-1])["spec"]
    assert f"--shard=auto/{spec['replicas']}" in spec["template"]["spec"]["containers"][0]["args"]
    monitor = objects["ServiceMonitor"]
    assert monitor["spec"]["selector"]["matchLabels"] == objects["Service"]["metadata"]["labels"]
    assert f"helm install {monitor['metadata']['labels']['release']} " in guide("gpu-alerting.txt", "helm repo", "-n ")

    (tmp_path / "ca.crt").write_bytes(cluster.ca_file.read_bytes())
    (tmp_path / "namespace").write_text("monitoring")
    (tmp_path / "token").write_text("expired")
    monkeypatch.setattr(access, "SERVICE_ACCOUNT", tmp_path)
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", cluster.address.rpartition(":")[2])
    jobs = documents(objects["ConfigMap"]["data"]["federator.yml"])[0]["scrape_configs"]
    own = {"kubernetes_sd_configs": [{"role": "pod", "namespaces": {"own_namespace": True}}]}
    discovery = await stack.enter_async_context(discovering(tmp_path, *jobs, own))
    assert "401 Unauthorized" in discovery.failures()
    token = cluster.request("POST", paths["ServiceAccount"] + "/token", {"spec": {}})["status"]["token"]
    (tmp_path / "token").write_text(token)  # F9
    expected = [(f"http://{A}:9400/metrics", "gpu-1")] * 2 + [(f"http://{B}:9410/mlu/metrics", "mlu-1")]
    await becomes(lambda: (scraped(discovery), discovery.failures()), (expected, ""))


@pytest.mark.usefixtures("guides")
async def test_the_mlu_example_finds_the_guides_daemonset(cluster, tmp_path):
    write_kubeconfig(tmp_path / "kubeconfig", cluster, {"token": TOKEN})
    jobs = documents((ROOT / "examples/mlu.yml").read_text())[0]["scrape_configs"]
    async with discovering(tmp_path, *jobs) as discovery:
        assert scraped(discovery) == [("http://127.0.0.1:9410/mlu/metrics", "mlu-1")]
