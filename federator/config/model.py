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
    scrape_timeout: Duration = 0
    scrape_protocols: Annotated[tuple[Protocol, ...], AfterValidator(_has_text)] = ()
    body_size_limit: Size = 0
    sample_limit: Count = 0
    target_limit: Count = 0
    label_limit: Count = 0
    label_name_length_limit: Count = 0
    label_value_length_limit: Count = 0
    keep_dropped_targets: Count = 0
    extra_scrape_metrics: bool | None = None
    metric_name_validation_scheme: Literal["", "utf8", "legacy"] = ""
    metric_name_escaping_scheme: Literal["", "allow-utf-8", "underscores", "dots", "values"] = ""
    scrape_native_histograms: NoNativeHistograms = False
    convert_classic_histograms_to_nhcb: NoNativeHistograms = False


_IGNORED_IN_BOTH = frozenset({"scrape_failure_log_file", "always_scrape_classic_histograms"})


class GlobalConfig(Inheritable):
    IGNORED = _IGNORED_IN_BOTH | {"evaluation_interval", "rule_query_offset", "query_log_file"}

    external_labels: Annotated[LabelMap, AfterValidator(_external_labels)] = Field(default_factory=dict)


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
    scheme: Literal["http", "https"] = "http"
    metrics_path: str = "/metrics"
    params: Mapping[str, Annotated[tuple[str, ...], BeforeValidator(lambda values: values or ())]] = Field(
        default_factory=dict
    )
    honor_labels: bool = False
    enable_compression: bool = True
    fallback_scrape_protocol: Annotated[Protocol, AfterValidator(_is_text)] | None = None
    relabel_configs: tuple[RelabelConfig, ...] = ()
    metric_relabel_configs: tuple[RelabelConfig, ...] = ()
    profile: str = "auto"
    strict: bool = False
    expected_devices: Count = 0


class InfluxConfig(Section):
    job_name: str = Field(default="telegraf", min_length=1)
    ttl: Annotated[Duration, above_zero("give a few times the slowest collector's interval")] = 180
    retire_after: Duration = 0  # never
    expected_devices: Count = 0
    profile: str = "auto"
    metric_relabel_configs: tuple[RelabelConfig, ...] = ()
    body_size_limit: Size = 0
    sample_limit: Count = 0
    target_limit: Count = 0


class FileSdOutput(Section):
    path: Annotated[File, AfterValidator(_json_file)]
    match: Selectors = ()


class IncludedFile(Section):
    """A file named in `scrape_config_files`. The loader checks list entries one by one."""

    scrape_configs: tuple[object, ...] = ()


class MainFile(IncludedFile):
    IGNORED = frozenset(
        {"runtime", "rule_files", "alerting", "remote_write", "remote_read", "storage", "tracing", "otlp"}
    )

    NULL_IS_EMPTY = frozenset({"influx", "actions"})  # the bare key turns each on

    global_: object = Field(default=None, alias="global")
    scrape_config_files: tuple[File, ...] = ()
    file_sd_outputs: tuple[object, ...] = ()
    profile_files: tuple[File, ...] = ()
    check_files: tuple[File, ...] = ()
    influx: object = None
    fleet: object = None
    actions: object = None
