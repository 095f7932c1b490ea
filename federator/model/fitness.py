"""Whether a machine is fit for a job. The gate and the actions both go by this."""

from collections.abc import Sequence
from functools import lru_cache

from federator.model.findings import Finding, Fitness
from federator.model.views import HostView


def hardware_faults(host: HostView) -> list[Finding]:
    return [each for each in host.open_findings if each.is_hardware_fault]


def describe_faults(faults: Sequence[Finding]) -> str:
    """Names the card and the fault of the first, in words that do not change while it is open."""
    first = min(faults, key=lambda each: (bool(each.follows), each.since))
    card = first.identity
    marks = [("device", card.device), ("serial", card.serial) if card.serial else ("UUID", card.uuid)]
    place = " ".join(f"{name} {value}" for name, value in (*marks, ("link", first.link)) if value)
    more = f", and {len(faults) - 1} more" if len(faults) > 1 else ""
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
