"""Findings and actions in plain sentences."""

from federator.formats.verdicts import Action
from federator.model.findings import Finding

_PAST = {
    "is": "was",
    "has": "had",
    "needs": "needed",
    "runs": "ran",
    "keeps": "kept",
    "corrects": "corrected",
    "looks": "looked",
    "reports": "reported",
    "belongs": "belonged",
}
TO_DO: dict[Action, str] = {
    "none": "Nothing needs to be done.",
    "restart_workload": "Restart the job.",
    "reset_device": "Reset the device.",
    "reboot_host": "Reboot the host.",
    "inspect": "Have it inspected.",
    "replace": "Replace the card.",
}


def what(finding: Finding) -> str:
    """Its summary, which starts with a verb, in the past tense once it has ended."""
    verb, space, rest = finding.summary.partition(" ")
    return finding.summary if finding.is_open else _PAST.get(verb, verb) + space + rest


def told(finding: Finding) -> str:
    """Where it is and what is wrong, as in "gpu-01 device 3 is lost"."""
    place = f"{finding.host.name} {finding.identity}" if finding.identity.device else finding.host.name
    return f"{place}{f' link {finding.link}' if finding.link else ''} {what(finding)}"
