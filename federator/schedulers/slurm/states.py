"""What a Slurm node's state and reason say of who took it out.

Slurm records its own doings under `SlurmUser`, who may be root, so only the words of the reason tell them from a
person's. To a reason that is there already, it appends its own after " : ".
"""

import re
import shlex

from federator.model.nodes import Cause, Outage
from federator.schedulers.protocol import PREFIX
from federator.schedulers.slurm.model import APPENDED, SlurmNode

_CAUSES: dict[Cause, re.Pattern[str]] = {
    "federator": re.compile(re.escape(PREFIX)),
    "prolog": re.compile("Prolog error$"),
    "registration": re.compile(r"gres/\S+ (count|GRES) |Low (RealMemory|CPUs|socket|TmpDisk)|Could not unpack gres"),
    "failure": re.compile(
        "(Not responding|Node unexpectedly rebooted|ResumeTimeout reached|reboot timed out|Kill task failed"
        "|Epilog error|Prolog/Epilog failure|Job env setup error|batch job complete failure|Duplicate jobid"
        r"|Bad core count)($| \[| \()"
    ),
}
_OUT_FLAGS = frozenset({"DRAIN", "FAIL", "INVALID_REG"})


def outage_of(node: SlurmNode) -> Outage | None:
    resume = shlex.join(("scontrol", "update", f"NodeName={node.name}", "State=RESUME"))
    if node.state in ("DOWN", "ERROR") or node.flags & _OUT_FLAGS:
        cause = _cause(node)
        reason = node.reason.removeprefix(PREFIX).strip() or state_of(node)
        # Slurm refuses to resume a node until it has registered with all of its hardware.
        remedy = (
            f"systemctl restart slurmd  # on the node, and then: {resume}" if "INVALID_REG" in node.flags else resume
        )
        return Outage(cause, reason, node.reason_by if cause == "person" else "", node.reason_at, remedy)
    if node.offline:
        return Outage("person", f"Slurm has it {state_of(node)}")
    if "MAINTENANCE" in node.flags:
        return Outage("person", "it is in a reservation for maintenance")
    if "NOT_RESPONDING" in node.flags:
        return Outage("failure", "Not responding", remedy="systemctl restart slurmd  # on the node")
    return None


def why_stuck(node: SlurmNode) -> str:
    """Why undraining the node would not bring it back into use."""
    is_stuck = node.state in ("DOWN", "ERROR") or node.flags & {"INVALID_REG", "NOT_RESPONDING", "FAIL"}
    return f"Slurm has it {state_of(node)}" if is_stuck else ""


def _cause(node: SlurmNode) -> Cause:
    first = node.reason.partition(APPENDED)[0]
    if known := next((cause for cause, words in _CAUSES.items() if words.match(first)), None):
        return known
    return "registration" if "INVALID_REG" in node.flags else "person" if first or node.offline else "failure"


def state_of(node: SlurmNode) -> str:
    return "+".join([node.state, *sorted(node.flags)])
