"""What the reports need and the inventory forgets: device time by state, and when each card was seen."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from federator.model.identity import HostKey, Identity, State
from federator.model.timeline import Timeline


class CardRecord(NamedTuple):
    identity: Identity
    state: State
    first_seen: int | None = None
    last_seen: int | None = None  # out of date while it is present


@dataclass(slots=True)
class Account:
    """One host, or one card that has left its host. These fields are the stored format."""

    host: HostKey
    cards: dict[str, CardRecord] = field(default_factory=dict)
    models: dict[str, Timeline] = field(default_factory=dict)
    left: Literal["", "removed", "retired"] = ""
