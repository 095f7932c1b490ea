"""The words in which a check says what it saw in one row."""

from collections.abc import Mapping
from re import Match

from federator.config.check import PLACEHOLDER, Case, Check, Test
from federator.core.readings.table import Block, Table
from federator.core.state.host import Card, Host
from federator.formats.readings import DEVICE_FACTS
from federator.model.findings import FindingKey

_CODE_SCOPES = ("code", "watch", "component")  # their parts are served as `code`, and all others as `link`


def key_of(kind: str, case: Case, block: Block, row: int) -> tuple[Host, FindingKey]:
    host: Host = block.owners[row]
    place = block.places[row]
    card = host.card_at(place.number)
    link, code = ("", place.part) if block.scope in _CODE_SCOPES else (place.part or case.link, "")
    return host, FindingKey(kind, card.record.id if card else "", place.device, link, code)


def fill_in(check: Check, case: Case, table: Table, block: Block, row: int, words: Mapping[str, float | str]) -> str:
    """`words` are the figures that the table does not hold."""
    host: Host = block.owners[row]
    place, first = block.places[row], case.when[0]

    def word(name: str) -> float | str | None:
        if name in words:
            found = words[name]
            is_text = first.reading in DEVICE_FACTS and name in ("value", "usual")
            return table.texts[int(found)] if is_text else found
        if name == "link":
            peer = host.peer_at(place)
            return f"link {place.part or case.link}" + (f" to {peer.name} {peer.port}".rstrip() if any(peer) else "")
        if name in ("reason", *DEVICE_FACTS):
            return _fact(host.card_at(place.number), name)
        return place.part if name == "cause" else block.get(name, row)

    def text(match: Match[str]) -> str:
        found = word(match[1])
        if found is None or isinstance(found, str):
            return "unknown" if found is None else found
        if match[2] == ":MHz":
            return f"{found / 1e6:.0f} MHz"
        return f"{found:.0%}" if match[2] else f"{found:.0f}" if found % 1 == 0 else f"{found:g}"

    template = case.evidence or check.evidence or _plain(first, block.scope)
    return PLACEHOLDER.sub(text, template).removesuffix(": ")


def _fact(card: Card | None, name: str) -> str:
    if card is None:
        return ""
    if name == "reason":
        return card.source.bound.devices[card.position].reason if card.source and card.source.bound else ""
    return card.record.firmware if name == "firmware" else card.record.identity.driver


def _plain(test: Test, scope: str) -> str:
    """For a check that words no evidence of its own."""
    name = test.reading.replace("_", " ")
    told = f"{name} is {{value}}"
    if test.is_step:
        told = f"{name} went from {{from}} to {{value}}"
    elif test.per:
        told = f"{name} rose by {{value}} in {test.per:g} s"
    elif test.over or test.compares:
        told += ", against {usual}"
    return "{link}: " + told if scope == "link" else told
