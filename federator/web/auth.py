"""Who is asking: TLS, credentials, the local socket, and browsers on other sites."""

import base64
import hmac
import logging
import ssl
from functools import partial

from aiohttp import web

from federator.config.problems import ConfigError
from federator.config.web import WebConfig, load_web_config
from federator.system.config_watch import Digests, follow_files, load_settled
from federator.system.threads import in_thread
from federator.web.access import ANONYMOUS, CALLER, Caller, Need, require
from federator.web.local import LocalAdmins
from federator.web.passwords import Passwords

log = logging.getLogger(__name__)


class Auth:
    def __init__(self, config: WebConfig) -> None:
        self.config = config
        self.local = LocalAdmins()
        self.error = ""  # why the file on disk is refused
        self._watched = config.files
        self._passwords = Passwords()

    def tls(self) -> ssl.SSLContext | None:
        """The listener's context. Each handshake moves over to the one that is current."""
        if first := self.config.tls:
            first.sni_callback = lambda connection, _name, _context: setattr(connection, "context", self.config.tls)
        return first

    async def run(self) -> None:
        """Follow changes to the file, its certificates and its token files, until cancelled."""
        await follow_files(lambda: self._watched, self._reload)

    async def _reload(self, settled: Digests) -> None:
        if not (path := self.config.path):
            return
        try:
            new = await in_thread(partial(load_settled, partial(load_web_config, path), settled))
        except ConfigError as error:
            self._watched = {**self._watched, **error.files}
            self._refuse(str(error))
            return
        self._watched = new.files
        if _handshake(new) != _handshake(self.config):
            self._refuse("turning TLS on or off, its versions and client_auth_type need a restart")
        elif self.config.wants_credentials and not new.wants_credentials:  # as a half-written file would
            self._refuse("turning authentication off needs a restart")
        else:
            self.config, self.error = new, ""
            log.info("the web config is reloaded")

    def _refuse(self, why: str) -> None:
        self.error = why
        for line in why.splitlines():
            log.error("the web config is refused, and the old one stays: %s", line)

    async def add_headers(self, _: web.Request, response: web.StreamResponse) -> None:
        # Replies carry exporters' text, which a browser must never take for markup.
        response.headers["X-Content-Type-Options"] = "nosniff"
        for name, value in self.config.settings.http_server_config.headers.items():
            response.headers[name] = value

    async def admit(self, request: web.Request, need: Need | None) -> None:
        """Put the caller in the request, or raise a 401 or a 403. With no need, any credential will do."""
        # federator's own page only reads, so a browser that would change something acts for another site.
        if request.method not in ("GET", "HEAD") and (
            "Origin" in request.headers or "Sec-Fetch-Site" in request.headers
        ):
            raise web.HTTPForbidden(text="A browser may only read. Use curl or the federator command.\n")
        if user := self.local.name_of(request):
            request[CALLER] = Caller(user, frozenset({"admin"}))
            return
        caller = self._by_certificate(request)
        if need == "anyone":
            return
        if self.config.wants_credentials:
            caller = await self._by_header(request)
        request[CALLER] = caller
        if need:
            require(caller, need, request)

    def _by_certificate(self, request: web.Request) -> Caller:
        """The holder of the verified client certificate, if any. It goes by its first name in client_allowed_sans."""
        tls, certificate = self.config.settings.tls_server_config, request.get_extra_info("peercert") or {}
        if not (tls and tls.client_allowed_sans):
            return ANONYMOUS._replace(anonymous=not certificate)
        own = {name for _, name in certificate.get("subjectAltName", ())}
        if not (name := next((each for each in tls.client_allowed_sans if each in own), "")):
            raise web.HTTPForbidden(text="The client certificate has none of client_allowed_sans.\n")
        return Caller(name, self.config.access.roles_of(name))

    async def _by_header(self, request: web.Request) -> Caller:
        config = self.config  # a reload may replace it while a password is checked
        if (name := await self._proven_name(config, request.headers.get("Authorization", ""))) is None:
            headers = {"WWW-Authenticate": 'Basic realm="federator"'}  # so that a browser asks for a password
            # Not JSON, so that Telegraf keeps its batch until the password is mended.
            raise web.HTTPUnauthorized(text="Credentials are missing or wrong.\n", headers=headers)
        return Caller(name, config.access.roles_of(name))

    async def _proven_name(self, config: WebConfig, authorization: str) -> str | None:
        scheme, _, text = authorization.partition(" ")
        given = text.strip().encode(errors="replace")
        if scheme.lower() in ("bearer", "token"):  # Telegraf says Token
            return _name_of_token(config, given)
        try:
            user, colon, password = base64.b64decode(given, validate=True).partition(b":")
        except ValueError:
            return None
        if scheme.lower() != "basic" or not colon:
            return None
        name, users = user.decode(errors="replace"), config.settings.basic_auth_users
        # A browser can send a token only as a password. The name typed beside it proves nothing, so it is not used.
        if name not in users and (holder := _name_of_token(config, password)) is not None:
            return holder
        return name if await self._passwords.match(users, name, password) else None


def _name_of_token(config: WebConfig, given: bytes) -> str | None:
    tokens = config.access.tokens
    names = [each.name for each in tokens if hmac.compare_digest(given, each.secret.get_secret_value().encode())]
    return names[0] if names else None


def _handshake(config: WebConfig) -> object:
    """What a connection takes from the listener's context before it can move to another."""
    return config.tls and (config.tls.verify_mode, config.tls.minimum_version, config.tls.maximum_version)
