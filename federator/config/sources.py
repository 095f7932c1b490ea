"""The discovery sections of a job."""

import re
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from federator.config.client import ClientConfig
from federator.config.fields import Duration, File, KeyProblemError, LabelMap, Period, Section
from federator.config.kubernetes import KubernetesSdConfig
from federator.config.slurm import SlurmSdConfig, runnable
from federator.config.urls import HttpUrl
from federator.relabel.addresses import parse_address

TARGET_FILE_SUFFIXES = (".json", ".yml", ".yaml")

_OTHER_KINDS = (
    "aws azure consul digitalocean docker dockerswarm ec2 eureka gce hetzner ionos kuma lightsail linode marathon "
    "nerve nomad oci openstack outscale ovhcloud puppetdb scaleway serverset stackit triton uyuni vultr"
).split()
OTHER_KINDS = dict.fromkeys(
    (f"{kind}_sd_configs" for kind in _OTHER_KINDS),
    "write these targets to a file named in file_sd_configs, or serve them to http_sd_configs",
)
# An argument that neither a remote shell nor an option parser can read as anything but one word.
PLAIN_WORD = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.:-]{0,252}")


def _pattern(path: Path) -> Path:
    if not path.name.lower().endswith(TARGET_FILE_SUFFIXES):
        raise ValueError(f"{path.name!r} must end in .json, .yml or .yaml, which says how to read it")
    if "*" in str(path.parent):
        raise ValueError("'*' works in the file name only; list each directory")
    return path


def _dns_name(name: str) -> str:
    if len(name) > 254 or not re.fullmatch(r"([\w-]{1,63}\.)*[\w-]{1,63}\.?", name):
        raise ValueError(f"{name!r} is not a DNS name; write one such as _metrics._tcp.example.org, with no port")
    return name


def _nameserver(text: str) -> str:
    try:
        ip_address(parse_address(text).host)
    except ValueError:
        raise ValueError("expected an IP address and perhaps a port, such as 10.0.0.2 or '[fd00::2]:8600'") from None
    if "/" in text:
        raise ValueError("a name server has no path; remove it")
    return text


def _upper(value: Any) -> Any:
    return value.upper() if isinstance(value, str) else value


def _api_host(host: str) -> str:
    if host and not PLAIN_WORD.fullmatch(host):
        raise ValueError(f"{host!r} is not a host; write a name or an IP address alone")
    return host


class StaticConfig(Section):
    targets: tuple[str, ...] = ()
    """Addresses, each as `host:port`, `[v6]:port` or `host:port/path`."""
    labels: LabelMap = Field(default_factory=dict)
    """Labels for all of those targets."""


class FileSdConfig(Section):
    files: tuple[Annotated[File, AfterValidator(_pattern)], ...] = Field(min_length=1)
    """Files in Prometheus's format. A file's name may be a pattern, which is case-sensitive."""
    refresh_interval: Duration = 0
    """How often the files are compared with what they last held. The default is `5s`."""


class HttpSdConfig(ClientConfig):
    url: HttpUrl
    """It must answer 200 with `application/json`, in the format of a target file."""
    refresh_interval: Period = 60
    """How often to ask. It is also the timeout."""


class DnsSdConfig(Section):
    names: tuple[Annotated[str, AfterValidator(_dns_name)], ...] = Field(min_length=1)
    """The names to look up."""
    type: Annotated[Literal["SRV", "A", "AAAA", "MX", "NS"], BeforeValidator(_upper)] = "SRV"
    """The type of record."""
    port: int = 0
    """The targets' port, which every type but SRV needs."""
    refresh_interval: Period = 30
    """How often to ask."""
    nameservers: tuple[Annotated[str, AfterValidator(_nameserver)], ...] = ()
    """IP addresses, each perhaps with a port. By default the servers and the search path come from
    `/etc/resolv.conf`."""

    @model_validator(mode="after")
    def _has_port(self) -> Self:
        if self.type != "SRV" and not 0 < self.port < 65536:
            raise KeyProblemError("port", f"{self.type} records hold no port; give one from 1 to 65535")
        return self


class VipuSdConfig(Section):
    api_host: Annotated[str, AfterValidator(_api_host)] = ""
    """It is passed to the command as `--api-host`."""
    command: Annotated[tuple[str, ...], Field(min_length=1), runnable("[ssh, ctl, vipu-admin]")] = ("vipu-admin",)
    """The command's words, such as `[ssh, ctl, vipu-admin]`. It runs with no shell and no terminal, so `ssh` needs a
    key."""
    refresh_interval: Period = 30
    """How often the agents are listed."""
    timeout: Period = 10
    """How long one command may take."""


class DiscoveryConfigs(Section):
    """A job's keys that say where its targets come from."""

    REFUSED = OTHER_KINDS

    static_configs: tuple[StaticConfig, ...] = ()
    """Targets that are listed here."""
    file_sd_configs: tuple[FileSdConfig, ...] = ()
    """Targets that are listed in files."""
    http_sd_configs: tuple[HttpSdConfig, ...] = ()
    """Targets that a server lists."""
    dns_sd_configs: tuple[DnsSdConfig, ...] = ()
    """Targets from DNS records."""
    kubernetes_sd_configs: tuple[KubernetesSdConfig, ...] = ()
    """Targets from Kubernetes."""
    vipu_sd_configs: tuple[VipuSdConfig, ...] = ()
    """Graphcore's V-IPU agents, as `vipu-admin` lists them."""
    slurm_sd_configs: tuple[SlurmSdConfig, ...] = ()
    """Slurm's nodes. Keys that an entry leaves out come from the `slurm` section, if there is one."""

    def with_slurm(self, shared: Section | None) -> Self:
        """With what `slurm_sd_configs` inherit from the `slurm` section."""
        if not (shared and self.slurm_sd_configs):
            return self
        sections = tuple(each.inheriting(shared) for each in self.slurm_sd_configs)
        return self.model_copy(update={"slurm_sd_configs": sections})

    @property
    def programs(self) -> list[str]:
        """What discovery would run."""
        return [each.command[0] for each in self.vipu_sd_configs] + [each.program for each in self.slurm_sd_configs]
