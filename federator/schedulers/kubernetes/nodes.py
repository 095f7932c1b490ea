"""Read a Kubernetes node: whose its marks are, and whether pods can start on it.

A cordon is ours while the node has our annotation and the API server credits `spec.unschedulable` to no one else. The
credit shows a cordon that a person lifted and made again while federator was not looking. It is not enough alone,
because the server keeps none for a node whose `managedFields` are empty.
"""

import shlex
from dataclasses import dataclass
from datetime import datetime

from federator.discovery.kubernetes.objects import Json
from federator.model.actions import Mark
from federator.model.nodes import Outage
from federator.model.schedulers import SchedulerNode
from federator.schedulers.protocol import PREFIX

MANAGER = "federator"  # the server takes it from the User-Agent
ANNOTATION = "federator/cordoned"


@dataclass(frozen=True, slots=True)
class KubernetesNode(SchedulerNode):
    version: str = ""  # a write fails if the node has changed since
    conditions: tuple[str, ...] = ()  # the types of ours
    leftover: bool = False  # it has our annotation, though the cordon that went with it was lifted


def read_node(data: Json, condition: str) -> KubernetesNode:
    meta, status = data["metadata"], data.get("status") or {}
    raised = {c["type"]: c.get("message", "") for c in status.get("conditions") or () if c.get("status") == "True"}
    own = tuple(kind for kind, message in raised.items() if message.startswith(PREFIX))
    ours: set[Mark] = {"condition"} if own else set()
    barred: set[Mark] = {"condition"} if condition in raised and not own else set()
    if cordon := _cordon(data):
        (ours if cordon.cause == "federator" else barred).add("cordon")
    ready: Json = next((each for each in status.get("conditions") or () if each["type"] == "Ready"), {})
    failure = _not_ready(meta["name"], ready)
    addresses = {each["type"]: each["address"] for each in status.get("addresses") or ()}
    return KubernetesNode(
        meta["name"],
        addresses.get("Hostname", ""),
        addresses.get("InternalIP", ""),
        ours=frozenset(ours),
        barred=frozenset(barred),
        why_barred=f"someone else has set its {' and '.join(sorted(barred))}" if barred else "",
        uid=meta["uid"],
        outage=cordon or failure,
        why_stuck="it is NotReady" if failure else "",
        unresponsive=ready.get("status") == "Unknown",
        version=meta["resourceVersion"],
        conditions=own,
        leftover=ANNOTATION in (meta.get("annotations") or ()) and "cordon" not in ours,
    )


def _seconds(text: str | None) -> float | None:
    return datetime.fromisoformat(text).timestamp() if text else None


def _cordon(data: Json) -> Outage | None:
    """Kubernetes keeps no reason and no user for a cordon, only the program that made it."""
    meta = data["metadata"]
    if not (data.get("spec") or {}).get("unschedulable"):
        return None
    remedy, note = shlex.join(("kubectl", "uncordon", meta["name"])), (meta.get("annotations") or {}).get(ANNOTATION)
    entries = meta.get("managedFields") or ()
    makers = [each for each in entries if "f:unschedulable" in (each.get("fieldsV1") or {}).get("f:spec", ())]
    maker: Json = next((each for each in makers if each.get("manager") != MANAGER), {})
    if note is not None and not maker:
        return Outage("federator", note.removeprefix(PREFIX).strip(), remedy=remedy)
    return Outage("person", "it is cordoned", maker.get("manager", ""), _seconds(maker.get("time")), remedy)


def _not_ready(name: str, ready: Json) -> Outage | None:
    if ready.get("status", "True") == "True":
        return None
    reason = ": ".join(filter(None, ("it is NotReady", ready.get("message"))))
    remedy = f"systemctl restart kubelet  # on the node, after: {shlex.join(('kubectl', 'describe', 'node', name))}"
    return Outage("failure", reason, since=_seconds(ready.get("lastTransitionTime")), remedy=remedy)
