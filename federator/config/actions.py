"""The `actions` section."""

import re
from typing import Annotated, Any, NamedTuple, Self

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, model_validator

from federator.config.fields import Duration, KeyProblemError, Section, Selectors

# Kubernetes' own, which the kubelet and the node controller act on.
_RESERVED_CONDITIONS = ("Ready", "MemoryPressure", "DiskPressure", "PIDPressure", "NetworkUnavailable")


class Cap(NamedTuple):
    number: float
    is_percent: bool

    def of(self, hosts: int) -> int:
        """Rounded down, and at least 1."""
        return max(1, int(round(self.number * hosts / 100, 6) if self.is_percent else self.number))


def _cap(value: Any) -> Cap:
    match = re.fullmatch(r"([0-9]{1,9})|([0-9]{1,3}(?:\.[0-9]{1,6})?) ?%", str(value).strip())
    if not match or not float(match[1] or match[2]) or float(match[2] or 0) > 100:
        raise ValueError(f"{value!r} is not a cap; write a count of at least 1, or a share such as 10%, up to 100%")
    return Cap(float(match[1] or match[2]), bool(match[2]))


def _condition(name: str) -> str:
    if name.lower() in map(str.lower, _RESERVED_CONDITIONS):
        raise ValueError(f"{name} belongs to Kubernetes itself; choose a name such as AcceleratorUnhealthy")
    if not re.fullmatch(r"([a-z0-9.-]{1,253}/)?[A-Za-z]([A-Za-z0-9_.-]{0,61}[A-Za-z0-9])?", name):
        raise ValueError(f"{name!r} is not a condition's name; write one word, such as AcceleratorUnhealthy")
    return name


class SlurmActions(Section):
    drain: bool = True


class KubernetesActions(Section):
    condition: Annotated[str, AfterValidator(_condition)] = "AcceleratorUnhealthy"
    cordon: bool = False


_BARE_KEY_IS_ON = BeforeValidator(lambda value: {} if value == "" else value)


class ActionsConfig(Section):
    NULL_IS_EMPTY = frozenset({"slurm", "kubernetes", "match"})  # an empty `match` must not stand for every host

    dry_run: bool = True
    for_: Duration = Field(default=60, alias="for")
    max_hosts: Annotated[Cap, PlainValidator(_cap)] = Cap(10, is_percent=True)
    match: Selectors = ()
    slurm: Annotated[SlurmActions | None, _BARE_KEY_IS_ON] = None
    kubernetes: Annotated[KubernetesActions | None, _BARE_KEY_IS_ON] = None

    @model_validator(mode="after")
    def _names_a_scheduler(self) -> Self:
        if not (self.slurm or self.kubernetes):
            raise KeyProblemError("slurm", "actions need a scheduler; add `slurm: {drain: true}` or `kubernetes: {}`")
        return self
