"""Starts and stops the lab's processes."""

import socket
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from federator.system.files import describe
from tools import peers
from tools.lab import programs
from tools.lab.translation import PORTS, arguments


class LabError(Exception):
    """Says which part of the lab failed, and why."""


class Stack(NamedTuple):
    directory: Path
    addresses: dict[str, str]
    processes: dict[str, subprocess.Popen[bytes]]

    def log(self, service: str) -> Path:
        return self.directory / f"{service}.log"

    def check(self) -> None:
        """Raises LabError if a process has ended."""
        for service, process in self.processes.items():
            if process.poll() is not None:
                last = "\n".join(self.log(service).read_text(errors="replace").splitlines()[-20:])
                raise LabError(f"{service} ended with status {process.returncode}. Its log ends:\n{last}")


@contextmanager
def running(directory: Path, *, free_ports: bool, fleet_flags: Sequence[str] = ()) -> Iterator[Stack]:
    """In an empty directory. `fleet_flags` go to the simulator. Raises LabError or MissingPeerError."""
    federator = [sys.executable, "-m", "federator"]
    commands = {
        "fleet": federator,
        "federator": federator,
        "alertmanager": programs.alertmanager(directory),
        "prometheus": programs.prometheus(),
    }
    with ExitStack() as processes:
        # Each port is held until its turn, or an exporter of the simulator might be given it.
        held = {name: processes.enter_context(_hold(name, 0 if free_ports else port)) for name, port in PORTS.items()}
        stack = Stack(directory, {name: f"127.0.0.1:{each.getsockname()[1]}" for name, each in held.items()}, {})
        for service, program in commands.items():
            command = [*program, *arguments(service, directory, stack.addresses)]
            command += fleet_flags if service == "fleet" else ()
            held[service].close()
            stack.processes[service] = processes.enter_context(peers.running(command, stack.log(service), directory))
            _wait_for(stack, service)
        yield stack


def _hold(service: str, port: int) -> socket.socket:
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, bool(port))  # a lab may just have stopped there
    try:
        holder.bind(("127.0.0.1", port))
    except OSError as error:
        holder.close()
        raise LabError(
            f"{service} cannot have 127.0.0.1:{port}: {describe(error)}; "
            "stop the program that has it, or run: make lab ARGS=--free-ports"
        ) from None
    return holder


def _wait_for(stack: Stack, service: str) -> None:
    def ready() -> object:
        stack.check()
        if service == "fleet":  # it answers a moment before its lists are written
            return b"Simulating" in stack.log(service).read_bytes()
        return peers.get(f"http://{stack.addresses[service]}/-/ready")

    try:
        peers.wait_until(ready, 120)
    except TimeoutError as error:
        raise LabError(f"{service} is not ready: {error}") from None
