"""The poller and slurm_sd_configs, on simulated commands."""

import json
import sys

import pytest

from federator.config.load import load_config
from federator.config.problems import ConfigError
from federator.lab.slurm import Cluster, Job, Node, render
from federator.schedulers.slurm import poller
from tests.support.discovery import discovering, load_jobs
from tests.support.service import becomes, eventually
from tests.support.slurm_replies import watching

NODES = [
    Node("gpu-01", "127.0.0.2", state="MIXED", flags=["DRAIN"], partitions=["train", "all"], features=["h100"]),
    Node("cpu-01", "::1", gpus=0, partitions=["all"]),
    Node("off-01", "127.0.0.3", flags=["POWERED_DOWN"]),
    Node("later-01", "127.0.0.4", state="FUTURE"),
]
CLUSTER = Cluster(NODES, [Job(7, 'a "b"\n<i>', start=1000, devices={"gpu-01": [0, 2]}, array=(5, 1))])


class Commands:
    """Each command is a script that can be replaced, and its runs are counted."""

    def __init__(self, directory):
        self.directory = directory
        self.prefix = ["sh", "-c", f'cd {directory}; echo "$0" >>runs; . "./$0"']
        self.prints("sinfo", render(CLUSTER, ["sinfo", "--version"]))
        self.shows(CLUSTER)

    def does(self, name, script):
        (self.directory / "next").write_text(script)
        (self.directory / "next").replace(self.directory / name)

    def prints(self, name, text):
        self.does(name, f"cat <<'END'\n{text}\nEND\n")

    def shows(self, cluster):
        self.prints("scontrol", render(cluster, ["scontrol", "--json", "show", "nodes"]))
        self.prints("squeue", render(cluster, ["squeue", "--json"]))

    def runs(self):
        return (self.directory / "runs").read_text().split()

    def job(self, name="j", **keys):
        section = {"port": 9400, "command_prefix": self.prefix, "refresh_interval": "100ms", **keys}
        return {"job_name": name, "slurm_sd_configs": [section]}


@pytest.fixture
def commands(tmp_path):
    return Commands(tmp_path)


@pytest.mark.parametrize("version", ["22.05", "23.02", "25.11"])
async def test_the_simulator_is_read_as_each_version(tmp_path, version):
    (tmp_path / "state").write_text(Cluster(CLUSTER.nodes, CLUSTER.jobs, version).dumps())
    prefix = [sys.executable, "-m", "federator.lab.slurm", "--state", tmp_path / "state"]
    async with watching(prefix, refresh_interval="1h") as snapshots:
        (job,), node = snapshots[0].running.values(), snapshots[0].nodes["gpu-01"]
    assert (job.id, job.name, job.allocations[0].devices) == ("5_1", 'a "b"\n<i>', (0, 2))
    assert (node.why_barred, node.devices) == ("Slurm already has it MIXED+DRAIN", 8)


async def test_nodes_that_are_switched_on_become_targets(commands, tmp_path):
    async with discovering(tmp_path, commands.job()) as discovery:
        assert discovery.addresses() == ["127.0.0.2:9400", "[::1]:9400"]
        assert sorted(target.expected_devices for _, target in discovery.targets().values()) == [0, 8]
        assert {name.removeprefix("__meta_slurm_"): value for name, value in discovery.found()[0].items()} == {
            "__address__": "127.0.0.2:9400",
            "__expected_devices__": "8",
            "node_name": "gpu-01",
            "node_hostname": "gpu-01",
            "node_address": "127.0.0.2",
            "partitions": ",train,all,",
            "features": ",h100,",
            "state": "MIXED",
            "state_flags": ",DRAIN,",
            "gres": "gpu:8(S:0-1)",
            "gpus": "8",
        }
        commands.shows(Cluster([Node("off-01", "127.0.0.3")]))
        await becomes(discovery.addresses, ["127.0.0.3:9400"])
    assert "squeue" not in commands.runs()


async def test_a_partition_with_no_node_is_named(commands, tmp_path):
    async with discovering(tmp_path, commands.job(partitions=["train", "trian"])) as discovery:
        ((origin, why),) = discovery.catalogs[0].skipped
        assert (discovery.addresses(), origin, "'all', 'train'" in why) == (
            ["127.0.0.2:9400"],
            "partition 'trian'",
            True,
        )


