"""A real kube-apiserver and etcd on loopback. No controller runs, so the caller writes every object."""

import base64
import json
import ssl
import urllib.error
import urllib.request
from contextlib import ExitStack, contextmanager

import trustme

from tools import peers

TOKEN = "test-token"


class Cluster:
    def __init__(self, directory):
        self.directory = directory
        self.address, self.etcd = peers.free_address(), f"http://{peers.free_address()}"
        self.url, self.ca_file = f"https://{self.address}", directory / "ca.crt"
        self.authority = trustme.CA()
        self.authority.cert_pem.write_to_path(self.ca_file)
        self.authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(directory / "server.pem")
        trustme.CA(key_type=trustme.KeyType.RSA).private_key_pem.write_to_path(directory / "accounts.key")
        (directory / "tokens").write_text(f"{TOKEN},admin,1,system:masters\nnobodys-token,nobody,2\n")
        secure = urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=self.ca_file))
        self._opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), secure)
        self._server, self._process = ExitStack(), None

    def start(self):
        flags = {
            "etcd-servers": self.etcd,
            "bind-address": "127.0.0.1",
            "advertise-address": "127.0.0.1",
            "secure-port": self.address.rpartition(":")[2],
            "endpoint-reconciler-type": "none",
            "tls-cert-file": "server.pem",
            "tls-private-key-file": "server.pem",
            "client-ca-file": "ca.crt",
            "token-auth-file": "tokens",
            "authorization-mode": "RBAC",
            "service-account-key-file": "accounts.key",
            "service-account-signing-key-file": "accounts.key",
            "service-account-issuer": self.url,
            "service-cluster-ip-range": "127.1.0.0/24",
            "disable-admission-plugins": "ServiceAccount",
            "allow-privileged": "true",
        }
        command = [peers.find("kube-apiserver"), *(f"--{name}={value}" for name, value in flags.items())]
        log = self.directory / "apiserver.log"
        self._process = self._server.enter_context(peers.running(command, log, cwd=self.directory))
        peers.wait_until(lambda: self._process.poll() is not None or self._send("GET", "/readyz"), 120)
        assert self._process.poll() is None, log.read_text()[-2000:]

    def stop(self):
        """Abruptly, since it would wait a minute for its watches."""
        if self._process:
            self._process.kill()
        self._server.close()

    def _send(self, method, path, body=None):
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": kind}
        request = urllib.request.Request(self.url + path, body and json.dumps(body).encode(), headers, method=method)
        with self._opener.open(request, timeout=60) as reply:
            return reply.read()

    def request(self, method, path, body=None):
        try:
            return json.loads(self._send(method, path, body))
        except urllib.error.HTTPError as error:
            raise OSError(f"{method} {path}: {error.read().decode()}") from None

    def create(self, manifest):
        """Its path. An unknown field is an error."""
        version, meta, kind = manifest["apiVersion"], manifest["metadata"], manifest["kind"].lower()
        scope = f"/namespaces/{meta['namespace']}" if "namespace" in meta else ""
        path = f"/{'apis' if '/' in version else 'api'}/{version}{scope}/{kind.removesuffix('s')}s"
        self.request("POST", path + "?fieldValidation=Strict", manifest)
        path += "/" + meta["name"]
        if "status" in manifest:  # creating discards it
            self.request("PATCH", path + "/status", {"status": manifest["status"]})
        return path

    def delete(self, path):
        self.request("DELETE", path + "?gracePeriodSeconds=0")

    def section(self, role, **keys):
        """An entry of kubernetes_sd_configs."""
        access = {"api_server": self.url, "bearer_token": TOKEN, "tls_config": {"ca_file": str(self.ca_file)}}
        return {"role": role, **access, **keys}


@contextmanager
def running_cluster(directory):
    cluster, members = Cluster(directory), f"http://{peers.free_address()}"
    etcd = [
        peers.find("etcd"),
        f"--data-dir={directory}/etcd",
        f"--listen-client-urls={cluster.etcd}",
        f"--advertise-client-urls={cluster.etcd}",
        f"--listen-peer-urls={members}",
        f"--initial-advertise-peer-urls={members}",
        f"--initial-cluster=default={members}",
        "--unsafe-no-fsync",
    ]
    with peers.running(etcd, directory / "etcd.log", ready=f"{cluster.etcd}/health"):
        try:
            cluster.start()
            yield cluster
        finally:
            cluster.stop()


def write_kubeconfig(path, cluster, user):
    server = {
        "server": cluster.url,
        "certificate-authority-data": base64.b64encode(cluster.ca_file.read_bytes()).decode(),
    }
    config = {
        "current-context": "lab",
        "contexts": [{"name": "lab", "context": {"cluster": "c", "user": "u"}}],
        "clusters": [{"name": "c", "cluster": server}],
        "users": [{"name": "u", "user": user}],
    }
    path.write_text(json.dumps(config))


def manifest(kind, name, namespace="", version="v1", meta=(), **rest):
    metadata = {"name": name, **({"namespace": namespace} if namespace else {}), **dict(meta)}
    return {"apiVersion": version, "kind": kind, "metadata": metadata, **rest}


def pod(name, namespace, ip, node="n1", labels=(), spec=None):
    """Running, as a DaemonSet's."""
    container = {"name": "exporter", "image": "exporter:1", "ports": [{"name": "metrics", "containerPort": 9400}]}
    owner = {"apiVersion": "apps/v1", "kind": "DaemonSet", "name": "exporters", "uid": "1", "controller": True}
    status = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}], "hostIP": "127.0.0.1"}
    status |= {"podIP": ip, "podIPs": [{"ip": ip}]} if ip else {}
    meta = {"labels": dict(labels), "ownerReferences": [owner]}
    spec = {**(spec or {"containers": [container]}), "nodeName": node}
    return manifest("Pod", name, namespace, meta=meta, spec=spec, status=status)


def reference(to):
    return {"kind": "Pod", "name": to["metadata"]["name"], "namespace": to["metadata"]["namespace"]}


def endpoint_slice(service, pods, ports):
    """As the controller would write it."""
    meta = service["metadata"]
    entries = [
        {
            "addresses": [each["status"]["podIP"]],
            "conditions": {"ready": True},
            "nodeName": each["spec"]["nodeName"],
            "targetRef": reference(each),
        }
        for each in pods
    ]
    labels = {"labels": {**meta.get("labels", {}), "kubernetes.io/service-name": meta["name"]}}
    body = {"addressType": "IPv4", "endpoints": entries, "ports": ports}
    return manifest("EndpointSlice", meta["name"] + "-1", meta["namespace"], "discovery.k8s.io/v1", labels, **body)
