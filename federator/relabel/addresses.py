"""Target addresses: `host`, `host:port`, `[v6]:port`, each with an optional `/path?query`."""

import re
from ipaddress import IPv6Address
from typing import NamedTuple

_ADDRESS = re.compile(r"(?:\[(?P<v6>[^\]]+)\]|(?P<name>[\w.-]+))(?::(?P<port>[^:/]*))?(?P<rest>/.*)?", re.DOTALL)


class Address(NamedTuple):
    host: str  # with no brackets
    authority: str  # host and port, as written
    rest: str  # path and query, or empty


def parse_address(text: str) -> Address:
    """Raises ValueError with the cause and the remedy."""
    if "@" in text.split("://")[-1].partition("/")[0]:
        raise ValueError("the address holds a user name or password; move them to basic_auth")
    if re.search("[\ud800-\udfff]", text):  # how Python passes on a command line's stray bytes
        raise ValueError(f"{text!r} is not valid UTF-8; percent-encode its path")
    if re.match(r"[a-zA-Z]+://", text):
        raise ValueError(f"{text!r} is a URL; write host:port or host:port/path, and set the job's scheme")
    match = _ADDRESS.fullmatch(text)
    if match is None or (match["v6"] and not _is_ipv6(match["v6"])):
        raise ValueError(f"{text!r} is not an address; write host:port, with an IPv6 host in brackets")
    port = match["port"]
    if port is not None and not (re.fullmatch("[0-9]{1,5}", port) and 0 < int(port) < 65536):
        raise ValueError(f"{text!r} has the port {port!r}; write a number from 1 to 65535")
    rest = match["rest"] or ""
    return Address(match["v6"] or match["name"], text.removesuffix(rest), rest)


def _is_ipv6(text: str) -> bool:
    try:
        IPv6Address(text)
    except ValueError:
        return False
    return not re.search(r"[^!-~]|[#?@\[]", text)  # a zone may be any text, and these would break the URL
