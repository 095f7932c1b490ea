"""The recording rules between `accel_finding_info` and the alerts. They make one fault one alert that stays still.

Two of them read their own last result. That is how a rule remembers, and it needs no newer Prometheus.
"""

from federator.config.check_files import Checks
from federator.monitoring.promql import ADDRESS, HOST, LINK, OUTSIDE_MAINTENANCE
from federator.monitoring.recording import Record

SHARED_FROM = 5  # hosts
SHARED_WITHIN = "2m"
SHARED_WAIT = "30s"  # the first host's alert waits for the others, since their scrapes are spread over an interval
UNSEEN_FOR = "5m"

_CURRENT = "finding:accel_finding:current"
ALERTING = "finding:accel_finding:alerting"
_NEW = "host:accel_finding:new"
SHARED = "host:accel_finding:shared"

# What makes two findings one alert. Every other label is a target's, and may change under it.
_FINDING = f"{LINK}, serial, bus_id, finding, code, severity, action, summary, workload, job"
_KIND = "cluster, finding, severity, action, summary"
OF_HOST = "cluster, host, finding"
OUTAGE = f"{_KIND}, outage"


def records(checks: Checks) -> list[Record]:
    """In the order in which they must be evaluated."""
    of_hosts = "|".join(name for name, check in checks.items() if check.of_host)
    return [_current(of_hosts), _alerting(), _new(of_hosts), _shared()]


def _current(of_hosts: str) -> Record:
    return Record(
        _CURRENT,
        "(\n"
        f'  max without (job, incident, {ADDRESS}) (accel_finding_info{{follows="",finding!~"{of_hosts}"}})\n'
        f'  or max without (incident, {ADDRESS}) (accel_finding_info{{follows="",finding=~"{of_hosts}"}})\n'
        f") {OUTSIDE_MAINTENANCE}",
        "The findings that deserve an alert: those that follow no other, on hosts that are not in maintenance.",
    )


def _alerting() -> Record:
    unseen = f"{ALERTING} unless on ({HOST}) accel_host_devices"
    return Record(
        ALERTING,
        f"topk by ({_FINDING}) (\n"
        "  1,\n"
        f"  {ALERTING} and on ({_FINDING}) {_CURRENT}\n"
        f"  or on ({_FINDING}) {_CURRENT}\n"
        f"  or {unseen} and on ({HOST}) count_over_time(accel_host_devices[{UNSEEN_FOR}])\n"
        f'  or {unseen} and on () up{{job="federator"}} == 0\n'
        ")",
        "The same, once each, with the labels that each had at first, and kept while federator is away. "
        "The alerts read this.",
    )


def _new(of_hosts: str) -> Record:
    before = f"offset {SHARED_WITHIN}"
    return Record(
        _NEW,
        f'group by ({_KIND}, host) ({ALERTING}{{finding=~"{of_hosts}",severity!="info"}})\n'
        f"unless on ({OF_HOST}) {ALERTING} {before}\n"
        # Rules that were loaded a moment ago have no past of their own.
        f"unless on ({OF_HOST}) (\n"
        f"  accel_finding_info {before} unless on (cluster, host) accel_host_maintenance {before} == 1\n"
        ")",
        f"The hosts that began to fail, or whose exporter did, in the last {SHARED_WITHIN}.",
    )


def _shared() -> Record:
    """An outage is named by the time of its start, so that a second rack is a second page."""
    still = f"{SHARED} and on ({OF_HOST}) {ALERTING}"
    return Record(
        SHARED,
        f"{still} and on ({OUTAGE}) count by ({OUTAGE}) ({still}) >= {SHARED_FROM}\n"
        # The last hosts of an outage that is over must not page while their findings are held.
        f"or {still} and on ({OF_HOST}) accel_finding_ended\n"
        f"or on ({OF_HOST}) {_NEW} * on ({_KIND}) group_left (outage) (\n"
        f"  topk by ({_KIND}) (1, group by ({OUTAGE}) ({SHARED} and on ({OF_HOST}) {_NEW}))\n"
        f"  or on ({_KIND}) count_values by ({_KIND}) (\n"
        f'    "outage", floor(time() + 0 * (count by ({_KIND}) ({_NEW}) >= {SHARED_FROM}))\n'
        "  )\n"
        ")",
        "The hosts that one AcceleratorSharedFault stands for. `outage` is the Unix time at which it began.",
    )
