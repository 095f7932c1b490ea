"""The faults of a machine itself that no reading shows: it is down, it has rebooted, or it has lost a network port."""

import math
from collections.abc import Iterator, Sequence
from operator import itemgetter

from federator.config.fleet import FleetConfig
from federator.config.schedulers import title_of
from federator.core.checks.resets import BOOT_DRIFT_SECONDS
from federator.core.findings.lifecycle import OCCURRENCE_SECONDS, Lifecycle
from federator.core.readings.table import NO_DEVICE, Table
from federator.core.state.host import BOOTING_SECONDS, Condition, Host
from federator.core.state.source import HostSource
from federator.model.findings import HOST_DOWN, HOST_HARDWARE, HOST_REBOOTED, FindingKey
from federator.model.records import BaselineKey, shared

_DOWN = FindingKey(HOST_DOWN)
_LONGEST_BOOT = 1800.0
_EVICTION_SECONDS = 600.0
_PORT = "port "
_MOST_PORTS = BaselineKey("", "", "network ports")  # that its page has shown at once


def down(
    host: Host, sources: Sequence[HostSource], config: FleetConfig, table: Table, others: tuple[float, float] | None
) -> Iterator[Condition]:
    """Yield `host_down` if no exporter answers and a second source agrees.

    `others` is the latest stretch of time in which some exporter has answered, or None if there is no other host.
    """
    beside = [each for each in host.sources if each.gives("boot_time")]
    is_silent = all(each.status == "failing" and not each.excused for each in sources)
    if not is_silent or host.record.retired or any(each.status == "good" for each in beside):
        return
    since = max((max(each.since, each.failed_at) for each in sources), default=host.record.gone_since or 0)
    node, half_wait = host.record.node, config.down_after / 2
    own = {each.target.key for each in sources}
    other = next((each for each in beside if each.target.key not in own and each.status == "failing"), None)
    if others is None:
        bmcs = (each for each in host.sources if each.accompanies and each not in beside)
        others = max(((each.since, each.heard[1]) for each in bmcs), key=itemgetter(1), default=(0, math.inf))
    is_heard = node is not None and host.node_is_heard
    if _is_switched_off(host, table):
        second = "its BMC says that it is switched off"
    elif node and is_heard and node.unresponsive:
        second = f"{title_of(node.scheduler)} says that it does not respond"
    # While nothing at all answers, or while its scheduler still hears it, the fault is probably in federator's network.
    elif sources and other and not (other.excused or is_heard) and others[1] > max(since, others[0]) + half_wait:
        second = f"neither does {other}"
        since = max(others[0], other.since if other.since > since + half_wait else since)
    elif (known := host.findings.get(_DOWN)) and known.is_open and sources:
        yield Condition(_DOWN, since, known.evidence)  # after a restart, the second source may not be heard again
        return
    else:
        return
    yield Condition(_DOWN, since, f"its exporter does not answer, and {second}", config.down_after)


def is_expected(host: Host, condition: Condition, table: Table) -> bool:
    """Whether the condition follows from the host's being worked on, so that it must not open a finding."""
    key = condition.key
    if (known := host.findings.get(key)) and known.is_open:
        return False
    if key.kind == HOST_HARDWARE:  # the fans of a machine that is off stand still
        return _is_switched_off(host, table)
    # A drain that is left over from maintenance excuses nothing, since the host was due back.
    is_drained = host.is_drained and bool(host.maintenance or not (host.out_of_service and host.out_of_service.planned))
    if key.kind == HOST_DOWN:
        is_out = (is_drained and not _kept_its_pods(host, condition.since)) or bool(host.maintenance)
    else:
        is_out = is_drained and key.source is not None
    return is_out and not host.ran_jobs_at(condition.since)


def _kept_its_pods(host: Host, until: float) -> bool:
    """Whether it was only cordoned. Right after a drain, its last page may still name the pods that were evicted."""
    outage = host.record.node and host.record.node.outage
    is_long_out = outage is not None and outage.since is not None and until > outage.since + _EVICTION_SECONDS
    return is_long_out and any(workload.pod for card in host.cards.values() for workload in card.named)


def note_reboot(host: Host, booted: float, lifecycle: Lifecycle, now: float) -> None:
    """Take in a boot, which several sources may tell of. One that a fault or planned work explains is no finding."""
    record, is_news = host.record, booted > host.record.excused_until
    host.update(excused_until=now + BOOT_DRIFT_SECONDS)
    if not is_news or booted < now - _LONGEST_BOOT or record.retired or _DOWN in host.findings:
        return
    silences = (each.failed_at for each in host.sources if each.status != "good" or each.since >= booted)
    since = min(booted, max((each for each in silences if each > booted - _LONGEST_BOOT), default=booted))
    is_repair = any(each.is_hardware_fault and (each.ended or now) >= since for each in host.findings.values())
    if not (record.serviced or host.is_drained or is_repair) or host.ran_jobs_at(since):
        evidence = "it has a new boot time, and was not drained for it"
        lasts = now - since + 2 * OCCURRENCE_SECONDS
        lifecycle.record_occurrence(host, Condition(FindingKey(HOST_REBOOTED), since, evidence, lasts=lasts))


def lost_ports(host: Host, now: float) -> Iterator[Condition]:
    """Yield a condition for each port that has been up, and has left a page that still shows others."""
    watchers = [each for each in host.sources if each.accompanies and each.gives("link_up")]
    if not watchers:
        return
    shown = {each.part for each in host.rows.places.get("link", ()) if each.number == NO_DEVICE and not each.device}
    missing = [key.part for key, _ in host.record.baselines if _is_of_port(key) and key.part not in shown]
    is_watched = all(each.status == "good" and not each.filtered for each in watchers)
    most = dict(host.record.baselines).get(_MOST_PORTS, 0)
    if is_watched and len(shown) >= most:  # any that are missing have only been renamed
        if missing or len(shown) > most:
            _forget_ports(host, missing)
            host.update(baselines=shared((*host.record.baselines, (_MOST_PORTS, float(len(shown))))))
        return
    for each in missing:
        key = FindingKey(HOST_HARDWARE, code=_PORT + each)
        if is_watched or key in host.findings:
            evidence = f"port {each} has been up, and has left node_exporter's page"
            yield Condition(key, now, evidence, BOOTING_SECONDS, summary=f"has lost its network port {each}")


def forget_port(host: Host, code: str) -> None:
    """Stop expecting the port that a finding's code names, if it names one."""
    if code.startswith(_PORT):
        _forget_ports(host, [code.removeprefix(_PORT)])


def _forget_ports(host: Host, names: Sequence[str]) -> None:
    """Forget their number too."""
    gone = {_MOST_PORTS, *(key for key, _ in host.record.baselines if _is_of_port(key) and key.part in names)}
    host.update(baselines=tuple(each for each in host.record.baselines if each[0] not in gone))


def _is_of_port(key: BaselineKey) -> bool:
    """Whether it says that a port of the host itself has been up."""
    return key.reading == "link_up" and not key.device and not key.signature


def _is_switched_off(host: Host, table: Table) -> bool:
    return "host" in host.rows.rows and table.blocks["host"].get("powered", int(host.rows.rows["host"][0])) == 0
