"""Whether a card that has its sensors on the page is dead all the same.

A card that has fallen off the bus goes on showing its last temperature, power, clock and utilisation. What leaves the
page are its *vitals*, such as memory use and energy. Steady readings alone prove nothing, since an idle card's hardly
move. Missing vitals alone prove nothing, since the exporter's list of fields may have changed.
"""

from collections.abc import Set

import numpy as np

from federator.config.profile import Profile
from federator.core.inventory.sensors import PHYSICAL
from federator.core.readings.table import Block
from federator.core.state.host import Card, Frozen, Host
from federator.formats.verdicts import needs_repair
from federator.model.inputs import UNPROVEN
from federator.model.records import shared

# How long the readings must stand still. An exporter repeats its page for its collection interval, usually 30 s.
_BESIDE_LIVE_SIBLINGS = 60.0
_WITH_ALL_SIBLINGS = 300.0
_SENSORS_OF_A_FULL_PAGE = 3
_MOVES_OF_THE_LIVING = 3
_VITALS_MISSING = 2  # with no code. Some exporters give memory use only for a card that a pod holds.


def find_frozen(host: Host, block: Block) -> None:
    """Mark the cards that may be dead, and take their stale readings out of the table."""
    shown = {card: card.source.bound.profile for card in host.cards.values() if card.source and card.source.bound}
    vitals = {card: frozenset(_values(block, card, each.when_dead.vanish)) for card, each in shown.items()}
    by_model: dict[str, frozenset[str]] = {}
    for card, own in vitals.items():
        by_model[card.record.identity.model] = by_model.get(card.record.identity.model, own) | own
    for card, profile in shown.items():
        if card.has_no_sensors:
            card.frozen = None
            continue
        siblings = by_model[card.record.identity.model]
        card.frozen = None if vitals[card] else _suspect(card, profile, block, siblings)
        if bool(card.frozen) != card.record.suspect:
            card.update(suspect=bool(card.frozen))
        if card.frozen:
            block.values[card.row, [block.columns[name] for name in card.frozen.readings]] = np.nan
            continue
        card.lives_without_vitals &= not vitals[card]
        if vitals[card] != card.record.vitals:
            card.update(vitals=shared(vitals[card]))


def _values(block: Block, card: Card, names: frozenset[str]) -> dict[str, float]:
    return {name: value for name in names if (value := block.get(name, card.row)) is not None}


def _suspect(card: Card, profile: Profile, block: Block, siblings: frozenset[str]) -> Frozen | None:
    """Judge a card that has no vitals. Returns None if it is alive, or if nothing says otherwise."""
    record, source, stale = card.record, card.source, _values(block, card, profile.when_dead.stale)
    assert source is not None
    moves = card.frozen.moves if card.frozen else 0
    if card.frozen and any(stale.get(name, value) != value for name, value in card.frozen.readings.items()):
        moves, card.absent_since = moves + 1, None
        # Against other evidence one change is no sign of life, since a dying card's readings may stop one by one.
        card.lives_without_vitals = moves >= (_MOVES_OF_THE_LIVING if siblings or record.lost_since else 1)
    if card.lives_without_vitals or not stale or source.silence is UNPROVEN:
        return None
    wait = _wait(card, profile, stale.keys(), siblings, block.get("error_code", card.row) or 0)
    return None if wait is None else Frozen(stale, wait, moves)


def _wait(card: Card, profile: Profile, sensors: Set[str], siblings: frozenset[str], code: float) -> float | None:
    """For how long the readings of a card with no vitals must stand still. None if that would prove nothing."""
    record, source, entry = card.record, card.source, profile.error_codes.entry(int(code))
    assert source is not None
    had = record.vitals or frozenset()
    if entry and entry.severity == "critical" and needs_repair(entry.action):
        # With no vitals ever seen, a full page that lacks them all beside a new code that says "gone" is enough.
        is_new = code != record.error_code
        is_full = (record.vitals is None or is_new) and len(sensors) >= _SENSORS_OF_A_FULL_PAGE
        if siblings or (had and is_new) or (entry.gone and (had or is_full)):
            return 0
    if source.filtered and not had:  # sample rules may be what hides this card's vitals
        siblings = frozenset()
    if record.suspect or (record.lost_since is not None and (had or siblings)):
        return _BESIDE_LIVE_SIBLINGS if siblings else _WITH_ALL_SIBLINGS
    if not record.sensors & PHYSICAL <= sensors:  # a page with holes in it, and not the way in which cards die
        return None
    if siblings:
        is_typical = profile.when_dead.observed and record.sensors & profile.when_dead.stale <= sensors
        return _BESIDE_LIVE_SIBLINGS if is_typical or len(had | siblings) >= _VITALS_MISSING else None
    # All cards at once is also what a new list of fields looks like. That does not stop the readings from moving.
    has_stopped = (source.was_moving or not source.heard[0]) and not source.silence and "power" in sensors
    return _WITH_ALL_SIBLINGS if has_stopped and len(had) >= _VITALS_MISSING else None
