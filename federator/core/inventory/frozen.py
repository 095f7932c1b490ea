"""Whether a card that has its sensors on the page is dead all the same.

A card that has fallen off the bus goes on showing its last temperature, power, clock and utilisation. What leaves the
page are its *vitals*, such as memory use and energy. Steady readings alone prove nothing, since an idle card's hardly
move. Missing vitals alone prove nothing, since the exporter's list of fields may have changed.
"""

import numpy as np

from federator.config.error_codes import CodeVerdict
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
        card.frozen = None if vitals[card] else _suspect(host, card, profile, block, siblings)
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


def _suspect(host: Host, card: Card, profile: Profile, block: Block, siblings: frozenset[str]) -> Frozen | None:
    """Judge a card that has no vitals. Returns None if it is alive, or if nothing says otherwise."""
    record, source, stale = card.record, card.source, _values(block, card, profile.when_dead.stale)
    assert source is not None
    if card.frozen and any(stale.get(name, value) != value for name, value in card.frozen.readings.items()):
        card.lives_without_vitals = True
    keeps_its_sensors = stale and record.sensors & PHYSICAL <= stale.keys()
    if card.lives_without_vitals or not keeps_its_sensors or source.silence is UNPROVEN:
        return None
    had, code = record.vitals or frozenset(), _hardware_code(card, profile, block)
    # With no past to go by, a full page that lacks all vitals beside a code that says "gone" is enough.
    is_gone = code and code.gone and record.vitals is None and len(stale) >= _SENSORS_OF_A_FULL_PAGE
    if is_gone or (code and (had or siblings)):
        return Frozen(stale, 0)
    if source.filtered and not had:  # sample rules may be what hides this card's vitals
        siblings = frozenset()
    if record.suspect or (record.lost_since is not None and (had or siblings)):
        return Frozen(stale, _BESIDE_LIVE_SIBLINGS if siblings else _WITH_ALL_SIBLINGS)
    if siblings and (len(had | siblings) >= _VITALS_MISSING or (had and profile.when_dead.observed)):
        return Frozen(stale, _BESIDE_LIVE_SIBLINGS)
    # All cards at once is also what a new list of fields looks like. That does not stop the readings from moving.
    has_stopped = source.was_moving and not source.silence and "power" in stale
    return Frozen(stale, _WITH_ALL_SIBLINGS) if has_stopped and len(had) >= _VITALS_MISSING else None


def _hardware_code(card: Card, profile: Profile, block: Block) -> CodeVerdict | None:
    code = profile.error_codes.entry(int(block.get("error_code", card.row) or 0))
    return code if code and code.severity == "critical" and needs_repair(code.action) else None
