"""Which state a device's time is counted under."""

from collections import Counter, defaultdict

from federator.model.findings import REPEAT_OFFENDER
from federator.model.timeline import ByState
from federator.model.views import HostView


def devices_by_state(host: HostView) -> dict[str, ByState]:
    """For each model. A fault of no one card, such as a network port that is down, counts for all of them."""
    # A host that keeps failing works for now, and a code of unknown age may be long past.
    faults = [each for each in host.open_findings if each.needs_repair and each.doubt != "age"]
    faults = [each for each in faults if each.is_hardware_fault or each.kind != REPEAT_OFFENDER]
    of_host = {each.kind for each in faults if not (each.card or each.identity.device)}
    faulty, planned = {each.card for each in faults}, host.maintenance
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for device in host.devices:
        if device.state in ("lost", "disabled") or device.card in faulty or of_host - {"device_lost"}:
            state = "faulty"
        else:
            state = "unseen" if device.state == "unknown" else "healthy"
        counts[device.identity.model]["maintenance" if planned else state] += 1
    if (never_seen := host.expected - len(host.devices)) > 0:
        counts[next(iter(counts), "")]["maintenance" if planned else "faulty" if of_host else "unseen"] += never_seen
    return {model: ByState(**own, host_down=int(own.keys() != {"healthy"})) for model, own in counts.items()}
