"""How remote write is going, for `/metrics`, `status` and the page."""

import logging
import re
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from federator.formats.units import format_duration
from federator.system.files import as_text

log = logging.getLogger(__name__)

_BEHIND_SECONDS = 60
_RECENT_SECONDS = 900  # for which a loss is a problem
_QUOTED = re.compile(r', saying ".*"')  # a store's words for one fault differ from request to request


class Reason(StrEnum):
    """Why samples were dropped."""

    REFUSED = "refused"
    TOO_LARGE = "too_large"
    TOO_OLD = "too_old"
    QUEUE_FULL = "queue_full"
    DISK_ERROR = "disk_error"
    DAMAGED = "damaged"
    RELABELLING = "relabelling"


_CAUSES = {
    Reason.TOO_OLD: "they were older than queue_config.sample_age_limit",
    Reason.QUEUE_FULL: "the queue was full; raise queue_config.max_disk_size",
    Reason.DISK_ERROR: "they could be neither sent nor written to disk; check --data-dir",
    Reason.DAMAGED: "part of a queue file was damaged or missing; check the disk",
    Reason.RELABELLING: "write_relabel_configs left them with no name, or with another series' labels; mend the rules",
}


class Losses:
    """One receiver's dropped samples. Each reason is logged once, until it has not occurred for a while."""

    def __init__(self, name: str) -> None:
        self.dropped = dict.fromkeys(Reason, 0)
        self.damaged_bytes = 0
        self._name = name
        self._last: dict[Reason, tuple[float, str]] = {}
        self._logged: dict[tuple[Reason, int], float] = {}

    def drop(self, reason: Reason, samples: int, cause: str = "", status: int = 0) -> None:
        if samples:
            self.dropped[reason] += samples
            self._note(reason, cause, status)

    def damaged(self, size: int, samples: int) -> None:
        """Where a header is damaged, the samples behind it cannot be counted."""
        if size or samples:
            self.damaged_bytes += size
            self.dropped[Reason.DAMAGED] += samples
            self._note(Reason.DAMAGED, "", 0)

    def recent(self) -> list[str]:
        since = time.monotonic() - _RECENT_SECONDS
        return [cause for when, cause in list(self._last.values()) if when > since]

    def _note(self, reason: Reason, cause: str, status: int) -> None:
        now, cause = time.monotonic(), cause or _CAUSES[reason]
        if now > self._logged.get((reason, status), -_RECENT_SECONDS) + _RECENT_SECONDS - 1:
            log.warning("remote write to %s dropped samples: %s", self._name, cause)
        self._logged[reason, status], self._last[reason] = now, (now, cause)


class Leftover(NamedTuple):
    """Unsent data on disk that nothing will send."""

    name: str
    directory: Path
    size: int
    other_version: bool

    def __str__(self) -> str:
        kept = f"{as_text(self.directory)} holds {self.size} unsent bytes for {self.name}"
        if self.other_version:
            return f"{kept} in files of a newer federator; run that version to send them, or delete those files"
        return f"{kept}, which remote_write no longer has; put the entry back to send them, or delete the directory"


@dataclass(frozen=True, slots=True)
class ReceiverStatus:
    name: str
    error: str  # why it takes no samples now
    disk_error: str
    lag_seconds: float  # the age of the oldest batch that is not sent
    pending_samples: int
    disk_bytes: int
    disk_limit: int
    sent_samples: int
    sent_bytes: int
    retries: int
    dropped: Mapping[Reason, int]
    damaged_bytes: int
    recent_losses: tuple[str, ...]  # their causes

    @property
    def problems(self) -> list[str]:
        behind = f"is {format_duration(round(self.lag_seconds))} behind"
        others = [cause for cause in self.recent_losses if _QUOTED.sub("", cause) != _QUOTED.sub("", self.error)]
        found = [f"dropped samples: {cause}" for cause in others]
        if self.error:
            also = [behind] * bool(self.pending_samples) + ["dropped samples"] * (len(others) < len(self.recent_losses))
            found.insert(0, f"{', and '.join(['is failing', *also])}: {self.error}")
        elif self.lag_seconds > _BEHIND_SECONDS:
            found.insert(0, f"{behind}, with {self.pending_samples} samples waiting")
        if self.disk_error:
            found.append(f"cannot use its queue on disk: {self.disk_error}")
        return [f"remote write to {self.name} {text}" for text in found]


_SERIES = (
    (GaugeMetricFamily, "lag_seconds", "lag_seconds", "Age of the oldest batch that is not sent; 0 if there is none."),
    (GaugeMetricFamily, "pending_samples", "pending_samples", "Samples in the queue."),
    (GaugeMetricFamily, "queue_bytes", "disk_bytes", "Size of the queue on disk."),
    (GaugeMetricFamily, "queue_limit_bytes", "disk_limit", "The size at which the oldest data is dropped."),
    (CounterMetricFamily, "sent_samples", "sent_samples", "Samples that the receiver accepted."),
    (CounterMetricFamily, "sent_bytes", "sent_bytes", "Compressed bytes that the receiver accepted."),
    (CounterMetricFamily, "retries", "retries", "Times that sending failed and was to be tried again."),
    (CounterMetricFamily, "damaged_bytes", "damaged_bytes", "Bytes of queue files that could not be read back."),
)
_PREFIX, _LABEL = "federator_remote_write_", "remote_name"


@dataclass(frozen=True, slots=True)
class Status:
    receivers: tuple[ReceiverStatus, ...]
    leftovers: tuple[Leftover, ...]
    unclean_start: bool  # the process before was killed, and what it had in memory is lost

    @property
    def storage_problems(self) -> list[str]:
        return [str(each) for each in self.leftovers]

    @property
    def problems(self) -> list[str]:
        """Sentences for an operator. There are none while all is well."""
        return [*(text for each in self.receivers for text in each.problems), *self.storage_problems]

    def metrics(self) -> Iterator[Metric]:
        for kind, name, attribute, about in _SERIES:
            family = kind(_PREFIX + name, about, labels=[_LABEL])
            for each in self.receivers:
                family.add_metric([each.name], getattr(each, attribute))
            yield family
        up = GaugeMetricFamily(_PREFIX + "up", "0 while the receiver takes no samples.", labels=[_LABEL])
        disk = GaugeMetricFamily(_PREFIX + "queue_up", "0 while the queue on disk cannot be used.", labels=[_LABEL])
        dropped = CounterMetricFamily(_PREFIX + "dropped_samples", "Samples given up.", labels=[_LABEL, "reason"])
        for each in self.receivers:
            up.add_metric([each.name], not each.error)
            disk.add_metric([each.name], not each.disk_error)
            for reason, count in each.dropped.items():
                dropped.add_metric([each.name, reason.value], count)
        yield from (up, disk, dropped)
        about = "Unsent data on disk that no configured receiver will get."
        yield GaugeMetricFamily(_PREFIX + "leftover_bytes", about, sum(each.size for each in self.leftovers))
        about = "1 if the process before this one was killed, so that its last seconds of samples may be lost."
        yield GaugeMetricFamily(_PREFIX + "unclean_start", about, self.unclean_start)
