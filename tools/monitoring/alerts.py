"""Alerting rules.

Those on hardware read federator's findings. So thresholds, waits and severities are set in one place, its
config, and the fleet page and the pager agree.
"""

from typing import NamedTuple

from federator.config.check_files import builtin_checks
from tools.monitoring.promql import DEVICE, FINDINGS, WORKLOADS


class Alert(NamedTuple):
    name: str
    expression: str
    summary: str
    description: str
    severity: str = ""  # none: the finding's own
    wait: str = ""
    of_host: bool = True


def _label(name: str) -> str:
    return "{{ $labels." + name + " }}"


def _if_any(name: str, before: str, after: str = "") -> str:
    return "{{ with $labels." + name + " }}" + before + "{{ . }}" + after + "{{ end }}"


def _workloads() -> str:
    """An annotation, since a label would end the alert and start another whenever the pod changed."""
    names = DEVICE.split(", ")
    selector = WORKLOADS + "{" + ",".join(f"{name}=%q" for name in names) + "}"
    values = " ".join(f"$labels.{name}" for name in names)
    return (
        '{{ range printf "' + selector + '" ' + values + ' | query | sortByLabel "pod" }}'
        "{{ if .Labels.pod }}Pod {{ .Labels.namespace }}/{{ .Labels.pod }}. {{ end }}"
        "{{ with .Labels.hpc_job }}Job {{ . }}. {{ end }}{{ end }}"
    )


_HOST, _TARGET, _JOB = _label("host"), _label("instance"), _label("scrape_job")
_CARD = _HOST + _if_any("device", " device ")
_LINK = f"{_CARD} link {_label('link')}{_if_any('peer', ' to ')}{_if_any('peer_port', ' port ')}"
_EXPORTER = f"The exporter of {_HOST}{_if_any('instance', ' (', ')')}"
_FACTS = (
    "".join(
        _if_any(name, f"{title} ", ". ")
        for name, title in {"model": "Model", "serial": "Serial", "bus_id": "Bus", "uuid": "UUID"}.items()
    )
    + _workloads()
)


def _of_device(name: str, finding: str, summary: str) -> Alert:
    return Alert(name, f'{FINDINGS}{{finding="{finding}"}}', summary, _FACTS + builtin_checks()[finding].advice)


def _of_host(name: str, finding: str, summary: str) -> Alert:
    return _of_device(name, finding, summary)._replace(description=builtin_checks()[finding].advice)


def _of_federator(name: str, expression: str, summary: str, description: str, severity: str, wait: str) -> Alert:
    return Alert(name, expression, summary, description, severity, wait, of_host=False)


FLEET = (
    _of_device(
        "AcceleratorLost",
        "device_lost",
        _CARD + " {{ if $labels.device }}is lost{{ else }}has fewer devices than expected{{ end }}",
    ),
    _of_device("AcceleratorDisabled", "device_disabled", f"{_CARD} is disabled"),
    _of_device("AcceleratorErrorCode", "error_code", f"{_CARD} reported error code {_label('code')}"),
    _of_device("AcceleratorUncorrectableECC", "ecc_uncorrectable", f"{_CARD} has new uncorrectable memory errors"),
    _of_device("AcceleratorOverPowerLimit", "power_over_limit", f"{_CARD} drew far more than its power cap"),
    _of_device("AcceleratorOverheating", "overheating", f"{_CARD} is too hot"),
    _of_device("AcceleratorStarved", "starved", f"{_CARD} looks busy and computes little"),
    _of_device("AcceleratorLinkDown", "link_down", f"{_LINK} is down"),
    _of_device("AcceleratorLinkErrors", "link_errors", f"{_LINK} has new errors"),
    _of_host("AcceleratorExporterDown", "exporter_down", f"{_EXPORTER} is down"),
    _of_host("AcceleratorExporterEmpty", "exporter_empty", f"{_EXPORTER} shows no device"),
    _of_host("AcceleratorExporterFrozen", "exporter_frozen", f"{_EXPORTER} repeats its readings"),
    _of_host("AcceleratorExporterAmbiguous", "exporter_ambiguous", f"{_EXPORTER} answers for several machines"),
    _of_host("AcceleratorHostGone", "host_gone", f"{_HOST} has left discovery"),
    Alert(
        "AcceleratorTargetDown",
        'up{host!=""} == 0 unless on (cluster, host) accel_host_devices_expected',
        f"The target {_TARGET} of {_HOST} is down",
        "No device is known on this host, so no finding covers it. The fleet page has the scrape's error.",
        "warning",
        "5m",
        of_host=False,
    ),
)

FEDERATOR = (
    _of_federator(
        "FederatorDown",
        'up{job="federator"} == 0',
        f"Prometheus cannot scrape federator at {_TARGET}",
        "No accelerator alert can fire meanwhile, and those that were firing have ended.",
        "critical",
        "1m",
    ),
    _of_federator(
        "FederatorNotScraped",
        'absent(up{job="federator"})',
        "Prometheus has no target in a job named federator",
        "Nothing would tell of federator's failure. Add the job, or give it that name.",
        "critical",
        "5m",
    ),
    _of_federator(
        "FederatorConfigRefused",
        "federator_config_up == 0",
        f"federator at {_TARGET} refused its new config",
        "The old one runs on, but a restart would fail. Run federator check on the file.",
        "warning",
        "5m",
    ),
    _of_federator(
        "FederatorInventoryNotStored",
        "federator_inventory_up == 0",
        f"federator at {_TARGET} cannot store its inventory",
        "A restart would lose what it has learned since. Check the data directory and its free space.",
        "warning",
        "5m",
    ),
    _of_federator(
        "FederatorDiscoveryFailing",
        "federator_discovery_source_up == 0",
        f"federator at {_TARGET} cannot read {_label('source')} for job {_JOB}",
        "The last good list stands in, so new hosts go unseen. The log has the cause.",
        "warning",
        "10m",
    ),
    _of_federator(
        "FederatorFileSdFailing",
        "federator_file_sd_up == 0",
        f"federator at {_TARGET} cannot write {_label('path')}",
        "Whoever reads the file has an old list. Check the directory and its free space.",
        "warning",
        "5m",
    ),
    _of_federator(
        "FederatorScrapesMissed",
        "rate(federator_scrapes_missed_total[5m]) > 0.01 * rate(federator_scrapes_total[5m])",
        f"federator at {_TARGET} is falling behind on job {_JOB}",
        "Readings are older than their interval. Give it more CPU, or lengthen the interval.",
        "warning",
        "10m",
    ),
)
