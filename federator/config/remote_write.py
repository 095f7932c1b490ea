"""The `remote_write` section, with prometheus.yml's keys."""

from collections.abc import Iterator
from typing import Annotated, Self

from pydantic import AfterValidator, Field, SecretStr, ValidationError, model_validator
from yarl import URL

from federator.config.client import ClientConfig, Header
from federator.config.fields import Duration, KeyProblemError, Period, Section, Size
from federator.config.problems import ConfigFile
from federator.config.relabel import RelabelConfig
from federator.config.urls import HttpUrl
from federator.formats.units import format_size

_PROTOCOL_HEADERS = ("x-prometheus-remote-write-version", "retry-attempt")
_SIGN_IN_A_PROXY = "send through a proxy that adds these credentials, and give its address as url"

_Positive = Annotated[int, Field(ge=1)]


def _at_least(least: int) -> AfterValidator:
    def check(size: int) -> int:
        if size < least:
            raise ValueError(f"it is too small; give {format_size(least)} or more")
        return size

    return AfterValidator(check)


def _only(supported: object, remedy: str) -> AfterValidator:
    def check(value: object) -> object:
        if value != supported:
            raise ValueError(remedy)
        return value

    return AfterValidator(check)


class QueueConfig(Section):
    IGNORED = frozenset({"capacity", "min_shards"})

    max_shards: _Positive = 50
    """The most requests under way at once. They never have a series in common."""
    max_samples_per_send: _Positive = 2000
    """The most samples in a request."""
    max_bytes_per_send: Annotated[Size, _at_least(1024)] = 1024**2
    """The most bytes in a request, before compression."""
    max_disk_size: Annotated[Size, _at_least(64 * 1024)] = 2 * 1024**3
    """The cap on the queue on disk. Past it, the oldest data is dropped."""
    batch_send_deadline: Period = 1
    """The longest that a sample waits to join the queue. The shortest among the entries applies to all."""
    min_backoff: Period = 0.03
    """The wait before the first retry. It doubles with each further one."""
    max_backoff: Period = 5
    """The longest wait before a retry."""
    retry_on_http_429: bool = True
    """`false` drops a request that gets a 429."""
    sample_age_limit: Duration = 0
    """A batch is dropped once even its newest sample is older than this. By default there is no limit."""

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.max_backoff < self.min_backoff:
            raise KeyProblemError("max_backoff", "it is below min_backoff; raise it")
        return self


class MetadataConfig(Section):
    send: bool = True
    """Send each metric's type and help text."""
    send_interval: Period = 60
    """How often to send them."""
    max_samples_per_send: _Positive = 2000
    """The most entries in one request."""


class RemoteWriteConfig(ClientConfig):
    IGNORED = ClientConfig.IGNORED | {"failed_request_logging"}
    REFUSED = {**ClientConfig.REFUSED, **dict.fromkeys(("sigv4", "azuread", "google_iam"), _SIGN_IN_A_PROXY)}  # noqa: RUF012 - a ClassVar in the base

    url: HttpUrl
    """The receiver."""
    name: str = ""
    """It names the queue, and the receiver in logs and metrics. Each entry needs a different one. The default is the
    URL without its query."""
    remote_timeout: Period = 30
    """How long one request may take."""
    headers: dict[str, SecretStr] = Field(default_factory=dict)
    """Extra headers, each with one value."""
    write_relabel_configs: tuple[RelabelConfig, ...] = ()
    """Rules that run after the external labels are added."""
    queue_config: QueueConfig = Field(default_factory=QueueConfig)
    """How samples are queued and sent."""
    metadata_config: MetadataConfig = Field(default_factory=MetadataConfig)
    """How types and help texts are sent."""
    protobuf_message: Annotated[
        str, _only("prometheus.WriteRequest", "federator sends protocol 1.0 only, not 2.0; remove this key")
    ] = "prometheus.WriteRequest"
    """Only the default is allowed, since federator sends protocol 1.0."""
    send_exemplars: Annotated[bool, _only(False, "federator keeps no exemplars; remove this key")] = False
    """Only `false` is allowed."""
    send_native_histograms: Annotated[bool, _only(False, "federator has no native histograms; remove this key")] = False
    """Only `false` is allowed."""
    round_robin_dns: Annotated[bool, _only(False, "federator does not support it; use a load balancer")] = False
    """Only `false` is allowed."""

    @model_validator(mode="after")
    def _own_headers(self) -> Self:
        for key in ("headers", "http_headers"):
            for name in getattr(self, key):
                if name.lower() in _PROTOCOL_HEADERS:
                    raise KeyProblemError((key, name), f"federator sets {name} itself; remove it")
        for name in self.headers:
            if name.lower() in map(str.lower, self.http_headers):
                raise KeyProblemError(("headers", name), "it is also under http_headers; keep one")
            try:
                ClientConfig.model_validate({"http_headers": {name: {}}})
            except ValidationError as error:
                raise KeyProblemError(("headers", name), str(error.errors()[0]["ctx"]["error"])) from None
        return self

    @property
    def title(self) -> str:
        """What names the queue, and the receiver in logs and metrics. A query may hold a token."""
        return self.name or str(URL(self.url).with_query(None).with_fragment(None))

    def client(self) -> ClientConfig:
        plain = {name: Header(secrets=(value,)) for name, value in self.headers.items()}
        return self.model_copy(update={"http_headers": self.http_headers | plain})


def read_remote_write(file: ConfigFile) -> Iterator[RemoteWriteConfig]:
    data = file.document.data
    entries = data.get("remote_write") if isinstance(data, dict) else None
    if not entries:
        file.report(("remote_write",), "--enable-remote-write needs this section; add a url, or leave out the flag")
    elif not isinstance(entries, list):
        file.report(("remote_write",), "expected a list; write '- url: ...' for each receiver")
    else:
        titles: set[str] = set()
        for index, entry in enumerate(entries):
            at = ("remote_write", index)
            if config := file.section(RemoteWriteConfig, entry, at, stand_ins={"url": f"http://{index}.invalid"}):
                if config.title in titles:
                    key = "name" if config.name else "url"
                    file.report((*at, key), f"an earlier entry has the same {key}; give each a name of its own")
                titles.add(config.title)
                yield config
