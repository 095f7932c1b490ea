"""What a receiver's reply means.

The status alone does not say. Mimir answers 429 both to a rate limit, which passes, and to a limit on series, which
does not. Prometheus 2.42 answers 500 to a sample that it will never take. So their words are read too, here only.
"""

import re
from enum import Enum, auto
from http import HTTPStatus
from typing import NamedTuple

from federator.client.session import REDIRECTS


class Reply(NamedTuple):
    status: int
    words: str  # the start of its body
    retry_after: float  # seconds; 0 if it names none
    shown: str = ""  # the words less any secret, whose removal must not change what they are taken to mean


class Outcome(Enum):
    ACCEPTED = auto()
    TRY_AGAIN = auto()
    TOO_LARGE = auto()
    TOO_OLD = auto()
    BAD_SAMPLES = auto()  # perhaps only one, and the receiver may have stored the others
    DENIED = auto()  # whatever the request holds


class Answer(NamedTuple):
    outcome: Outcome
    cause: str = ""  # for an operator, with the remedy if one is known
    stored: int = 0  # samples of a refused request that the receiver says it kept


_OVERLOADED = 529  # Mimir can be set to give it in place of 429
_WINDOW = "out_of_order_time_window"
_REMEDIES = {
    401: "set basic_auth or authorization, or check the credentials",
    403: "check the credentials and what they may write",
    404: "check the url; Prometheus also needs --web.enable-remote-write-receiver",
    407: "give the proxy's credentials in proxy_url",
    **dict.fromkeys(REDIRECTS, "give the final address as url"),
}
_FEWER_SERIES = "raise the store's limit on series, or drop some with write_relabel_configs"
# Each name stands for the words of Prometheus and Thanos, and those of Mimir and Cortex.
_FAULTS = re.compile(
    r"(?P<ahead>(?:out of bounds: timestamp is )?too far in the future|timestamp too new)"
    r"|(?P<old>out of bounds|too old sample|timestamp too old|err-mimir-(?:sample-timestamp-too-old|too-far-in-past))"
    r"|(?P<order>out of order sample|duplicate sample for|err-mimir-sample-(?:out-of-order|duplicate-timestamp))"
    r"|(?P<series>err-mimir-max-(?:active-series|series-per-)|per-(?:user|metric|labelset) series limit)"
    r"|(?P<metadata>err-mimir-max-metadata-per-|per-(?:user|metric) (?:metric )?metadata limit)"
    r"|(?P<size>exceeded the ingestion burst size limit|err-mimir-distributor-max-write-message-size)"
    r"|(?P<tenant>tenant is above active series limit)"
    # The series that is quoted after these may have any of the words above in a label.
    r'|(?P<other>err-mimir-|=\\?")'
)
_MEANINGS = {
    "ahead": (Outcome.BAD_SAMPLES, "check this machine's clock and the store's"),
    "old": (
        Outcome.TOO_OLD,
        f"the samples are older than the store takes, so raise its {_WINDOW} above the longest outage, "
        "and check the clocks",
    ),
    "order": (
        Outcome.BAD_SAMPLES,
        f"if another sender writes the same series, give each its own external_labels, or set the store's {_WINDOW}",
    ),
    "series": (Outcome.BAD_SAMPLES, _FEWER_SERIES),
    "metadata": (Outcome.BAD_SAMPLES, "raise the store's limit, or set metadata_config.send to false"),
    "size": (Outcome.TOO_LARGE, "raise the store's limit"),
    # Thanos then takes no series at all, so nothing is gained by going on, and the queue keeps the samples.
    "tenant": (Outcome.TRY_AGAIN, _FEWER_SERIES),
}
_UNKNOWN_FAULT = f"check the store's limits, and its {_WINDOW} if the samples were late"
_REJECTED = re.compile(r"\b([0-9]{1,9}) series were rejected from this request")


def understand(reply: Reply, samples: int, *, retry_on_429: bool) -> Answer:
    """`samples` is how many the request held."""
    if 200 <= reply.status < 300:
        return Answer(Outcome.ACCEPTED)
    outcome, remedy = _meaning(reply)
    if outcome is Outcome.TRY_AGAIN and reply.status == 429 and not retry_on_429:
        outcome = Outcome.BAD_SAMPLES
    rejected = _REJECTED.search(reply.words)
    stored = max(samples - int(rejected[1]), 0) if rejected else 0  # a request has one sample for each series
    return Answer(outcome, _describe(reply, remedy), stored)


def _meaning(reply: Reply) -> tuple[Outcome, str]:
    status, found = reply.status, _FAULTS.search(reply.words)
    known = _MEANINGS.get(found.lastgroup or "") if found else None
    if status in (400, 409, 422):
        return known or (Outcome.BAD_SAMPLES, _UNKNOWN_FAULT)
    if status in (429, _OVERLOADED):
        return known or (Outcome.TRY_AGAIN, "")
    if status == 413:
        return Outcome.TOO_LARGE, ""
    # Only these very words: a cluster's 5xx may list one member's refusal beside another's outage.
    if status == 500 and reply.words == "too old sample":
        return _MEANINGS["old"]
    return Outcome.DENIED if 400 <= status < 500 else Outcome.TRY_AGAIN, _REMEDIES.get(status, "")


def _describe(reply: Reply, remedy: str) -> str:
    phrase = next((f" {known.phrase}" for known in HTTPStatus if known == reply.status), "")
    words = f', saying "{reply.shown}"' if reply.shown else ""
    return f"the receiver answered {reply.status}{phrase}{words}{f'; {remedy}' if remedy else ''}"
