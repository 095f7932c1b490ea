"""Look for the signs that a card was reset, or that its host was rebooted."""

from collections.abc import Mapping

from federator.core.checks.figures import Figures
from federator.core.checks.results import ResetSigns
from federator.core.readings.table import Block, Table
from federator.core.state.host import Card, Host
from federator.model.records import BaselineKey

VOLATILE = "ecc_uncorrectable_volatile"
_CLOCK_DRIFT_SECONDS = 60.0  # a host works its boot time out from its clock, which time servers move
_LAST_ENERGY = "last energy"


def find_resets(figures: Mapping[str, Figures], table: Table) -> ResetSigns:
    devices, hosts, signs = figures["device"], figures["host"], ResetSigns()
    block = devices.block
    for row, booted in hosts.changed("boot_time", "resets"):
        known = (host := hosts.block.owners[row]).record.boot_time
        if booted is not None and (known is None or booted > known + _CLOCK_DRIFT_SECONDS):
            signs.boot_times.append((host, booted))
    signs.energy_falls = [_card(block, row) for row in _energy_falls(devices)]
    for row, count in devices.changed(VOLATILE, "resets"):
        (host, card), origin = _card(block, row), table.origin(block, VOLATILE, row)
        key = BaselineKey("", "", VOLATILE, origin.signature if origin else "")
        if count is not None and count < dict(card.record.baselines).get(key, 0):
            signs.restarts.append((host, card))
    for row, action in devices.changed("recovery_action", "resets"):
        host, card = _card(block, row)
        if action is not None and bool(action) != card.record.asked_for_reset:
            signs.requests.append((host, card, bool(action)))
    return signs


def _energy_falls(figures: Figures) -> list[int]:
    """The rows whose energy has fallen steeply. Two exporters read one counter at different moments."""
    if not figures.has("energy"):
        return []
    block, energy = figures.block, figures.reading("energy")
    last = block.state(_LAST_ENERGY)
    before, known = last[figures.rows], energy >= 0
    for at in (known & ~(before >= 0)).nonzero()[0].tolist():
        before[at] = _card(block, int(figures.rows[at]))[1].record.energy or 0
    last[figures.rows[known]] = energy[known]
    rows: list[int] = figures.rows[energy < before / 2].tolist()
    return rows


def _card(block: Block, row: int) -> tuple[Host, Card]:
    host: Host = block.owners[row]
    return host, host.known[block.places[row].number]
