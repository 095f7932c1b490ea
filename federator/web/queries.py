"""What a request asks for."""

import asyncio

from aiohttp import web
from aiohttp.http import HttpProcessingError

from federator.formats.selectors import Selector, SelectorError, parse_selectors
from federator.formats.text import printable
from federator.formats.units import format_duration

Parameters = dict[str, list[str]]

# aiohttp sets no deadline on a request's body.
BODY_SECONDS = 30.0
BODY_ERRORS = (TimeoutError, OSError, HttpProcessingError, web.RequestPayloadError)


def bad_request(message: str) -> web.HTTPBadRequest:
    return web.HTTPBadRequest(text=printable(message) + "\n")


async def body(request: web.Request) -> bytes:
    try:
        async with asyncio.timeout(BODY_SECONDS):
            return await request.read()
    except BODY_ERRORS:
        text = f"The body did not arrive whole within the limit of {format_duration(BODY_SECONDS)}. Try again.\n"
        raise web.HTTPRequestTimeout(text=text) from None


async def parameters(request: web.Request) -> Parameters:
    """From the query string and from a posted form."""
    pairs = list(request.query.items())
    if request.method == "POST":
        if request.body_exists and request.content_type != "application/x-www-form-urlencoded":
            raise web.HTTPUnsupportedMediaType(text="post a form, as application/x-www-form-urlencoded\n")
        await body(request)
        try:
            pairs += [(name, str(value)) for name, value in (await request.post()).items()]
        except (ValueError, LookupError):
            raise bad_request("the form is not valid UTF-8; percent-encode it") from None
    found: Parameters = {}
    for name, value in pairs:
        found.setdefault(name, []).append(value)
    return found


def selectors(given: Parameters) -> list[Selector]:
    if "match" in given:  # with no selector everything is served, so a slip must not pass unseen
        raise bad_request("unknown parameter 'match'; write match[]")
    try:
        return parse_selectors(given.get("match[]", []))
    except SelectorError as error:
        raise bad_request(str(error)) from None


def flag(given: Parameters, name: str) -> bool:
    value = given.get(name, ["false"])[-1]
    if value.lower() not in ("true", "false", "1", "0"):
        raise bad_request(f"{name} is {value!r}; write true or false")
    return value.lower() in ("true", "1")


def number(given: Parameters, name: str, default: int) -> int:
    value = given.get(name, [str(default)])[-1]
    if not (value.isascii() and value.isdigit() and len(value) < 16):
        raise bad_request(f"{name} is {value!r}; write a whole number")
    return int(value)
