"""The file for `--web-config`, with the keys of Prometheus's own."""

import re
import ssl
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import Annotated, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, model_validator

from federator.config.access import ROLES, Access, TokenEntries, TokenEntry, is_near, read_access
from federator.config.client import TlsVersion, one_of
from federator.config.fields import File, KeyProblemError, Section, one_or_many
from federator.config.problems import ConfigError, ConfigFile, Problem
from federator.formats.document import Key
from federator.system.config_watch import Digests, digest_files
from federator.system.files import describe
from federator.system.tls import VERSIONS, load_pair

_BCRYPT = re.compile(r"\$2[aby]\$(0[4-9]|[12][0-9]|3[01])\$[./A-Za-z0-9]{21}[.Oeu][./A-Za-z0-9]{31}")
_VERIFY = {"VerifyClientCertIfGiven": ssl.CERT_OPTIONAL, "RequireAndVerifyClientCert": ssl.CERT_REQUIRED}
HeaderName = Literal[
    "Content-Security-Policy",
    "Strict-Transport-Security",
    "X-Content-Type-Options",
    "X-Frame-Options",
    "X-XSS-Protection",
]


def _hash(secret: SecretStr) -> SecretStr:
    if not _BCRYPT.fullmatch(secret.get_secret_value()):
        raise ValueError("expected a bcrypt hash, not a password; make one with: htpasswd -nBC 10 USER")
    return secret


def _header_value(text: str) -> str:
    if not text.isprintable():
        raise ValueError("a header's value must be one line")
    return text


class TlsServer(Section):
    IGNORED = frozenset({"prefer_server_cipher_suites"})
    REFUSED = dict.fromkeys(("cipher_suites", "curve_preferences"), "set min_version, or end TLS at a proxy")

    cert: str = ""
    """The server's certificate."""
    cert_file: File | None = None
    """A file that holds the certificate."""
    key: SecretStr = SecretStr("")
    """The certificate's key, with no passphrase."""
    key_file: File | None = None
    """A file that holds the key."""
    client_ca: str = ""
    """The authority that signs clients' certificates."""
    client_ca_file: File | None = None
    """A file that holds that authority's certificate."""
    client_auth_type: Literal[
        "NoClientCert", "RequestClientCert", "VerifyClientCertIfGiven", "RequireAndVerifyClientCert"
    ] = "NoClientCert"
    """Whether clients must show a certificate. `RequireAnyClientCert` is not offered, since Python cannot demand one
    without checking it."""
    client_allowed_sans: tuple[str, ...] = ()
    """Only the certificates with one of these names are let in. A role can list such a name."""
    min_version: TlsVersion = "TLS12"
    """The oldest version of TLS to accept."""
    max_version: TlsVersion = "TLS13"
    """The newest version of TLS to accept."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        for part in ("cert", "key", "client_ca"):
            one_of(self, part, part + "_file")
        for part in ("cert", "key"):
            if not (getattr(self, part) or getattr(self, part + "_file")):
                raise KeyProblemError(part + "_file", "TLS needs a certificate and its key; give both")
        if (self.client_auth_type in _VERIFY) != bool(self.client_ca or self.client_ca_file):
            raise KeyProblemError("client_auth_type", f"client_ca_file and one of {' or '.join(_VERIFY)} go together")
        if self.client_allowed_sans and self.client_auth_type != "RequireAndVerifyClientCert":
            raise KeyProblemError("client_allowed_sans", "it needs client_auth_type: RequireAndVerifyClientCert")
        if self.min_version > self.max_version:
            raise KeyProblemError("max_version", "it is below min_version; raise it")
        return self

    def context(self) -> ssl.SSLContext:
        """Raises OSError or ValueError."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.minimum_version, context.maximum_version = VERSIONS[self.min_version], VERSIONS[self.max_version]
        load_pair(context, self.cert_file or self.cert, self.key_file or self.key.get_secret_value())
        if self.client_auth_type in _VERIFY:
            context.verify_mode = _VERIFY[self.client_auth_type]
            context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
            context.load_verify_locations(cafile=self.client_ca_file, cadata=self.client_ca or None)
        return context


