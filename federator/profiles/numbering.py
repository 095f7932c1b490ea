"""Which device's index a row belongs under, for exporters that do not put that index on every row."""

from collections.abc import Sequence

from federator.config.profile import DeviceLabels
from federator.formats.labels import Labels
from federator.profiles.devices import Index, index_order, real
from federator.profiles.rows import first


def numbering(
    names: DeviceLabels, found: Sequence[Labels], others: Sequence[Labels], every: Sequence[Labels]
) -> tuple[Index, str]:
    """`found` prove the devices, and `others` are the rows of `renumbered`.

    The text is a warning that `others` cannot be placed, or is empty.
    """
    if names.join:
        return _joined(names, found), ""
    if names.core:
        return _by_core(names, found, every), ""
    aliases, doubt = (_cards(names, found), "") if names.card else _in_order(names, found, others)

    def index(labels: Labels) -> str:
        own = first(labels, names.index)
        return aliases.get(own, own)

    return index, doubt


def _joined(names: DeviceLabels, found: Sequence[Labels]) -> Index:
    """Rows that share the join label are one device, and the best index label among them numbers it."""
    best: dict[str, tuple[str, set[str]]] = {}  # for each value of the join label, an index label and its values
    for name in names.index:
        for labels in found:
            if value := first(labels, (name,)):
                label, values = best.setdefault(first(labels, names.join), (name, set()))
                values.update([value] if label == name else [])

    def index(labels: Labels) -> str:
        label, values = best.get(first(labels, names.join), ("", set()))
        # Virtual cards can all show one UUID. Then only a row with an index of its own can be placed.
        return next(iter(values)) if len(values) == 1 else first(labels, (label,))

    return index


def _by_core(names: DeviceLabels, found: Sequence[Labels], every: Sequence[Labels]) -> Index:
    """Cores are numbered through the host, so many to a device."""
    sizes = {_number(first(labels, names.cores_per_device)) for labels in every} - {None, 0}
    size = sizes.pop() if len(sizes) == 1 else None
    devices = {first(labels, names.index) for labels in found} - {""}
    only = devices.pop() if len(devices) == 1 else ""

    def index(labels: Labels) -> str:
        core = _number(first(labels, names.core))
        return first(labels, names.index) or ("" if core is None else str(core // size) if size else only)

    return index


def _number(text: str) -> int | None:
    return int(text) if text.isdecimal() and len(text) < 10 else None


def _cards(names: DeviceLabels, found: Sequence[Labels]) -> dict[str, str]:
    """A partition goes under its card's first one, which comes before it in the numbering.

    The label alone is not enough, since virtual cards can all show one serial.
    """
    rows = {
        (first(labels, names.index), _number(first(labels, names.slice)), first(labels, names.card)) for labels in found
    }
    aliases: dict[str, str] = {}
    firsts: dict[str, str] = {}
    for index, part, card in sorted(rows, key=lambda row: (index_order(row[0]), row[1] or 0, row[2])):
        if not part:
            firsts[card] = firsts[""] = index
        else:
            aliases[index] = firsts.setdefault(real(card), index)
    return aliases


def _in_order(names: DeviceLabels, found: Sequence[Labels], others: Sequence[Labels]) -> tuple[dict[str, str], str]:
    """Two numberings of the same devices are paired in order."""
    own, other = ({first(labels, names.index) for labels in each} for each in (found, others))
    if other <= own:
        return {}, ""
    if len(other) == len(own) and other.isdisjoint(own):
        return dict(zip(sorted(other, key=index_order), sorted(own, key=index_order), strict=True)), ""
    return {}, (
        f"some metrics give {names.index[0]} {len(other)} values that cannot be paired with "
        f"the {len(own)} of the devices, so their readings are left out"
    )
