"""Keep each host's account up to date from its views. Python runs for a host only when its view has changed.

There is an account in use for each host that is served, and one in the history for each host or card that has left.
"""

from collections.abc import Iterable, Iterator, Mapping

from msgspec.structs import replace

from federator.core.accounting.states import devices_by_state, spare_devices
from federator.model.accounts import Account, CardSighting
from federator.model.changes import ACCOUNTS, Write
from federator.model.identity import PRESENT, Identity, State
from federator.model.timeline import ByState, Spare, Timeline
from federator.model.views import HostView


class Accounts:
    def __init__(self, stored: Mapping[str, Account]) -> None:
        self.current = dict(stored)  # by the host's id
        self._views: list[HostView] | None = None  # as last looked at

    def lose_sight(self, since: float) -> list[Write]:
        """Count every device as unseen from this time on, since nobody has watched."""
        self._views, now = None, round(since)
        for name, account in self.current.items():
            unseen = {model: ByState(unseen=ByState(*each.devices).total) for model, each in account.models.items()}
            self.current[name] = _counted(replace(account, cards=_all_unseen(account.cards, now)), unseen, {}, now)
        return [ACCOUNTS.put(name, account) for name, account in self.current.items()]

    def look(self, hosts: Iterable[HostView], time: float) -> Iterator[Write | None]:
        """Yields what must be stored, and None wherever else it may be paused."""
        views, now = list(hosts), int(time)  # never ahead, or a report until now would miss a new card
        if views != self._views:  # views are compared by identity
            known = set(self._views or ())
            for host in (host for host in views if host not in known):
                yield from self._update(host, now)
                yield None
            for name in sorted(self.current.keys() - {host.id for host in views}):
                account = self.current.pop(name)
                yield ACCOUNTS.put(name, None)
                left = _counted(replace(account, cards=_all_unseen(account.cards, now), left="retired"), {}, {}, now)
                yield ACCOUNTS.put(f"{name} {now}", left, now)
        self._views = views

    def _update(self, host: HostView, now: int) -> list[Write]:
        old = self.current.get(host.id) or Account(host.key)
        cards = {each.card: _seen(old.cards.get(each.card), each.identity, each.state, now) for each in host.devices}
        removed = _all_unseen({card: each for card, each in old.cards.items() if card not in cards}, now)
        writes = [
            ACCOUNTS.put(f"{host.id} {card} {now}", Account(old.host, {card: each}, left="removed"), now)
            for card, each in removed.items()
        ]
        new = _counted(replace(old, host=host.key, cards=cards), devices_by_state(host), spare_devices(host), now)
        if new != self.current.get(host.id):
            self.current[host.id] = new
            writes.append(ACCOUNTS.put(host.id, new))
        return writes


def _counted(account: Account, states: Mapping[str, ByState], spare: Mapping[str, Spare], now: int) -> Account:
    """Return the account with these devices of each model from now on."""

    def continued(old: Mapping[str, Timeline], new: Mapping[str, tuple[int, ...]]) -> dict[str, Timeline]:
        begun = {model: Timeline.starting(each, now) for model, each in new.items() if model not in old}
        return begun | {m: each.changed(new.get(m) or (0,) * len(each.devices), now) for m, each in old.items()}

    return replace(account, models=continued(account.models, states), spare=continued(account.spare, spare))


def _all_unseen(cards: Mapping[str, CardSighting], now: int) -> dict[str, CardSighting]:
    return {card: _seen(each, each.identity, "unknown", now) for card, each in cards.items()}


def _seen(before: CardSighting | None, identity: Identity, state: State, now: int) -> CardSighting:
    first, last = before[2:] if before else (None, None)
    if state in PRESENT and first is None:
        first = now
    elif before and before.state in PRESENT and state not in PRESENT:
        last = max(now, first or 0)
    return CardSighting(identity, state, first, last)
