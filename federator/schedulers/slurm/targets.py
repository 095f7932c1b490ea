"""`slurm_sd_configs`: a target for each of Slurm's nodes."""

from collections.abc import Iterable

from xxhash import xxh3_64_hexdigest

from federator.config.slurm import SlurmSdConfig
from federator.discovery.source import Publish, Update
from federator.formats.target_lists import Discovered, Listing, discovered
from federator.schedulers.slurm.model import SlurmNode, SlurmNodes
from federator.schedulers.slurm.poller import poller_for
from federator.steps import Steps
from federator.system.listening import Endpoint
from federator.system.turns import paced


class SlurmSource:
    stored = True

    def __init__(self, config: SlurmSdConfig) -> None:
        # The digest keeps two clusters' stored lists apart, and hides a prefix that holds a password.
        cluster = "@" + xxh3_64_hexdigest(ascii(config.command_prefix).encode())[:6] if config.command_prefix else ""
        self.name = f"slurm:{','.join(config.partitions) or 'all'}{cluster}"
        self.settings = config
        self._targets: dict[SlurmNode, Discovered] = {}

    async def run(self, publish: Publish) -> None:
        poller, published = poller_for(self.settings), None
        while True:
            await poller.nodes.refresh(self.settings)
            error = poller.nodes.error
            update = Update(error=error) if error else await paced(self._update(poller.nodes.value))
            if update != published:
                await publish(published := update)
            await poller.nodes.until_due(self.settings)

    def _update(self, nodes: SlurmNodes) -> Steps[Update]:
        wanted, targets = set(self.settings.partitions), {}
        partitions: set[str] = set()
        for node in nodes.by_name.values():
            partitions.update(node.partitions)
            if not node.offline and (not wanted or wanted.intersection(node.partitions)):
                targets[node] = self._targets.get(node) or _target(node, self.settings.port)
            yield
        self._targets = targets
        known = ", ".join(map(repr, sorted(partitions)[:20]))
        left_out = {
            f"partition {name!r}": f"it, as Slurm lists no node in it; the partitions with nodes are {known or 'none'}"
            for name in sorted(wanted - partitions)
        }
        left_out |= dict.fromkeys(nodes.problems, "its update; report this, with Slurm's version")
        return Update({self.name: Listing(tuple(targets.values()))}, left_out=left_out)


def _joined(words: Iterable[str]) -> str:
    """With a comma at each end, as Prometheus gives lists, so that `.*,name,.*` matches any position."""
    text = ",".join(words)
    return text and f",{text},"


def _target(node: SlurmNode, port: int) -> Discovered:
    host = node.address or node.hostname or node.name
    labels = {
        "__meta_slurm_node_name": node.name,
        "__meta_slurm_node_hostname": node.hostname,
        "__meta_slurm_node_address": node.address,
        "__meta_slurm_partitions": _joined(node.partitions),
        "__meta_slurm_features": _joined(node.features),
        "__meta_slurm_state": node.state,
        "__meta_slurm_state_flags": _joined(sorted(node.flags)),
        "__meta_slurm_gres": node.gres,
        "__meta_slurm_gpus": str(node.gpus),
        "__expected_devices__": str(node.gpus) if node.gpus and not node.mig else "",
    }
    return discovered(str(Endpoint(host, port)), {name: value for name, value in labels.items() if value})
