"""The sources that a job's config calls for."""

from collections.abc import Iterator

from federator.config.sources import DiscoveryConfigs
from federator.discovery.files import FileSource
from federator.discovery.http import HttpSource
from federator.discovery.source import Source
from federator.discovery.static import StaticSource
from federator.discovery.vipu import VipuSource
from federator.system.watching import Watcher


def sources(config: DiscoveryConfigs, watcher: Watcher) -> Iterator[Source]:
    """The large kinds are imported on first use, since they cost memory."""
    if config.static_configs:
        yield StaticSource(config.static_configs)
    patterns = {each: section.refresh_interval for section in config.file_sd_configs for each in section.files}
    for pattern, interval in patterns.items():
        yield FileSource(pattern, interval, watcher, patterns)
    yield from map(HttpSource, config.http_sd_configs)
    yield from map(VipuSource, config.vipu_sd_configs)
    for lookups in config.dns_sd_configs:
        from federator.discovery.dns import DnsSource

        yield from (DnsSource(lookups, name) for name in dict.fromkeys(lookups.names))
    for cluster in config.kubernetes_sd_configs:
        from federator.discovery.kubernetes.source import kubernetes_sources

        yield from kubernetes_sources(cluster)
    for nodes in config.slurm_sd_configs:
        from federator.schedulers.slurm.targets import SlurmSource

        yield SlurmSource(nodes)
