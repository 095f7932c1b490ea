"""Look for the signs that a card was reset, or that its host was rebooted."""

from collections.abc import Mapping

import numpy as np

from federator.core.checks.figures import Figures
from federator.core.checks.results import ResetSigns
from federator.core.readings.table import Block, Table
from federator.core.state.host import Card, Host
from federator.model.records import BaselineKey

ENERGY, VOLATILE = "energy", "ecc_uncorrectable_volatile"
BOOT_DRIFT_SECONDS = 60.0  # a host works its boot time out from its clock, which time servers move
_LAG_JOULES = 200_000.0  # two exporters read one counter at different moments: two minutes of the hungriest card
_LAST_ENERGY = "last energy"


def find_resets(figures: Mapping[str, Figures], table: Table) -> ResetSigns:
    devices, hosts, signs = figures["device"], figures["host"], ResetSigns()
    block = devices.block
    for row, booted in hosts.changed("boot_time", "resets"):
        known = (host := hosts.block.owners[row]).record.boot_time
        if booted is not None and (known is None or booted > known + BOOT_DRIFT_SECONDS):
            signs.boot_times.append((host, booted))
    signs.falls = [(*_card(block, row), ENERGY, before) for row, before in _energy_falls(devices)]
    for row, count in devices.changed(VOLATILE, "resets"):
        (host, card), origin = _card(block, row), table.origin(block, VOLATILE, row)
        key = BaselineKey("", "", VOLATILE, origin.signature if origin else "")
        if count is not None and count < (before := dict(card.record.baselines).get(key, 0)):
            signs.falls.append((host, card, VOLATILE, before))
    return signs


def last_energy(block: Block, row: int) -> float | None:
    """The card's latest energy, which a dead card no longer shows."""
    energy = float(block.state(_LAST_ENERGY)[row])
    return energy if energy > 0 else None


def _energy_falls(figures: Figures) -> list[tuple[int, float]]:
    """The rows whose energy has fallen, each with a value that it must now stay under."""
    if not figures.has(ENERGY):
        return []
    block, energy = figures.block, figures.reading(ENERGY)
    last = block.state(_LAST_ENERGY)
    before, known = last[figures.rows], energy >= 0
    for at in (known & ~(before >= 0)).nonzero()[0].tolist():
        before[at] = _card(block, int(figures.rows[at]))[1].record.energy or 0
    last[figures.rows[known]] = energy[known]
    fallen = energy < np.maximum(before / 2, before - _LAG_JOULES)
    return list(zip(figures.rows[fallen].tolist(), before[fallen].tolist(), strict=True))


def _card(block: Block, row: int) -> tuple[Host, Card]:
    host: Host = block.owners[row]
    return host, host.known[block.places[row].number]
