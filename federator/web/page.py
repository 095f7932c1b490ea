"""The fleet page's files, served from the package."""

import re
from collections.abc import Awaitable, Callable, Iterator, Mapping
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import PurePath

import xxhash
from aiohttp import web

_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml", "": "text/plain"}
_IMPORT = re.compile(r' from "\./([\w.-]+)";')
# With Trusted Types required and no policy allowed, the browser refuses to turn any string into markup.
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
)


def routes() -> list[web.RouteDef]:
    """One route for each file, so that no part of a request ever names a path on disk."""
    static = dict(_read(files("federator.web") / "static"))
    assets = [
        web.get(f"/static/{name}", _serving(body, content_type))
        for name, body in static.items()
        if (content_type := _TYPES.get(PurePath(name).suffix))
    ]
    # Named up front, the modules load at once rather than one level of imports after another.
    preloads = "".join(f'<link rel="modulepreload" href="static/{name}">' for name in _needed_by("main.js", static))
    index = static["index.html"].replace(b"<!-- modules -->", preloads.encode())
    return [web.get("/", _serving(index, "text/html")), *assets]


def _read(folder: Traversable, prefix: str = "") -> Iterator[tuple[str, bytes]]:
    for each in folder.iterdir():
        if each.is_dir():
            yield from _read(each, f"{prefix}{each.name}/")
        else:
            yield prefix + each.name, each.read_bytes()


def _needed_by(module: str, static: Mapping[str, bytes]) -> list[str]:
    """Those that it imports only later, such as the chart library, must not delay the first drawing."""
    needed = [module]
    for name in needed:
        needed += [each for each in _IMPORT.findall(static[name].decode()) if each not in needed]
    return needed


def _serving(body: bytes, content_type: str) -> Callable[[web.Request], Awaitable[web.Response]]:
    tag = xxhash.xxh3_64_hexdigest(body)
    # Always revalidated, so that an upgrade never mixes old modules with new.
    headers = {"ETag": f'"{tag}"', "Cache-Control": "no-cache", "Content-Security-Policy": POLICY}

    async def serve(request: web.Request) -> web.Response:
        if any(each.value == tag for each in request.if_none_match or ()):
            return web.Response(status=304, headers=headers)
        return web.Response(body=body, content_type=content_type, charset="utf-8", headers=headers)

    return serve
