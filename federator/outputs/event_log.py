"""Log each event as one line that stands alone, and each fault of the core's own."""

import asyncio
import logging
from collections import Counter
from time import monotonic

from federator.formats.units import format_duration
from federator.model.changes import Changes
from federator.model.findings import Event

log = logging.getLogger(__name__)

_FAILURES_LOGGED = 20
_BURST = 200
_LINES_A_SECOND = 2.0
_SUMMARY_SECONDS = 10.0


class EventLog:
    """In a storm it leaves lines out, and says how many. Critical ones have an allowance of their own.

    What a person did is never left out.
    """

    def __init__(self) -> None:
        self._allowances = {True: (_BURST + 0.0, monotonic()), False: (_BURST + 0.0, monotonic())}
        self._left_out: Counter[bool] = Counter()
        self._failed: set[str] = set()

    def __call__(self, changes: Changes) -> None:
        for event in changes.events:
            self._log(event)
        for place, error in changes.failures:
            if len(self._failed) < _FAILURES_LOGGED and place not in self._failed:
                self._failed.add(place)
                log.error("%s: unexpected error", place, exc_info=error)

    def _log(self, event: Event) -> None:
        if event.event == "added" and not event.card:
            return
        if event.author.name:
            _write(event)
            return
        critical, now = event.severity == "critical", monotonic()
        lines, since = self._allowances[critical]
        lines = min(_BURST, lines + (now - since) * _LINES_A_SECOND)
        self._allowances[critical] = lines - (lines >= 1), now
        if lines >= 1:
            _write(event)
        else:
            self._left_out[critical] += 1

    async def run(self) -> None:
        while True:
            await asyncio.sleep(_SUMMARY_SECONDS)
            if left_out := self._left_out:
                self._left_out = Counter()
                log.warning(
                    "%d events were left out of this log, %d of them critical; 'federator status' has what is open",
                    left_out.total(),
                    left_out[True],
                )


def _write(event: Event) -> None:
    host = f"{event.host.name} of cluster {event.host.cluster}" if event.host.cluster else event.host.name
    if not event.finding:
        log.info("%s: %s", host, event.message)
        return
    place = f"{host} {event.identity}" if event.identity.device and not event.message.startswith("device ") else host
    jobs = "".join(f"; workload {name}" for name in dict.fromkeys(map(str, event.workloads)))
    if event.event == "opened":
        level = logging.INFO if event.severity == "info" else logging.WARNING
        what = f"{event.message}{jobs}; action: {event.action}"
        log.log(level, "%s: %s %s opened: %s", place, event.severity, event.finding, what)
    elif event.event == "closed":
        lasted = format_duration(round(event.duration or 0))
        log.info(
            "%s: %s %s ended after %s; it was: %s%s", place, event.severity, event.finding, lasted, event.message, jobs
        )
    else:
        log.info("%s: %s %s: %s%s", place, event.severity, event.finding, event.message, jobs)
