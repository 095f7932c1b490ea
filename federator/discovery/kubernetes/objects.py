"""Kubernetes objects, cut down on arrival to the labels that they give.

A reader raises LookupError, TypeError or AttributeError for JSON that is no such object.
"""

import re
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Generic, NamedTuple, TypeVar

T = TypeVar("T")
Json = Mapping[str, Any]
Pairs = tuple[tuple[str, str], ...]
Key = tuple[str, str]  # namespace and name

_NODE_ADDRESSES = ("InternalIP", "InternalDNS", "ExternalIP", "ExternalDNS", "LegacyHostIP", "Hostname")


class Port(NamedTuple):
    number: int | None
    labels: Pairs


class Container(NamedTuple):
    labels: Pairs
    identity: Pairs  # which only the pod role shows
    ports: tuple[Port, ...]


class Backend(NamedTuple):
    """One address behind a Service, with the ports that it is listed for."""

    host: str
    labels: Pairs
    ports: tuple[Port, ...]
    pod: Key | None
    node: str


@dataclass(frozen=True, slots=True)
class Item:
    """An object of any kind. Each kind fills the fields that it has."""

    labels: Pairs  # also given to the targets of objects that refer to it
    own_labels: Pairs = ()  # given only in its own role
    host: str = ""
    ports: tuple[Port, ...] = ()
    containers: tuple[Container, ...] = ()
    backends: tuple[Backend, ...] = ()
    node: str = ""
    service: str = ""
    family: str = ""  # a slice's IP family, or the first of a dual-stack Service


@lru_cache(maxsize=4096)
def _pair(name: str, value: str) -> tuple[str, str]:
    """Cached so that the pods of one workload share one copy."""
    return sys.intern("__meta_kubernetes_" + re.sub("[^a-zA-Z0-9_]", "_", name)), sys.intern(value)


def _pairs(prefix: str, **values: object) -> Pairs:
    texts = {name: str(value).lower() if isinstance(value, int) else value for name, value in values.items()}
    return tuple(_pair(prefix + name, text) for name, text in texts.items() if text)


def _mapped(prefix: str, present: str, values: Json | None) -> Iterator[tuple[str, str]]:
    for name, value in (values or {}).items():
        if value:
            yield _pair(prefix + name, value)
        yield _pair(present + name, "true")


def _metadata(kind: str, data: Json) -> Pairs:
    meta = data["metadata"]
    return (
        *_pairs(kind, _name=meta["name"] if kind != "namespace" else ""),
        *_pairs("", namespace=meta.get("namespace")),
        *_mapped(f"{kind}_label_", f"{kind}_labelpresent_", meta.get("labels")),
        *_mapped(f"{kind}_annotation_", f"{kind}_annotationpresent_", meta.get("annotations")),
    )


def _each(data: Json, name: str) -> list[Any]:
    """The API leaves out an empty list, or sends null."""
    return data.get(name) or []


def key_of(data: Json) -> Key:
    meta = data["metadata"]
    return sys.intern(meta.get("namespace", "")), sys.intern(meta["name"])


def _pod(data: Json) -> Item:
    meta, spec, status = data["metadata"], data.get("spec", {}), data.get("status", {})
    ready = next((each["status"] for each in _each(status, "conditions") if each["type"] == "Ready"), "unknown")
    owner: Json = next((each for each in _each(meta, "ownerReferences") if each.get("controller")), {})
    facts = _pairs(
        "pod_",
        ip=status.get("podIP"),
        ready=ready.lower(),
        phase=status.get("phase"),
        node_name=spec.get("nodeName"),
        host_ip=status.get("hostIP"),
        uid=meta.get("uid"),
        controller_kind=owner.get("kind"),
        controller_name=owner.get("name"),
    )
    states = [*_each(status, "containerStatuses"), *_each(status, "initContainerStatuses")]
    ids = {each["name"]: each.get("containerID") for each in states}
    containers = tuple(
        Container(
            _pairs("pod_container_", name=each["name"], image=each.get("image"), init=group == "initContainers"),
            _pairs("pod_container_", id=ids.get(each["name"])),
            tuple(_port("pod_container_port_", port, port["containerPort"]) for port in _each(each, "ports")),
        )
        for group in ("containers", "initContainers")
        for each in _each(spec, group)
    )
    labels = _metadata("pod", data) + facts
    return Item(labels, host=status.get("podIP", ""), containers=containers, node=spec.get("nodeName", ""))


def _port(prefix: str, port: Json, number: int) -> Port:
    return Port(number, _pairs(prefix, name=port.get("name"), number=number, protocol=port.get("protocol")))


