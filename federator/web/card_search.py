"""`/api/v1/cards`: search what the heatmap's reply leaves out, since it would make that ten times as large."""

import orjson
from aiohttp import web

from federator.core.step import Core
from federator.model.identity import HostKey, Identity, bus
from federator.model.views import HostView
from federator.outputs.fleet_json import Json
from federator.steps import Steps
from federator.system.turns import paced
from federator.web import queries
from federator.web.state import require_ready
from federator.web.streaming import stream

_SHORTEST_PART = 8  # anything shorter, such as `gpu-1`, occurs in many UUIDs by chance
_LISTED = 20


def _cards(fleet: Core, text: str) -> Steps[list[Json]]:
    """Find cards by serial or UUID. A whole one beats a part, and a card that has left is found by its events."""
    whole: dict[str, Json] = {}
    partly: dict[str, Json] = {}

    def consider(host: HostKey, card: str, identity: Identity, state: str) -> None:
        names = identity.serial.lower(), identity.uuid.lower()
        if text in names or (len(text) >= _SHORTEST_PART and any(text in name for name in names)):
            found = whole if text in names else partly
            if card not in found and len(found) < _LISTED:
                place = {"host": host.name, "cluster": host.cluster, "vendor": host.vendor}
                found[card] = {**place, "card": card, "state": state, **identity._asdict()}

    for host in list(fleet.served()):
        for device in host.devices:
            consider(host.key, device.card, device.identity, device.state)
        yield
    for event in list(fleet.events()):
        if event.card:
            consider(event.host, event.card, event.identity, "removed")
            yield
    return list((whole or partly).values())


def _indexes(host: HostView, text: str) -> list[str]:
    """Return the host's devices that a bus address, a driver, a switch, a partition or a label's value names."""
    cabled = {each.position for each in host.parts.get("link", ()) if each.peer and text in each.peer.lower().split()}
    names = (*host.labels.values(), *(host.node.partitions if host.node else ()))
    is_whole = -1 in cabled or text in map(str.lower, names)
    address = bus(text).removesuffix(".0") if ":" in text else None
    return [
        card.device
        for position, card in enumerate(each.identity for each in host.devices)
        if is_whole
        or position in cabled
        or f"{card.driver.lower()}.".startswith(f"{text.removeprefix('driver ')}.")
        or (address and address == bus(card.bus_id).removesuffix(".0"))
    ]


def _hosts(fleet: Core, text: str) -> Steps[list[Json]]:
    found = []
    for host in list(fleet.served()):
        if devices := _indexes(host, text):
            found.append(
                {"host": host.name, "cluster": host.key.cluster, "vendor": host.key.vendor, "devices": devices}
            )
        yield
    return found


async def cards(request: web.Request) -> web.StreamResponse:
    text, fleet = (await queries.parameters(request)).get("q", [""])[-1].strip().lower(), require_ready(request).fleet
    found = {
        name: await paced(find(fleet, text)) if text else [] for name, find in (("cards", _cards), ("hosts", _hosts))
    }
    return await stream(request, [orjson.dumps(found)], "application/json")
