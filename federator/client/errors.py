"""Why a request failed, in words that say what to do."""

import os
import ssl
from http.client import responses

import aiohttp


class RequestError(Exception):
    """The message gives the cause and the remedy, and holds no credentials."""


class UnreachableError(RequestError):
    """No server answered."""


class TimedOutError(UnreachableError):
    """The answer did not come in time, which may be the fault of either side."""


_STATUS_REMEDIES = {
    401: "set basic_auth or authorization, or check the credentials",
    403: "check the credentials and what they are allowed to read",
    404: "check the path",
    407: "give the proxy's credentials in proxy_url",
    429: "the server limits how often it is asked, and may count all clients together (Habana's exporter "
    "allows one scrape in 5s); lengthen scrape_interval, and let only one scraper ask it",
}


def status_error(status: int, remedy: str = "") -> RequestError:
    remedy = remedy or _STATUS_REMEDIES.get(status, "see the server's own log")
    return RequestError(f"server returned HTTP status {status} {responses.get(status, '')}".rstrip() + f"; {remedy}")


def cannot_resolve(host: str, error: OSError) -> RequestError:
    return UnreachableError(f"cannot resolve {host}: {error.strerror or error}; check the name and DNS")


def cannot_connect(host: str, port: int | None, error: OSError) -> RequestError:
    return UnreachableError(f"cannot connect to {host}:{port}: {_cause(error)}; check that it is running")


def handshake_failed(error: Exception) -> RequestError:
    if not isinstance(error, ssl.SSLCertVerificationError):
        return UnreachableError(_tls_failure(error))
    cause = getattr(error, "verify_message", error)
    return UnreachableError(f"the server's certificate is not trusted ({cause}); set tls_config.ca_file or server_name")


def cut_short() -> RequestError:
    return RequestError("the page is cut short: the connection ended before the body did")


def not_http(cause: str) -> RequestError:
    return RequestError(f"the reply is not HTTP ({' '.join(cause.split())[:120]}); check the port and the scheme")


def no_reply() -> RequestError:
    return RequestError("the server closed the connection with no reply; check the scheme, and any client certificate")


def explain(error: aiohttp.ClientError | OSError) -> RequestError:
    """aiohttp's own messages are not passed on, as some hold the request's URL or headers."""
    match error:
        case aiohttp.ClientConnectorCertificateError():
            return handshake_failed(error.certificate_error)
        case aiohttp.ClientSSLError():
            return handshake_failed(error.os_error)
        case ssl.SSLError():
            text = _tls_failure(error)
        case aiohttp.ClientConnectorDNSError():
            return cannot_resolve(error.host, error.os_error)
        case aiohttp.ClientConnectorError():
            return cannot_connect(error.host, error.port, error.os_error)
        case aiohttp.ClientHttpProxyError():
            text = f"the proxy refused with HTTP status {error.status}; check proxy_url"
        case aiohttp.ClientPayloadError():
            return cut_short()
        case aiohttp.ClientResponseError():
            return not_http(error.message)
        case aiohttp.ServerDisconnectedError():
            return no_reply()
        case OSError() if isinstance(error.__cause__, ssl.SSLError):
            text = _tls_failure(error.__cause__)
        case OSError():
            text = f"the connection failed: {_cause(error)}; see the server's own log"
        case _:
            text = f"the request failed: {type(error).__name__}; check the address"
    return RequestError(text)


def _tls_failure(error: BaseException) -> str:
    return f"TLS failed ({getattr(error, 'reason', None) or error}); check the scheme and tls_config"


def _cause(error: OSError) -> str:
    return (os.strerror(error.errno) if error.errno else str(error) or type(error).__name__).lower()
