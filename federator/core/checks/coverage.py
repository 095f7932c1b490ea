"""The checks that cannot run on a host's devices, for want of a reading, and what would let them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from federator.config.fleet import FleetConfig
from federator.config.profile import Profile
from federator.core.checks.engine import Rule
from federator.core.readings.table import NO_DEVICE, Place, Table
from federator.core.state.host import Host
from federator.formats.readings import DEVICE_FACTS
from federator.model.views import Blind
from federator.profiles.extraction import PROFILING

_NETWORK = "infiniband"  # the kind of link that a host's own exporter shows
_BESIDE = "scrape node_exporter and the BMC's exporter, under the same `host` label"


class _Scope(NamedTuple):
    """Which of a host's readings have a value in one block. Like hosts give equal ones."""

    name: str
    columns: tuple[str, ...]
    places: tuple[Place, ...]
    known: bytes
    listed: bytes  # the page has the field, perhaps with a blank

    def sets(self, flags: bytes) -> Iterator[tuple[Place, frozenset[str]]]:
        width = len(self.columns)
        for number, place in enumerate(self.places):
            row = flags[number * width : (number + 1) * width]
            yield place, frozenset(name for name, flag in zip(self.columns, row, strict=True) if flag)


class _Need(NamedTuple):
    scope: str
    readings: tuple[str, ...]


class Coverage:
    def __init__(self, config: FleetConfig, table: Table, rules: Sequence[Rule]) -> None:
        self._table = table
        self._companions = tuple(each for each in config.profiles if each.accompanies)
        self._needs: dict[str, list[_Need]] = {name: [] for name in config.checks}
        for rule in rules:
            self._needs[rule.name].append(_Need(rule.scope, tuple(n for n in rule.readings if n not in DEVICE_FACTS)))
        for name, check in config.checks.items():
            self._needs[name] += [_Need(config.readings[each].scope, (each,)) for each in check.needs]
        self._blind = lru_cache(maxsize=256)(self._work_out)

    def of(self, host: Host) -> tuple[Blind, ...]:
        scopes = []
        for name, rows in host.rows.rows.items():
            block = self._table.blocks[name]
            known, listed = ~np.isnan(block.values[rows]), block.origins[rows] > 0
            scopes.append(_Scope(name, tuple(block.columns), host.rows.places[name], known.tobytes(), listed.tobytes()))
        ranked = sorted((each for each in host.sources if each.status == "good"), key=lambda each: each.rank)
        profiles = tuple(dict.fromkeys(each.bound.profile for each in ranked if each.bound))
        present = [each for each in host.cards.values() if each.is_present]
        groups = {id(each.tunings): each.tunings for each in present}
        off = {
            key: frozenset(name for name, each in group.items() if not each.enabled) for key, group in groups.items()
        }
        return self._blind(profiles, tuple(scopes), tuple((d.record.number, off[id(d.tunings)]) for d in present))

    def _work_out(
        self, profiles: tuple[Profile, ...], scopes: tuple[_Scope, ...], devices: tuple[tuple[int, frozenset[str]], ...]
    ) -> tuple[Blind, ...]:
        """`devices` are those that are present, each with the checks that are turned off for it."""
        known: dict[tuple[str, int], list[tuple[str, frozenset[str]]]] = {}
        for scope in scopes:
            # Some exporters show a link's count as a blank until its first error.
            for place, names in scope.sets(scope.listed if scope.name == "link" else scope.known):
                known.setdefault((scope.name, place.number), []).append((place.part, names))
        listed = {at.number: names for each in scopes if each.name == "device" for at, names in each.sets(each.listed)}
        own = [each for each in profiles if not each.accompanies]
        counts: Counter[tuple[str, str, str]] = Counter()
        for check, needs in self._needs.items():
            for number in (number for number, off in devices if needs and check not in off):
                for link, remedy in _gaps(check, needs, own, known, number, listed[number]):
                    counts[check, link, remedy or _BESIDE * (needs[0].scope == "component")] += 1
                if _sees_network(needs, self._companions) and not _sees_network(needs, profiles):
                    counts[check, _NETWORK, "scrape node_exporter on the host, under the same `host` label"] += 1
        return tuple(Blind(*key, count) for key, count in counts.items())


def _sees_network(needs: Sequence[_Need], profiles: Sequence[Profile]) -> bool:
    return any(need.scope == "link" and each.accompanies and _maps(each, need) for need in needs for each in profiles)


def _maps(profile: Profile, need: _Need) -> bool:
    return all(name in profile.readings for name in need.readings)


def _gaps(
    check: str,
    needs: Sequence[_Need],
    profiles: Sequence[Profile],
    known: dict[tuple[str, int], list[tuple[str, frozenset[str]]]],
    number: int,
    listed: frozenset[str],
) -> Iterator[tuple[str, str]]:
    """For one device, each kind of link on which the check is blind, or "" for the whole device, with the remedy."""
    if check == "error_code" and any(
        each.has_error_codes and each.error_codes.absent_when_healthy for each in profiles
    ):
        return
    sighted = [
        (need.scope, part)
        for need in needs
        for owner in ((number,) if need.scope in ("device", "link") else (number, NO_DEVICE))
        for part, names in known.get((need.scope, owner), ())
        if names.issuperset(need.readings)
    ]
    kinds = {
        source.link_kind: (profile, need.readings[0])
        for profile in reversed(profiles)
        for need in reversed(needs)
        if need.scope == "link" and _maps(profile, need)
        for source in profile.readings[need.readings[0]]
    }
    for kind, (profile, name) in kinds.items():
        if kind and not any(scope == "link" and part.startswith(kind) for scope, part in sighted):
            yield kind, _remedy(profile, name)
    if sighted or any(kinds):
        return
    have = known["device", number][0][1]
    for profile in profiles:
        for need in sorted(needs, key=lambda each: len(each.readings)):  # the least that would do
            if _maps(profile, need):
                missing = [name for name in need.readings if name not in have]
                off = profile.profiling_off and any(name in PROFILING and name in listed for name in missing)
                yield "", f"profiling is off: {profile.profiling_off}" if off else _remedy(profile, missing[-1])
                return
    yield "", ""


def _remedy(profile: Profile, name: str) -> str:
    return profile.enable.get(name, f"the exporter sends no {name.replace('_', ' ')} reading")
