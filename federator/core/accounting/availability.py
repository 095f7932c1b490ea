"""What the reports need and the fleet forgets: each host's device time by state, and when each card was seen.

It is kept up to date from views, so Python runs for a host only when its view has changed. It is the table `ledger` of
`fleet.db`: a row in use for each host that is served, and a row of history for each host or card that has left.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from federator.core.accounting.states import devices_by_state
from federator.core.findings.journal import Journal
from federator.model.accounts import Account, CardRecord
from federator.model.identity import PRESENT, Identity, State
from federator.model.timeline import ByState, Timeline
from federator.model.views import HostView
from federator.steps import Steps
from federator.store.rows import decode

TABLE = "ledger"
_RUNNING = "running"  # the key of the one row that is not an account
_RUNNING_SECONDS = 60  # how often that row is written, and so the most that a crash turns into unseen time


@dataclass(frozen=True, slots=True)
class _Running:
    until: int


class Ledger:
    def __init__(self, journal: Journal, stored: Mapping[str, str]) -> None:
        self.accounts = {name: each for name, text in stored.items() for each in decode(Account, [text])}
        self._journal = journal
        self._views: list[HostView] | None = None  # as last looked at
        self._looked = next((each.until for each in decode(_Running, [stored.get(_RUNNING, "")])), 0)
        self._noted = self._looked
        self.lose_sight()

    def lose_sight(self) -> None:
        """Nobody has watched since the last look. The next look stores every account."""
        self._views = None
        for account in self.accounts.values():
            for timeline in account.models.values():
                timeline.change(timeline.devices.all_unseen(), self._looked)
            account.cards = {
                card: _seen(own, own.identity, "unknown", self._looked) for card, own in account.cards.items()
            }

    def look(self, hosts: Iterable[HostView], time: float) -> Steps[None]:
        views, now = list(hosts), round(time)
        if views != self._views:  # views are compared by identity
            known, names = set(self._views or ()), set()
            for host in views:
                names.add(name := host.id)
                if host not in known:
                    self._update(name, host, now)
                    yield
            for name in self.accounts.keys() - names:
                self._retire(name, now)
                yield
        self._views, self._looked = views, now
        if abs(now - self._noted) >= _RUNNING_SECONDS:
            self.note_running()

    def note_running(self) -> None:
        if self.accounts and self._noted != self._looked:
            self._noted = self._looked
            self._journal.store(TABLE, _RUNNING, _Running(self._looked))

    def _update(self, name: str, host: HostView, now: int) -> None:
        account = self.accounts.get(name) or self.accounts.setdefault(name, Account(host.key))
        cards = {
            each.card: _seen(account.cards.get(each.card), each.identity, each.state, now) for each in host.devices
        }
        for card in account.cards.keys() - cards.keys():
            gone = {card: _seen(own := account.cards[card], own.identity, "unknown", now)}
            self._journal.store(TABLE, f"{name} {card} {now}", Account(account.host, gone, left="removed"), now)
        changed = self._views is None or (host.key, cards) != (account.host, account.cards)
        account.host, account.cards = host.key, cards
        states = devices_by_state(host)
        for model in states.keys() | account.models.keys():
            timeline = account.models.get(model) or account.models.setdefault(model, Timeline.starting(now))
            changed |= timeline.change(states.get(model, ByState()), now)
        if changed:
            self._journal.store(TABLE, name, account)

    def _retire(self, name: str, now: int) -> None:
        account = self.accounts.pop(name)
        account.left = "retired"
        account.cards = {card: _seen(own, own.identity, "unknown", now) for card, own in account.cards.items()}
        for timeline in account.models.values():
            timeline.change(ByState(), now)
        self._journal.store(TABLE, name, None)
        self._journal.store(TABLE, f"{name} {now}", account, now)


def _seen(before: CardRecord | None, identity: Identity, state: State, now: int) -> CardRecord:
    first, last = before[2:] if before else (None, None)
    if state in PRESENT and first is None:
        first = now
    elif before and before.state in PRESENT and state not in PRESENT:
        last = max(now, first or 0)
    return CardRecord(identity, state, first, last)
