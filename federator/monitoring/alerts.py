"""The alerts on the fleet. A finding's alert is derived from its check's entry.

Thresholds, waits and severities are federator's to apply, so the fleet page and the pager agree.
"""

from typing import NamedTuple

from federator.config.check import Check
from federator.config.check_files import Checks
from federator.formats.verdicts import ADVICE
from federator.monitoring import paging
from federator.monitoring.promql import ADDRESS, FINDINGS, OUTSIDE_MAINTENANCE
from federator.monitoring.templates import if_any, label, listing, literal


class Alert(NamedTuple):
    name: str
    expression: str
    summary: str  # a template, as the description is
    description: str
    runbook: str  # Markdown
    severity: str = ""  # none: the finding's own
    wait: str = ""
    of_host: bool = False  # it links to its host's page


_ACTION = '{{ if ne $labels.action "none" }} Action: {{ $labels.action }}.{{ end }}'
_SUBJECT = "".join(
    (
        label("host"),
        if_any("device", " device "),
        "{{ with $labels.serial }} (serial {{ . }}){{ else }}" + if_any("uuid", " (", ")") + "{{ end }}",
        if_any("link", " link ") + if_any("peer", " to ") + if_any("peer_port", " port "),
    )
)
_JOB = "{{ with $labels.workload }} It hit {{ . }}" + if_any("user", " of ") + ".{{ end }}"
_TOGETHER = if_any("devices", " Devices ", " failed together, so suspect the host.")
_TITLE = f"{_SUBJECT} {label('summary')}.{_TOGETHER}{_JOB}{_ACTION}"
_BY_ACTION = "".join(f'{{{{ if eq $labels.action "{name}" }}}}{text} {{{{ end }}}}' for name, text in ADVICE.items())
_FACTS = "".join(
    if_any(name, f"{title} ", ". ")
    for name, title in {"model": "Model", "serial": "Serial", "bus_id": "Bus", "uuid": "UUID"}.items()
)
_EXPORTERS = if_any("job", "Scrape job ", ". ") + listing(
    "Address", "instance", FINDINGS + "{MATCH}", ("cluster", "host", "finding", "job")
)


def of_check(name: str, check: Check) -> Alert:
    findings, advice = f'{paging.ALERTING}{{finding="{name}"}}', literal(check.advice)
    advice = _BY_ACTION + advice if check.advice_by_action else advice
    if check.raised_for == "cluster":
        title = "{{ $value }} hosts" + if_any("cluster", " of ") + " have one fault, so it is probably not theirs."
        faults = listing("Findings", "finding", FINDINGS + "{doubt='widespread',MATCH}", ("cluster",))
        expression = f"count by (cluster, finding, severity, action) ({findings})"
        return Alert(check.alert, expression, title, faults + advice, check.runbook.strip())
    alert = Alert(check.alert, findings, _TITLE, _FACTS + advice, check.runbook.strip(), of_host=True)
    if not check.of_host:
        return alert
    alone = f"{findings} unless on ({paging.OF_HOST}) {paging.SHARED}"
    return alert._replace(expression=alone, description=_EXPORTERS + advice, wait=paging.SHARED_WAIT)


def of_fleet(checks: Checks) -> tuple[Alert, ...]:
    """Those that no single check stands behind."""
    unknown = Alert(
        "AcceleratorOtherFinding",
        f'{paging.ALERTING}{{finding!~"{"|".join(checks)}"}}',
        _TITLE,
        f"{_FACTS}These rules do not know the check {label('finding')}. The host's page has its advice.",
        "The finding comes from a check that these rules were written without, such as one of your own. The title "
        "says what is wrong, and the host's page has the check's advice. To give the check an alert and a section of "
        "its own, write the rules again:\n\n```sh\nfederator monitoring --out DIR --config federator.yml\n```",
        of_host=True,
    )
    return _SHARED_FAULT, _STILL_OUT, _TARGET_DOWN, unknown


_SHARED_FAULT = Alert(
    "AcceleratorSharedFault",
    f"count by ({paging.OUTAGE}) ({paging.SHARED}) >= {paging.SHARED_FROM}",
    "{{ $value }} hosts"
    + if_any("cluster", " of ")
    + f" failed at once: each {label('summary')}. The cause is probably shared.{_ACTION}",
    listing("Hosts", "host", paging.SHARED + "{MATCH}", ("cluster", "finding", "outage"))
    + "Look at what they have in common: a rack's power, a switch, a rollout, or federator's own network.",
    f"At least {paging.SHARED_FROM} hosts of one cluster got the same finding about a host or its exporter "
    f"within {paging.SHARED_WITHIN}. This one alert takes the place of theirs, and has their severity. "
    "Its description lists the hosts. "
    "Look at what they have in common: a rack's power, a switch, a rollout of the exporter or the driver, "
    "or the network of federator itself. This gives each scrape's error:\n\n```sh\nfederator status\n```\n\n"
    f"When fewer than {paging.SHARED_FROM} are left, this alert ends, and each host that still fails gets its own. A "
    "host that fails later also gets its own, and a second rack gets a second alert of this kind.",
)

_STILL_OUT = Alert(
    "AcceleratorHostStillOut",
    'max by (cluster, host, reason, remedy) (last_over_time(accel_host_out{state="still_out",remedy!=""}[2m]))',
    f"{label('host')} is healthy, and its scheduler still has it out: {label('reason')}",
    f"Its cards are idle until a person returns it, with: {label('remedy')}",
    "The host has no fault and no maintenance, and nobody has drained it on purpose. Its scheduler took it out, as "
    "Slurm does after a reboot or a failed prolog, or federator did and cannot return it. This lists each such host, "
    "with the command that returns it:\n\n```sh\nfederator status\n```",
    "warning",
    "15m",
    of_host=True,
)

# Prometheus marks every series stale when a pull fails, so the two ranges carry the alert over federator's restart.
_TARGET_DOWN = Alert(
    "AcceleratorTargetDown",
    f'max without ({ADDRESS}) (last_over_time(accel_target_down{{host!=""}}[2m]) == 1)\n'
    "unless on (cluster, host) last_over_time(accel_host_devices_expected[2m])\n" + OUTSIDE_MAINTENANCE,
    f"A target of {label('host')} is down{if_any('job', ' in scrape job ')}",
    listing("Address", "instance", "accel_target_down{MATCH} == 1", ("cluster", "host", "job"))
    + "No device is known on this host, so no finding covers it. The fleet page has the scrape's error.",
    "A target is down on a host with no known device. It may be a controller, or an exporter that has never answered. "
    "The targets view of the fleet page has the error. Check the address, the port and the path.",
    "warning",
    "5m",
)
