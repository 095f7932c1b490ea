"""The fleets and configs that are measured. Each differs from the calm fleet in one way."""

import math
import random
import re
from dataclasses import dataclass
from pathlib import Path

from federator.lab.fleet import FleetSpec

_XIDS = (13, 31, 48, 62, 63, 74, 79, 94, 95, 119, 120)
_HEAT = re.compile(r"(?m)^DCGM_FI_DEV_GPU_TEMP(\{.*\}) .*\n")
_IPU_ERROR = re.compile(r"(?m)^(gcipuinfo_ipu_error_state\{.*\}) 0$")
_VALUE = re.compile(r"(?m)^([^#].*) \S+$")
_LABELDROP = "{action: labeldrop, regex: 'DCGM_FI_DRIVER_VERSION|part_number'}"
_TARGETS_A_PROCESS = 9000  # the simulator holds two sockets for each, and 20,000 open files is a common limit
_JOB = """
  - job_name: {job}
    file_sd_configs: [{{files: [{files}]}}]
    relabel_configs: [{{source_labels: [__address__], regex: '([^/]+)/.*', target_label: __address__}}]
    metric_relabel_configs: [{rule}]
{more}"""


@dataclass(frozen=True)
class Scenario:
    contenders: tuple[str, ...] = ("federator", "vmagent")
    targets: int = 2000  # half with 200 DCGM samples, half with 100 V-IPU samples
    interval: int = 5
    warm_up: int = 2  # intervals
    intervals: int = 5
    match: str = ""  # none, as in the job that `federator run` prints
    rule: str = _LABELDROP
    pods_last: int = 0  # for this many scrapes, after which all of a GPU host's pods are replaced; 0 is for ever
    repeats: int = 1  # how many scrapes in a row get the same page from a dcgm-exporter
    gzip: bool = False
    timestamps: bool = False
    copies: int = 1  # of each DCGM sample, on one page
    gaudi: int = 0
    storm: bool = False  # every device is sick in a new way on every scrape
    garbled: bool = False  # every value of every page is random
    tls: bool = False

    def spec(self) -> FleetSpec:
        quiet = {"controller": False, "job_seconds": 0, "churn_seconds": 0}
        quiet["collect_seconds"] = self.repeats * self.interval if self.repeats > 1 else 0
        sizes = {"vipu": self.targets // 2, "dcgm": self.targets - self.targets // 2, "mlu": 0, "gaudi": self.gaudi}
        return FleetSpec(dcgm_versions=("4.8",), gzip=self.gzip, interval=self.interval, **sizes, **quiet)

    def directories(self, root: Path) -> list[Path]:
        """One for each process of the simulator, which writes its lists there."""
        return [root, *(root / str(number) for number in range(1, math.ceil(self.targets / _TARGETS_A_PROCESS)))]

    def write_config(self, directory: Path) -> Path:
        """One file for every contender: a target rule, a sample rule, and otherwise the defaults."""
        more = f"    scheme: https\n    tls_config: {{ca_file: {directory}/ca.pem}}\n" if self.tls else ""
        jobs = ""
        for job in ("vipu-agents", "dcgm-exporter"):
            files = ", ".join(f"{each}/{job}.json" for each in self.directories(directory))
            jobs += _JOB.format(job=job, files=files, rule=self.rule, more=more)
        path = directory / "prometheus.yml"
        path.write_text(
            "influx:\n" if self.gaudi else f"global:\n  scrape_interval: {self.interval}s\nscrape_configs:{jobs}"
        )
        return path

    def edit(self, page: str, dcgm_number: int | None, now: float) -> str:
        if self.pods_last and dcgm_number is not None:
            generation = int(now / self.interval + dcgm_number) // self.pods_last
            page = page.replace('pod="train-0-', f'pod="train-{generation}-')
        if self.garbled:
            page = _VALUE.sub(lambda line: f"{line[1]} {_random_value()}", page)
        if self.storm:
            turn = int(now / self.interval)
            code = _XIDS[turn % len(_XIDS)]
            page += "".join([f"DCGM_FI_DEV_XID_ERRORS{labels} {code}\n" for labels in _HEAT.findall(page)])
            page = _IPU_ERROR.sub(rf"\1 {turn % 2}", page)
        if self.timestamps:
            stamp = f" {1_700_000_000_000 + int(now * 1000)}"
            page = "".join([f"{line}\n" if line[0] == "#" else f"{line}{stamp}\n" for line in page.splitlines()])
        if self.copies > 1:
            page = re.sub(r"(?m)(?:^DCGM.*\n)+", self._copied, page)
        return page

    def _copied(self, family: re.Match[str]) -> str:
        return "".join([family[0].replace("{", f'{{process="{n}",') for n in range(self.copies)])


def _random_value() -> str:
    """Of any size, so that some values are flags or codes, some could be true, and some cannot."""
    return str(int(random.random() * 10 ** random.randint(0, 6)))


_RENAME = "{source_labels: [__name__], regex: 'DCGM_FI_PROF_(.+)', target_label: __name__, replacement: DCGM_FI_P_$1}"
SCENARIOS = {
    "base": Scenario(pods_last=100),
    "calm": Scenario(("federator", "vmagent", "write all")),
    "churn": Scenario(pods_last=10),
    "repeats": Scenario(repeats=2, intervals=6),
    "random": Scenario(("federator",), garbled=True),
    "variants": Scenario(("federator", "vmagent", "raw pull", "two readers", "remote write", "pure Python")),
    "storm": Scenario(("federator",), storm=True),
    "tls": Scenario(("federator",), tls=True),
    "prometheus": Scenario(("federator", "prometheus")),
    "parts": Scenario(("federator", "without inventory", "without profiles")),
    "gzip": Scenario(gzip=True),
    "timestamps": Scenario(timestamps=True),
    "big-page": Scenario(("federator",), targets=1, copies=500),  # vmagent refuses a page of this size
    "name-rule": Scenario(rule=_RENAME, pods_last=10),
    "800": Scenario(("federator",), targets=800, interval=15, warm_up=2, intervals=2),
    "8000": Scenario(("federator",), targets=8000, interval=15, warm_up=2, intervals=2),
    "largest": Scenario(("federator",), targets=19_500, interval=15, warm_up=2, intervals=4),  # near 20,000 files
    "start": Scenario(("federator",), targets=19_500, interval=15, warm_up=0, intervals=1),
    "gaudi": Scenario(("federator",), targets=0, gaudi=31, interval=15, warm_up=1, intervals=4, match="up"),
}
