"""Who may ask: TLS, credentials, and browsers on other sites."""

import asyncio
import base64
import hmac
import logging
import ssl
from functools import partial

from aiohttp import web
from aiohttp.typedefs import Handler

from federator.config.problems import ConfigError
from federator.config.web import WebConfig, load_web_config
from federator.system.config_watch import follow_files
from federator.system.threads import in_thread
from federator.web.passwords import Passwords

log = logging.getLogger(__name__)

OPEN_ROUTES = ("/-/healthy", "/-/ready")


class Auth:
    def __init__(self, config: WebConfig) -> None:
        self.config = config
        self._watched = config.files
        self._passwords = Passwords()

    def tls(self) -> ssl.SSLContext | None:
        """The listener's context. Each handshake moves over to the one that is current."""
        if first := self.config.tls:
            first.sni_callback = lambda connection, _name, _context: setattr(connection, "context", self.config.tls)
        return first

    async def run(self) -> None:
        """Follow changes to the file and its certificates, until cancelled."""
        changed = asyncio.Event()
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(follow_files(lambda: self._watched, changed.set))
            while await changed.wait():
                changed.clear()
                await self._reload()

    async def _reload(self) -> None:
        try:
            new = await in_thread(partial(load_web_config, self.config.path)) if self.config.path else self.config
        except ConfigError as error:
            self._watched = {**self._watched, **error.files}
            for problem in error.problems:
                log.error("the web config is refused, and the old one stays: %s", problem)
            return
        self._watched = new.files
        if _handshake(new) != _handshake(self.config):
            log.error(
                "the web config is refused: turning TLS on or off, its versions and client_auth_type need a restart"
            )
        elif self.config.wants_credentials and not new.wants_credentials:  # as a half-written file would
            log.error("the web config is refused: turning authentication off needs a restart")
        else:
            self.config = new
            log.info("the web config is reloaded")

    async def add_headers(self, _: web.Request, response: web.StreamResponse) -> None:
        # Replies carry exporters' text, which a browser must never take for markup.
        response.headers["X-Content-Type-Options"] = "nosniff"
        for name, value in self.config.settings.http_server_config.headers.items():
            response.headers[name] = value

    @web.middleware
    async def middleware(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        # federator's own page only reads, so a browser that would change something acts for another site.
        if request.method not in ("GET", "HEAD") and (
            "Origin" in request.headers or "Sec-Fetch-Site" in request.headers
        ):
            raise web.HTTPForbidden(text="A browser may only read. Use curl or the federator command.\n")
        if not self._has_allowed_name(request):
            raise web.HTTPForbidden(text="The client certificate has none of client_allowed_sans.\n")
        if self.config.wants_credentials and request.path not in OPEN_ROUTES and not await self._admits(request):
            scheme = "Basic" if self.config.settings.basic_auth_users else "Bearer"
            headers = {"WWW-Authenticate": f'{scheme} realm="federator"'}
            # Not JSON, so that Telegraf keeps its batch until the password is mended.
            raise web.HTTPUnauthorized(text="Credentials are missing or wrong.\n", headers=headers)
        return await handler(request)

    def _has_allowed_name(self, request: web.Request) -> bool:
        tls = self.config.settings.tls_server_config
        if not (tls and tls.client_allowed_sans):
            return True
        names = (request.get_extra_info("peercert") or {}).get("subjectAltName", ())
        return any(name in tls.client_allowed_sans for _, name in names)

    async def _admits(self, request: web.Request) -> bool:
        scheme, _, text = request.headers.get("Authorization", "").partition(" ")
        given = text.strip().encode(errors="replace")
        if scheme.lower() in ("bearer", "token"):  # Telegraf says Token
            tokens = self.config.settings.bearer_tokens
            return sum(hmac.compare_digest(given, each.get_secret_value().encode()) for each in tokens) > 0
        try:
            user, colon, password = base64.b64decode(given, validate=True).partition(b":")
        except ValueError:
            return False
        return (
            scheme.lower() == "basic"
            and bool(colon)
            and await self._passwords.match(
                self.config.settings.basic_auth_users, user.decode(errors="replace"), password
            )
        )


def _handshake(config: WebConfig) -> object:
    """What a connection takes from the listener's context before it can move to another."""
    return config.tls and (config.tls.verify_mode, config.tls.minimum_version, config.tls.maximum_version)
