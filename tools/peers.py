"""The real programs that tests and benchmarks run beside federator.

Each is unpacked from its Debian or conda-forge package into `.peers/`, which needs no root and installs no
service. Where that cannot be done, one on PATH is used.
"""

import fcntl
import os
import shutil
import socket
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from itertools import count, islice
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

HOME = Path(__file__).resolve().parent.parent / ".peers"
_PACKAGES = {
    "amtool": "prometheus-alertmanager",
    "prometheus-alertmanager": "prometheus-alertmanager",
    "prometheus": "prometheus",
    "promtool": "prometheus",
    "prometheus-node-exporter": "prometheus-node-exporter",
    "prometheus-ipmi-exporter": "prometheus-ipmi-exporter",
    "vmagent": "victoria-metrics",
    "victoria-metrics": "victoria-metrics",
    "influxd": "influxdb",
    "nginx": "nginx",
    # With the libraries that Slurm's daemons and its JSON output need, and that a bare system lacks.
    "slurmctld-wlm": "slurmctld slurmd slurm-client slurm-wlm-basic-plugins libhwloc15 libjson-c5 libnuma1",
}
_IN_SBIN = ("nginx", "slurmctld-wlm")
# Each with its package and its file. Debian builds Prometheus without Kubernetes discovery.
_CONDA = {
    "docker-compose": ("docker-compose", "docker-compose"),
    "etcd": ("etcd", "etcd"),
    "kube-apiserver": ("kubernetes-server=1.34", "kube-apiserver"),
    "prometheus-with-kubernetes": ("prometheus=2.34", "prometheus"),
}
_direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class MissingPeerError(Exception):
    """Says which program could not be had, and why."""


def find(program: str) -> str:
    """The program's path. Raises MissingPeerError."""
    if program in _CONDA:
        package, file = _CONDA[program]
        unpacked = HOME / "conda" / program / "bin" / file
        failure = _fetch(unpacked, lambda: _create(unpacked.parent.parent, package))
    else:
        unpacked = HOME / ("root/usr/sbin" if program in _IN_SBIN else "root/usr/bin") / program
        failure = _fetch(unpacked, lambda: _unpack(*_PACKAGES[program].split()))
    if path := shutil.which(unpacked) or shutil.which(program):
        return str(path)
    raise MissingPeerError(f"{program} is not on PATH, and could not be fetched: {failure or 'not in its package'}")


def add(path: Path, *packages: str) -> None:
    """Try to unpack these Debian packages too, unless the path is there."""
    _fetch(path, lambda: _unpack(*packages))


def _fetch(path: Path, fetch: Callable[[], str]) -> str:
    """One process at a time, since tests run in several."""
    HOME.mkdir(exist_ok=True)
    with (HOME / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        return "" if path.exists() else fetch()


@cache
def _create(prefix: Path, package: str) -> str:
    """What went wrong, if anything."""
    if not shutil.which("micromamba"):
        return "there is no micromamba; install it"
    command = ["micromamba", "create", "-y", "-q", "-p", str(prefix), "--override-channels", "-c", "conda-forge"]
    try:
        subprocess.run([*command, package], check=True, capture_output=True, timeout=900)
    except (subprocess.CalledProcessError, subprocess.TimeoutExpired) as error:
        shutil.rmtree(prefix, ignore_errors=True)
        return (error.stderr or b"it timed out").decode(errors="replace").strip()
    return ""


@cache
def _unpack(*packages: str) -> str:
    """What went wrong, if anything."""
    if not shutil.which("apt-get"):
        return "there is no apt-get"
    lists = HOME / "apt"
    (lists / "partial").mkdir(parents=True, exist_ok=True)
    apt = ["apt-get", "-qq", "-o", f"Dir::State::lists={lists}", "-o", f"Dir::Cache={lists}"]
    with tempfile.TemporaryDirectory() as downloads:
        try:
            if not any(lists.glob("*Packages*")):
                subprocess.run([*apt, "update"], check=True, capture_output=True, timeout=300)
            subprocess.run([*apt, "download", *packages], cwd=downloads, check=True, capture_output=True, timeout=300)
            for archive in Path(downloads).glob("*.deb"):
                subprocess.run(["dpkg", "-x", archive, HOME / "root"], check=True, capture_output=True)
        except (subprocess.CalledProcessError, subprocess.TimeoutExpired) as error:
            shutil.rmtree(lists)
            return (error.stderr or b"it timed out").decode(errors="replace").strip()
    return ""


def _own_ports() -> Iterator[int]:
    """Ports that the kernel never hands out by itself, in a range of its own for each parallel worker of the tests."""
    first = 12_000 + 2000 * (int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw")) % 10)
    return (first + each % 2000 for each in count(os.getpid() * 100))


_ports = _own_ports()


def free_address() -> str:
    """An address for a program to listen on. Nothing else takes it while that program starts."""
    for port in islice(_ports, 2000):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return f"127.0.0.1:{port}"
    raise OSError("no loopback port is free")


def get(url: str, headers: dict[str, str] | None = None) -> bytes:
    """Raises OSError, also for an error status."""
    with _direct.open(urllib.request.Request(url, headers=headers or {}), timeout=120) as reply:
        return bytes(reply.read())


def post(url: str, body: bytes, headers: dict[str, str]) -> None:
    """Raises OSError, also for an error status."""
    _direct.open(urllib.request.Request(url, body, headers), timeout=120).close()


def wait_until(check: Callable[[], T], seconds: float = 60) -> T:
    """The first true result of the check. A refused connection counts as false."""
    deadline, last = time.monotonic() + seconds, None
    while time.monotonic() < deadline:
        try:
            if last := check():
                return last
        except OSError as error:
            last = error
        time.sleep(0.1)
    raise TimeoutError(f"still not so after {seconds} s: {last!r}")


@contextmanager
def running(
    command: Sequence[object], log: Path, cwd: Path | None = None, ready: str = ""
) -> Iterator[subprocess.Popen[bytes]]:
    """A process that is ended on the way out. With `ready`, once that URL answers."""
    with log.open("ab") as output:
        arguments = [str(each) for each in command]
        process = subprocess.Popen(arguments, stdin=subprocess.DEVNULL, stdout=output, stderr=output, cwd=cwd)
    try:
        if ready and wait_until(lambda: process.poll() is not None or get(ready), 120) is True:
            raise RuntimeError(f"{arguments[0]} ended at start:\n{log.read_text()}")
        yield process
    finally:
        process.terminate()
        try:
            process.wait(10)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def prometheus_command(config: Path, address: str, program: str = "prometheus") -> list[str]:
    storage = tempfile.mkdtemp(dir=config.parent)
    flags = [f"--config.file={config}", f"--web.listen-address={address}", f"--storage.tsdb.path={storage}"]
    return [find(program), *flags]
