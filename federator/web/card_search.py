"""`/api/v1/cards`: find cards by serial number or UUID, which would make the heatmap's reply ten times as large."""

import orjson
from aiohttp import web

from federator.core.step import Core
from federator.model.identity import HostKey, Identity
from federator.outputs.fleet_json import Json
from federator.steps import Steps
from federator.system.turns import paced
from federator.web import queries
from federator.web.state import require_ready
from federator.web.streaming import stream

_SHORTEST_PART = 8  # anything shorter, such as `gpu-1`, occurs in many UUIDs by chance
_LISTED = 20


def _find(fleet: Core, text: str) -> Steps[list[Json]]:
    """A card that has left the fleet is found by its events. A whole serial or UUID beats part of one."""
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


async def cards(request: web.Request) -> web.StreamResponse:
    text = (await queries.parameters(request)).get("q", [""])[-1].strip().lower()
    found = await paced(_find(require_ready(request).fleet, text)) if text else []
    return await stream(request, [orjson.dumps({"cards": found})], "application/json")
