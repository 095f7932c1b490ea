"""Whether a machine is fit for a job. The gate and the actions both go by this."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from federator.model.findings import Finding
from federator.model.views import HostView

# While one of these is open, the readings cannot be trusted. They say nothing of the hardware.
_BLINDING = frozenset({"exporter_down", "exporter_empty", "exporter_ambiguous", "exporter_frozen", "host_gone"})

Answer = Literal["fit", "unfit", "unknown"]


class Fitness(NamedTuple):
    answer: Answer
    why: str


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


def why_unseen(host: HostView) -> str:
    """Empty while an exporter can be believed, even if it leaves some devices out."""
    if blinding := next((each for each in host.open_findings if each.kind in _BLINDING), None):
        return host.note or f"it {blinding.summary}"
    return "" if host.present else host.note or "it shows no device"


def fitness(hosts: Sequence[HostView]) -> Fitness:
    """Of one machine, which has a view for each vendor. A known fault stands while its exporter is down."""
    if planned := next((host.maintenance for host in hosts if host.maintenance), None):
        return Fitness("unfit", f"it is under maintenance: {planned.reason}")
    if faults := [each for host in hosts for each in hardware_faults(host)]:
        return Fitness("unfit", describe_faults(faults))
    for host in [each for each in hosts if each.expected] or hosts:
        if unseen := why_unseen(host) or host.note:
            return Fitness("unknown", unseen)
        if host.present < host.expected:
            return Fitness("unknown", f"only {host.present} of {host.expected} devices are seen")
    count = sum(host.present for host in hosts)
    return Fitness("fit", f"{count} of {count} devices are seen, with no hardware fault")
