"""Which host or card a person means. A machine may know itself by its short name, and discovery by its full one."""

from collections.abc import Callable, Collection, Iterable
from difflib import get_close_matches

from federator.model.identity import Identity, bus

_LISTED = 5
_LONGEST_NAME = 253


class UnknownHostError(LookupError):
    """The message offers the nearest name, or the several that fit."""


def _full(name: str) -> str:
    return name.strip().rstrip(".").lower()


def short_name(name: str) -> str:
    """An address has no short form."""
    full = _full(name)
    return full if full.rpartition(".")[2].isdecimal() else full.partition(".")[0]


def is_same_host(one: str, other: str) -> bool:
    """A short name meets a full one, but two full names must be equal."""
    return _full(one) in (_full(other), short_name(other)) or _full(other) == short_name(one)


def resolve(asked: str, names: Collection[str], nearby: Callable[[], Iterable[str]] | None = None) -> str:
    """The one of the names that is meant. Raises UnknownHostError, with the nearest of them or of `nearby`.

    A short name meets a full one, but two full names must be equal: gpu-01.east.example is not gpu-01.west.example.
    """
    if asked in names:
        return asked
    full = _full(asked)
    found = [name for name in names if _full(name) == full]
    found = found or [name for name in names if is_same_host(asked, name)]
    if len(found) == 1:
        return found[0]
    if found:
        raise UnknownHostError(f"{asked} may be any of {', '.join(sorted(found)[:_LISTED])}; write the name in full")
    close = nearest(asked, nearby() if nearby else names)
    hint = f"; did you mean {close}?" if close else ""
    raise UnknownHostError(f"{asked[:_LONGEST_NAME]} is not known{hint}")


def nearest(asked: str, names: Iterable[str]) -> str | None:
    spellings = {form(name): name for name in sorted(names) for form in (short_name, _full)}
    close = get_close_matches(_full(asked)[:_LONGEST_NAME], spellings, n=1, cutoff=0.5)
    return spellings[close[0]] if close else None


def is_called(card: Identity, name: str) -> bool:
    """Whether a person means this card by its index, UUID, serial or bus address."""
    same_bus = ":" in name and bus(name) == bus(card.bus_id)
    return bool(name) and (same_bus or name.lower() in (card.device.lower(), card.uuid.lower(), card.serial.lower()))
