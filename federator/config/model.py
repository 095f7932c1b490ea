"""The sections of a config file, with prometheus.yml's keys."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from federator.config.client import ClientConfig
from federator.config.fields import (
    Count,
    Duration,
    File,
    LabelMap,
    NoNativeHistograms,
    Section,
    Selectors,
    Size,
    above_zero,
)
from federator.config.relabel import RelabelConfig
from federator.config.sources import DiscoveryConfigs
from federator.formats.labels import classic_labels

Protocol = Literal[
    "PrometheusProto", "OpenMetricsText1.0.0", "OpenMetricsText0.0.1", "PrometheusText1.0.0", "PrometheusText0.0.4"
]
_VARIABLE = re.compile(r"\$(?:(\$)|\{([^}]*)\}|(\w+))")


def _external_labels(labels: dict[str, str]) -> dict[str, str]:
    """`${VAR}` is read from the environment and `$$` is a dollar, as in Prometheus 3."""
    expanded = {
        name: _VARIABLE.sub(lambda match: match[1] or os.environ.get(match[2] or match[3] or "", ""), value)
        for name, value in labels.items()
    }
    if "__name__" in expanded:
        raise ValueError("__name__ cannot be an external label; remove it")
    readable = {name: os.fsencode(value).decode(errors="replace") for name, value in expanded.items() if value}
    return dict(classic_labels(readable))


def _has_text(protocols: tuple[Protocol, ...]) -> tuple[Protocol, ...]:
    if set(protocols) <= {"PrometheusProto"}:
        raise ValueError("federator reads the text formats only; add PrometheusText0.0.4")
    return protocols


def _is_text(protocol: Protocol) -> Protocol:
    return _has_text((protocol,))[0]


def _json_file(path: Path) -> Path:
    if path.suffix not in (".json", ".JSON"):
        raise ValueError(f"{path.name!r} must end in .json, or Prometheus will not read it as JSON")
    return path


class Inheritable(Section):
    """Keys that a job takes from `global` where it leaves them unset, or zero."""

    scrape_interval: Duration = 0
    """How often each target is scraped. The default is `1m`."""
    scrape_timeout: Duration = 0
    """The time to connect, follow redirects and read the whole page. The default is `10s`, or the interval if that is
    shorter."""
    scrape_protocols: Annotated[tuple[Protocol, ...], AfterValidator(_has_text)] = ()
    """The formats to ask for, by default in Prometheus's order. `PrometheusProto` is skipped, since federator reads
    only text."""
    body_size_limit: Size = 0
    """The largest page, both as sent and after decompression. The default is `256MB`."""
    sample_limit: Count = 0
    """The most samples on a page after relabelling. By default there is no limit."""
    target_limit: Count = 0
    """The most targets of one job in one shard. Past it, every target of the job fails. The default is 50,000."""
    label_limit: Count = 0
    """The most labels of one sample, counting its name and the labels that federator adds. The default is 1,000."""
    label_name_length_limit: Count = 0
    """The most bytes in a label's name. By default there is no limit."""
    label_value_length_limit: Count = 0
    """The most bytes in a label's value. By default there is no limit."""
    keep_dropped_targets: Count = 0
    """How many dropped targets `/api/v1/targets` lists. By default it lists all."""
    extra_scrape_metrics: bool | None = None
    """Add the series `scrape_timeout_seconds`, `scrape_sample_limit` and `scrape_body_size_bytes`."""
    metric_name_validation_scheme: Literal["", "utf8", "legacy"] = ""
    """`legacy` asks exporters to write unusual characters in names as underscores. The default is `utf8`."""
    metric_name_escaping_scheme: Literal["", "allow-utf-8", "underscores", "dots", "values"] = ""
    """How exporters are asked to write names that have unusual characters. The default is `allow-utf-8`."""
    scrape_native_histograms: NoNativeHistograms = False
    """Only `false` is allowed, since federator has no native histograms."""
    convert_classic_histograms_to_nhcb: NoNativeHistograms = False
    """Only `false` is allowed, since federator has no native histograms."""


_IGNORED_IN_BOTH = frozenset({"scrape_failure_log_file", "always_scrape_classic_histograms"})


class GlobalConfig(Inheritable):
    IGNORED = _IGNORED_IN_BOTH | {"evaluation_interval", "rule_query_offset", "query_log_file"}

    external_labels: Annotated[LabelMap, AfterValidator(_external_labels)] = Field(default_factory=dict)
    """Labels for every series that federator serves or sends. In a value, `${VAR}` is that environment variable, and
    `$$` is a dollar sign."""


