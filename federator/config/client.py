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
    username_file: File | None = None
    password: SecretStr = SecretStr("")
    password_file: File | None = None

    @model_validator(mode="after")
    def _exclusive(self) -> Self:
        one_of(self, "username", "username_file")
        one_of(self, "password", "password_file")
        return self


class Authorization(Section):
    REFUSED = dict.fromkeys(("credentials_ref",), _NO_REFERENCES)

    type: str = "Bearer"
    credentials: SecretStr = SecretStr("")
    credentials_file: File | None = None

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
    ca_file: File | None = None
    cert: str = ""
    cert_file: File | None = None
    key: SecretStr = SecretStr("")
    key_file: File | None = None
    server_name: str = ""
    insecure_skip_verify: bool = False
    min_version: TlsVersion | None = None
    max_version: TlsVersion | None = None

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
    secrets: tuple[SecretStr, ...] = ()
    files: tuple[File, ...] = ()


class ClientConfig(Section):
    IGNORED = frozenset({"enable_http2"})
    REFUSED = dict.fromkeys(("oauth2",), "keep a token fresh in a file, and name it in authorization.credentials_file")

    basic_auth: BasicAuth | None = None
    authorization: Authorization | None = None
    bearer_token: SecretStr = SecretStr("")
    bearer_token_file: File | None = None
    tls_config: TlsConfig = Field(default_factory=TlsConfig)
    proxy_url: Annotated[SecretStr, AfterValidator(_proxy_url)] = SecretStr("")
    no_proxy: str = ""
    proxy_from_environment: bool = False
    proxy_connect_header: dict[Annotated[str, AfterValidator(_header_name)], tuple[SecretStr, ...]] = Field(
        default_factory=dict
    )
    http_headers: dict[Annotated[str, AfterValidator(_user_header)], Header] = Field(default_factory=dict)
    # Unset: follow redirects within the target's own host and port only.
    follow_redirects: bool | None = None

    @model_validator(mode="after")
    def _exclusive(self) -> Self:
        one_of(self, "basic_auth", "authorization", "bearer_token", "bearer_token_file")
        one_of(self, "proxy_url", "proxy_from_environment")
        if self.no_proxy and not self.proxy_url:
            raise KeyProblemError("no_proxy", "it applies to proxy_url only; set that, or remove this")
        return self