class HttpServer(Section):
    IGNORED = frozenset({"http2"})

    headers: Mapping[HeaderName, Annotated[str, AfterValidator(_header_value)]] = Field(default_factory=dict)
    """The security headers that Prometheus allows, to add to every reply."""


class WebFile(Section):
    REFUSED = dict.fromkeys(("rate_limit",), "limit the rate at a proxy")

    tls_server_config: TlsServer | None = None
    """Serve HTTPS."""
    http_server_config: HttpServer = Field(default_factory=HttpServer)
    """Extra headers."""
    basic_auth_users: Mapping[str, Annotated[SecretStr, AfterValidator(_hash)]] = Field(default_factory=dict)
    """A bcrypt hash of each user's password, as from `htpasswd -nBC 10 USER`. Passwords are checked one at a time, and
    the results are remembered."""
    bearer_tokens: TokenEntries = ()
    """Tokens for `Authorization: Bearer` or `Token`. An entry may be the bare token. A token also works as the password
    of any user name that is not in `basic_auth_users`."""
    roles: Mapping[str, Annotated[tuple[str, ...], BeforeValidator(lambda names: one_or_many(names or []))]] = Field(
        default_factory=dict
    )
    """For each of `gate`, `read`, `push` and `admin`, the names of the credentials that have it."""

    def other_names(self) -> dict[Key, str]:
        """The names of the credentials that are not tokens, by their place in the file."""
        sans = self.tls_server_config.client_allowed_sans if self.tls_server_config else ()
        users: dict[Key, str] = {("basic_auth_users", name): name for name in self.basic_auth_users}
        return users | {("tls_server_config", "client_allowed_sans", sans.index(name)): name for name in sans}


@dataclass(frozen=True, slots=True)
class WebConfig:
    settings: WebFile = field(default_factory=WebFile)
    tls: ssl.SSLContext | None = None
    path: Path | None = None
    files: Digests = field(default_factory=dict)
    access: Access = field(default_factory=Access)

    @property
    def wants_credentials(self) -> bool:
        return bool(self.settings.basic_auth_users or self.settings.bearer_tokens)

    @property
    def is_open(self) -> bool:
        """Whether anyone who can connect may read and push."""
        return not self.wants_credentials and not (self.tls and self.tls.verify_mode == ssl.CERT_REQUIRED)


def load_web_config(path: Path) -> WebConfig:
    """Raises ConfigError."""
    digests = {path: digest_files(path)}
    file = ConfigFile.read(path)
    settings = file.section(WebFile, file.document.data, ()) or WebFile()
    digests |= {each.token_file: digest_files(each.token_file) for each in settings.bearer_tokens if each.token_file}
    access = read_access(file, settings.bearer_tokens, settings.other_names(), settings.roles)
    context = None
    if tls := settings.tls_server_config:
        digests |= {each: digest_files(each) for each in (tls.cert_file, tls.key_file, tls.client_ca_file) if each}
        try:
            context = tls.context()
        except (OSError, ValueError, TypeError) as error:
            cause = describe(error) if isinstance(error, OSError) else "it is not PEM"
            remedy = (
                "check that each file is there, is PEM, and that the key is the certificate's and has no passphrase"
            )
            file.report(("tls_server_config",), f"cannot use the certificates ({cause}); {remedy}")
    if file.problems:
        raise ConfigError(map(_without_stray_words, file.problems), digests)
    return WebConfig(settings, context, path, digests, access)


def _without_stray_words(problem: Problem) -> Problem:
    """Leave out an unknown key or value, unless it is a near miss. It may be a token, and the line says where it is."""
    sections = (WebFile, TlsServer, HttpServer, TokenEntry)
    known = [*ROLES, *get_args(HeaderName), *(key for each in sections for key in (*each.known_keys(), *each.REFUSED))]
    parts = takewhile(lambda part: is_near(re.sub(r"\[\d+]$", "", part), known), problem.key.split("."))
    value, refused, choices = problem.message.rpartition(" is not allowed")
    if refused and not is_near(value, re.findall(r"'.+?'", choices)):
        problem = problem._replace(message=f"this{refused}{choices}")
    return problem._replace(key=".".join(parts))
