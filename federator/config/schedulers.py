"""The schedulers that a config may name. Each has one entry here, and one folder in `federator/schedulers`."""

from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple, TypeVar

from pydantic import create_model

from federator.config.fields import Section
from federator.config.kubernetes import KubernetesActions, KubernetesConfig
from federator.config.slurm import SlurmActions, SlurmConfig

S = TypeVar("S", bound=Section)


class SchedulerKind(NamedTuple):
    title: str  # its name in a sentence
    driver: str  # the class that follows `schedulers.protocol.Scheduler`, as module:name
    settings: type[Section]  # its own section of the config, which may have a `refresh_interval`
    actions: type[Section]  # its section under `actions`
    lists_jobs: bool = True  # otherwise the exporters' labels show its jobs, and it only names their owners
    node_label: str = ""  # the label in which discovery gives a target's node
    index_remedy: str = "check how it numbers devices"  # for when its indexes are not the exporter's
    take_out: tuple[str, ...] = ()  # the command with which a person takes a {node} out, for a {reason}


KINDS = {
    "slurm": SchedulerKind(
        "Slurm",
        "federator.schedulers.slurm.scheduler:Slurm",
        SlurmConfig,
        SlurmActions,
        node_label="__meta_slurm_node_name",
        index_remedy="use AutoDetect in gres.conf",
        take_out=("scontrol", "update", "NodeName={node}", "State=DRAIN", "Reason={reason}"),
    ),
    "kubernetes": SchedulerKind(
        "Kubernetes",
        "federator.schedulers.kubernetes.scheduler:Kubernetes",
        KubernetesConfig,
        KubernetesActions,
        lists_jobs=False,
        take_out=("kubectl", "cordon", "{node}"),
    ),
}


class SchedulerTraits(NamedTuple):
    """What the core needs to know of a scheduler that the config names."""

    kind: SchedulerKind
    refresh_interval: float = 0.0


def title_of(name: str) -> str:
    """Return a scheduler's name as a sentence writes it. A stored job may be of one that is no longer known."""
    return KINDS[name].title if name in KINDS else name


def with_scheduler_keys(section: type[S], types: Mapping[str, Any]) -> type[S]:
    """Extend a section with an optional key for each scheduler. The bare key turns that scheduler on."""
    return _extended(section, tuple(types.items()))  # type: ignore[return-value]


@cache  # sections are equal only if their classes are the same, and a reload compares them
def _extended(section: type[Section], types: tuple[tuple[str, object], ...]) -> type[Section]:
    fields: dict[str, Any] = {name: (kind, None) for name, kind in types}
    extended = create_model(section.__name__, __base__=section, **fields)
    extended.NULL_IS_EMPTY = section.NULL_IS_EMPTY | fields.keys()
    return extended
