"""What a store's replies hold, and what its refusals mean."""

import re
from typing import Generic, NamedTuple, TypeVar

import msgspec
import numpy as np

from federator.formats.floats import parse_floats
from federator.profiles.extraction import Floats

T = TypeVar("T")

_TO_LINES = bytes.maketrans(b",", b"\n")
_PREFIXES = "Mimir's usually ends in /prometheus, and a VictoriaMetrics cluster's in /select/0/prometheus"
_GRAFANA = "give the URL of its data source, or https://GRAFANA/api/datasources/proxy/uid/UID with --token-file"


class UnreadableError(Exception):
    """The store cannot be read. The message is one line, with the cause and the remedy."""


class LoginError(UnreadableError):
    """It wants credentials, or other ones."""


class TooMuchError(UnreadableError):
    """It may answer a query about less time."""


class TooSlowError(TooMuchError):
    pass


class PassingError(UnreadableError):
    """It may answer the same query later."""


class PartialError(PassingError):
    pass


class Samples(NamedTuple):
    """One series of a reply."""

    labels: dict[str, str]
    times: Floats
    values: Floats


class _Series(msgspec.Struct, gc=False):
    metric: dict[str, str]
    values: msgspec.Raw = msgspec.Raw(b"[]")  # one parse of all series takes a quarter of the time of nested lists


class Matrix(msgspec.Struct):
    result: list[_Series] | None

    def samples(self) -> list[Samples]:
        """NaN is left out, since VictoriaMetrics marks the end of a series with it. Raises UnreadableError."""
        found = [(each.metric, text) for each in self.result or () if b'"' in (text := bytes(each.values))]
        ends = np.cumsum([text.count(b"[") - 1 for _, text in found], dtype=np.intp).tolist()
        try:
            lines = b"".join(text + b"," for _, text in found).translate(_TO_LINES, b'[]" \t\r\n')
            times, values = parse_floats(lines).reshape(ends[-1] if ends else 0, 2).T
        except (ValueError, TypeError):
            raise UnreadableError("its samples are not pairs of a time and a number; check the URL") from None
        series = [
            Samples(labels, times[start:end], values[start:end])
            for (labels, _), start, end in zip(found, [0, *ends], ends, strict=False)
        ]
        if np.isnan(values).any():
            series = [
                Samples(labels, at[known], own[known]) for labels, at, own in series if (known := own == own).any()
            ]
        return series


class _Reply(msgspec.Struct, Generic[T]):
    status: str
    data: T | None = None
    warnings: list[str] | None = None
    is_partial: bool = msgspec.field(default=False, name="isPartial")


class _Refusal(msgspec.Struct):
    error: str


def decode(status: int, body: bytes, kind: type[T]) -> T | None:
    """The data of a reply. Raises UnreadableError, or one of its kinds."""
    if status != 200:
        raise _refusal(status, body)
    try:
        reply = msgspec.json.decode(body, type=_Reply[kind])  # type: ignore[valid-type]
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        if re.match(rb'\s*\{\s*"status"\s*:\s*"success"', body):
            raise PassingError("its reply is cut short or damaged") from None
        raise _not_a_store(body) or UnreadableError("it does not answer as Prometheus does; check the URL") from None
    if reply.status != "success":
        raise _refusal(status, body)
    # Prometheus also has warnings about the style of a query, which start with "PromQL".
    warnings = [each for each in reply.warnings or () if not each.startswith("PromQL ")]
    if warnings or reply.is_partial:
        said = f" ({_short(warnings[0])})" if warnings else ""
        raise PartialError(f"it gives only a part of the answer{said}; try again when all of the store is up")
    data: T | None = reply.data
    if data is None and kind is Matrix:  # an empty list of labels may be null, but a query always has a result
        raise PassingError("its reply has no data; check for a proxy in front of it")
    return data


def _refusal(status: int, body: bytes) -> UnreadableError:
    try:
        said = _short(msgspec.json.decode(body, type=_Refusal).error)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        said = "" if body.lstrip().startswith(b"<") else _short(body[:400].decode(errors="replace"))
    answer = f"it answered {status}" + (said and f" ({said})")
    if re.search(r"(?i)no org id|org.?id.*(missing|required)|no tenant|tenant.*(missing|required|not found)", said):
        return UnreadableError(f"{answer}; give --tenant")
    if status in (401, 403):
        grafana = f"; if this is Grafana, {_GRAFANA}" if _is_grafana(body) else ""
        return LoginError(f"{answer}; give --user or --token-file, or check them and --tenant{grafana}")
    if status in (408, 504) or re.search(r"(?i)timed? ?out|deadline", said):
        return TooSlowError(f"{answer}; narrow the fleet with --match")
    if status in (404, 405) or re.search(r"(?i)unsupported (path|url)|cannot parse path|auth error", said):
        return _not_a_store(body, only_grafana=True) or UnreadableError(
            f"it answered {status}; check the URL's path: {_PREFIXES}"
        )
    if status in (400, 413, 422) or (status != 429 and re.search(r"(?i)too many|exceed", said)):
        return TooMuchError(f"{answer}; narrow the fleet with --match, or raise the store's limit")
    if status == 429 or status >= 500:
        return PassingError(f"{answer}; try again when it is less busy")
    if 300 <= status < 400:
        return LoginError(
            f"it redirects to another page, probably a login page; give the store's own URL. For Grafana, {_GRAFANA}"
        )
    return UnreadableError(f"{answer}; check the URL")


def _not_a_store(body: bytes, *, only_grafana: bool = False) -> UnreadableError | None:
    if _is_grafana(body):
        return UnreadableError(f"it looks like Grafana, which is no store; {_GRAFANA}")
    if not only_grafana and body.lstrip().startswith(b"<"):
        return LoginError(
            "it answers with a web page, probably a login page; give the store's own URL, or a credential"
        )
    return None


def _is_grafana(body: bytes) -> bool:
    return bool(
        re.search(rb'(?i)<title>grafana|grafanaBootData|^\{.*"message":"(Not found|Unauthorized)"', body[:65536])
    )


def _short(text: str) -> str:
    """VictoriaMetrics repeats the query first, and gives the cause last."""
    line = " ".join(text.split())
    return line if len(line) <= 240 else f"{line[:60]} … {line[-180:]}"
