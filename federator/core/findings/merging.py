"""Make one condition of many that have one cause: all of a card's links, or all of a host's cards."""

from collections.abc import Iterator

from federator.core.readings.table import Table
from federator.core.state.host import Condition, Host
from federator.model.findings import LINK_DOWN, FindingKey

_LINKS_SECONDS = 60.0  # all links drop for a moment when the driver is loaded


def merged(host: Host, conditions: dict[FindingKey, Condition], table: Table) -> dict[FindingKey, Condition]:
    for parts, whole in [*_of_all_cards(host, conditions), *_of_all_links(host, conditions, table)]:
        since = max(conditions.pop(each).since for each in parts)
        conditions[whole.key] = whole._replace(since=since)
    return conditions


def _of_all_cards(host: Host, conditions: dict[FindingKey, Condition]) -> Iterator[tuple[list[FindingKey], Condition]]:
    groups: dict[FindingKey, list[FindingKey]] = {}
    for key in (key for key, each in conditions.items() if each.shared and key.card):
        groups.setdefault(key._replace(card=""), []).append(key)
    for whole, parts in groups.items():
        if 1 < len(parts) >= sum(each.is_present for each in host.cards.values()):
            first = conditions[parts[0]]
            yield parts, first._replace(key=whole, evidence=f"{first.evidence}, on all {len(parts)} devices")


def _of_all_links(
    host: Host, conditions: dict[FindingKey, Condition], table: Table
) -> Iterator[tuple[list[FindingKey], Condition]]:
    groups: dict[str, list[FindingKey]] = {}
    for key in (key for key in conditions if key.kind == LINK_DOWN and key.card in host.cards):
        groups.setdefault(key.card, []).append(key)
    for card, parts in groups.items():
        block, number = table.block("link"), host.cards[card].record.number
        rows = [row for place, row in host.rows.by_place("link").items() if place.number == number]
        if len(parts) > 1 and not any(block.get(name, row) for row in rows for name in ("link_up", "link_optional")):
            key, wait = FindingKey(LINK_DOWN, card), max(conditions[parts[0]].wait, _LINKS_SECONDS)
            evidence = f"all {len(parts)} of its links are down"
            yield parts, Condition(key, 0, evidence, wait, "critical", "reset_device", "has no link left")
