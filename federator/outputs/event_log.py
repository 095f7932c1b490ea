"""Each event as one line of the log, which stands alone."""

import logging

from federator.fleet.model import Event
from federator.formats.units import format_duration

log = logging.getLogger(__name__)


def log_event(event: Event) -> None:
    host = f"{event.host.name} of cluster {event.host.cluster}" if event.host.cluster else event.host.name
    if not event.finding:
        if event.card or event.event != "added":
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
