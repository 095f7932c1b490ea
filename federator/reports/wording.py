"""Findings and actions in plain sentences."""

from federator.formats.verdicts import Action
from federator.model.findings import Finding
from federator.model.incidents import Incident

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


def what_happened(incident: Incident) -> str:
    """Return the words that follow the name of an incident's card, or of its host if it has several cards."""
    gravest, devices = incident.gravest, incident.devices
    own = (each for each in incident.findings if each.identity.device == gravest.identity.device and not each.link)
    others = sorted({what(each) for each in own if not each.is_silence} - {what(gravest)}, key=lambda e: (":" in e, e))
    # A summary with a colon explains a code, so it must end the sentence.
    words = ", and ".join(sorted((what(gravest), *others[:1]), key=lambda each: ":" in each))
    words = f"link {gravest.link} {words}" if gravest.link else words
    if len(devices) <= 1:
        return words
    first = f"Device {gravest.identity.device}" if gravest.identity.device else "It"
    return f"had {len(devices)} devices fail together. {first} {words}"


def where(finding: Finding) -> str:
    return f"{finding.host.name} {finding.identity}" if finding.identity.device else finding.host.name


def told(finding: Finding) -> str:
    """Where it is and what is wrong, as in "gpu-01 device 3 is lost"."""
    return f"{where(finding)}{f' link {finding.link}' if finding.link else ''} {what(finding)}"
