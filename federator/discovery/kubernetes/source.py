"""One role in one namespace, or in all of them, as a source."""

import asyncio
from collections.abc import Iterator, Mapping

from yarl import URL

from federator.config.kubernetes import KubernetesSdConfig, Namespaces
from federator.discovery.kubernetes.api import OWN_NAMESPACE, Collection
from federator.discovery.kubernetes.mirror import Mirror
from federator.discovery.kubernetes.objects import KINDS, Item
from federator.discovery.kubernetes.roles import RoleTargets
from federator.discovery.source import Publish, Update
from federator.system.files import as_text
from federator.system.turns import paced

# The first change of a burst counts at once, and the rest in batches this far apart.
BATCH_SECONDS = 0.2


def kubernetes_sources(config: KubernetesSdConfig) -> Iterator["KubernetesSource"]:
    """One for each namespace, so that one that is forbidden does not hold back the others."""
    names = [*config.namespaces.names, *[OWN_NAMESPACE] * config.namespaces.own_namespace]
    for name in [""] if config.role == "node" or not names or "" in names else dict.fromkeys(names):
        alone = Namespaces(own_namespace=name == OWN_NAMESPACE)
        yield KubernetesSource(config.model_copy(update={"namespaces": alone}), name)


class KubernetesSource:
    stored = True

    def __init__(self, config: KubernetesSdConfig, namespace: str) -> None:
        cluster = (
            URL(config.api_server).with_query(None)
            if config.api_server
            else config.kubeconfig_file and as_text(config.kubeconfig_file)
        )
        self.name = f"kubernetes:{config.role}" + f"/{namespace}" * bool(namespace) + f"@{cluster}" * bool(cluster)
        self.settings = config
        self._namespace = namespace

    async def run(self, publish: Publish) -> None:
        config, changed = self.settings, asyncio.Event()
        mirrors = {kind: Mirror(self._collection(kind), changed.set) for kind in config.kinds}
        async with asyncio.TaskGroup() as tasks:
            for mirror in mirrors.values():
                tasks.create_task(mirror.run())
            await self._follow(mirrors, changed, publish)

    def _collection(self, kind: str) -> Collection[Item]:
        selectors = {
            name: text
            for each in self.settings.selectors
            for name, text in (("labelSelector", each.label), ("fieldSelector", each.field))
            if each.role == kind and text
        }
        return Collection(self.settings, KINDS[kind], self._namespace, selectors)

    async def _follow(self, mirrors: Mapping[str, Mirror[Item]], changed: asyncio.Event, publish: Publish) -> None:
        role, published = RoleTargets(self.settings.role), Update()
        while await changed.wait():
            changed.clear()
            if errors := [mirror.error for mirror in mirrors.values() if mirror.error]:
                update = Update(error=errors[0])
            elif all(mirror.listed for mirror in mirrors.values()):  # or targets would lack their pods' labels
                objects = {kind: mirror.items.copy() for kind, mirror in mirrors.items()}
                update = Update({self.name: await paced(role.listing(objects))})
            else:
                continue
            if update != published:
                await publish(published := update)
            await asyncio.sleep(BATCH_SECONDS)
