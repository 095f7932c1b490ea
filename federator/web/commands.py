"""What the routes that change something have in common."""

from collections.abc import Sequence
from typing import Any, TypeVar

import orjson
from aiohttp import web
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from federator.model.findings import Author
from federator.model.names import is_called
from federator.model.views import DeviceView, HostView
from federator.web import queries
from federator.web.access import CALLER
from federator.web.state import State


class Command(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    cluster: str | None = None
    author: str | None = Field(default=None, pattern=r"\S", max_length=200)  # only a claim

    def author_of(self, request: web.Request) -> Author:
        name = request[CALLER].name
        return Author(name, "" if self.author == name else self.author or "")


C = TypeVar("C", bound=Command)


async def posted(request: web.Request, kind: type[C], usage: str) -> C:
    # A browser sends JSON to another site only if that site agrees, and this one never does.
    if request.content_type != "application/json":
        raise web.HTTPUnsupportedMediaType(text="post JSON, as application/json\n")
    try:
        return kind.model_validate_json(await queries.body(request))
    except ValidationError:
        raise queries.bad_request(f'{usage}; "cluster" and an "author" of up to 200 characters may be added') from None


async def saved_reply(state: State, body: dict[str, Any]) -> web.Response:
    """The change is on disk before it is confirmed, or the reply says why not."""
    await state.persister.save()
    return web.Response(body=orjson.dumps({**body, "warning": state.persister.error}), content_type="application/json")


def find_device(hosts: Sequence[HostView], name: str) -> tuple[HostView, DeviceView] | None:
    found = [(host, device) for host in hosts for device in host.devices if is_called(device.identity, name)]
    # After a loss the other cards may be renumbered, so that one of them has the lost card's index.
    found = [(host, device) for host, device in found if device.state in ("lost", "unknown")] or found
    if len(found) > 1:
        listed = "; ".join(str(device.identity) for _, device in found)
        raise queries.bad_request(f"{name!r} names several devices: {listed}. Give a UUID, serial or bus address")
    return found[0] if found else None
