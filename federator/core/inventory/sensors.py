"""Whether a card that a page lists is alive. Some rows, such as its last error code, outlast a card that has died."""

from collections.abc import Collection

from federator.core.findings.journal import Journal
from federator.core.inventory.host import Device, Host
from federator.core.inventory.records import shared
from federator.core.readings.table import Block
from federator.model.inputs import UNPROVEN

_PHYSICAL = frozenset({"temperature", "power"})  # a virtual GPU has neither
SENSORS = _PHYSICAL | {"clock", "utilization", "memory_used"}


def find_dark_devices(host: Host, block: Block, journal: Journal) -> None:
    names = [name for name in SENSORS if name in block.columns]
    cells = host.rows.rows["device"][:, None], [block.columns[name] for name in names]
    live: dict[Device, frozenset[str]] = {}
    blank: dict[Device, frozenset[str]] = {}
    if names:
        rows = zip(host.devices.values(), block.values[cells].tolist(), block.origins[cells].tolist(), strict=True)
        for device, values, origins in rows:
            live[device] = frozenset(name for name, value in zip(names, values, strict=True) if value == value)
            blank[device] = (
                frozenset(name for name, origin in zip(names, origins, strict=True) if origin) - live[device]
            )
    by_model: dict[str, frozenset[str]] = {}
    for device, own in live.items():
        model = device.record.identity.model
        by_model[model] = by_model.get(model, frozenset()) | own
    for device in host.devices.values():
        record, source, own = device.record, device.source, live.get(device, frozenset())
        device.blanked = bool(blank.get(device))
        if source is None or source.silence is UNPROVEN:  # a pushing host's collectors run apart
            device.dark = False
            continue
        model = record.identity.model
        siblings = by_model.get(model, frozenset()) if model else frozenset().union(*by_model.values())
        if source.filtered and not device.blanked:  # sample rules may be what hides this card's sensors
            siblings = siblings if record.sensors else frozenset()
        device.dark = _is_dark(own, siblings, record.sensors, blank.get(device, frozenset()))
        # A field that is turned off for every card is forgotten, so that it cannot count as one that has died.
        remembered = record.sensors if device.dark else own | (record.sensors & (siblings | blank.get(device, set())))
        if remembered != record.sensors:
            record.sensors = shared(remembered)
            journal.host_changed(host.record)


def _is_dark(live: frozenset[str], siblings: frozenset[str], had: frozenset[str], blank: Collection[str]) -> bool:
    """`siblings` are the sensors that its host's cards of the same model have now."""
    if live & _PHYSICAL:
        return False
    if live:  # a dead card can go on reporting that it is idle
        return siblings | (had & frozenset(blank)) >= _PHYSICAL
    # With no living sibling, the loss of a single field may be no more than a changed list of fields.
    # Nor does one field of a sibling, such as a clock, show that this card should have it too.
    expected = len(siblings) > 1 or bool(siblings & (had | _PHYSICAL))
    return expected or len(had) > 1 or bool(had.intersection(blank))
