"""A real Slurm cluster on loopback, whose GPUs are empty files."""

import getpass
import os
import socket
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tools import peers

NODES = ("gpu-01", "gpu-02", "gpu-03")  # each runs a slurmd, at 127.0.0.1
GPUS = 4
_CONFIG = """\
ClusterName=lab
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={port}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthType=auth/none
CredType=cred/none
SlurmUser={user}
SlurmdUser={user}
PluginDir={plugins}
ProctrackType=proctrack/pgid
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0,bf_interval=1
GresTypes=gpu,shard
SlurmdParameters=config_overrides
ReturnToService=2
MessageTimeout=3
KillWait=1
MailProg=/bin/true
SuspendProgram=/bin/true
ResumeProgram=/bin/true
SuspendTime=86400
SuspendTimeout=1
StateSaveLocation={directory}/state
SlurmctldPidFile={directory}/slurmctld.pid
SlurmdPidFile={directory}/%n.pid
SlurmdSpoolDir={directory}/spool-%n
NodeName=DEFAULT CPUs=8 Gres=gpu:h100:{gpus},shard:16 Features=h100,ib
{nodes}
NodeName=later-01 NodeAddr=127.0.0.9 State=FUTURE
PartitionName=train Nodes=gpu-[01-02],later-01 Default=YES
PartitionName=debug Nodes=gpu-[02-03] Hidden=YES
"""


def _free_port():
    return peers.free_address().rpartition(":")[2]


class Slurm:
    def __init__(self, directory):
        self.directory = directory
        programs = Path(peers.find("slurmctld-wlm")).parent
        plugins = next(programs.parent.glob("lib/*/slurm-wlm"))
        # Run by their -wlm names, the daemons silently drop every GPU.
        for name in ("slurmctld", "slurmd", "slurmstepd"):
            (directory / name).symlink_to(programs / f"{name}-wlm")
        host = socket.gethostname().partition(".")[0]
        nodes = (f"NodeName={name} NodeAddr=127.0.0.1 NodeHostname={host} Port={_free_port()}" for name in NODES)
        values = {"host": host, "port": _free_port(), "user": getpass.getuser(), "plugins": plugins, "gpus": GPUS}
        (directory / "slurm.conf").write_text(_CONFIG.format(directory=directory, nodes="\n".join(nodes), **values))
        (directory / "gres.conf").write_text(
            f"Name=gpu Type=h100 File={directory}/g[0-{GPUS - 1}]\nName=shard Count=16\n"
        )
        for index in range(GPUS):
            (directory / f"g{index}").touch()
        self.prefix = [  # for command_prefix
            "env",
            f"SLURM_CONF={directory}/slurm.conf",
            f"LD_LIBRARY_PATH={plugins}:{plugins.parent}",
            f"PATH={programs.parent}/bin:{os.defpath}",
        ]
        self._controller, self._nodes = ExitStack(), {node: ExitStack() for node in NODES}

    def edit(self, name, old, new):
        """Replace text in one of its config files."""
        text = (self.directory / name).read_text()
        assert old in text
        (self.directory / name).write_text(text.replace(old, new))

    def daemon(self, name, *arguments):
        command = [*self.prefix, self.directory / name, "-D", *arguments]
        return peers.running(command, self.directory / f"{name}.log", cwd=self.directory)

    def start_controller(self):
        self._controller.enter_context(self.daemon("slurmctld"))
        peers.wait_until(lambda: "UP" in self.run("scontrol", "ping"))

    def stop_controller(self):
        self._controller.close()

    def start_node(self, node):
        """Its slurmd says that the machine has just booted."""
        self.stop_node(node)
        self._nodes[node].enter_context(self.daemon("slurmd", "-b", "-N", node, "-d", self.directory / "slurmstepd"))

    def stop_node(self, node):
        self._nodes[node].close()

    def run(self, *words):
        """What one of Slurm's commands prints. Raises OSError if it fails."""
        done = subprocess.run(
            [*self.prefix, *words], capture_output=True, errors="replace", cwd=self.directory, timeout=60, check=False
        )
        if done.returncode:
            raise OSError(f"{words}: {done.stderr or done.stdout}")
        return done.stdout.strip()

    def submit(self, *options, script="sleep 300", running=1):
        """The job's number, once this many of its tasks or components run."""
        job = self.run("sbatch", "--parsable", "--output=/dev/null", f"--wrap={script}", *options)
        peers.wait_until(lambda: len(self.run("squeue", "-ah", "-tR", "-o%i", "-j", job).split()) >= running)
        return job

    def state(self, node):
        """As sinfo words it, such as `idle` or `drained`."""
        return self.run("sinfo", "-ah", "-o%T", "-n", node)

    def cancel_all(self):
        self.run("scancel", "--me")
        peers.wait_until(lambda: not self.run("squeue", "-ah"))

    def reset(self):
        """No jobs, and every node idle."""
        self.cancel_all()
        for node in NODES:
            if (state := self.state(node)).endswith(("%", "~")):  # powering down, or powered down
                peers.wait_until(lambda node=node: self.state(node).endswith("~"))
                self.run("scontrol", "update", f"NodeName={node}", "State=POWER_UP")
                peers.wait_until(lambda node=node: self.state(node).endswith("#"))
                self.start_node(node)
            elif state.startswith(("drain", "down", "fail")):
                self.run("scontrol", "update", f"NodeName={node}", "State=RESUME")
        self.wait_until_idle()

    def wait_until_idle(self):
        """Slurm goes on calling a node mixed if its last job ended in the same second as a query."""
        try:
            peers.wait_until(lambda: all(self.state(node) in ("idle", "mixed") for node in NODES))
        except TimeoutError:
            log = (self.directory / "slurmctld.log").read_text(errors="replace")[-1500:]
            raise TimeoutError(f"the nodes are {list(map(self.state, NODES))}:\n{log}") from None


@contextmanager
def running_slurm(directory, prepare=None):
    """Keep the directory's path short, since slurmd puts sockets in it. `prepare(slurm)` runs before any daemon."""
    slurm = Slurm(directory)
    if prepare:
        prepare(slurm)
    with ExitStack() as daemons:
        daemons.callback(slurm.stop_controller)
        slurm.start_controller()
        for node in NODES:
            daemons.callback(slurm.stop_node, node)
            slurm.start_node(node)
        slurm.wait_until_idle()
        daemons.callback(slurm.cancel_all)  # a job's step would outlive its slurmd
        yield slurm
