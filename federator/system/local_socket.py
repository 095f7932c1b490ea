"""The Unix socket beside federator's port, on which the kernel says which user is asking.

It is in Linux's abstract namespace, so it needs no path and no set-up, and it is named after the listen address. Such a
name has no permissions: anyone may take it or connect to it. So each end checks who is at the other.
"""

import os
import pwd
import socket
import struct
from collections.abc import Iterator
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address
from itertools import islice, takewhile
from pathlib import Path

_CREDENTIALS = struct.Struct("iII")  # the process, the user and the group
_LISTENING = "0A"
_UNMAPPED = 65534  # inside a user namespace, the kernel gives this id to every user that the namespace lacks

Address = IPv4Address | IPv6Address


def name_of(host: str, port: int) -> str:
    """The socket's name, without the zero byte that starts an abstract one."""
    return f"federator/{ip_address(host.partition('%')[0])}/{port}"


def listen(name: str) -> socket.socket:
    """Take the name. Raises OSError."""
    return socket.create_server("\0" + name, family=socket.AF_UNIX)


def peer_user(connection: socket.socket) -> int:
    """The id of the user at the other end."""
    user: int = _CREDENTIALS.unpack(connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size))[1]
    return user


def admins() -> dict[int, str]:
    """The names of root and of this process's user, by id. It blocks."""
    own = os.geteuid()
    if own == _UNMAPPED and Path("/proc/self/uid_map").read_text().split() != ["0", "0", str(2**32 - 1)]:
        return {0: "root"}
    try:
        return {own: pwd.getpwuid(own).pw_name, 0: "root"}
    except KeyError:  # a container's user may have no name
        return {own: f"uid {own}", 0: "root"}


def connect(host: str, port: int, seconds: float) -> socket.socket | None:
    """Connect to the federator that listens at this address, if it is on this machine and would admit this user."""
    with suppress(OSError, ValueError):
        owners = {address: user for address, user in _listeners(port) if os.geteuid() in (0, user)}
        for family, *_, (found, *_) in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM) if owners else ():
            address = ip_address(found)
            if address not in owners and _is_this_machine(family, address):
                address = type(address)(0)
            if address in owners:
                return _connect_to(name_of(str(address), port), owners[address], seconds)
    return None


def _connect_to(name: str, owner: int, seconds: float) -> socket.socket | None:
    connection = socket.socket(socket.AF_UNIX)
    connection.settimeout(seconds)
    with suppress(OSError):
        connection.connect("\0" + name)
        if peer_user(connection) == owner:  # or another user has taken the name, and could feign any answer
            return connection
    connection.close()
    return None


def _listeners(port: int) -> Iterator[tuple[Address, int]]:
    """The addresses on which this TCP port is listened to, each with the socket's owner."""
    for table in filter(Path.exists, (Path("/proc/net/tcp"), Path("/proc/net/tcp6"))):
        with table.open() as lines:
            # The kernel lists listeners first, and a large fleet has many thousands of other sockets.
            for row in takewhile(lambda row: row[3] == _LISTENING, map(str.split, islice(lines, 1, None))):
                words, _, number = row[1].partition(":")
                if int(number, 16) == port:
                    packed = (struct.pack("=I", int(words[at : at + 8], 16)) for at in range(0, len(words), 8))
                    yield ip_address(b"".join(packed)), int(row[7])


def _is_this_machine(family: int, address: Address) -> bool:
    """Whether the route to the address starts at the address itself. Connecting a UDP socket sends nothing."""
    if address.is_loopback:
        return True
    with suppress(OSError), socket.socket(family, socket.SOCK_DGRAM) as probe:
        probe.connect((str(address), 9))
        return ip_address(probe.getsockname()[0]) == address
    return False
