"""The address of a server that federator asks or writes to."""

from typing import Annotated

from pydantic import AfterValidator
from yarl import URL


def check_url(text: str) -> str:
    """Raises ValueError. The text is never repeated, as it may hold a token."""
    try:
        url = URL(text.strip())
        usable = url.scheme in ("http", "https") and url.host and url.port
    except ValueError:
        usable = False
    if not usable:
        raise ValueError("expected a URL; write http://host:port/path or https://host:port/path")
    if url.user or url.password:
        raise ValueError("the URL holds a user name or password; move them to basic_auth")
    return text.strip()


def server_url(text: str) -> str:
    """Raises ValueError. With no scheme it is http, as in Prometheus."""
    return text and check_url(text if "://" in text else "http://" + text)


HttpUrl = Annotated[str, AfterValidator(check_url)]
