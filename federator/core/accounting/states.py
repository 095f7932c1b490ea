"""Which state a device's time is counted under."""

from collections import Counter, defaultdict

from federator.model.findings import HOST_DOWN, REPEAT_OFFENDER, Finding
from federator.model.timeline import ByState, Spare
from federator.model.views import HostView


def devices_by_state(host: HostView) -> dict[str, ByState]:
    """For each model. A fault of no one card, such as a network port that is down, counts for all of them."""
    faults = list(filter(_harms_devices, host.open_findings))
    of_host = {each.kind for each in faults if not (each.card or each.identity.device)}
    faulty, planned = {each.card for each in faults}, host.maintenance and host.maintenance.drains
    is_out = host.state.name in ("out_of_use", "still_out") or bool(host.node and host.node.outage)
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for device in host.devices:
        if device.state in ("lost", "disabled") or device.card in faulty or of_host - {"device_lost"}:
            state = "faulty"
        else:
            state = "out_of_use" if is_out else "unseen" if device.state == "unknown" else "healthy"
        counts[device.identity.model]["maintenance" if planned else state] += 1
    if (never_seen := host.expected - len(host.devices)) > 0:
        counts[next(iter(counts), "")]["maintenance" if planned else "faulty" if of_host else "unseen"] += never_seen
    is_down, is_faulty = host.state.name != "in_service", host.state.name == "faulty"
    return {
        model: ByState(**own, host_down=int(is_down), lost_to_faults=own.total() * is_faulty)
        for model, own in counts.items()
    }


def spare_devices(host: HostView) -> dict[str, Spare]:
    """For each model."""
    if not host.tells_allocation or host.has_unplaced_job:
        return {}
    counts: dict[str, Spare] = {}
    for device in (each for each in host.devices if each.state in ("ok", "degraded")):
        unallocated, known = counts.get(device.identity.model, Spare())
        is_spare = host.state.name == "in_service" and not device.workloads
        counts[device.identity.model] = Spare(unallocated + is_spare, known + 1)
    return counts


def _harms_devices(finding: Finding) -> bool:
    """A code of unknown age may be long past. A host that keeps failing, or has lost a fan, works for now."""
    if finding.is_hardware_fault or finding.kind == HOST_DOWN:
        return True
    is_of_a_part = bool(finding.card or finding.identity.device or finding.link)
    return finding.needs_repair and is_of_a_part and finding.doubt != "age" and finding.kind != REPEAT_OFFENDER
