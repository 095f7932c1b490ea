"""`/api/v1/clear`: record that a fault is repaired."""

from aiohttp import web
from pydantic import Field

from federator.formats.text import suggestion
from federator.model.findings import Finding, FindingKey
from federator.model.inputs import Clear
from federator.model.names import UnknownHostError
from federator.outputs.fleet_json import describe_finding
from federator.web import queries
from federator.web.choosing import Cluster, judged_here, one_machine
from federator.web.commands import Command, find_device, posted, saved_reply
from federator.web.state import require_ready


class _Clear(Command):
    host: str = Field(min_length=1)
    device: str | None = Field(default=None, min_length=1)
    finding: str | None = Field(default=None, min_length=1)  # its name or its id
    note: str = Field(default="", max_length=1000)


async def clear(request: web.Request) -> web.Response:
    usage = 'post {"host": ...}, with "device", "finding" and a "note" of up to 1,000 characters if wanted'
    asked = await posted(request, _Clear, usage)
    state = require_ready(request)
    view = state.fleet.view()
    try:
        machine = one_machine(asked.host, [host.key for host in view.hosts], Cluster.named(asked.cluster, state))
    except UnknownHostError as error:
        return await saved_reply(state, {"known": False, "cleared": [], "unknown": str(error)})
    hosts = judged_here([host for host in view.hosts if host.key.machine == machine])
    card = None
    if asked.device:
        if not (found := find_device(hosts, asked.device)):
            unknown = f"{hosts[0].name} has no device {asked.device}"
            return await saved_reply(state, {"known": False, "cleared": [], "unknown": unknown})
        hosts, card = [found[0]], found[1].card
    ids = {each.id for host in hosts for each in host.findings}
    if asked.finding and asked.finding not in {*view.config.checks, *ids}:
        hint = suggestion(asked.finding, view.config.checks)
        raise queries.bad_request(f"there is no finding {asked.finding!r}; {hint}")

    def meant(finding: Finding) -> bool:
        if card is not None and finding.card != card:
            return False
        # A card's record of faults outlasts the repair of the latest one, unless it is named.
        return asked.finding in (finding.kind, finding.id) if asked.finding else finding.kind != "repeat_offender"

    chosen = {host.id: list(filter(meant, host.open_findings)) for host in hosts}
    author = asked.author_of(request)
    state.intake.tell_now(*(Clear(n, frozenset(f.id for f in own), author, asked.note) for n, own in chosen.items()))
    still = {(h.id, FindingKey.of(each)) for h in state.fleet.served() if h.id in chosen for each in h.open_findings}
    cleared = [
        describe_finding(each) | {"reopened": (number, FindingKey.of(each)) in still}
        for number, own in chosen.items()
        for each in own
    ]
    return await saved_reply(state, {"known": True, "cleared": cleared, "unknown": ""})
