"""What the reports need and the inventory forgets: device time by state, and when each card was seen."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from federator.model.findings import Record
from federator.model.identity import HostKey, Identity, State
from federator.model.timeline import Timeline


class CardSighting(NamedTuple):
    identity: Identity
    state: State
    first_seen: int | None = None
    last_seen: int | None = None  # out of date while it is present


class Account(Record, frozen=True):
    """One host, or one card that has left its host. These fields are the stored format."""

    host: HostKey
    cards: Mapping[str, CardSighting] = {}
    models: Mapping[str, Timeline] = {}  # each of `ByState`
    left: Literal["", "removed", "retired"] = ""
    # Each of `Spare`. Jobs come and go so often that they would crowd the faults out of one timeline for both.
    spare: Mapping[str, Timeline] = {}
