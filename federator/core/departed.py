"""The hosts that have departed, packed small in memory so that one which returns is known at once.

A host with an open fault is kept until someone forgets it. Of the others, only the latest are.
"""

import zlib
from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

import msgspec

from federator.core.inventory.hosts import lookup_keys
from federator.core.inventory.presence import outlasts_its_host
from federator.core.state.host import Host
from federator.model.findings import Finding
from federator.model.names import short_name
from federator.model.records import StoredHost

RECENT_HOSTS = 5000
REMEMBER_SECONDS = 30 * 86400.0

_Unpacked = tuple[StoredHost, tuple[Finding, ...]]
_decode = msgspec.msgpack.Decoder(_Unpacked).decode


class _Packed(NamedTuple):
    name: str
    data: bytes


def is_at_rest(host: Host) -> bool:
    """Whether the host is retired, and nothing more will happen to it unless it returns."""
    is_idle = host.record.retired and not (host.sources or host.pending)
    return is_idle and all(each.is_open and each.kind != "host_gone" for each in host.findings.values())


class Departed:
    def __init__(self) -> None:
        self._hosts: dict[str, _Packed] = {}  # by id
        self._healthy: dict[str, float] = {}  # when each of those with no open fault left, the earliest first
        self._ids: dict[str, tuple[str, ...]] = {}  # by each name of a host or of a card

    def __len__(self) -> int:
        return len(self._hosts)

    def put(self, host: Host) -> None:
        """Keep a host that is at rest and committed."""
        record, stored, findings = host.record, host.stored(), tuple(host.findings.values())
        self._hosts[record.id] = _Packed(record.key.name, zlib.compress(msgspec.msgpack.encode((stored, findings))))
        if not any(map(outlasts_its_host, findings)):
            self._healthy[record.id] = record.gone_since or 0
        alone = (record.id,)
        for key in chain(*lookup_keys(stored)):
            self._ids[key] = self._ids[key] + alone if key in self._ids else alone

    def peek(self, number: str) -> Host | None:
        """A copy of the host of this id, which stays here."""
        if not (packed := self._hosts.get(number)):
            return None
        stored, findings = _decode(zlib.decompress(packed.data))
        return Host.of(stored.compact(), findings)

    def take(self, number: str) -> Host | None:
        """The host of this id, which is no longer kept here."""
        if host := self.peek(number):
            del self._hosts[number]
            self._healthy.pop(number, None)
            for key in set(chain(*lookup_keys(host.stored()))):
                if others := tuple(each for each in self._ids.pop(key) if each != number):
                    self._ids[key] = others
        return host

    def known_by(self, keys: Iterable[str]) -> list[str]:
        """The ids of the hosts that have any of these names or cards."""
        return list(dict.fromkeys(number for key in keys for number in self._ids.get(key, ()))) if self._ids else []

    def ids(self, name: str = "", *, faulty: bool = False) -> list[str]:
        """The ids of all hosts, or of those that this name may mean, or of those with an open fault."""
        short, hosts = short_name(name), self._hosts.items()
        named = (number for number, each in hosts if not name or short_name(each.name) == short)
        return [number for number in named if not (faulty and number in self._healthy)]

    def expired(self, now: float) -> str | None:
        """The id of a healthy host that is too long gone, or one too many."""
        number, since = next(iter(self._healthy.items()), (None, now))
        return number if len(self._healthy) > RECENT_HOSTS or now >= since + REMEMBER_SECONDS else None
