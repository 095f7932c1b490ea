"""Request headers and TLS state from a client config, following its files as they change."""

import base64
import re
import ssl
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import SecretStr

from federator.client.errors import RequestError
from federator.client.proxies import split_login
from federator.config.client import ClientConfig, TlsConfig
from federator.formats.text import decode_file
from federator.system.files import describe, read_limited
from federator.system.tls import VERSIONS, load_pair

_PIECE = 8


@dataclass(frozen=True, slots=True, repr=False)
class Credentials:
    headers: tuple[tuple[str, str], ...]
    proxy_headers: tuple[tuple[str, str], ...]  # for CONNECT
    tls: ssl.SSLContext | bool  # True is aiohttp's default
    anonymous_tls: ssl.SSLContext | bool  # the same trust with no client certificate
    secrets: frozenset[str]

    def hide(self, text: str) -> str:
        """Blank out the secrets in a server's words. Pieces count too, since it may have cut or escaped one."""
        hidden: set[int] = set()
        for secret in self.secrets:
            if len(secret) < _PIECE:  # so short that it may be part of any word
                found = [each.span() for each in re.finditer(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", text)]
            else:
                found = [(at, at + _PIECE) for at in range(len(text) - _PIECE + 1) if text[at : at + _PIECE] in secret]
            hidden.update(*(range(*span) for span in found))
        return "".join("<secret>" * (at - 1 not in hidden) if at in hidden else char for at, char in enumerate(text))


class CredentialFiles:
    def __init__(self, config: ClientConfig) -> None:
        self._config = config
        tls, basic, authorization = config.tls_config, config.basic_auth, config.authorization
        named = [
            config.bearer_token_file,
            *((basic.username_file, basic.password_file) if basic else ()),
            authorization.credentials_file if authorization else None,
            *(path for header in config.http_headers.values() for path in header.files),
        ]
        self._tls_paths = [path for path in (tls.ca_file, tls.cert_file, tls.key_file) if path]
        self.paths = [*filter(None, named), *self._tls_paths]
        self._contents: dict[Path, str] = {}
        self._current: Credentials | None = None

    def load(self) -> Credentials:
        """Blocks. Gives the same objects for as long as the files hold the same. Raises RequestError."""
        contents = {path: read_text(path).strip() for path in self.paths}
        old = self._current
        if old is None or contents != self._contents:
            if old and all(contents[path] == self._contents[path] for path in self._tls_paths):
                contexts = old.tls, old.anonymous_tls
            else:
                contexts = _contexts(self._config.tls_config, contents)
            own, proxy = _headers(self._config, contents), _proxy_headers(self._config)
            old = self._current = Credentials(own, proxy, *contexts, frozenset(_secrets(self._config, *own, *proxy)))
            self._contents = contents
        return old


def read_text(path: Path) -> str:
    """Blocks. Raises RequestError."""
    try:
        return decode_file(read_limited(path))
    except OSError as error:
        raise RequestError(f"cannot read {path}: {describe(error)}; check the path and its permissions") from None
    except ValueError as error:
        raise RequestError(f"cannot read {path}: {error}") from None


def _either(inline: str | SecretStr, path: Path | None, contents: Mapping[Path, str]) -> str:
    return contents[path] if path else inline.get_secret_value() if isinstance(inline, SecretStr) else inline


def _headers(config: ClientConfig, contents: Mapping[Path, str]) -> tuple[tuple[str, str], ...]:
    spellings: dict[str, str] = {}  # aiohttp lets a name replace the same name in another case
    headers = [
        (spellings.setdefault(name.lower(), name), value)
        for name, header in config.http_headers.items()
        for value in (
            *header.values,
            *(secret.get_secret_value() for secret in header.secrets),
            *(contents[path] for path in header.files),
        )
    ]
    if basic := config.basic_auth:
        user = _either(basic.username, basic.username_file, contents)
        pair = f"{user}:{_either(basic.password, basic.password_file, contents)}"
        headers.append(("Authorization", "Basic " + base64.b64encode(pair.encode()).decode()))
    elif given := config.authorization:
        token = _either(given.credentials, given.credentials_file, contents).strip()
        headers.append(("Authorization", f"{given.type.strip() or 'Bearer'} {token}"))
    elif config.bearer_token or config.bearer_token_file:
        token = _either(config.bearer_token, config.bearer_token_file, contents).strip()
        headers.append(("Authorization", "Bearer " + token))
    return _checked(headers)


def _proxy_headers(config: ClientConfig) -> tuple[tuple[str, str], ...]:
    given = config.proxy_connect_header
    return _checked([(name, each.get_secret_value()) for name, values in given.items() for each in values])


def _secrets(config: ClientConfig, *headers: tuple[str, str]) -> Iterator[str]:
    """Each secret that a request carries, as it is sent and as the server decodes it."""
    plain = {value for header in config.http_headers.values() for value in header.values}
    for name, value in (*headers, *split_login(config.proxy_url.get_secret_value())[1]):
        if value not in plain:
            scheme, _, token = value.partition(" ") if name.lower().endswith("authorization") else ("", "", "")
            yield token or value
            if scheme == "Basic":
                with suppress(ValueError):
                    yield base64.b64decode(token).decode().partition(":")[2]


def _checked(headers: list[tuple[str, str]]) -> tuple[tuple[str, str], ...]:
    for name, value in headers:
        if re.search(r"[\x00-\x08\x0a-\x1f\x7f]", value):
            raise RequestError(f"the value for the {name} header has a line break or control character; remove it")
    return tuple(headers)


def _contexts(config: TlsConfig, contents: Mapping[Path, str]) -> tuple[ssl.SSLContext | bool, ssl.SSLContext | bool]:
    if not config.model_fields_set:
        return True, True
    try:
        config.server_name.encode("idna")
    except UnicodeError:
        raise RequestError(
            f"tls_config.server_name {config.server_name!r} is not a host name; give a name from the certificate"
        ) from None
    authorities = _either(config.ca, config.ca_file, contents)
    if config.ca_file and not authorities:  # or the system's authorities would be trusted in its place
        raise RequestError(f"{config.ca_file} is empty; put the authority's PEM certificate in it")
    anonymous = _context(config, authorities)
    if not (config.cert or config.cert_file):
        return anonymous, anonymous
    context = _context(config, authorities)
    try:
        load_pair(context, config.cert_file or config.cert, config.key_file or config.key.get_secret_value())
    except OSError as error:
        raise RequestError(
            f"cannot use the client certificate {config.cert_file or 'in tls_config'} ({describe(error)}); "
            "give a PEM certificate and its own key, with no passphrase"
        ) from None
    return context, anonymous


def _context(config: TlsConfig, authorities: str) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    # As in Go, any certificate in the file is an anchor.
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    try:
        if authorities:
            context.load_verify_locations(cadata=authorities.encode("ascii", "ignore").decode())
        elif not config.insecure_skip_verify:
            context.load_default_certs()
    except (ssl.SSLError, ValueError):
        raise RequestError(f"{config.ca_file or 'tls_config.ca'} holds no PEM certificate; check it") from None
    if config.insecure_skip_verify:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    if config.min_version:
        context.minimum_version = VERSIONS[config.min_version]
    if config.max_version:
        context.maximum_version = VERSIONS[config.max_version]
    return context
