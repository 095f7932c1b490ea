"""The top owner of each pod that is on an accelerator.

Pods' metadata is watched, since a new pod may take an old one's name, and only each pod's reference to its owner is
kept. The owners above the tracked pods are fetched one by one, as metadata, and remembered by uid.
"""

import asyncio
from collections.abc import Callable, Iterable, Mapping
from sys import intern
from time import monotonic
from typing import NamedTuple

from federator.client.errors import RequestError
from federator.config.kubernetes import KubernetesConfig
from federator.discovery.kubernetes.api import NOT_THE_API, ApiServer, Collection, DeniedError, api_path
from federator.discovery.kubernetes.mirror import Mirror
from federator.discovery.kubernetes.objects import Json, Key, Kind
from federator.formats.text import printable
from federator.model.schedulers import Owner
from federator.model.views import HostView
from federator.schedulers.protocol import ServedHosts
from federator.steps import Steps
from federator.system.turns import paced, pause

AT_ONCE = 4
BATCH_SECONDS = 0.2
RETRY_SECONDS = 30.0
REREAD_SECONDS = 600.0  # an object may be adopted or orphaned
_HOSTS_A_SECOND = 400
MAX_DEPTH = 10  # references can form a ring

# These own pods or Jobs without being one run: each Job of a CronJob is a run, and a Node owns its static pods.
_NOT_WORKLOADS = frozenset({("batch/v1", "CronJob"), ("v1", "Node")})


class _Reference(NamedTuple):
    api_version: str
    kind: str
    name: str
    namespace: str  # of the object that holds the reference
    uid: str


class _Resource(NamedTuple):
    name: str
    namespaced: bool


class _Fetched(NamedTuple):
    owner: Owner
    parent: _Reference | None
    stale_at: float
    settled: bool = True  # False if nothing is known yet, because the request failed
    missing_right: str = ""
    error: str = ""


def _parent(data: Json) -> _Reference | None:
    """The controller, or else the first owner."""
    meta = data["metadata"]
    references = meta.get("ownerReferences") or ()
    chosen = min(references, key=lambda each: not each.get("controller"), default=None)
    if chosen is None or (chosen["apiVersion"], chosen["kind"]) in _NOT_WORKLOADS:
        return None
    words = chosen["apiVersion"], chosen["kind"], chosen["name"], meta.get("namespace", ""), chosen["uid"]
    return _Reference(*map(intern, words))


class _Pod(NamedTuple):
    parent: _Reference | None


