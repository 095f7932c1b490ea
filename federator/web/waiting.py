"""Wait for an older process to leave the data directory, as in a rolling update."""

import asyncio
import logging
import socket
from collections.abc import Sequence
from pathlib import Path
from typing import cast

from aiohttp import web

from federator.config.web import WebConfig
from federator.system.files import is_locked
from federator.system.threads import in_thread
from federator.web.auth import Auth
from federator.web.connections import Connections

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.1


async def wait_until_unlocked(paths: Sequence[Path], listener: socket.socket, config: WebConfig) -> None:
    """Meanwhile federator is healthy and not ready, so that nothing restarts it and nothing reads from it."""

    def locked() -> bool:
        return any(map(is_locked, paths))

    async def answer(request: web.BaseRequest) -> web.Response:
        if request.path == "/-/healthy":
            return web.Response(text="federator is healthy.\n")
        text = "federator is not ready: another one is still using its data directory.\n"
        response = web.Response(status=503, text=text, headers={"Retry-After": "1"})
        response.force_close()
        return response

    if not await in_thread(locked):
        return
    log.warning(
        "%s is in use by another federator; waiting for it to stop. To run both, give each a --data-dir", paths[0]
    )
    runner = web.ServerRunner(web.Server(answer, access_log=None), shutdown_timeout=1)
    await runner.setup()
    accepting = asyncio.create_task(Connections(Auth(config).tls()).accept(listener, cast("web.Server", runner.server)))
    try:
        while await in_thread(locked):  # noqa: ASYNC110 - a lock gives no event
            await asyncio.sleep(_POLL_SECONDS)
    finally:
        accepting.cancel()
        await asyncio.wait([accepting])
        await runner.cleanup()
