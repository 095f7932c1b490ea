"""A whole simulated fleet: which exporters it has, and the files that describe it."""

import json
import sys
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import orjson

from federator.formats.units import format_duration
from federator.lab.batch import Batch
from federator.lab.bmc import Bmc
from federator.lab.dcgm import DcgmNode, Version
from federator.lab.gaudi import GaudiHost
from federator.lab.mlu import MluExporterNode, OpenINode
from federator.lab.node_exporter import NodeExporter
from federator.lab.nodes import Exporter, Node
from federator.lab.vipu import Agent, Controller

AGENTS_FILE = "vipu-agents.json"
CONFIG_FILE = "federator.yml"
SLURM_FILE = "slurm.json"
OUTPUT_FILE = "file_sd/all.json"
_ACTIONS = """\nactions:\n  dry_run: false\n  for: 10s\n  match: '{host=~"hpc-.*"}'\n  slurm: {drain: true}\n"""


@dataclass(frozen=True, slots=True)
class FleetSpec:
    vipu: int = 4
    dcgm: int = 4
    mlu: int = 4
    gaudi: int = 0
    all_counters: bool = True  # on Gaudi links; otherwise only five
    push_speed: float = 1  # how many times faster than the guide's rates
    dcgm_versions: tuple[Version, ...] = ("4.8", "4.9", "4.8", "3.3")  # taken in turn
    controller: bool = True
    gzip: bool = True  # where the real exporter would
    job_seconds: float = 600.0  # 0: jobs never end
    churn_seconds: float = 60.0  # how often an agent leaves or returns; 0: never
    collect_seconds: float = 30.0  # how often dcgm-exporter's values change, as by its own default; 0: on every scrape
    interval: float = 5.0  # in the config that is written
    throttling: bool = False  # whether dcgm-exporter has its thermal throttle field on
    health: bool = False  # whether dcgm-exporter has the fields that the checks need, with node_exporter beside it
    bmc: bool = False  # whether ipmi_exporter reads each dcgm-exporter node's BMC
    drains: bool = False  # whether the config that is written has live actions on the Slurm nodes
    slurm: int = 0  # further dcgm-exporter nodes, whose jobs Slurm runs


class Fleet:
    def __init__(self, spec: FleetSpec, epoch: float | None = None) -> None:
        """`epoch` is the Unix time at which it starts."""
        self.spec = spec
        self.epoch = time.time() if epoch is None else epoch
        self.agents = [Agent(f"ipum-{n:02}", f"ag{n:02}", spec.job_seconds) for n in range(1, spec.vipu + 1)]
        self.controller = Controller("vipu-server", self.agents)
        slurm_nodes = [self._dcgm(f"hpc-{n:02}", "4.8", 8) for n in range(1, spec.slurm + 1)]
        self.batch = Batch(slurm_nodes, self.epoch, spec.job_seconds) if slurm_nodes else None
        versions = spec.dcgm_versions
        pod_nodes = [
            self._dcgm(f"gpu-{n + 1:02}", versions[n % len(versions)], 8 if n % 4 else 6) for n in range(spec.dcgm)
        ]
        self.jobs: dict[str, list[Exporter]] = {
            "vipu-agents": list(self.agents),
            "vipu-controller": [self.controller] if self.agents and spec.controller else [],
            "dcgm-exporter": [*pod_nodes, *slurm_nodes],
            "mlu": [self._mlu(n) for n in range(spec.mlu)],
        }
        self.pushers = [
            GaudiHost(f"gaudi-{n:02}", spec.job_seconds, all_counters=spec.all_counters)
            for n in range(1, spec.gaudi + 1)
        ]
        self.hosts: dict[str, Exporter] = {each.host: each for each in chain(*self.jobs.values(), self.pushers)}
        if spec.health:
            self.jobs["node-exporter"] = [
                NodeExporter(each, self.epoch, infiniband=isinstance(each, DcgmNode))
                for each in self.hosts.values()
                if isinstance(each, Node) and not isinstance(each, Agent)
            ]
        if spec.bmc:
            self.jobs["ipmi-exporter"] = [Bmc(each) for each in self.hosts.values() if isinstance(each, DcgmNode)]

    def _dcgm(self, host: str, version: Version, in_use: int) -> DcgmNode:
        spec = self.spec
        return DcgmNode(
            host,
            version,
            in_use,
            spec.job_seconds,
            spec.collect_seconds,
            throttling=spec.throttling,
            health=spec.health,
        )

    def _mlu(self, n: int) -> Exporter:
        host = f"mlu-{n + 1:02}"
        if n % 2 == 0:
            return OpenINode(host, self.spec.job_seconds)
        return MluExporterNode(host, "mlu_" if n % 4 == 1 else "", self.spec.job_seconds)

    def churn(self, step: int) -> Agent:
        """Even steps remove an agent and odd steps bring it back, each agent in turn."""
        agent = self.agents[-1 - step // 2 % len(self.agents)]
        self.controller.agents = [each for each in self.agents if step % 2 or each is not agent]
        return agent

    def target_list(self, job: str, addresses: Mapping[Exporter, str]) -> bytes:
        """Every node has the same IP address, so the lists say which `host` each is."""
        members: Iterable[Exporter] = self.controller.agents if job == "vipu-agents" else self.jobs[job]
        groups = []
        for exporter in (each for each in members if each.listed):
            address, labels = addresses[exporter], {"host": exporter.host}
            if isinstance(exporter, Agent):  # as the controller writes them
                address += exporter.path
                labels["agent_id"] = exporter.agent_id
            elif exporter.path != "/metrics":
                labels["__metrics_path__"] = exporter.path
            groups.append({"targets": [address], "labels": labels})
        return orjson.dumps(groups, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)

    def config(self, directory: Path) -> bytes:
        command = [sys.executable, "-m", "federator.lab.slurm", "--state", str(directory.absolute() / SLURM_FILE)]
        jobs = "".join(
            f"  - job_name: {job}\n    file_sd_configs:\n      - files: [{job}.json]\n"
            for job, members in self.jobs.items()
            if members
        )
        return (
            f"global:\n  scrape_interval: {format_duration(self.spec.interval)}\n\n"
            f"scrape_configs:\n{jobs}\nfile_sd_outputs:\n  - path: {OUTPUT_FILE}\n"
            + ("\ninflux: {job_name: telegraf}\n" if self.pushers else "")
            + (
                f"\nslurm:\n  command_prefix: {json.dumps(command, ensure_ascii=False)}\n  refresh_interval: 10s\n"
                if self.batch
                else ""
            )
            + (_ACTIONS if self.batch and self.spec.drains else "")
        ).encode()
