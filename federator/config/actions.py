"""The `actions` section."""

import re
from typing import Annotated, Any, NamedTuple, Self

from pydantic import BeforeValidator, Field, PlainValidator, model_validator

from federator.config.fields import Duration, KeyProblemError, Period, Section, Selectors
from federator.config.schedulers import KINDS, with_scheduler_keys
from federator.config.slurm import runnable, word_list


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


_CHECK = "[/etc/federator/diag.sh, '{node}']"
_BARE_KEY_IS_ON = BeforeValidator(lambda value: {} if value == "" else value)


class ActionsConfig(Section):
    NULL_IS_EMPTY = frozenset({"match", "return_check"})  # an empty one must not stand for every host, or for no check

    dry_run: bool = True
    """Decide and record as usual, and take no node out. Nodes that federator had really taken out still return."""
    for_: Duration = Field(default=60, alias="for")
    """How long a fault must last before its host is taken out, and how long the host must be fit before it returns."""
    max_hosts: Annotated[Cap, PlainValidator(_cap)] = Cap(10, is_percent=True)
    """How many hosts may be out for faults at once. A share is of the hosts that `match` selects and that have a node.
    It is rounded down, and is at least 1."""
    match: Selectors = ()
    """Only these hosts may be taken out. By default all may."""
    return_check: Annotated[tuple[str, ...], word_list(_CHECK), runnable(_CHECK)] = ()
    """The words of a command that must exit with 0 before a node returns. `{node}` stands for the node's name. It runs
    on federator's machine, with no shell."""
    return_check_timeout: Period = 1800
    """A return check that takes longer is stopped, and has failed."""
    return_checks_at_once: int = Field(default=4, ge=1, le=1000)
    """How many return checks may run at the same time."""

    @property
    def schedulers(self) -> dict[str, Section]:
        """The section of each scheduler that is to be acted in, by name."""
        return {name: own for name in KINDS if (own := getattr(self, name))}

    @model_validator(mode="after")
    def _names_a_scheduler(self) -> Self:
        if not self.schedulers:
            raise KeyProblemError("slurm", "actions need a scheduler; add `slurm: {drain: true}` or `kubernetes: {}`")
        return self


def actions_section() -> type[ActionsConfig]:
    """Return the model of the whole section, which has a key for each scheduler."""
    types = {name: Annotated[kind.actions | None, _BARE_KEY_IS_ON] for name, kind in KINDS.items()}
    return with_scheduler_keys(ActionsConfig, types)
