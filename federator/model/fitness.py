"""Whether a machine is fit for a job. The gate and the actions both go by this."""

from collections.abc import Sequence
from functools import lru_cache

from federator.formats.verdicts import gravity
from federator.model.findings import Finding, Fitness
from federator.model.incidents import incidents
from federator.model.views import HostView


def hardware_faults(host: HostView) -> list[Finding]:
    return [each for each in host.open_findings if each.is_hardware_fault]


def describe_faults(faults: Sequence[Finding]) -> str:
    """Name the card, the fault and the action of the gravest incident, and count the others."""
    every = incidents(faults)
    incident = max(every, key=lambda each: gravity(each.gravest.action))
    first, card = incident.gravest, incident.gravest.identity
    marks = [("device", card.device), ("serial", card.serial) if card.serial else ("UUID", card.uuid)]
    place = " ".join(f"{name} {value}" for name, value in (*marks, ("link", first.link)) if value)
    place = f"devices {', '.join(incident.devices)}" if len(incident.devices) > 1 else place
    more = f", and {len(every) - 1} more" if len(every) > 1 else ""
    return f"{first.kind} {first.code}".strip() + (place and f" on {place}") + f", action {first.action}{more}"


def fitness(hosts: Sequence[HostView]) -> Fitness:
    """Join the verdicts on one machine, which has a view for each vendor."""
    if unfit := next((host.fitness for host in hosts if host.fitness.answer == "unfit"), None):
        return unfit
    judged = [host for host in hosts if host.expected] or hosts
    unknown = next((host.fitness for host in judged if host.fitness.answer == "unknown"), None)
    return unknown or fit(sum(host.present for host in hosts))


@lru_cache(maxsize=64)
def fit(devices: int) -> Fitness:
    return Fitness("fit", f"{devices} of {devices} devices are seen, with no hardware fault")
