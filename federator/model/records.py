"""What is remembered of hosts and cards across restarts. These fields are the stored format.

A record never changes. The core replaces it, and so a commit can tell what must be stored, or go back to the old one.
"""

from collections.abc import Hashable
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar, cast

from msgspec.structs import replace

from federator.formats.labels import Labels
from federator.model.findings import Finding, Record
from federator.model.identity import ConfigDigest, HostKey, Identity, SourceId
from federator.model.nodes import NodeReport

K = TypeVar("K")
_SOURCES_KEPT = 8


@lru_cache(maxsize=8192, typed=True)
def _first_seen(value: Hashable) -> Any:
    return value


def shared(value: K) -> K:
    """Give one object for equal values, since thousands of hosts have the same."""
    return cast("K", _first_seen(value))


# Each source that has shown something, the latest last, with the config under which it did.
ShownBy = tuple[tuple[SourceId, ConfigDigest], ...]


def also_shown_by(before: ShownBy, source: SourceId, config: ConfigDigest) -> ShownBy:
    if (source, config) in before:
        return before
    return shared((*(each for each in before if each[0] != source), (source, config))[-_SOURCES_KEPT:])


class BaselineKey(NamedTuple):
    """Which of a card's or a host's readings a baseline is of."""

    device: str  # the index on the page, for a link whose card has no record
    part: str
    reading: str
    signature: str = ""  # of the fields that a counter was read from; empty for the highest value of a reading


Baselines = tuple[tuple[BaselineKey, float], ...]


class Peer(NamedTuple):
    """The other end of a link."""

    name: str = ""
    port: str = ""


Peers = tuple[tuple[tuple[str, str], Peer], ...]  # by device and part, as last known: a link that is down shows none


class CardRecord(Record, frozen=True):
    """One physical card, with its health."""

    id: str  # unique in the fleet
    number: int  # unique within its host, for as long as the host is remembered
    identity: Identity
    firmware: str = ""
    first_seen: float | None = None
    shown_by: ShownBy = ()
    anonymous: bool = False  # only pushes with no credential have shown it, so it may not exist
    sensors: frozenset[str] = frozenset()  # those that it has had values for
    vitals: frozenset[str] | None = None  # those of its readings that a dead card lacks; None until it is seen alive
    suspect: bool = False  # it has lost them, and what is left has not been seen to move since
    lost_since: float | None = None
    slipped_at: float | None = None  # when it last came back from being lost, with no sign of a reset
    beyond_reboot: bool = False  # it has stayed lost through one
    retired: bool = False  # no source could show it any longer, so it is neither served nor lost
    baselines: Baselines = ()
    peers: Peers = ()
    error_code: float | None = None  # the last one; None before its first reading
    error_events: int = 0
    codes_unjudged: bool = False  # the codes on its page have passed no check, so they count as on first sight
    rebooted: bool = False  # its host has, and no page since has shown the card
    energy: float | None = None  # kept while it has a hardware fault, so that a reset shows after a restart too
    faults: tuple[float, ...] = ()  # when each of its own latest incidents began
    unrepaired: tuple[Finding, ...] = ()  # of a card that was taken out, the faults that it had then


class HostRecord(Record, frozen=True):
    """One machine's part for one vendor, less its cards."""

    id: str
    key: HostKey
    labels: Labels = {}  # noqa: RUF012 - msgspec copies it. They are its target's, as last known.
    removed: tuple[CardRecord, ...] = ()  # the latest cards that were taken out, and may turn up
    next_number: int = 0
    shown_by: ShownBy = ()
    baselines: Baselines = ()  # these two are of the readings that belong to no card
    peers: Peers = ()
    tells_allocation: bool = False
    boot_time: float | None = None  # by the host's own clock
    boot_seen: float | None = None  # when that was first seen
    booted_at: float | None = None  # the same boot on our time base, if it was a reboot
    faults: tuple[float, ...] = ()  # as in a card's record, over all of its cards
    joint_faults: tuple[float, ...] = ()  # the incidents among those that took several cards at once
    gone_since: float | None = None
    retired: bool = False
    displaced: bool = False  # another machine has its name now, so only its cards can identify it
    serviced: bool = False  # it is under maintenance, or has not been seen since, so new cards replace its old ones
    anonymous_sources: frozenset[SourceId] = frozenset()  # those whose last push had no credential
    anonymous: bool = False  # such a push has a say in it now
    anonymous_until: float | None = None  # when one last had
    node: NodeReport | None = None
    excused_until: float = 0.0  # a boot before this time was expected, or has been noted


class StoredHost(Record, frozen=True):
    host: HostRecord
    cards: tuple[CardRecord, ...] = ()

    def compact(self) -> "StoredHost":
        """The same, sharing with other hosts what a decoder has made anew."""
        common = ("shown_by", "sensors", "vitals", "baselines")
        cards = (replace(card, **{name: shared(getattr(card, name)) for name in common}) for card in self.cards)
        return StoredHost(replace(self.host, shown_by=shared(self.host.shown_by)), tuple(cards))
