"""What TLS clients and the server share."""

import logging
import ssl
import tempfile
from pathlib import Path

VERSIONS = {
    "TLS10": ssl.TLSVersion.TLSv1,
    "TLS11": ssl.TLSVersion.TLSv1_1,
    "TLS12": ssl.TLSVersion.TLSv1_2,
    "TLS13": ssl.TLSVersion.TLSv1_3,
}


def silence_cancelled_handshakes() -> None:
    """Keep uvloop's traceback for a handshake that ends just as its request times out from the log.

    uvloop then writes the handshake's last message to the socket that it has closed, and reports that as fatal.
    Nothing is lost, and the request's own failure is logged in one line.
    """
    logging.getLogger("asyncio").addFilter(_is_no_cancelled_handshake)


def _is_no_cancelled_handshake(record: logging.LogRecord) -> bool:
    error = record.exc_info[1] if record.exc_info else None
    closed = isinstance(error, RuntimeError) and str(error).endswith("the handler is closed")
    return not (closed and record.getMessage().startswith("Fatal error on SSL protocol"))


def load_pair(context: ssl.SSLContext, certificate: Path | str, key: Path | str) -> None:
    """Each is a file or PEM text. Raises OSError, also for a key with a passphrase, which is never asked for."""
    if isinstance(certificate, Path) and isinstance(key, Path):
        context.load_cert_chain(certificate, key, password="")
        return
    with tempfile.NamedTemporaryFile("wb") as file:  # ssl reads a key from a file only
        file.write(
            b"\n".join(each.read_bytes() if isinstance(each, Path) else each.encode() for each in (certificate, key))
        )
        file.flush()
        context.load_cert_chain(file.name, password="")