class Owners:
    def __init__(self, config: KubernetesConfig, changed: Callable[[], None]) -> None:
        """`changed` is called when `known` or `error` has changed."""
        self.error = ""
        # It lacks a pod that has no owner, is not tracked, or has not been followed to the top yet.
        self.known: Mapping[Key, Owner] = {}
        self._changed = changed
        self._wake = asyncio.Event()
        kind, placed = Kind("pods", lambda data: _Pod(_parent(data))), {"fieldSelector": "spec.nodeName!="}
        self._pods = Mirror(Collection(config, kind, "", placed, metadata_only=True), self._wake.set)
        self._server = ApiServer(config)
        self._tracked: frozenset[Key] = frozenset()
        self._pods_on: dict[HostView, set[Key]] = {}
        self._fetched: dict[_Reference, _Fetched] = {}
        # These two last for one call of `_resolve`.
        self._resources: dict[str, dict[str, _Resource]] = {}  # by apiVersion and kind
        self._forbidden: set[tuple[str, str]] = set()  # rights, with their namespace

    async def follow(self, hosts: ServedHosts) -> None:
        """Track the pods on the hosts that this federator scrapes itself, until cancelled."""
        while True:
            await paced(self._track_pods_on([each for each in hosts() if not each.via]))
            await asyncio.sleep(max(1, len(self._pods_on) / _HOSTS_A_SECOND))

    def _track_pods_on(self, hosts: Iterable[HostView]) -> Steps[None]:
        before, self._pods_on = self._pods_on, {}
        for host in hosts:
            self._pods_on[host] = host.pods if (known := before.get(host)) is None else known
            yield
        self.track(pod for own in self._pods_on.values() for pod in own)

    def track(self, pods: Iterable[Key]) -> None:
        """All the pods that are on accelerators now, each as its namespace and name."""
        if (tracked := frozenset(pods)) != self._tracked:
            self._tracked = tracked
            self._wake.set()

    async def run(self) -> None:
        """Until cancelled."""
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._pods.run())
                while True:
                    await pause(self._wake, RETRY_SECONDS)
                    self._wake.clear()
                    await self._resolve()
                    await asyncio.sleep(BATCH_SECONDS)
        finally:
            await self._server.close()

    async def _resolve(self) -> None:
        """Each turn of the loop goes one level higher."""
        started = monotonic()
        self._resources, self._forbidden = {}, set()
        while (wanted := await paced(self._answer(started))) and not self._pods.error:
            async with asyncio.TaskGroup() as tasks:
                for _ in range(AT_ONCE):
                    tasks.create_task(self._fetch_all(wanted))

    def _answer(self, now: float) -> Steps[set[_Reference]]:
        """Give every answer that is known. Returns the owners that have to be fetched."""
        owners: dict[Key, Owner] = {}
        tops: dict[_Reference, Owner | None] = {}
        reached: set[_Reference] = set()
        for key in self._tracked:
            if (pod := self._pods.items.get(key)) is None:
                owner = self.known.get(key)  # an exporter may show a pod for a while after it has gone
            elif pod.parent and pod.parent not in tops:
                owner = tops[pod.parent] = self._top(pod.parent, reached)
            else:
                owner = tops[pod.parent] if pod.parent else None
            if owner:
                owners[key] = owner
            yield
        self._fetched = {reference: each for reference, each in self._fetched.items() if reference in reached}
        error = self._pods.error or _describe(self._fetched.values())
        if (owners, error) != (self.known, self.error):
            self.known, self.error = owners, error
            self._changed()
        return {each for each in reached if each not in self._fetched or self._fetched[each].stale_at < now}

    def _top(self, reference: _Reference, reached: set[_Reference]) -> Owner | None:
        """None until the whole chain is known, or the pods of one run would first show as several."""
        chain: dict[_Reference, Owner] = {}
        following: _Reference | None = reference
        while following and following not in chain and len(chain) < MAX_DEPTH:
            reached.add(following)
            if (fetched := self._fetched.get(following)) is None or not fetched.settled:
                return None
            chain[following], following = fetched.owner, fetched.parent
        return chain.popitem()[1]

    async def _fetch_all(self, wanted: set[_Reference]) -> None:
        while wanted and not self._pods.error:
            reference = wanted.pop()
            self._fetched[reference] = await self._fetch(reference)

    async def _fetch(self, reference: _Reference) -> _Fetched:
        """An owner that is gone or may not be read keeps the parent that it had, or else is the top."""
        version, kind, name, namespace, uid = reference
        last = self._fetched.get(reference) or _Fetched(Owner(kind, name, namespace, uid), None, 0, settled=False)
        kept, right = _Fetched(last.owner, last.parent, monotonic() + REREAD_SECONDS), ""
        try:
            api_path(version, kind, namespace, name)
        except ValueError:  # anyone who can make a pod can write anything there
            return kept
        try:
            if (resource := (await self._kinds(version)).get(kind)) is None:
                return kept
            namespace = namespace if resource.namespaced else ""
            kept = kept._replace(owner=Owner(kind, name, namespace, uid))
            right = f"{resource.name} (apiGroup {version.rpartition('/')[0]!r})"
            if (right, namespace) not in self._forbidden:
                path = api_path(version, resource.name, namespace, name)
                data = await self._server.get(path, f"get on {right}", metadata_only=True)
                return kept._replace(parent=_parent(data)) if data["metadata"]["uid"] == uid else kept
        except RequestError as error:
            status = error.status if isinstance(error, DeniedError) else 0
            if status == 404:
                return kept
            if status != 403 or not right:
                return last._replace(stale_at=monotonic() + RETRY_SECONDS, error=printable(f"{kind[:80]}: {error}"))
        except (ValueError, LookupError, TypeError, AttributeError):
            return last._replace(stale_at=monotonic() + RETRY_SECONDS, error=NOT_THE_API)
        self._forbidden.add((right, namespace))
        return kept._replace(stale_at=monotonic() + RETRY_SECONDS, missing_right=right)

    async def _kinds(self, api_version: str) -> dict[str, _Resource]:
        """A reference names a kind, and a URL needs its resource. Only the server knows one from the other."""
        if api_version not in self._resources:
            listed = await self._server.get(api_path(api_version), "the ClusterRole system:discovery")
            self._resources[api_version] = {
                each["kind"]: _Resource(each["name"], each["namespaced"])
                for each in listed["resources"]
                if "/" not in each["name"]
            }
        return self._resources[api_version]


def _describe(fetched: Iterable[_Fetched]) -> str:
    faults = {(each.missing_right, each.error) for each in fetched}
    messages = sorted(error for _, error in faults if error)[:1]
    if rights := sorted({right for right, _ in faults if right}):
        messages.append(
            f"some pods cannot be followed to their top owner; grant get on {' and '.join(rights)} with a ClusterRole"
        )
    return ". Also, ".join(messages)