async def test_each_command_runs_once_however_many_ask(commands, tmp_path):
    jobs = [commands.job(name, refresh_interval="1h", port=port) for port, name in enumerate("abc", 1)]
    async with (
        discovering(tmp_path, *jobs) as discovery,
        watching(commands.prefix, refresh_interval="1h") as first,
        watching(commands.prefix, refresh_interval="1h") as second,
    ):
        assert (len(discovery.addresses()), len(first[0].running), first) == (6, 1, second)
    assert commands.runs() == ["sinfo", "scontrol", "squeue"]


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("exec sleep 60", "did not end in 2s"),
        ("echo 'Unable to contact slurm controller' >&2; exit 1", "Unable to contact"),
        ("echo rubbish", "cannot read the output of"),
        ("yes", "not a JSON object"),
        ("echo '{'; yes ' '", "more than the limit of 1MB"),
        (f"echo '{json.dumps({'errors': [{'error': 'down'}], 'jobs': [], 'nodes': []})}'", "check slurmctld"),
        ("exit 127", "install Slurm's commands"),
    ],
    ids=range(7),
)
async def test_a_failure_keeps_the_targets_and_frees_no_card(commands, tmp_path, monkeypatch, script, message):
    monkeypatch.setattr(poller, "MAX_REPLY_BYTES", 1024 * 1024)
    async with (
        discovering(tmp_path, commands.job(timeout="2s")) as discovery,
        watching(commands.prefix, timeout="2s") as snapshots,
    ):
        commands.does("squeue", script)
        await eventually(lambda: message in snapshots[-1].error)
        good, failed = [each for each in snapshots if not each.error][-1], snapshots[-1]
        assert (failed.running, failed.ended, failed.last_good) == (good.running, {}, good.last_good)
        assert (len(failed.running), discovery.failures()) == (1, "")
        commands.shows(CLUSTER)
        commands.does("scontrol", script)
        await eventually(lambda: message in discovery.failures())
        assert len(discovery.addresses()) == 2
        commands.shows(CLUSTER)
        await becomes(lambda: (snapshots[-1].error, discovery.failures()), ("", ""))


async def test_an_upgrade_of_slurm_is_followed(commands):
    old = Cluster(NODES, version="22.05")
    commands.does("sinfo", f"[ $1 = --version ] && echo slurm 22.05.8 || echo '{render(old, ['sinfo', '--json'])}'")
    async with watching(commands.prefix) as snapshots:
        assert len(snapshots[0].nodes) == 3
        commands.does("sinfo", """[ $1 = --version ] && echo slurm 24.11.1 || echo '{"sinfo": []}'""")
        await becomes(lambda: (len(snapshots[-1].nodes), snapshots[-1].error), (4, ""))


@pytest.mark.parametrize(
    ("section", "message"),
    [
        ({}, "port"),
        ({"port": 1, "command_prefix": "ssh login-1"}, "no shell splits it"),
        ({"port": 1, "partitions": "train,debug"}, "not a partition's name"),
    ],
)
def test_a_bad_section_is_explained(tmp_path, section, message):
    with pytest.raises(ConfigError, match=message):
        load_jobs(tmp_path, {"slurm_sd_configs": [section]})


async def test_a_job_inherits_from_the_slurm_section_and_hosts_are_named_as_nodes(commands, tmp_path):
    job = {"job_name": "j", "slurm_sd_configs": [{"port": 9400, "timeout": "5s"}]}
    sections = {"slurm": {"command_prefix": commands.prefix, "timeout": "9s"}, "kubernetes": None}
    (tmp_path / "f.yml").write_text(json.dumps({**sections, "scrape_configs": [job]}))
    config = load_config(tmp_path / "f.yml")
    (section,) = config.jobs[0].config.slurm_sd_configs
    assert (section.command_prefix, section.timeout, config.schedulers["slurm"].timeout) == (
        tuple(commands.prefix),
        5,
        9,
    )
    assert config.schedulers["kubernetes"].api_server == ""
    async with discovering(tmp_path, commands.job()) as discovery:
        assert [target.labels["host"] for _, target in discovery.targets().values()] == ["gpu-01", "cpu-01"]
