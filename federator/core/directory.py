"""The hosts that are served, by name."""

from bisect import bisect
from collections.abc import Hashable, Iterable

from federator.model.identity import HostKey
from federator.model.names import resolve, short_name
from federator.model.views import HostView

_NEIGHBOURS = 3  # on each side


class Directory:
    """A look-up does not go through the fleet."""

    def __init__(self) -> None:
        self._views: dict[str, dict[Hashable, HostView]] = {}  # by short name, then by what each is the view of
        self._listed_under: dict[Hashable, str] = {}
        self._sorted: list[str] | None = None

    def __len__(self) -> int:
        return len(self._listed_under)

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
        """One view for each vendor and cluster, chosen as `Core.served` does. Raises UnknownHostError."""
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
