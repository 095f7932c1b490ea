"""Which host or card a person means. A machine may know itself by its short name, and discovery by its full one."""

from bisect import bisect
from collections.abc import Callable, Collection, Hashable, Iterable
from difflib import get_close_matches

from federator.fleet.inventory.identity import bus
from federator.fleet.model import HostKey, HostView, Identity

_NEIGHBOURS = 3  # on each side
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


def resolve(asked: str, names: Collection[str], nearby: Callable[[], Iterable[str]] | None = None) -> str:
    """The one of the names that is meant. Raises UnknownHostError, with the nearest of them or of `nearby`.

    A short name meets a full one, but two full names must be equal: gpu-01.east.example is not gpu-01.west.example.
    """
    if asked in names:
        return asked
    full, short = _full(asked), short_name(asked)
    found = [name for name in names if _full(name) == full]
    found = found or [name for name in names if short_name(name) == full or _full(name) == short]
    if len(found) == 1:
        return found[0]
    if found:
        raise UnknownHostError(f"{asked} may be any of {', '.join(sorted(found)[:_LISTED])}; write the name in full")
    spellings = {form(name): name for name in sorted(nearby() if nearby else names) for form in (short_name, _full)}
    close = get_close_matches(full[:_LONGEST_NAME], spellings, n=1, cutoff=0.5)
    hint = f"; did you mean {spellings[close[0]]}?" if close else ""
    raise UnknownHostError(f"{asked[:_LONGEST_NAME]} is not known{hint}")


class Directory:
    """The hosts that are served, by name. A look-up does not go through the fleet."""

    def __init__(self) -> None:
        self._views: dict[str, dict[Hashable, HostView]] = {}  # by short name, then by what each is the view of
        self._listed_under: dict[Hashable, str] = {}
        self._sorted: list[str] | None = None

    def put(self, owner: Hashable, view: HostView | None) -> None:
        short, before = short_name(view.name) if view else None, self._listed_under.pop(owner, None)
        if before is not None and before != short:
            del self._views[before][owner]
            if not self._views[before]:
                del self._views[before]
        if view and short is not None:
            self._views.setdefault(short, {})[owner] = view
            self._listed_under[owner] = short
        if before != short:
            self._sorted = None

    def find(self, asked: str) -> list[HostView]:
        """One view for each vendor and cluster, chosen as `Fleet.served` does. Raises UnknownHostError."""
        short = short_name(asked)
        alike = self._views.get(short, {}).values()
        name = resolve(asked, {each.name for each in alike}, lambda: self._around(short))
        found: dict[HostKey, HostView] = {}
        for view in sorted(alike, key=lambda each: (bool(each.via), not each.passed_through, each.target_key)):
            if view.name == name:
                found.setdefault(view.key, view)
        return list(found.values())

    def known_as(self, asked: str) -> str:
        """The short name, if a host has it."""
        return short if (short := short_name(asked)) in self._views else ""

    def _around(self, short: str) -> Iterable[str]:
        if self._sorted is None:
            self._sorted = sorted(self._views)
        at = bisect(self._sorted, short)
        near = self._sorted[max(0, at - _NEIGHBOURS) : at + _NEIGHBOURS]
        return {view.name for each in near for view in self._views[each].values()}


def is_called(card: Identity, name: str) -> bool:
    """Whether a person means this card by its index, UUID, serial or bus address."""
    same_bus = ":" in name and bus(name) == bus(card.bus_id)
    return bool(name) and (same_bus or name.lower() in (card.device.lower(), card.uuid.lower(), card.serial.lower()))
