"""Which proxy, if any, a request goes through."""

import base64
import os
from contextlib import suppress
from ipaddress import ip_address, ip_network
from urllib.parse import unquote_to_bytes

from yarl import URL

from federator.client.errors import RequestError
from federator.config.client import ClientConfig


def proxy_for(url: URL, config: ClientConfig) -> str | None:
    """Raises RequestError."""
    if config.proxy_from_environment:
        proxy, exceptions = _variable(f"{url.scheme}_proxy"), _variable("no_proxy")
        if proxy and "://" not in proxy:
            proxy = "http://" + proxy
    elif config.no_proxy:
        proxy, exceptions = config.proxy_url.get_secret_value(), config.no_proxy
    else:
        return config.proxy_url.get_secret_value() or None
    # Like Go, never send loopback through a proxy once exceptions are in play.
    entries = f"localhost,127.0.0.0/8,::1,{exceptions}".lower().replace(" ", "").split(",")
    if not proxy or any(_exempts(entry, url) for entry in filter(None, entries)):
        return None
    with suppress(ValueError):  # aiohttp would speak HTTP to a proxy of any scheme
        if URL(proxy).scheme in ("http", "https") and URL(proxy).host:
            return proxy
    raise RequestError(
        f"{url.scheme.upper()}_PROXY in the environment is not an HTTP proxy's URL; "
        "give http://host:port or https://host:port, as SOCKS proxies are not supported"
    )


def split_login(proxy: str) -> tuple[URL, list[tuple[str, str]]]:
    """The bare address, and the header for its credentials. aiohttp would send them as Latin-1, or fail."""
    url = URL(proxy)
    if url.raw_user is None and url.raw_password is None:
        return url, []
    pair = unquote_to_bytes(f"{url.raw_user or ''}:{url.raw_password or ''}")
    return url.with_user(None), [("Proxy-Authorization", "Basic " + base64.b64encode(pair).decode())]


def _variable(name: str) -> str:
    return os.environ.get(name.upper()) or os.environ.get(name, "")


def _exempts(entry: str, url: URL) -> bool:
    host = (url.host or "").lower()
    with suppress(ValueError):
        return ip_address(host) in ip_network(entry, strict=False)
    name, colon, port = entry.rpartition(":")
    if colon and port.isdigit():
        if port != str(url.port):
            return False
        entry = name.strip("[]")
    entry = entry.removeprefix("*")
    return not entry or host == entry or host.endswith(entry if entry.startswith(".") else "." + entry)
