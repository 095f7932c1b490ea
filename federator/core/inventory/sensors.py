"""Whether a card that a page lists is alive. Some rows, such as its last error code, outlast a card that has died."""

from collections.abc import Collection

from federator.core.readings.table import Block
from federator.core.state.host import Card, Host
from federator.model.inputs import UNPROVEN
from federator.model.records import shared

PHYSICAL = frozenset({"temperature", "power"})  # a virtual GPU has neither
SENSORS = PHYSICAL | {"clock", "utilization", "memory_used"}


def find_dead_sensors(host: Host, block: Block) -> None:
    """Mark the cards that have no live sensor, and remember which sensors the others have."""
    names = [name for name in SENSORS if name in block.columns]
    cells = host.rows.rows["device"][:, None], [block.columns[name] for name in names]
    live: dict[Card, frozenset[str]] = {}
    blank: dict[Card, frozenset[str]] = {}
    if names:
        rows = zip(host.cards.values(), block.values[cells].tolist(), block.origins[cells].tolist(), strict=True)
        for card, values, origins in rows:
            live[card] = frozenset(name for name, value in zip(names, values, strict=True) if value == value)
            blank[card] = frozenset(name for name, origin in zip(names, origins, strict=True) if origin) - live[card]
    by_model: dict[str, frozenset[str]] = {}
    for card, own in live.items():
        model = card.record.identity.model
        by_model[model] = by_model.get(model, frozenset()) | own
    for card in host.cards.values():
        record, source, own = card.record, card.source, live.get(card, frozenset())
        card.blanked = bool(blank.get(card))
        if source is None or source.silence is UNPROVEN:  # a pushing host's collectors run apart
            card.has_no_sensors = False
            continue
        model = record.identity.model
        siblings = by_model.get(model, frozenset()) if model else frozenset().union(*by_model.values())
        if source.filtered and not card.blanked:  # sample rules may be what hides this card's sensors
            siblings = siblings if record.sensors else frozenset()
        card.has_no_sensors = _is_dead(own, siblings, record.sensors, blank.get(card, frozenset()))
        # A field that is turned off for every card is forgotten, so that it cannot count as one that has died.
        remembered = (
            record.sensors if card.has_no_sensors else own | (record.sensors & (siblings | blank.get(card, set())))
        )
        if remembered != record.sensors:
            card.update(sensors=shared(remembered))


def _is_dead(live: frozenset[str], siblings: frozenset[str], had: frozenset[str], blank: Collection[str]) -> bool:
    """`siblings` are the sensors that its host's cards of the same model have now."""
    if live & PHYSICAL:
        return False
    if live:  # a dead card can go on reporting that it is idle
        return siblings | (had & frozenset(blank)) >= PHYSICAL
    # With no living sibling, the loss of a single field may be no more than a changed list of fields.
    # Nor does one field of a sibling, such as a clock, show that this card should have it too.
    expected = len(siblings) > 1 or bool(siblings & (had | PHYSICAL))
    return expected or len(had) > 1 or bool(had.intersection(blank))
