"""Listening sockets."""

import errno
import re
import resource
import socket
from contextlib import suppress
from typing import NamedTuple

from federator.system.errors import SetupError
from federator.system.files import describe


class ListenError(SetupError):
    """The message names the address, the cause and the remedy."""


class Endpoint(NamedTuple):
    host: str
    port: int

    @classmethod
    def parse(cls, text: str) -> "Endpoint":
        """`host:port`, `[v6]:port`, or `:port` for every IPv4 interface. Raises ValueError."""
        match = re.fullmatch(r"(?:\[([^\]]+)\]|([^:/]*)):([0-9]{1,5})", text.strip())
        if match is None or int(match[3]) > 65535:
            raise ValueError(f"{text!r} is not host:port; write 127.0.0.1:9470, or :9470 for every interface")
        return cls(match[1] or match[2] or "0.0.0.0", int(match[3]))

    @classmethod
    def reaching(cls, listener: socket.socket) -> "Endpoint":
        """An address that clients can use for the socket."""
        host, port = listener.getsockname()[:2]
        return cls(socket.gethostname() if host in ("0.0.0.0", "::") else host, port)

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def listen(endpoint: Endpoint, flag: str = "--listen") -> socket.socket:
    """Raises ListenError, which points to the command-line `flag`."""
    family = socket.AF_INET6 if ":" in endpoint.host else socket.AF_INET
    try:
        return socket.create_server(endpoint, family=family, backlog=4096)
    except (OSError, TypeError, ValueError) as error:
        if not isinstance(error, OSError):
            cause = "it is not a valid host name; give another"
        elif error.errno == errno.EADDRINUSE:
            cause = "the port is in use; stop the program that has it, or give another"
        else:
            cause = f"{describe(error).partition(' (')[0]}; give another address"
        raise ListenError(f"cannot listen on {endpoint}: {cause} with {flag}") from None


def open_file_limit() -> int:
    return resource.getrlimit(resource.RLIMIT_NOFILE)[0] % 2**63  # unlimited is -1


def raise_open_file_limit() -> None:
    """Each target keeps a socket open, and the usual soft limit is 1,024."""
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    for wanted in (1 << 20, 10240):  # macOS refuses more than the second
        with suppress(OSError, ValueError):
            soft = wanted if hard == resource.RLIM_INFINITY else hard
            resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))
            break
