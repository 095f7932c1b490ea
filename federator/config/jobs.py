"""A checked config, with every default filled in, in the terms that the rest of federator uses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from federator.config.actions import ActionsConfig
from federator.config.fields import Section
from federator.config.fleet import FleetConfig
from federator.config.model import FileSdOutput, GlobalConfig, InfluxConfig, Inheritable, ScrapeConfig
from federator.config.profile import Profile
from federator.config.profile_files import in_order
from federator.formats.labels import Labels
from federator.relabel.samples import SampleRules
from federator.relabel.targets import TargetSettings
from federator.series.binding import SeriesSettings
from federator.series.limits import Limits
from federator.system.config_watch import Digests

if TYPE_CHECKING:
    from federator.config.remote_write import RemoteWriteConfig

DEFAULT_INTERVAL = 60.0
DEFAULT_TIMEOUT = 10.0
# Prometheus has no defaults, but then one gzip bomb or runaway exporter would end the process.
DEFAULT_LIMITS = {"body_size_limit": 256 * 1024 * 1024, "label_limit": 1000, "target_limit": 50_000}
DEFAULT_PUSH_SIZE_LIMIT = 25 * 1024 * 1024  # about InfluxDB's
DEFAULT_PUSHED_HOSTS = 10_000


@dataclass(frozen=True, slots=True, eq=False)
class Job:
    config: ScrapeConfig  # with what it inherits from `global`
    targets: TargetSettings
    series: SeriesSettings
    profiles: tuple[Profile, ...]  # those that its pages may have, in the order to try them
    retire_after: float = 0  # for pushes: how long a silent host is waited for, if not for good

    @property
    def name(self) -> str:
        return self.config.job_name

    def same_as(self, other: "Job") -> bool:
        mine, theirs = (
            (job.config, job.series.external_labels, job.profiles, job.retire_after) for job in (self, other)
        )
        return mine == theirs


@dataclass(frozen=True, slots=True)
class Config:
    jobs: tuple[Job, ...]
    outputs: tuple[FileSdOutput, ...] = ()
    notices: tuple[str, ...] = ()
    external_labels: Labels = field(default_factory=dict)
    profiles: tuple[Profile, ...] = field(default_factory=lambda: in_order(()))
    pushes: Job | None = None  # its interval is the time that a pushed value lives
    fleet: FleetConfig = field(default_factory=FleetConfig)
    files: Digests = field(default_factory=dict)  # that it was read from
    schedulers: Mapping[str, Section] = field(default_factory=dict)  # the sections of those whose jobs are followed
    remote_write: tuple["RemoteWriteConfig", ...] = ()  # empty without --enable-remote-write
    actions: ActionsConfig | None = None
    sizes: Mapping[Path, int] = field(default_factory=dict)  # of each file that it was read from


def make_job(own: ScrapeConfig, shared: GlobalConfig, profiles: Sequence[Profile] | None = None) -> Job:
    unset = [key for key, field in Inheritable.model_fields.items() if getattr(own, key) == field.default]
    inherited = {key: getattr(shared, key) for key in unset}
    interval = own.scrape_interval or shared.scrape_interval or DEFAULT_INTERVAL
    shared_timeout = shared.scrape_timeout or min(DEFAULT_TIMEOUT, shared.scrape_interval or DEFAULT_INTERVAL)
    timeout = own.scrape_timeout or min(shared_timeout, interval)
    filled = {key: getattr(own, key) or getattr(shared, key) or limit for key, limit in DEFAULT_LIMITS.items()}
    filled |= {"scrape_interval": interval, "scrape_timeout": timeout}
    config = own.model_copy(update=inherited | filled)
    targets = TargetSettings(
        config.job_name,
        interval,
        timeout,
        config.scheme,
        config.metrics_path,
        config.params,
        tuple(entry.rule() for entry in config.relabel_configs),
        infer_host=config.profile != "none",
    )
    limits = Limits(
        config.sample_limit, config.label_limit, config.label_name_length_limit, config.label_value_length_limit
    )
    rules = SampleRules.arrange([entry.rule() for entry in config.metric_relabel_configs])
    known = in_order(()) if profiles is None else profiles
    allowed = tuple(profile for profile in known if config.profile in ("auto", profile.name))
    return Job(config, targets, SeriesSettings(rules, limits, shared.external_labels), allowed)


def push_job(influx: InfluxConfig, external_labels: Labels, profiles: Sequence[Profile]) -> Job:
    """Pushes go the way of pages, so they have a job too. The limits in `global` are for scrapes only."""
    keys = {name: value for name, value in influx if name not in ("ttl", "retire_after")}
    keys |= {"target_limit": influx.target_limit or DEFAULT_PUSHED_HOSTS}
    keys |= {"scrape_interval": influx.ttl, "body_size_limit": influx.body_size_limit or DEFAULT_PUSH_SIZE_LIMIT}
    shared = GlobalConfig().model_copy(update={"external_labels": external_labels})
    job = make_job(ScrapeConfig(job_name=influx.job_name).model_copy(update=keys), shared, profiles)
    return replace(job, retire_after=influx.retire_after)
