"""Talk to a running federator. With urllib, since importing aiohttp takes longer than the request."""

import base64
import http.client
import json
import os
import socket
import ssl
import urllib.error
import urllib.request
from collections.abc import Callable, Sequence
from contextlib import closing
from email.message import Message
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urlencode, urlsplit

import click
import orjson

from federator.cli.options import server_url
from federator.formats.text import decode_file
from federator.system import local_socket
from federator.system.errors import SetupError

F = TypeVar("F", bound=Callable[..., Any])

DEFAULT_URL = "http://127.0.0.1:9470"
_TIMEOUT_SECONDS = 30
# No option takes a secret itself, as other users can read a command line.
_OPTIONS = {
    "--user": "For basic auth, with --password-file or $FEDERATOR_PASSWORD.",
    "--password-file": "Holds the user's password.",
    "--token-file": "Holds a bearer token; or set $FEDERATOR_TOKEN.",
    "--ca-file": "The authority of the server's certificate.",
    "--cert-file": "A client certificate.",
    "--key-file": "Its key.",
}


class UnavailableError(SetupError):
    """It may answer later."""


def credential_options(command: F) -> F:
    """Their values go to `Server`."""
    for name, about in reversed(_OPTIONS.items()):
        metavar = "NAME" if name == "--user" else "FILE"
        command = click.option(name, default="", show_default=False, metavar=metavar, help=about)(command)
    return command


# $FEDERATOR_URL may hold several, with spaces between them. A command that asks one federator takes the first.
_URL: dict[str, Any] = {"envvar": "FEDERATOR_URL", "show_envvar": True, "metavar": "URL"}
url_option = click.option(
    "--url",
    default=DEFAULT_URL,
    callback=lambda _context, _parameter, text: next(iter(text.split()), ""),
    help="The running federator.",
    **_URL,
)
urls_option = click.option(
    "--url", "urls", multiple=True, default=[DEFAULT_URL], help="The federator; repeatable.", **_URL
)
# It may be empty, for the hosts that have no cluster label. That narrows a command, so an unset variable is harmless.
cluster_option = click.option("--cluster", metavar="NAME", help="Only the hosts with this cluster label.")


def cluster_query(cluster: str | None) -> list[tuple[str, str]]:
    return [] if cluster is None else [("cluster", cluster)]


class Reply(NamedTuple):
    status: int
    headers: Message
    body: bytes

    @property
    def line(self) -> str:
        return " ".join(self.body[:600].decode(errors="replace").split())


class Server:
    def __init__(self, url: str, options: dict[str, str]) -> None:
        """Raises SetupError."""
        self.url = server_url(url)
        token = read_secret(options["token_file"], "FEDERATOR_TOKEN")
        self._authorization = f"Bearer {token}" if token else ""
        if user := options["user"]:
            pair = f"{user}:{read_secret(options['password_file'], 'FEDERATOR_PASSWORD')}"
            self._authorization = "Basic " + base64.b64encode(os.fsencode(pair)).decode()
        if not (self._authorization.isascii() and self._authorization.isprintable()):
            raise SetupError("the token must be one line of ASCII")
        parts = urlsplit(self.url)
        # A credential that is given is the one that counts, even for root.
        self._is_anonymous = not (self._authorization or options["cert_file"])
        self._host, self._port = parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80)
        handlers: list[urllib.request.BaseHandler] = [
            urllib.request.ProxyHandler({} if parts.hostname in ("localhost", "127.0.0.1", "::1") else None)
        ]
        if parts.scheme == "https":
            handlers.append(urllib.request.HTTPSHandler(context=_tls(options)))
        self._opener = urllib.request.build_opener(*handlers)

    def call(self, path: str, query: Sequence[tuple[str, str]] = (), body: object = None, *, expect: str) -> Any:
        """The JSON reply, which has the key `expect`. With a body, by POST. Raises SetupError."""
        reply = self.ask(path, query, body)
        if reply.status >= 300:
            raise (UnavailableError if reply.status >= 500 else SetupError)(self.refusal(reply))
        try:
            found = orjson.loads(reply.body)
        except ValueError:
            found = None
        if not isinstance(found, dict) or expect not in found:
            raise SetupError(self.refusal(reply))
        return found

    def refusal(self, reply: Reply) -> str:
        """For a reply that is not the one wanted."""
        if reply.status < 300:
            return f"{self.url} does not answer as federator does; check --url"
        remedy = " Check the password or the token." if self._authorization else " Give --user or --token-file."
        return f"{self.url} answered {reply.status}: {reply.line}{remedy * (reply.status == 401)}"

    def ask(
        self, path: str, query: Sequence[tuple[str, str]] = (), body: object = None, seconds: float = _TIMEOUT_SECONDS
    ) -> Reply:
        """Whatever its status. Raises UnavailableError."""
        request = urllib.request.Request(f"{self.url}{path}?{urlencode(query, errors='replace')}")
        if self._authorization:
            request.add_unredirected_header("Authorization", self._authorization)
        if body is not None:
            request.data = json.dumps(body).encode()  # orjson refuses an argument that is not UTF-8
            request.add_header("Content-Type", "application/json")
        try:
            if self._is_anonymous and (local := local_socket.connect(self._host, self._port, seconds)):
                return _ask_on(local, request)
            try:
                reply = self._opener.open(request, timeout=seconds)
            except urllib.error.HTTPError as error:
                reply = error
            with reply:
                return Reply(reply.status, reply.headers, reply.read())
        except (OSError, http.client.HTTPException) as error:
            cause = getattr(error, "reason", error)
            remedy = (
                "check --ca-file and --cert-file"
                if isinstance(cause, ssl.SSLError)
                else "start federator, or give --url"
            )
            raise UnavailableError(f"cannot reach {self.url}: {cause}; {remedy}") from None


def _ask_on(local: socket.socket, request: urllib.request.Request) -> Reply:
    with closing(http.client.HTTPConnection("localhost")) as connection:
        connection.sock = local
        connection.request(request.get_method(), request.selector, request.data, dict(request.header_items()))
        reply = connection.getresponse()
        return Reply(reply.status, reply.headers, reply.read())


def read_secret(file: str, variable: str) -> str:
    """From the file or, with none, from the environment. Raises SetupError."""
    try:
        return decode_file(Path(file).read_bytes()).strip() if file else os.environ.get(variable, "")
    except (OSError, ValueError) as error:
        raise SetupError(f"cannot read {file}: {getattr(error, 'strerror', error)}") from None


def _tls(options: dict[str, str]) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=options["ca_file"] or None)
        if options["cert_file"]:
            context.load_cert_chain(options["cert_file"], options["key_file"] or None, password="")
    except OSError as error:
        raise SetupError(f"cannot use --ca-file, --cert-file or --key-file: {error.strerror}; give PEM files") from None
    return context