def _service(data: Json) -> Item:
    (namespace, name), spec = key_of(data), data.get("spec", {})
    kind = spec.get("type")
    facts = _pairs(
        "service_",
        type=kind,
        external_name=spec.get("externalName") if kind == "ExternalName" else "",
        cluster_ip=spec.get("clusterIP") if kind != "ExternalName" else "",
        loadbalancer_ip=spec.get("loadBalancerIP") if kind == "LoadBalancer" else "",
    )
    ports = tuple(_port("service_port_", port, port["port"]) for port in _each(spec, "ports"))
    dual = spec.get("ipFamilyPolicy") in ("PreferDualStack", "RequireDualStack")
    family = next(iter(_each(spec, "ipFamilies")), "") if dual else ""
    return Item(_metadata("service", data), facts, f"{name}.{namespace}.svc", ports, family=family)


def _node(data: Json) -> Item:
    status = data.get("status", {})
    addresses = {each["type"]: each["address"] for each in reversed(_each(status, "addresses"))}
    facts = (
        ("instance", key_of(data)[1]),
        *_pairs("node_", provider_id=data.get("spec", {}).get("providerID")),
        *(_pair(f"node_address_{kind}", address) for kind, address in addresses.items()),
        *(_pair(f"node_condition_{c['type'].lower()}", c["status"].lower()) for c in _each(status, "conditions")),
    )
    host = next(filter(None, map(addresses.get, _NODE_ADDRESSES)), "")
    port = status.get("daemonEndpoints", {}).get("kubeletEndpoint", {}).get("Port", 0)
    return Item(_metadata("node", data), facts, host, (Port(port, ()),))


def _backend(prefix: str, host: str, entry: Json, labels: Pairs, ports: tuple[Port, ...]) -> Backend:
    reference = entry.get("targetRef") or {}
    kind, name = reference.get("kind"), reference.get("name", "")
    labels += _pairs(prefix, address_target_kind=kind, address_target_name=name)
    pod = (reference.get("namespace", ""), name) if kind == "Pod" else None
    return Backend(host, labels, ports, pod, name if kind == "Node" else entry.get("nodeName", ""))


def _endpoints(data: Json) -> Item:
    backends = []
    for subset in _each(data, "subsets"):
        ports = tuple(
            Port(port["port"], _pairs("endpoint_port_", name=port.get("name"), protocol=port.get("protocol")))
            for port in _each(subset, "ports")
        )
        for group in ("addresses", "notReadyAddresses"):
            for entry in _each(subset, group):
                node, hostname = entry.get("nodeName"), entry.get("hostname")
                labels = _pairs("endpoint_", ready=group == "addresses", node_name=node, hostname=hostname)
                backends.append(_backend("endpoint_", entry["ip"], entry, labels, ports))
    return Item(_metadata("endpoints", data), backends=tuple(backends), service=key_of(data)[1])


def _slice_port(port: Json) -> Port:
    labels = _pairs(
        "endpointslice_",
        port=port.get("port"),
        port_name=port.get("name"),
        port_protocol=port.get("protocol"),
        port_app_protocol=port.get("appProtocol"),
    )
    return Port(port.get("port"), labels)


def _endpointslice(data: Json) -> Item:
    prefix, ports = "endpointslice_endpoint_", tuple(map(_slice_port, _each(data, "ports")))
    backends: list[Backend] = []
    for entry in _each(data, "endpoints"):
        conditions = entry.get("conditions") or {}
        labels = (
            *_pairs(prefix, hostname=entry.get("hostname"), node_name=entry.get("nodeName"), zone=entry.get("zone")),
            *_pairs(prefix + "conditions_", **{n: conditions.get(n) for n in ("ready", "serving", "terminating")}),
            *_mapped(prefix + "topology_", prefix + "topology_present_", entry.get("deprecatedTopology")),
        )
        backends += (_backend("endpointslice_", host, entry, labels, ports) for host in _each(entry, "addresses"))
    return Item(
        _metadata("endpointslice", data) + _pairs("endpointslice_", address_type=data["addressType"]),
        backends=tuple(backends),
        service=(data["metadata"].get("labels") or {}).get("kubernetes.io/service-name", ""),
        family=data["addressType"],
    )


class Kind(NamedTuple, Generic[T]):
    resource: str
    read: Callable[[Json], T]
    group: str = ""
    namespaced: bool = True


KINDS = {
    "pod": Kind("pods", _pod),
    "service": Kind("services", _service),
    "endpoints": Kind("endpoints", _endpoints),
    "endpointslice": Kind("endpointslices", _endpointslice, "discovery.k8s.io"),
    "node": Kind("nodes", _node, namespaced=False),
    "namespace": Kind("namespaces", lambda data: Item(_metadata("namespace", data)), namespaced=False),
}
