"""What is remembered of a host across restarts. These fields are the stored format."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Annotated, Any, NamedTuple, TypeVar, cast

from pydantic import AfterValidator, BeforeValidator, PlainSerializer

from federator.core.readings.table import Place
from federator.formats.labels import Labels
from federator.model.identity import ConfigDigest, HostKey, Identity, SourceId

K = TypeVar("K")
V = TypeVar("V")
_SOURCES_KEPT = 8


@lru_cache(maxsize=8192, typed=True)
def _first_seen(value: Hashable) -> Any:
    return value


def shared(value: K) -> K:
    """One object for equal values, since thousands of hosts have the same."""
    return cast("K", _first_seen(value))


def _as_tuples(value: object) -> object:
    return tuple(map(_as_tuples, value)) if isinstance(value, list) else value


# JSON has only text for keys, so such a mapping is stored as a list of pairs.
Pairs = Annotated[
    dict[K, V],
    BeforeValidator(lambda pairs: {_as_tuples(key): value for key, value in pairs}),
    AfterValidator(lambda mapping: {shared(key): value for key, value in mapping.items()}),
    PlainSerializer(lambda mapping: list(mapping.items())),
]
# Each source that has shown something, the latest last, with the config under which it did.
ShownBy = Annotated[tuple[tuple[SourceId, ConfigDigest], ...], AfterValidator(shared)]


def also_shown_by(before: ShownBy, source: SourceId, config: ConfigDigest) -> ShownBy:
    if (source, config) in before:
        return before
    return shared((*(each for each in before if each[0] != source), (source, config))[-_SOURCES_KEPT:])


class BaselineKey(NamedTuple):
    place: Place
    reading: str
    signature: str  # of the fields that a counter was read from; empty for the highest value that a reading has had


class Peer(NamedTuple):
    """The other end of a link."""

    name: str = ""
    port: str = ""


@dataclass(slots=True, eq=False)
class DeviceRecord:
    """One physical device."""

    card: str  # unique in the fleet
    number: int  # unique within its host, for as long as the host is remembered
    identity: Identity
    firmware: str = ""
    first_seen: float | None = None
    shown_by: ShownBy = ()
    sensors: Annotated[frozenset[str], AfterValidator(shared)] = frozenset()  # those that it has had values for
    lost_since: float | None = None
    retired: bool = False  # no source could show it any longer, so it is neither served nor lost
    error_code: float | None = None  # the last one; None before its first reading
    error_events: int = 0
    asked_for_reset: bool = False  # its driver has, and has not taken that back yet
    rebooted: bool = False  # its host has, and no page since has shown the card
    energy: float | None = None  # when it last had a hardware fault, so that a reset shows after a restart too
    faults: tuple[float, ...] = ()  # when each of its latest hardware faults began


@dataclass(slots=True, eq=False)
class HostRecord:
    """One machine's devices of one vendor."""

    id: str
    key: HostKey
    labels: Labels = field(default_factory=dict)  # its target's, as last known
    devices: list[DeviceRecord] = field(default_factory=list)
    removed: list[DeviceRecord] = field(default_factory=list)  # the latest cards that were taken out, and may turn up
    next_number: int = 0
    shown_by: ShownBy = ()
    peers: Pairs[Place, Peer] = field(default_factory=dict)  # as last known: a link that is down has none
    baselines: Pairs[BaselineKey, float] = field(default_factory=dict)
    tells_allocation: bool = False
    boot_time: float | None = None
    faults: tuple[float, ...] = ()  # as in a device's record, over all of its cards
    gone_since: float | None = None
    retired: bool = False
    displaced: bool = False  # another machine has its name now, so only its cards can identify it
    serviced: bool = False  # it is under maintenance, or has not been seen since, so new cards replace its old ones
    anonymous: bool = False  # a push with no credential has a say in it
    anonymous_until: float | None = None  # when one last had
    # Of one that has departed, and need not be in memory:
    clues: str = ""  # to its names and cards
    due: float | None = None  # when it must be looked at again

    def drop_baselines(self, number: int) -> None:
        self.baselines = {key: value for key, value in self.baselines.items() if key.place.number != number}

    def remove(self, device: DeviceRecord) -> None:
        self.devices.remove(device)
        self.drop_baselines(device.number)
        self.peers = {place: peer for place, peer in self.peers.items() if place.number != device.number}
