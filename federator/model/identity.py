"""What tells hosts, cards and their sources apart."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

from xxhash import xxh3_64_hexdigest

from federator.profiles.devices import real

State = Literal["ok", "degraded", "disabled", "lost", "unknown"]
PRESENT: tuple[State, ...] = ("ok", "degraded", "disabled")


class HostKey(NamedTuple):
    """A host here is one machine's devices of one vendor."""

    name: str
    vendor: str
    cluster: str = ""

    @property
    def machine(self) -> tuple[str, str]:
        """What the hosts of one machine's several vendors share."""
        return self.name, self.cluster


class SourceId(NamedTuple):
    """A target as a host remembers it: all that the target keeps when its pod gets a new address."""

    job: str
    place: str  # port and path
    host: str = ""  # the target's own `host` label, if the host goes by another name


class ConfigDigest(NamedTuple):
    """Of all that decides which devices a target can show. It is stored, so it must not change between versions."""

    sample_rules: str
    rest: str


class Identity(NamedTuple):
    """What tells a card from the others. The fields are named as the labels are."""

    device: str = ""  # the vendor's index
    uuid: str = ""
    serial: str = ""
    bus_id: str = ""
    model: str = ""
    driver: str = ""

    def __str__(self) -> str:
        named = (("bus", self.bus_id), ("serial", self.serial), ("UUID", self.uuid))
        details = ", ".join(f"{name} {value}" for name, value in named if value)
        return f"device {self.device} ({details})" if details else f"device {self.device}"


NO_IDENTITY = Identity()


def bus(address: str) -> str:
    """Tools pad the PCI domain to different widths, or leave it out, and differ in case."""
    return address.lower().lstrip("0").removeprefix(":") if address.count(":") > 1 else address.lower()


def id_of(*facts: object) -> str:
    """An id that the same facts always give."""
    return xxh3_64_hexdigest(ascii(facts).encode())


def finding_id(*facts: object) -> str:
    """The same, and short enough to type."""
    return id_of(*facts)[:12]


def relayed_id(key: HostKey) -> str:
    """The id of a host that is read through another federator, whose series do not give its own."""
    return id_of("relayed", *key)


def unique_names(cards: Sequence[Identity]) -> list[str]:
    """For each of one machine's cards, a name that no other card anywhere has, or the empty string.

    The four IPUs of a machine share its serial, so theirs has the index too.
    """
    uuids, serials = Counter(each.uuid for each in cards), Counter(each.serial for each in cards)

    def name(card: Identity) -> str:
        if real(card.uuid) and uuids[card.uuid] == 1:
            return card.uuid
        return real(card.serial) and (card.serial if serials[card.serial] == 1 else f"{card.serial}/{card.device}")

    return list(map(name, cards))
