"""Find jobs that have hung.

A card that waits in a collective spins: it shows full use, at a steady power that is little more than idle. A light
job looks the same, so one of two things must tell them apart. Either the cards drew far more earlier in the job, or
all but one of them wait, and that one is idle with the job's memory still on it.

Cards that no job is known to hold are taken for one job in each host.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from federator.config.fleet import FleetConfig
from federator.core.checks.figures import Figures, Flags
from federator.core.checks.peers import Groups, group_key
from federator.core.checks.results import NewBaselines
from federator.core.checks.tuning import Tunings
from federator.core.readings.table import Block
from federator.core.state.host import Condition, Host
from federator.model.findings import STALLED, FindingKey
from federator.profiles.extraction import Floats

STALLED_SINCE = "stalled since"  # in the table's state
_SETTLING_SECONDS = 45.0  # until then, a new job's readings may be those of the job before
_AVERAGED_SECONDS = 120.0  # so that a spike at a light job's start is not taken for its work
_STEADY = 0.15
_MEMORY_KEPT = 0.75  # with less of its highest, the card has a new process
_NEAR_IDLE = 2.0  # times the odd card's power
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
    def __init__(self, config: FleetConfig, block: Block, tunings: Tunings) -> None:
        self._config, self._check, self._block, self._tunings = config, config.checks[STALLED], block, tunings
        self._looked_at = -np.inf

    def find(self, now: float) -> list[Stall]:
        """Look at the whole fleet. Each stall is on the odd card out, or else on the job's first card."""
        block = self._block
        if not {"utilization", "power"} <= block.columns.keys():
            return []
        figures = Figures(block, np.arange(len(block.values), dtype=np.int32), self._tunings, NewBaselines())
        cards = self._cards(figures)
        peak = self._working_power(cards, now)
        has_dropped = cards.power <= figures.bound(STALLED, self._check, "power_below") * peak
        quiet, since, level = _quiet(cards, has_dropped), block.state("quiet since"), block.state("quiet power")
        afresh = quiet & (np.isnan(since) | (cards.busy & ~(np.abs(cards.power - level) <= _STEADY * level)))
        since[afresh], level[afresh] = now, cards.power[afresh]
        since[~quiet & ~np.isnan(cards.power)] = np.nan  # a failed scrape starts no new wait
        block.state(STALLED_SINCE)[:] = np.nan
        by_group: dict[int, list[int]] = {}
        for row in np.flatnonzero(quiet).tolist():
            by_group.setdefault(cards.groups[row], []).append(row)
        return [each for rows in by_group.values() for each in self._stall(np.array(rows), cards, peak, now)]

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

    def _stall(self, rows: NDArray[np.intp], cards: _Cards, peak: Floats, now: float) -> Iterator[Stall]:
        block, waiting, idle = self._block, rows[cards.busy[rows]], rows[cards.idle[rows]]
        first = int(idle[0] if len(idle) == 1 else rows[0])
        host: Host = block.owners[first]
        card, since = host.known[block.places[first].number], float(block.state("quiet since")[rows].max())
        tuning = host.tuning(key := FindingKey(STALLED, card.record.id))
        wait = (self._check.for_ or 0) if tuning.wait is None else tuning.wait
        if now < since + wait or not tuning.enabled:
            return
        block.state(STALLED_SINCE)[waiting] = since
        power, before = cards.power[waiting].mean(), peak[waiting].mean()
        evidence = f"{len(waiting)} of {len(rows)} devices show full use at about {power:.0f} W"
        evidence += f", where they drew {before:.0f} W" if before > _NEAR_IDLE * power else ""
        summary = None
        if len(idle) == 1:
            evidence += f"; {host.record.key.name} device {card.identity.device} is idle, so they probably wait for it"
            summary = "is the odd one out in a job that has stalled"
        yield Stall(host, Condition(key, since, evidence, wait, summary=summary, spread=len(rows)))


def _quiet(cards: _Cards, has_dropped: Flags) -> Flags:
    """The cards of the groups in which at least half wait, and the others are idle."""
    quiet = np.zeros(len(cards.groups), bool)
    rows = np.flatnonzero(cards.members)
    _, group = np.unique(cards.groups[rows], return_inverse=True)
    power, memory, busy, idle = cards.power[rows], cards.memory[rows], cards.busy[rows], cards.idle[rows]

    def total(values: Floats | Flags) -> Floats:
        return np.bincount(group, values).astype(float)[group]

    size, waiting, resting = total(busy | ~busy), total(busy), total(idle)
    lacks_memory = total(np.where(idle, memory, 0)) * waiting < total(np.where(busy, memory, 0)) / 2
    has_odd_one = (resting == 1) & (waiting >= _WAITING_FOR_ONE) & ~lacks_memory
    is_low = has_dropped[rows] | (has_odd_one & (power <= _NEAR_IDLE * total(power * idle)))
    quiet[rows] = (total(idle | (busy & is_low)) == size) & (waiting >= resting) & (size > 1)
    return quiet
