"""The alerts on federator itself."""

from federator.monitoring.alerts import Alert
from federator.monitoring.templates import if_any, label


def _alert(name: str, expression: str, wait: str, summary: str, advice: str, more: str, severity: str = "") -> Alert:
    """The runbook has the advice and more."""
    return Alert(name, expression, summary, advice, f"{advice} {more}", severity or "warning", wait)


_IT = f"federator at {label('instance')}"
_ANY = "federator" + if_any("cluster", " of ")
_JOB, _RECEIVER, _SCHEDULER = label("scrape_job"), label("remote_name"), label("scheduler")
_REMOTE = "federator_remote_write_"
_STATUS = "\n\n```sh\nfederator status\n```"

_SERVICE = (
    _alert(
        "FederatorDown",
        'up{job="federator"} == 0',
        "1m",
        f"Prometheus cannot scrape {_IT}",
        "No new accelerator alert can fire meanwhile. Those that were firing stay as they were.",
        "Prometheus's targets page has the error. On a 503, federator is still starting. On a timeout, raise "
        "`scrape_timeout` or narrow `match[]`. Otherwise read federator's log and restart it.",
        "critical",
    ),
    _alert(
        "FederatorNotScraped",
        'absent(up{job="federator"})',
        "5m",
        "Prometheus has no target in a job named federator",
        "Nothing would tell of federator's failure. Add the job, or give it that name.",
        "`federator run` prints the jobs. With remote write, nothing pulls, so have federator scrape its own "
        "`/metrics` in a job of that name. This alert then means that federator has stopped writing.",
        "critical",
    ),
    _alert(
        "FederatorMetricsNotScraped",
        'absent(federator_build_info) and on () up{job="federator"} == 1',
        "5m",
        "Prometheus reads the fleet from federator, but not federator's own /metrics",
        "No alert can tell that federator is failing in part, or that maintenance has silenced the fleet. Add a job "
        "that scrapes /metrics.",
        "`federator run` prints the job, as `federator-self`. If you have it already, Prometheus's targets page has "
        "its error.",
    ),
    _alert(
        "FederatorConfigRefused",
        "federator_config_up == 0",
        "5m",
        f"{_IT} refused its new config or web config",
        "The old config runs on, but a restart would fail.",
        f"This gives the line and the remedy:{_STATUS}",
    ),
    _alert(
        "FederatorInventoryNotStored",
        "federator_inventory_up == 0",
        "5m",
        f"{_IT} cannot store its inventory",
        "A restart would lose new devices, findings and events. Check the data directory's free space and owner.",
        "In the image, the directory is `/data` and its owner is user 9470.",
    ),
    _alert(
        "FederatorDiscoveryFailing",
        "federator_discovery_source_up == 0",
        "10m",
        f"{_IT} cannot read {label('source')} for job {_JOB}",
        "The source's last good list stands in, so new hosts go unseen.",
        "federator's log has the cause.",
    ),
    _alert(
        "FederatorJobHasNoTargets",
        "sum by (cluster, scrape_job) (federator_targets) == 0",  # one shard may well have none
        "10m",
        f"{_ANY} finds no target for job {_JOB}",
        "Nothing that this job should scrape is watched. Check its selectors, its port and its relabelling rules.",
        "This shows what discovery finds and drops:\n\n```sh\nfederator targets --config FILE --explain\n```\n\n"
        "If the fleet has no such exporters, remove the job.",
    ),
    _alert(
        "FederatorFileSdFailing",
        "federator_file_sd_up == 0",
        "5m",
        f"{_IT} cannot write {label('path')}",
        "Whoever reads the file has an old list.",
        "Check the directory's free space and owner.",
    ),
    _alert(
        "FederatorScrapesMissed",
        "rate(federator_scrapes_missed_total[5m]) > 0.01 * rate(federator_scrapes_total[5m])",
        "10m",
        f"{_IT} is falling behind on job {_JOB}",
        "Over 1% of the job's scrapes never start, so readings are older than their interval.",
        "Look at CPU on federator's dashboard. Give it a whole core, lengthen the interval, or split the targets "
        "between two instances.",
    ),
    _alert(
        "FederatorOverloaded",
        "(federator_overloaded == 1) or (federator_verdict_lag_seconds > 30)",
        "5m",
        f"{_IT} is short of CPU",
        "Its readings and findings may be late. Give it a whole core, lengthen the interval, or shard the targets.",
        "In a container, look at the CPU limit first.",
    ),
)

