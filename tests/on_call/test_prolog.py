"""The example prolog, started as slurmd starts it. tests/peers/test_slurm_guide.py has it under a real slurmd."""

import asyncio
import json
import os
import re
import shutil
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
import trustme
from aiohttp import web

from federator.config.web import load_web_config
from tests.support.service import one_job
from tests.support.shared import ROOT
from tests.support.site import gpus
from tools.peers import free_address

TOKEN = 'se"cr\\et-$(id)'
WEB = (
    f"bearer_tokens: [{{name: nodes, token: '{TOKEN}'}}, {{name: t, token: t-push}}]\nroles: {{gate: nodes, push: t}}\n"
)
UNFIT = "gpu-01 is unfit: device_lost on device 1 UUID GPU-1], action reboot_host\n"
# All that the prolog did before it took a token. Copies of it are on nodes.
EARLIER = """
reply=$(curl --silent --max-time 5 --get --write-out '%{http_code}' --data-urlencode "host=$1" "$2/api/v1/gate")
case $reply in *" is unfit: "*409) printf '%s' "${reply%409}" >&2; exit 1;; esac
"""


class Node:
    """A directory that stands for /etc/slurm, with a search path whose logger sends to the test's own socket."""

    def __init__(self, directory):
        self.directory, self.seconds, self.cluster = directory, 30, ""
        self.programs, self.log, self.token = directory / "bin", directory / "gpu-01.log", directory / "federator-token"
        self.programs.mkdir(parents=True)
        for name in ("curl", "cut", "date", "dirname", "head", "sed", "tr", "uname"):
            (self.programs / name).symlink_to(shutil.which(name))
        logger = f'#!/bin/sh\nexec {shutil.which("logger")} --socket {directory}/syslog "$@"\n'
        (self.programs / "logger").write_text(logger)
        (self.programs / "logger").chmod(0o755)
        (directory / "slurm.conf").write_text(f"SlurmdLogFile={directory}/%n.log\n")
        self.token.write_text(f"{TOKEN}\r\n")
        self.log.touch()

    async def run(self, url, name="gpu-01", prefix=()):
        """The exit status and the output. Its parent is a shell, whose standard error stands for slurmd's."""
        text = (ROOT / "examples/slurm-prolog.sh").read_text().replace("http://federator.example:9470", url)
        text = text.replace("/etc/slurm", str(self.directory)).replace("/usr/bin:/bin", str(self.programs))
        text = text.replace("\ncluster=", f"\ncluster='{self.cluster}'")
        (script := self.directory / "prolog").write_text(text.replace("seconds=5", f"seconds={self.seconds}"))
        environment = {"SLURMD_NODENAME": name, "SLURM_JOB_ID": "7", "SLURM_CONF": f"{self.directory}/slurm.conf"}
        environment["FEDERATOR_URL"] = "http://127.0.0.1:0"  # an admin's shell may have it, and slurmd never does
        command = [*prefix, "/bin/sh", "-c", '(exec /bin/sh "$0" 2>&1); exit $?', script]
        done = await asyncio.to_thread(subprocess.run, command, env=environment, capture_output=True, text=True)
        self.slurmd_errors = done.stderr
        return done.returncode, done.stdout

    async def why(self, url, **options):
        """Why the job runs unchecked, from the one line that is added to the log."""
        self.log.write_text("earlier\n")
        status, output = await self.run(url, **options)
        line = re.fullmatch(
            r"earlier\n\[[-\dT:.]+\] (.+ job 7 runs unchecked on gpu-01: ([ -~]+)\n)", self.log.read_text()
        )
        assert line, (output, self.log.read_text())
        assert (status, output, TOKEN in output) == (0, line[1], False)
        return line[2]


@pytest.fixture
def node(tmp_path):
    return Node(tmp_path / "n")


@pytest.fixture
def guarded(on_call, tmp_path):
    def start(more=""):
        (tmp_path / "web.yml").write_text(WEB + more)
        return on_call(web=load_web_config(tmp_path / "web.yml"))

    return start


async def test_where_there_are_no_credentials_it_needs_no_token_and_nor_does_an_earlier_copy(on_call, node):
    url = f"http://{(await on_call()).address}"
    node.token.unlink()
    assert await node.run(url) == (1, UNFIT)
    assert await node.run(f"{url}/", "gpu-02") == (
        0,
        "gpu-02 is fit: 2 of 2 devices are seen, with no hardware fault\n",
    )
    assert (node.log.read_text(), node.slurmd_errors) == ("", "")
    command = ["/bin/sh", "-c", EARLIER, "-", "gpu-01", url]
    done = await asyncio.to_thread(subprocess.run, command, env={"PATH": os.defpath}, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1, UNFIT)


async def test_with_a_bad_token_the_job_runs_and_the_log_says_why(guarded, node):
    url = f"http://{(await guarded()).address}"
    assert await node.run(url) == (1, UNFIT)
    node.token.write_text("stale")
    assert await node.why(url) == f"{url} refuses the token in {node.token} (401); copy the gate token there again"
    node.token.write_text("t-push")
    assert re.search("answered 403.*Add t to roles.gate", await node.why(url))
    node.token.unlink()
    assert await node.why(url) == f"{url} wants a token (401), and {node.token} is missing, empty or unreadable"


