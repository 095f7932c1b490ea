"""What becomes of a host's node when its maintenance starts or ends, or what a person must run for that."""

import shlex
from collections.abc import Sequence

from federator.config.schedulers import KINDS
from federator.model.actions import planned_marks
from federator.model.views import HostView
from federator.web.state import State


def how_to_take_out(hosts: Sequence[HostView], reason: str, state: State) -> str:
    """Of one machine. It is empty if federator follows no scheduler."""
    if not (node := next((each.node for each in hosts if each.node), None)):
        if not state.config.schedulers:
            return ""
        return "federator knows of no node for it now, so see that its scheduler starts no job there"
    if node.outage and node.outage.cause == "person":
        return "its scheduler has it out already, so it stays out until you return it"
    actions, external = state.actions and state.actions.reconciler, state.config.external_labels
    if actions and not actions.config.dry_run and (scheduler := actions.schedulers.get(node.scheduler)):
        is_selected = any(each.matches(actions.config.match, external) for each in hosts)
        if is_selected and planned_marks(scheduler.wanted):
            return "federator drains it for that time, and then returns it"
    words = (each.format(node=node.node, reason=reason) for each in KINDS[node.scheduler].take_out)
    return f"federator does not drain it; to do so, run: {shlex.join(words)}".removesuffix("; to do so, run: ")


def how_to_return(hosts: Sequence[HostView]) -> str:
    """Of one machine. It is empty if nothing has it out."""
    if any(each.out_of_service and not each.out_of_service.dry_run for each in hosts):
        return "federator returns it once it is fit; 'federator status' says if it cannot"
    outage = next((each.node.outage for each in hosts if each.node and each.node.outage), None)
    return f"its scheduler still has it out; to return it, run: {outage.remedy}" if outage and outage.remedy else ""
