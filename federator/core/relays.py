"""The hosts behind other federators. Their readings go into the table, and their verdicts are taken as they come."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from federator.config.fleet import FleetConfig
from federator.core.inventory.identity import identity_of
from federator.core.readings import filling
from federator.core.readings.filling import HostRows
from federator.core.readings.table import HOST, Place, Table, shared_place
from federator.core.states import state_of
from federator.core.views import fitness_of, known_digest, shared_part, worst_first
from federator.model.findings import Finding, Maintenance
from federator.model.identity import HostKey, finding_id, relayed_id, unique_names
from federator.model.inputs import Observation, RelayedHost, TargetInfo
from federator.model.views import DeviceView, HostView
from federator.profiles.columns import Values
from federator.profiles.extraction import plan_for


@dataclass(slots=True, eq=False)
class Relay:
    """One target that is a federator."""

    target: TargetInfo
    hosts: dict[HostKey, "RemoteHost"] = field(default_factory=dict)  # as on its last good page
    values: Values = ()
    time: float = 0.0
    error: str = ""
    failing_since: float = 0.0
    overdue: bool = False  # it has been failing for `down_after`

    def observe(self, observation: Observation, now: float) -> Iterator["RemoteHost"]:
        """Gives the hosts that this bears on, and also those that have left its page."""
        changed = observation.error != self.error
        if observation.error and not self.error:
            self.failing_since, self.overdue = now, False
        self.error, self.values, self.time = observation.error, observation.values, observation.time
        before = self.hosts
        if not self.error:
            self.hosts = {}
            for each in observation.relayed:
                host = self.hosts[each.key] = before.pop(each.key) if each.key in before else RemoteHost(self, each)
                host.take(each, observation.time, now)
            yield from before.values()
        for host in self.hosts.values():
            host.is_outdated |= changed
            yield host


@dataclass(slots=True, eq=False)
class RemoteHost:
    relay: Relay
    page: RelayedHost
    rows: HostRows = field(default_factory=HostRows)
    findings: Sequence[Finding] = ()
    maintenance: Maintenance | None = None
    is_outdated: bool = True
    view: HostView | None = None

    @property
    def is_listed(self) -> bool:
        return self.relay.hosts.get(self.page.key) is self

    def take(self, page: RelayedHost, time: float, now: float) -> None:
        self.rows.time = time
        if page is not self.page or self.view is None:
            since = {each.id: each.since for each in self.findings}
            cards = dict(zip((each[:2] for each in page.bound.devices), _cards(page), strict=True))
            self.findings = [_dated(each, cards, since.get(each.id, now), now) for each in page.findings]
            began = self.maintenance.since if self.maintenance else now
            planned = Maintenance("set at the federator of its site", "", began, None, drains=page.maintenance_drains)
            self.maintenance = planned if page.under_maintenance else None
            self.page, self.is_outdated = page, True

    def bind_rows(self, table: Table) -> None:
        bound = self.page.bound
        wanted: dict[str, list[Place]] = {"host": [HOST], "device": list(map(shared_place, range(len(bound.devices))))}
        self.rows.feeds, places = (), []
        plan = None if self.relay.error else plan_for(bound.profile, bound.columns.values(), self.relay.values)
        for scope, slot in filling.subjects(plan.extractor) if plan else ():
            places.append(shared_place(slot.device, "" if slot.device >= 0 else slot.index_label, slot.part))
            if slot.part:
                wanted.setdefault(scope, []).append(places[-1])
        filling.allocate(table, self, self.rows, wanted)
        if plan and places:
            self.rows.feeds = [filling.connect(self.rows, self.relay, plan, places)]

    def make_view(self, table: Table, config: FleetConfig) -> HostView:
        page, relay, bound = self.page, self.relay, self.page.bound
        via, down = relay.target.labels.get("instance", ""), bool(relay.error)
        note = f"the federator {via} is down: {relay.error}" if down else ""
        devices = tuple(
            DeviceView(
                card,
                identity_of(each),
                "unknown" if down and state != "lost" else state,
                () if down else each.workloads,
                page.labels,
                each.workloads if down else (),
            )
            for each, card, state in zip(bound.devices, _cards(page), page.states, strict=True)
        )
        peers = {
            (slot.device, "" if slot.device >= 0 else slot.index_label, slot.part): p for slot, p in bound.peers.items()
        }
        parts = {
            scope: tuple([shared_part(*place, *peers.get(place, ())) for place in places])
            for scope, places in self.rows.places.items()
            if scope not in ("host", "device")
        }
        # While it is down, what it last said of hardware still stands: nobody has seen a repair.
        findings = [
            replace(each, subject=config.subject_of(each.kind, page.key.vendor, each.code, each.action))
            for each in self.findings
        ]
        findings = [each for each in findings if not down or (each.is_open and each.is_hardware_fault)]
        if down and relay.overdue and (tuning := config.tunings()["exporter_down"]).enabled:
            check, since = config.checks["exporter_down"], relay.failing_since
            number = finding_id(page.key, since)
            words = (check.summary, note, check.advice)
            findings.append(
                Finding(
                    number,
                    "exporter_down",
                    tuning.severity or check.severity,
                    check.action,
                    *words,
                    page.key,
                    since,
                    since,
                    "monitoring",
                )
            )
        ordered = tuple(sorted(findings, key=worst_first))
        fitness = fitness_of(devices, page.expected, ordered, note, self.maintenance)
        return HostView(
            relayed_id(page.key),
            page.key,
            page.labels,
            (),
            relay.target.key,
            devices,
            parts,
            self.rows.rows,
            known_digest(table, self.rows.rows),
            page.expected,
            ordered,
            fitness,
            note,
            measures_allocation=any(
                each.vendor == page.key.vendor and "allocated" in each.readings for each in config.profiles
            ),
            via=via,
            passed_through=not down,
            maintenance=self.maintenance,
            state=page.state if page.state.reason else state_of(fitness, ordered, self.maintenance),
        )


def _cards(page: RelayedHost) -> list[str]:
    cards = list(map(identity_of, page.bound.devices))
    return [name or "/".join((*page.key, each.device)) for each, name in zip(cards, unique_names(cards), strict=True)]


def _dated(finding: Finding, cards: Mapping[tuple[str, str], str], since: float, now: float) -> Finding:
    """A page has no times, so these are when this federator first saw it."""
    return replace(
        finding,
        card=cards.get(finding.identity[:2], ""),
        since=since,
        last=since,
        ended=None if finding.is_open else now,
    )