_REMOTE_WRITE = (
    _alert(
        "FederatorRemoteWriteBehind",
        f"{_REMOTE}lag_seconds > 60",
        "5m",
        f"{_IT} is {{{{ $value | humanizeDuration }}}} behind in writing to {_RECEIVER}",
        "The receiver is failing or slow, so the alerts that it evaluates are late. Samples wait in the queue.",
        f"This gives the receiver's own words:{_STATUS}",
    ),
    _alert(
        "FederatorRemoteWriteDropping",
        f"increase({_REMOTE}dropped_samples_total[15m]) > 0",
        "",
        f'{_IT} dropped {{{{ $value | printf "%.0f" }}}} samples for {_RECEIVER} in 15 minutes: {label("reason")}',
        "Those samples are lost for good.",
        "The label `reason` says why. For `refused`, check the credentials and the receiver's limits. For "
        "`queue_full`, the receiver was away for longer than `max_disk_size` allows. For `too_old`, it was away for "
        "longer than `sample_age_limit`, or than the store's own `out_of_order_time_window`. For `disk_error` and "
        "`damaged`, check the disk. For `too_large`, one series is beyond the receiver's "
        f"limit. For `relabelling`, `write_relabel_configs` gave two series the same labels.{_STATUS}",
    ),
    _alert(
        "FederatorRemoteWriteQueueFilling",
        f"{_REMOTE}queue_bytes / {_REMOTE}queue_limit_bytes > 0.8",
        "1m",
        f"The queue for {_RECEIVER} of {_IT} is {{{{ $value | humanizePercentage }}}} full",
        "When the queue is full, its oldest samples are dropped.",
        "Mend the receiver, or raise `max_disk_size` in the entry's `queue_config`.",
    ),
    _alert(
        "FederatorRemoteWriteQueueFailing",
        f"{_REMOTE}queue_up == 0 or increase({_REMOTE}damaged_bytes_total[15m]) > 0",
        "1m",
        f"{_IT} cannot write or read back its queue for {_RECEIVER}",
        "An outage of the receiver would lose samples.",
        "Check the data directory's free space, its owner and its disk.",
    ),
    _alert(
        "FederatorRemoteWriteLeftover",
        f"{_REMOTE}leftover_bytes > 0",
        "15m",
        f"{_IT} keeps {{{{ $value | humanize1024 }}}}B of samples that no receiver will get",
        "A remote_write entry was removed or renamed while it had unsent samples.",
        f"Put the entry back to send them, or delete the directory that this names:{_STATUS}",
    ),
)

_SCHEDULERS = (
    _alert(
        "FederatorActionsCapped",
        "max by (cluster) (federator_actions_capped) == 1",
        "1m",
        f"{_ANY} leaves faulty hosts in service, because it has taken out as many as max_hosts allows",
        "New jobs may land on those hosts. So many faults at once often have one cause, or a check is wrong.",
        "If the faults are real, repair the hosts that are out of service, drain the others by hand, or raise "
        f"`actions.max_hosts`. This lists the faults:{_STATUS}",
    ),
    _alert(
        "FederatorActionsFailing",
        "federator_actions_failing > 0",
        "5m",
        f"{_IT} cannot take hosts out of service, or put them back, in {_SCHEDULER}",
        "New jobs may land on faulty hosts, and repaired hosts may stay idle.",
        "federator's log has the scheduler's answer. Check that federator may update nodes there.",
    ),
    _alert(
        "FederatorSchedulerUnreadable",
        "federator_scheduler_up == 0",
        "10m",
        f"{_IT} cannot read jobs and their owners from {_SCHEDULER}",
        "Findings and usage may lack their job, user or owner meanwhile.",
        "federator's log has the cause. Check the scheduler, and the `slurm` or `kubernetes` section of the config.",
    ),
)

# A host under maintenance raises no alert, so these have no `host` label, and maintenance does not hide them.
_WHO = "This says who started it, and why:\n\n```sh\nfederator maintenance list\n```"
_MAINTENANCE = (
    _alert(
        "FederatorMaintenanceBroad",
        "max by (cluster) (federator_broad_maintenance_hosts) > 0",
        "1m",
        f"{_ANY} has over a quarter of a cluster under maintenance",
        "Those hosts raise no alert, and the gate keeps jobs off them. End the maintenance if it is not meant.",
        f"One host alone never counts. {_WHO}",
    ),
    _alert(
        "FederatorMaintenanceLong",
        "max by (cluster) (federator_long_maintenance_hosts) > 0",
        "1m",
        f"{_ANY} has maintenance that lasts more than a week",
        "A fault on those hosts raises no alert meanwhile. Shorten the maintenance, or forget hosts that are gone.",
        f"The week runs from its first start to its planned end, so renewing it does not begin a new one. {_WHO}",
    ),
)

ALERTS = (*_SERVICE, *_MAINTENANCE, *_REMOTE_WRITE, *_SCHEDULERS)
