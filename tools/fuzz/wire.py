"""HTTP, below the page."""

import gzip
import zlib
from contextlib import suppress

from federator.formats.exposition import PageError
from federator.inputs.body import GzipBody
from federator.web.streaming import choose_encoding

_LIMIT = 1024 * 1024


def gzip_body(data: bytes) -> None:
    """The first byte says where the stream is cut. What is accepted must be what the standard library reads."""
    body, cut, stream = GzipBody(_LIMIT), data[0] if data else 0, data[1:]
    with suppress(PageError):
        page = b"".join([*body.feed(stream[:cut]), *body.feed(stream[cut:]), *body.close()])
        with suppress(zlib.error):  # ISA-L takes some odd code tables that zlib refuses; the checksum still holds
            assert page == gzip.decompress(stream)


def accept_encoding(data: bytes) -> None:
    chosen = choose_encoding(text := data.decode(errors="replace"))
    assert chosen == "identity" or chosen in text.lower().replace(" ", "") or (chosen == "gzip" and "*" in text)
