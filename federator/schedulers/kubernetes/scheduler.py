"""Kubernetes as a scheduler: it names pods' owners, sets a node's condition, cordons it, and posts Events about it."""

import asyncio
import time
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import cast

from federator.client.errors import RequestError
from federator.config.kubernetes import KubernetesActions, KubernetesConfig
from federator.discovery.kubernetes.api import NOT_THE_API, ApiServer, Collection, DeniedError, api_path
from federator.discovery.kubernetes.mirror import Mirror
from federator.discovery.kubernetes.objects import Json, Kind
from federator.formats.text import printable
from federator.model.actions import Mark, Note, Step
from federator.model.schedulers import SchedulerNode, SchedulerSnapshot
from federator.schedulers.kubernetes.nodes import ANNOTATION, MANAGER, KubernetesNode, read_node
from federator.schedulers.kubernetes.owners import Owners
from federator.schedulers.protocol import PREFIX, ActionError, Heard, ServedHosts

_MESSAGE_LENGTH = 1000
_CONFLICT = 409
_EVENTS_WAITING = 1000
_RETRY_SECONDS = 30.0
_BATCH_SECONDS = 0.1
_NOT_A_NODE = (ValueError, LookupError, TypeError, AttributeError)


def _message(text: str) -> str:
    return printable(f"{PREFIX} {text}")[:_MESSAGE_LENGTH]


def _now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class Kubernetes:
    def __init__(self, config: KubernetesConfig, actions: KubernetesActions) -> None:
        # The cordon comes first, or draino would answer the condition with a cordon that federator may not lift.
        self.wanted: Sequence[Mark] = ("cordon", "condition") if actions.cordon else ("condition",)
        self._config, self._condition, self._dry_run = config, actions.condition, True
        self._server = ApiServer(config)
        kind = Kind("nodes", lambda data: read_node(data, actions.condition), namespaced=False)
        self._mirror = Mirror(Collection(config, kind, "", {}), lambda: None)
        # Until the watch brings a write back: the versions that it has replaced, and the node as it is now.
        self._written: dict[str, tuple[set[str], KubernetesNode]] = {}
        self._events: deque[Json] = deque(maxlen=_EVENTS_WAITING)
        self._chore_error, self._chores_due = "", 0.0

    async def watch_jobs(self, heard: Heard, hosts: ServedHosts) -> None:
        changed = asyncio.Event()
        owners = Owners(self._config, changed.set)
        # Without its version, a node reads the same after each heartbeat.
        kind = Kind("nodes", lambda data: replace(read_node(data, self._condition), version=""), namespaced=False)
        mirror = Mirror(Collection(self._config, kind, "", {}), changed.set)
        async with asyncio.TaskGroup() as tasks:
            for work in (owners.run(), owners.follow(hosts), mirror.run()):
                tasks.create_task(work)
            while True:
                nodes, is_old = (
                    {each.name: each for each in mirror.items.values()},
                    bool(mirror.error or not mirror.listed),
                )
                said = SchedulerSnapshot(nodes, error=owners.error, owners=owners.known)
                heard(replace(said, nodes_are_old=is_old, nodes_error=mirror.error))
                await asyncio.sleep(_BATCH_SECONDS)
                await changed.wait()
                changed.clear()

    @property
    def error(self) -> str:
        return self._mirror.error or self._chore_error

    async def watch_nodes(self, *, dry_run: bool) -> None:
        self._dry_run = dry_run
        try:
            await self._mirror.run()
        finally:
            await self._server.close()

    async def nodes(self, *, fresh: bool) -> Mapping[str, KubernetesNode] | None:
        """They need not be fresh, since each write names the version that it was decided on."""
        if self._mirror.error or not self._mirror.listed:
            return None
        await self._do_chores([] if self._dry_run else [each for each in self._current().values() if each.leftover])
        return self._current()

    def _current(self) -> dict[str, KubernetesNode]:
        nodes = {node.name: node for node in self._mirror.items.values()}
        self._written = {
            name: each for name, each in self._written.items() if name in nodes and nodes[name].version in each[0]
        }
        return nodes | {name: node for name, (_, node) in self._written.items()}

    async def carry_out(self, step: Step, node: SchedulerNode) -> bool:
        node = cast("KubernetesNode", node)  # it came from `nodes`
        if step.mark == "cordon":
            annotations = {ANNOTATION: _message(step.reason) if step.make else None}
            return await self._patch(node, {"annotations": annotations}, spec={"unschedulable": step.make or None})
        state = {
            "status": str(step.make),
            "reason": "AcceleratorFault" if step.make else "AcceleratorInService",
            "message": _message(step.reason),
            **dict.fromkeys(("lastHeartbeatTime", "lastTransitionTime"), _now()),
        }
        kinds = [self._condition] if step.make else node.conditions
        return await self._patch(node, {}, status={"conditions": [{"type": kind, **state} for kind in kinds]})

    async def _patch(self, node: KubernetesNode, metadata: Json, **parts: Json) -> bool:
        body = {"metadata": {**metadata, "resourceVersion": node.version}, **parts}
        below = ["status"] if "status" in parts else []
        grant = f"patch on {'/'.join(['nodes', *below])} with a ClusterRole"
        try:
            reply = await self._server.send("PATCH", api_path("v1", "nodes", "", node.name, *below), grant, body)
            written = read_node(reply, self._condition)
        except RequestError as error:
            if isinstance(error, DeniedError) and error.status == _CONFLICT:
                return False
            raise ActionError(str(error)) from None
        except _NOT_A_NODE:
            raise ActionError(NOT_THE_API) from None
        replaced = self._written[node.name][0] if node.name in self._written else set()
        self._written[node.name] = replaced | {node.version}, written
        return True

    async def announce(self, note: Note, node: SchedulerNode) -> None:
        taken = note.result == "taken_out"
        self._events.append(
            {
                "metadata": {"generateName": "federator-"},
                "involvedObject": {"apiVersion": "v1", "kind": "Node", "name": node.name, "uid": node.uid},
                "type": "Warning" if taken else "Normal",
                "reason": "AcceleratorFault" if taken else "AcceleratorInService",
                "message": _message(note.message),
                "source": {"component": MANAGER},
                "count": 1,
                **dict.fromkeys(("firstTimestamp", "lastTimestamp"), _now()),
            }
        )
        await self._do_chores(())

    async def _do_chores(self, leftovers: Sequence[KubernetesNode]) -> None:
        """Remove annotations that might claim a later cordon, and post the Events. A failure holds up no action."""
        if time.monotonic() < self._chores_due:
            return
        grant = "create on events with a Role in the namespace default"
        try:
            for node in leftovers:
                await self._patch(node, {"annotations": {ANNOTATION: None}})
            while self._events:
                await self._server.send("POST", api_path("v1", "events", "default"), grant, self._events[0])
                self._events.popleft()
        except (ActionError, RequestError, ValueError) as error:
            self._chore_error, self._chores_due = str(error), time.monotonic() + _RETRY_SECONDS
        else:
            self._chore_error = ""
