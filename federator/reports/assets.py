"""Every card that is or was in the fleet."""

from collections.abc import Hashable, Iterable

from federator.model.accounts import Account, CardSighting
from federator.model.identity import PRESENT
from federator.profiles.devices import index_order
from federator.reports.catalog import Row, Tables
from federator.reports.period import Period, stamp
from federator.steps import Steps


def assets(accounts: Iterable[Account], period: Period, now: float) -> Steps[Tables]:
    """A card that has moved has one row, with the host that it was last in."""

    def last_seen(own: CardSighting) -> float | None:
        return now if own.state in PRESENT else own.last_seen

    stays: dict[Hashable, list[tuple[Account, CardSighting]]] = {}
    for account in accounts:
        for card, own in account.cards.items():
            is_unique = own.identity.uuid or own.identity.serial
            stays.setdefault(card if is_unique else (account.host, card), []).append((account, own))
        yield
    rows: list[Row] = []
    for places in stays.values():
        account, own = max(places, key=lambda place: (not place[0].left, last_seen(place[1]) or 0))
        last = max(filter(None, (last_seen(each) for _, each in places)), default=None)
        first = min(filter(None, (each.first_seen for _, each in places)), default=None)
        if (first or 0) <= period.until and (not account.left or (last or 0) >= period.since):
            host = {"host": account.host.name, "vendor": account.host.vendor, "cluster": account.host.cluster}
            seen = {"first_seen": stamp(first), "last_seen": stamp(last)}
            rows.append({**host, **own.identity._asdict(), "state": account.left or own.state, **seen})
        yield
    rows.sort(key=lambda row: (row["host"], row["cluster"], index_order(row["device"]), row["first_seen"] or ""))
    return {"card": rows}
