"""Prometheus's HTTP client settings: credentials, TLS, proxy and headers."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, SecretStr, model_validator
from yarl import URL

from federator.config.fields import File, KeyProblemError, Section

_NO_REFERENCES = "federator has no secret manager; give the value or a file"
_RESERVED_HEADERS = frozenset(
    "accept accept-encoding authorization connection content-encoding content-length content-type "
    "host keep-alive proxy-authenticate proxy-authorization transfer-encoding user-agent "
    "www-authenticate x-prometheus-scrape-timeout-seconds".split()
)


def one_of(section: Section, *keys: str) -> None:
    given = [key for key in keys if getattr(section, key)]
    if len(given) > 1:
        raise KeyProblemError(given[1], f"it cannot be set together with {given[0]}; keep one")


def _header_name(name: str) -> str:
    if not re.fullmatch(r"[-!#$%&'*+.^_`|~0-9a-zA-Z]+", name):
        raise ValueError(f"{name!r} is not a header name; use letters, digits and hyphens")
    return name


def _user_header(name: str) -> str:
    if name.lower() in _RESERVED_HEADERS:
        raise ValueError(f"federator sets {name} itself; for credentials use authorization or basic_auth")
    return _header_name(name)


def _proxy_url(secret: SecretStr) -> SecretStr:
    try:
        url = URL(secret.get_secret_value())
    except ValueError:
        url = URL()
    if secret and (url.scheme not in ("http", "https") or not url.host):
        raise ValueError("expected http://host:port or https://host:port; SOCKS proxies are not supported")
    return secret


class BasicAuth(Section):
    REFUSED = dict.fromkeys(("username_ref", "password_ref"), _NO_REFERENCES)

    username: str = ""
    """The user's name."""
    username_file: File | None = None
    """A file that holds the user's name."""
    password: SecretStr = SecretStr("")
    """The password."""
    password_file: File | None = None
    """A file that holds the password."""

    @model_validator(mode="after")
    def _exclusive(self) -> Self:
        one_of(self, "username", "username_file")
        one_of(self, "password", "password_file")
        return self


class Authorization(Section):
    REFUSED = dict.fromkeys(("credentials_ref",), _NO_REFERENCES)

    type: str = "Bearer"
    """The word that comes before the credentials in the header."""
    credentials: SecretStr = SecretStr("")
    """The token."""
    credentials_file: File | None = None
    """A file that holds the token."""

    @model_validator(mode="after")
    def _exclusive(self) -> Self:
        one_of(self, "credentials", "credentials_file")
        if self.type.strip().lower() == "basic":
            raise KeyProblemError("type", "it cannot be Basic; use basic_auth")
        return self


TlsVersion = Literal["TLS10", "TLS11", "TLS12", "TLS13"]


class TlsConfig(Section):
    REFUSED = dict.fromkeys(("ca_ref", "cert_ref", "key_ref"), _NO_REFERENCES)

    ca: str = ""
    """The certificate of the authority to trust, in place of the system's."""
    ca_file: File | None = None
    """A file that holds that certificate."""
    cert: str = ""
    """A client certificate."""
    cert_file: File | None = None
    """A file that holds the client certificate."""
    key: SecretStr = SecretStr("")
    """The client certificate's key."""
    key_file: File | None = None
    """A file that holds that key."""
    server_name: str = ""
    """The name that the server's certificate must have, if it is not the host's."""
    insecure_skip_verify: bool = False
    """Accept any certificate."""
    min_version: TlsVersion | None = None
    """The oldest version of TLS to accept."""
    max_version: TlsVersion | None = None
    """The newest version of TLS to offer."""

    @model_validator(mode="after")
    def _exclusive(self) -> Self:
        for part in ("ca", "cert", "key"):
            one_of(self, part, part + "_file")
        if bool(self.cert or self.cert_file) != bool(self.key or self.key_file):
            missing = "key_file" if self.cert or self.cert_file else "cert_file"
            raise KeyProblemError(missing, "a client certificate and its key go together; give both")
        if self.min_version and self.max_version and self.min_version > self.max_version:
            raise KeyProblemError("max_version", "it is below min_version; raise it")
        return self


class Header(Section):
    values: tuple[str, ...] = ()
    """The header's values."""
    secrets: tuple[SecretStr, ...] = ()
    """Values that are never shown."""
    files: tuple[File, ...] = ()
    """Files that each hold a value."""


class ClientConfig(Section):
    IGNORED = frozenset({"enable_http2"})
    REFUSED = dict.fromkeys(("oauth2",), "keep a token fresh in a file, and name it in authorization.credentials_file")

    basic_auth: BasicAuth | None = None
    """A user and a password."""
    authorization: Authorization | None = None
    """A token."""
    bearer_token: SecretStr = SecretStr("")
    """A short form of `authorization.credentials`."""
    bearer_token_file: File | None = None
    """A short form of `authorization.credentials_file`."""
    tls_config: TlsConfig = Field(default_factory=TlsConfig)
    """Whom to trust, and a client certificate."""
    proxy_url: Annotated[SecretStr, AfterValidator(_proxy_url)] = SecretStr("")
    """An HTTP or HTTPS proxy."""
    no_proxy: str = ""
    """The hosts to reach without that proxy, with commas between them."""
    proxy_from_environment: bool = False
    """Take the proxy from the usual environment variables."""
    proxy_connect_header: dict[Annotated[str, AfterValidator(_header_name)], tuple[SecretStr, ...]] = Field(
        default_factory=dict
    )
    """Headers to send to the proxy."""
    http_headers: dict[Annotated[str, AfterValidator(_user_header)], Header] = Field(default_factory=dict)
    """Extra headers, by name."""
    follow_redirects: bool | None = None
    """By default a redirect is followed only on the same host and port, or from HTTP to HTTPS on that host. `true` also
    follows one that leads elsewhere, but sends no credentials, extra headers or client certificate there. `false`
    follows none."""

    @model_validator(mode="after")
    def _exclusive(self) -> Self:
        one_of(self, "basic_auth", "authorization", "bearer_token", "bearer_token_file")
        one_of(self, "proxy_url", "proxy_from_environment")
        if self.no_proxy and not self.proxy_url:
            raise KeyProblemError("no_proxy", "it applies to proxy_url only; set that, or remove this")
        return self