class ScrapeConfig(Inheritable, ClientConfig, DiscoveryConfigs):
    IGNORED = (
        ClientConfig.IGNORED
        | _IGNORED_IN_BOTH
        | {
            "honor_timestamps",
            "track_timestamps_staleness",
            "scrape_classic_histograms",
            "native_histogram_bucket_limit",
            "native_histogram_min_bucket_factor",
        }
    )
    REFUSED = {**ClientConfig.REFUSED, **DiscoveryConfigs.REFUSED}  # noqa: RUF012 - a ClassVar in the base

    job_name: str = Field(min_length=1)
    """The `job` label. Each job needs a different one."""
    scheme: Literal["http", "https"] = "http"
    """The scheme of each target's URL."""
    metrics_path: str = "/metrics"
    """The path of each target's URL."""
    params: Mapping[str, Annotated[tuple[str, ...], BeforeValidator(lambda values: values or ())]] = Field(
        default_factory=dict
    )
    """The query of each target's URL. It is not treated as a secret."""
    honor_labels: bool = False
    """Where a sample and its target have the same label, `true` keeps the sample's. Otherwise that is renamed to
    `exported_*`."""
    enable_compression: bool = True
    """Ask exporters for gzip."""
    fallback_scrape_protocol: Annotated[Protocol, AfterValidator(_is_text)] | None = None
    """The format to assume when a page's Content-Type is neither `text/plain` nor OpenMetrics."""
    relabel_configs: tuple[RelabelConfig, ...] = ()
    """Rules for the targets."""
    metric_relabel_configs: tuple[RelabelConfig, ...] = ()
    """Rules for their samples."""
    profile: str = "auto"
    """The profile that describes the exporter. `auto` recognises it from the page. `none` adds no labels and looks for
    no devices."""
    strict: bool = False
    """With `true`, one bad line fails the whole scrape, as in Prometheus."""
    expected_devices: Count = 0
    """How many devices each host should have. By default it is as many as have been seen, which misses a card that was
    dead from the start. Discovery can set it for one target, as the label `__expected_devices__`."""


class InfluxConfig(Section):
    job_name: str = Field(default="telegraf", min_length=1)
    """The `job` label of every pushed series."""
    ttl: Annotated[Duration, above_zero("give a few times the slowest collector's interval")] = 180
    """How long a value is served after it arrived. Give a few times the interval of the slowest collector."""
    retire_after: Duration = 0
    """After its `ttl` and then this long, a silent host counts as having left discovery. By default it stays, with its
    alert, until it is forgotten."""
    expected_devices: Count = 0
    """How many devices each host should have, as in a job."""
    profile: str = "auto"
    """The profile that describes the points, as in a job."""
    metric_relabel_configs: tuple[RelabelConfig, ...] = ()
    """Rules for each host's samples."""
    body_size_limit: Size = 0
    """The largest batch, both as sent and after decompression. A larger one gets a 413. The default is `25MB`."""
    sample_limit: Count = 0
    """The most samples of one host after relabelling. Past it, the host has `up` 0. By default there is no limit."""
    target_limit: Count = 0
    """The most hosts. A further one replaces the host that has been silent longest if that one's `ttl` has run out, and
    otherwise gets a 400. The default is 10,000."""


class FileSdOutput(Section):
    path: Annotated[File, AfterValidator(_json_file)]
    """The file to keep current. Its name must end in `.json`, and no `file_sd_configs` of this config may read it."""
    match: Selectors = ()
    """Only the targets that match. By default all are listed."""


class IncludedFile(Section):
    """A file named in `scrape_config_files`. The loader checks list entries one by one."""

    scrape_configs: tuple[object, ...] = ()
    """The jobs, each of which finds and scrapes a set of targets."""


class MainFile(IncludedFile):
    IGNORED = frozenset(
        {"runtime", "rule_files", "alerting", "remote_write", "remote_read", "storage", "tracing", "otlp"}
    )

    NULL_IS_EMPTY = frozenset({"influx", "actions"})  # the bare key turns each on

    global_: object = Field(default=None, alias="global")
    """External labels, and defaults for the jobs."""
    scrape_config_files: tuple[File, ...] = ()
    """More files that each hold `scrape_configs`. A file's name may be a pattern, but its directory may not."""
    file_sd_outputs: tuple[object, ...] = ()
    """Files in which to keep a list of the targets, for another scraper."""
    profile_files: tuple[File, ...] = ()
    """Files that each hold a profile of your own. A file's name may be a pattern."""
    check_files: tuple[File, ...] = ()
    """Files that hold your own checks. A file's name may be a pattern."""
    influx: object = None
    """Accept pushes from Telegraf. The bare key turns this on."""
    fleet: object = None
    """How long federator waits before it concludes something, and how the checks are tuned."""
    actions: object = None
    """Take faulty hosts out of service, and return them. Name at least one scheduler in it."""
