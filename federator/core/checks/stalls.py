"""Find jobs that have hung.

A card that waits in a collective spins: it shows full use, at a steady power that is little more than idle. A light
job looks the same, so one of two things must tell them apart. Either the cards drew far more earlier in the job, or
all but one of them wait, and that one is idle with as much of the job's memory on it as they have.

Cards that no job is known to hold are taken for one job in each host.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from federator.config.fleet import FleetConfig
from federator.core.checks.figures import Figures, Flags
from federator.core.checks.peers import Groups, group_key
from federator.core.checks.results import NewBaselines
from federator.core.checks.tuning import Tunings
from federator.core.readings.filling import READ_AT
from federator.core.readings.table import Block
from federator.core.state.host import Condition, Host
from federator.model.findings import STALLED, FindingKey
from federator.profiles.extraction import Floats

_SEEN = "stall seen"  # in the table's state: a time since which a row has had a new page. Old readings prove no stall.
_SETTLING_SECONDS = 45.0  # until then, a new job's readings may be those of the job before
_AVERAGED_SECONDS = 120.0  # so that a spike at a light job's start is not taken for its work
_STEADY = 0.15
_MEMORY_KEPT = 0.75  # with less of its highest, the card has a new process
_NEAR_IDLE = 2.0  # times the odd card's power
_LEAST_MEMORY = 4 * 2**30  # of a job that is judged by its odd card alone; a mere context takes less
_RESUMING_SECONDS = 600.0
_WAITING_FOR_ONE = 3  # the fewest cards that make one odd


class Stall(NamedTuple):
    host: Host
    condition: Condition


class _Cards(NamedTuple):
    """By row."""

    groups: Groups
    power: Floats
    memory: Floats
    busy: Flags
    idle: Flags
    members: Flags  # those that take part in their group


class Stalls:
    def __init__(self, config: FleetConfig, block: Block, tunings: Tunings, hosts: Iterable[Host]) -> None:
        self._config, self._check, self._block, self._tunings = config, config.checks[STALLED], block, tunings
        self._looked_at, self._began = -np.inf, np.inf
        # The readings' past does not outlast a restart or a reload, so an open finding stands in for it.
        self._resumed = [
            Stall(host, Condition(key, each.since, each.evidence, baseline=each.baseline, spread=each.spread))
            for host in hosts
            for key, each in host.findings.items()
            if key.kind == STALLED and each.is_open
        ]

    @property
    def resumed(self) -> Sequence[Stall]:
        """The stalls that were open at the start."""
        return self._resumed

    def find(self, now: float) -> list[Stall]:
        """Look at the whole fleet. Each stall is on the odd card out, or else on the job's first card."""
        block, self._began = self._block, min(self._began, now)
        self._resumed = self._resumed if now < self._began + _RESUMING_SECONDS else []
        if not {"utilization", "power"} <= block.columns.keys():
            return list(self._resumed)
        figures = Figures(block, None, self._tunings, NewBaselines())
        cards = self._cards(figures)
        read_at, read_before = block.state(READ_AT), block.state("stall read at")
        block.state(_SEEN)[read_at != read_before], read_before[:] = max(self._looked_at, self._began), read_at
        peak = self._working_power(cards, now)
        resumed = [(each, self._rows_of(each, cards)) for each in self._resumed]
        for each, own in resumed:
            peak[own] = np.fmax(peak[own], each.condition.baseline or 0)
        has_dropped = cards.power <= figures.bound(STALLED, self._check, "power_below") * peak
        quiet, since, level = _quiet(cards, has_dropped), block.state("quiet since"), block.state("quiet power")
        afresh = quiet & (np.isnan(since) | (cards.busy & ~(np.abs(cards.power - level) <= _STEADY * level)))
        since[afresh], level[afresh] = now, cards.power[afresh]
        since[~quiet & ~np.isnan(cards.power)] = np.nan  # a failed scrape starts no new wait
        for each, own in resumed:
            since[own & quiet] = each.condition.since
        self._resumed = [each for each, own in resumed if quiet[own].all()]
        by_group: dict[int, list[int]] = {}
        for row in np.flatnonzero(quiet).tolist():
            by_group.setdefault(cards.groups[row], []).append(row)
        found = [each for rows in by_group.values() for each in self._stall(np.array(rows), cards, peak)]
        return found + [each for each, own in resumed if not own.any()]

    def _rows_of(self, stall: Stall, cards: _Cards) -> Flags:
        """The cards of its job, or none while its own card has not been read."""
        card = stall.host.cards.get(stall.condition.key.card)
        if not card or np.isnan(cards.power[card.row]) or not cards.groups[card.row]:
            return np.zeros(len(cards.groups), bool)
        return np.asarray((cards.groups == cards.groups[card.row]) & ~np.isnan(cards.power))

    def _cards(self, figures: Figures) -> _Cards:
        use, power, memory = map(figures.reading, ("utilization", "power", "memory_used"))
        jobs, hosts = (self._block.state(group_key(each), 0, np.int64) for each in ("job", "host"))
        busy, limits = use >= figures.bound(STALLED, self._check, "utilization_above"), self._config.idle
        idle = use < limits.utilization_below
        is_held = (jobs != 0) | ~idle | (memory >= limits.memory_below)
        members = is_held & (hosts != 0) & ~np.isnan(use + power)
        return _Cards(np.where(jobs != 0, jobs, hosts), power, memory, busy, idle, members)

    def _working_power(self, cards: _Cards, now: float) -> Floats:
        """The highest power that each card has kept up under its present job."""
        state, elapsed, self._looked_at = self._block.state, now - self._looked_at, now
        group, began = state("stall group", 0, np.int64), state("job began", -np.inf)
        mean, peak, most = state("mean power"), state("working power"), state("most memory")
        is_released = ~cards.members & ~np.isnan(cards.power)
        anew = ((cards.groups != group) & (group != 0)) | (cards.memory < _MEMORY_KEPT * most) | is_released
        group[:], began[anew], mean[anew], peak[anew], most[anew] = cards.groups, now, np.nan, np.nan, np.nan
        np.fmax(most, cards.memory, out=most)
        at = (now >= began + _SETTLING_SECONDS) & cards.members
        moved = cards.power + (mean - cards.power) * np.exp(-elapsed / _AVERAGED_SECONDS)
        mean[at] = np.where(np.isnan(mean), cards.power, moved)[at]
        np.fmax(peak, mean, out=peak)
        return peak

    def _stall(self, rows: NDArray[np.intp], cards: _Cards, peak: Floats) -> Iterator[Stall]:
        block, waiting, idle = self._block, rows[cards.busy[rows]], rows[cards.idle[rows]]
        first = int(idle[0] if len(idle) == 1 else rows[0])
        host: Host = block.owners[first]
        card, since = host.known[block.places[first].number], float(block.state("quiet since")[rows].max())
        tuning = host.tuning(key := FindingKey(STALLED, card.record.id))
        wait = (self._check.for_ or 0) if tuning.wait is None else tuning.wait
        if block.state(_SEEN)[rows].min() < since + wait or not tuning.enabled:
            return
        power, before = cards.power[waiting].mean(), peak[waiting].mean()
        evidence = f"{len(waiting)} of {len(rows)} devices show full use at about {power:.0f} W"
        evidence += f", where they drew {before:.0f} W" if before > _NEAR_IDLE * power else ""
        summary = None
        if len(idle) == 1:
            evidence += f"; {host.record.key.name} device {card.identity.device} is idle, so they probably wait for it"
            summary = "is the odd one out in a job that has stalled"
        yield Stall(
            host, Condition(key, since, evidence, wait, summary=summary, spread=len(rows), baseline=float(before))
        )


def _quiet(cards: _Cards, has_dropped: Flags) -> Flags:
    """The cards of the groups in which at least half wait, and the others are idle."""
    quiet = np.zeros(len(cards.groups), bool)
    rows = np.flatnonzero(cards.members)
    _, group = np.unique(cards.groups[rows], return_inverse=True)
    power, memory, busy, idle = cards.power[rows], cards.memory[rows], cards.busy[rows], cards.idle[rows]

    def total(values: Floats | Flags) -> Floats:
        return np.bincount(group, values).astype(float)[group]

    size, waiting, resting = total(busy | ~busy), total(busy), total(idle)
    of_idle, of_busy = total(np.where(idle, memory, 0)) * waiting, total(np.where(busy, memory, 0))
    is_alike = (of_busy >= _LEAST_MEMORY * waiting) & (of_idle >= of_busy / 2) & (of_idle <= of_busy * 2)
    has_odd_one = (resting == 1) & (waiting >= _WAITING_FOR_ONE) & is_alike
    is_low = has_dropped[rows] | (has_odd_one & (power <= _NEAR_IDLE * total(power * idle)))
    quiet[rows] = (total(idle | (busy & is_low)) == size) & (waiting >= resting) & (size > 1)
    return quiet