async def test_https_needs_a_certificate_that_the_node_trusts(guarded, node, tmp_path):
    authority = trustme.CA()
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "s.pem")
    address = (await guarded("tls_server_config: {cert_file: s.pem, key_file: s.pem}")).address
    assert "curl: (60)" in await node.why(f"https://{address}")
    authority.cert_pem.write_to_path(node.directory / "federator-ca.pem")
    assert await node.run(f"https://{address}") == (1, UNFIT)
    assert "no answer from" in await node.why(f"http://{address}")


async def test_with_no_answer_the_job_runs_and_the_log_says_why(node, exporter):
    url = f"http://{free_address()}"
    assert f"no answer from {url}: curl: (7)" in await node.why(url)
    silent, node.seconds = await exporter(lambda _: asyncio.sleep(60)), 0.1
    assert "curl: (28)" in await node.why(f"http://{silent.address}")
    (node.programs / "curl").unlink()
    assert await node.why(url) == f"curl is not in {node.programs}; install it"


@pytest.mark.usefixtures("as_user")  # for root, which a network namespace needs
async def test_a_name_that_does_not_resolve_is_logged(node):
    """In a namespace with no network, so that no name server is asked."""
    assert "curl: (6)" in await node.why("http://federator.invalid", prefix=[shutil.which("unshare"), "--net"])


@pytest.mark.parametrize(
    ("status", "body", "shown"),
    [
        (200, "gpu-01 is fit: yes", "gpu-01 is fit: yes"),
        (409, "Federator-Gate: unfit\ngpu-01 is unfit: no", "Federator-Gate: unfit gpu-01 is unfit: no"),
        (502, "<b>\r\n\x1b[2J\0\x9b$(id) `id` %s \\n *", "<b>  [2J  $(id) `id` %s \\n *"),
        (302, "", ""),
        (400, f"you sent {TOKEN}", "(text that holds the token)"),
        (500, "x" * 10**6, "x" * 600),
    ],
    ids=["fit", "unfit", "codes", "redirect", "echo", "long"],
)
async def test_another_servers_answer_decides_nothing_and_stays_one_line(node, exporter, status, body, shown):
    async def answer(_):
        return web.Response(status=status, text=body, headers={"Location": "/elsewhere"})

    proxy = await exporter(answer)
    url = f"http://{proxy.address}"
    assert await node.why(url) == f"{url} answered {status}, which is not the gate's answer: {shown}"
    assert len(proxy.requests) == 1


async def test_the_token_is_on_no_command_line_while_it_asks(node, exporter):
    node.token.write_text(token := os.urandom(16).hex())
    lines = []

    async def answer(_):
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                lines.extend(process.cmdline())
        return web.Response()

    server = await exporter(answer)
    await node.run(f"http://{server.address}")
    assert server.requests[0].headers["Authorization"] == f"Bearer {token}"
    assert f"http://{server.address}/api/v1/gate" in lines
    assert [each for each in lines if token in each] == []


async def test_the_log_file_is_found_in_an_included_file_however_it_is_written(node):
    (node.directory / "more").mkdir()
    (node.directory / "slurm.conf").write_text("Include more/a.conf # logs\n#SlurmdLogFile=/old\n")
    (node.directory / "more/a.conf").write_text(f'SlurmdDebug=info\tslurmdlogfile = "{node.directory}/%h-%n" # here\n')
    node.log = Path(f"{node.directory}/{socket.gethostname().partition('.')[0]}-gpu-01")
    assert "no answer" in await node.why(f"http://{free_address()}")


async def test_with_no_log_file_the_line_goes_to_syslog_and_to_slurmds_standard_error(node, monkeypatch):
    node.log.unlink()
    monkeypatch.chdir(node.directory)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as syslog:
        syslog.bind("syslog")
        status, line = await node.run(f"http://{free_address()}")
        message = syslog.recv(4096, socket.MSG_DONTWAIT).decode()
    assert (status, "runs unchecked" in line, node.log.exists()) == (0, True, False)
    assert re.fullmatch(f"<28>.* slurmd: {re.escape(line.strip())}", message)  # 28 is daemon.warning
    assert node.slurmd_errors.partition("] ")[2] == line


async def test_the_cluster_line_tells_hosts_of_one_name_apart(exporter, federator, node):
    pages = {"east": gpus("a"), "far west": gpus("b", DEV_ROW_REMAP_FAILED=1)}
    groups = [
        {"targets": [(await exporter(page)).address], "labels": {"host": "gpu-01", "cluster": cluster}}
        for cluster, page in pages.items()
    ]
    service = await federator(one_job(static_configs=json.dumps(groups)))
    await service.scrape_again()
    url = f"http://{service.address}"
    assert "name its cluster" in await node.why(url)
    for node.cluster, answer in [("east", "gpu-01 is fit"), ("far west", "gpu-01 is unfit")]:
        assert (await node.run(url))[1].startswith(answer)
