"""The fleet as one object: observations and commands go in, and views come out.

Nothing changes but in `apply`, `advance` and the commands, which the service calls. Taking a view changes nothing.
"""

import logging
import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice

import numpy as np
from msgspec.structs import replace

from federator.config.fleet import FleetConfig
from federator.core import scheduled, views, wiring
from federator.core.checks.coverage import Coverage
from federator.core.checks.engine import Engine
from federator.core.checks.error_codes import ErrorCodeCheck
from federator.core.checks.tuning import Tunings
from federator.core.departures import Departures
from federator.core.directory import Directory
from federator.core.findings.job_errors import JobErrors
from federator.core.findings.journal import Journal, Stored, StoredFinding
from federator.core.findings.lifecycle import Lifecycle
from federator.core.findings.repair import Repairs
from federator.core.inventory import anonymity, sensors
from federator.core.inventory.host import FindingKey, Host
from federator.core.inventory.hosts import Hosts
from federator.core.inventory.presence import REMEMBER_SECONDS
from federator.core.inventory.records import HostRecord
from federator.core.inventory.targets import Targets
from federator.core.maintenance import Schedule
from federator.core.placement import Placement
from federator.core.readings import filling
from federator.core.readings.filling import Filler
from federator.core.readings.table import Table
from federator.core.sites import Sites
from federator.core.verdict import Judge
from federator.model.findings import Author, Finding
from federator.model.identity import HostKey
from federator.model.inputs import Observation, TargetInfo
from federator.model.views import DeviceView, FleetView, HostView, OutOfService, Readings, Rows
from federator.steps import Steps
from federator.system.clock import Clock

log = logging.getLogger(__name__)

_OWN_FAILURE = "federator failed on its readings; please report it with the log"
_FAILURES_LOGGED = 20
_HOSTS_AT_ONCE = 16
_DEVICES_A_SECOND = 1000  # how fast the fleet is gone through to compare peers


class Fleet:
    def __init__(self, config: FleetConfig, clock: Clock, stored: Stored | None = None) -> None:
        stored = stored or Stored()
        self.clock = clock
        self.senders = set(stored.records["senders"])
        self.journal = Journal(stored)
        self.lifecycle = Lifecycle(config, self.journal)
        self.hosts = Hosts(self.journal, self.lifecycle)
        self.targets = Targets(self.hosts, config)
        self.departures = Departures(self.hosts, self.targets, self.journal, stored.departed)
        self.knows_holders = True  # False while a scheduler has yet to be heard, and no device is then free
        self.directory = Directory()
        self.out_of_service: Mapping[tuple[str, str], OutOfService] = {}  # the actions set this
        # Told of each batch of device rows as it is filled, with the views that were made anew. It keeps no array.
        self.on_filled: Callable[[Readings, Rows, Sequence[HostView]], None] | None = None
        self._table = Table()
        self._filler = Filler(self._table)
        self._sites = Sites(self._table, self._filler, self.directory)
        self._own: dict[Host, HostView] = {}  # of those that are served
        self.failed: set[str] = set()  # the hosts and targets on which federator itself has failed
        self._started = False
        self._next_due = 0.0  # no host is due before this
        self._peers_due = 0.0
        for record in stored.hosts:
            self.hosts.add(record)
        self._restore(stored.findings, config)
        self.maintenance = Schedule(self.hosts, self.lifecycle, self.journal, stored.records["maintenance"].values())
        self.configure(config)

    def _restore(self, findings: Iterable[StoredFinding], config: FleetConfig) -> None:
        for each in findings:
            # One of a check that this config lacks stays on disk, untouched, for a config that has it.
            if each.finding.kind in config.checks and (host := self.hosts.by_id(each.host_id)):
                own = each.finding
                subject = config.subject_of(own.kind, own.host.vendor, own.code, own.action)
                host.findings[FindingKey.of(own)] = replace(own, subject=subject)

    def configure(self, config: FleetConfig) -> None:
        now, table, lifecycle, journal = self.clock.now(), self._table, self.lifecycle, self.journal
        for host in self.hosts:
            gone = [each for each in host.findings.values() if each.kind not in config.checks]
            lifecycle.remove(host, gone, now, "unwatched", "its check was removed")
            host.conditions, host.steps = {}, {}
            host.pending = {key: since for key, since in host.pending.items() if key.kind in config.checks}
            self.hosts.rewire(host)
        self._sites.rewire()
        for block in table.blocks.values():
            block.drop_state()
        self.config = lifecycle.config = self.targets.config = config
        self._tunings, self._peers_due = Tunings(config), 0.0
        self._engine = Engine(config, table, self._tunings, lifecycle, journal)
        self._codes = ErrorCodeCheck(config, table, JobErrors(lifecycle, self.hosts.touch), journal)
        self._repairs = Repairs(config, table, lifecycle, journal)
        self._coverage = Coverage(config, table, self._engine.rules)
        self._judge = Judge(config, table, self._engine, self._repairs, lifecycle, journal)

    def start(self) -> None:
        """Every target known at start has been added."""
        self._started, self._next_due = True, 0.0
        for host in self.hosts:
            host.due = 0

    def add_target(self, target: TargetInfo) -> None:
        self.departures.drop_target(target.key)  # a page that waits was read under the settings before
        self.targets.add(target)
        self.departures.holds(target.key, None, self.clock.now())

    def remove_target(self, key: int) -> None:
        """Its hosts are judged at the next `advance`, since its successor may be added in the same breath."""
        self.departures.drop_target(key)
        self.targets.remove(key)
        self._sites.drop(key)

    def apply(self, observations: Iterable[tuple[int, Observation]]) -> None:
        """Take in the latest observation of some targets, given by key. Many at once cost little more than one."""
        any_departed = bool(self.departures)
        with self._updating() as now:
            for key, observation in observations:
                if not (any_departed and self.departures.holds(key, observation, now)):
                    self._observe(key, observation, now)

    def _observe(self, key: int, observation: Observation, now: float) -> None:
        if observation.relayed or self._sites:
            self._sites.observe(self.targets[key], observation, now)
        try:
            self.targets.observe(key, observation, now)
        except Exception:  # noqa: BLE001 - a fault of federator's own on one page must not reach the others
            self._report_failure(self.targets[key].labels.get("instance", ""))
            self.targets.observe(key, Observation(time=observation.time, error=_OWN_FAILURE, excused=True), now)

    def let_go(self, hosts: Iterable[Host]) -> Steps[None]:
        """Drop departed hosts from memory, now that they are on disk."""
        for host in hosts:
            self.departures.let_go(host, self.clock.now())
            yield

    def take_back(self, ids: Iterable[str], found: Iterable[tuple[HostRecord, Iterable[StoredFinding]]]) -> Steps[None]:
        """`found` is what the disk has of those departed hosts."""
        missing = set(ids)
        for record, findings in found:
            with self._updating():
                if host := self.departures.take_back(record):
                    missing.discard(record.id)
                    self._restore(findings, self.config)
                    self.maintenance.mark(host)
            yield
        for each in missing:
            self.departures.give_up(each)
            yield
        yield from self._take_released()

    def _take_released(self) -> Steps[None]:
        for key, observation in self.departures.released(self.clock.now()):
            with self._updating() as now:
                if observation is None:
                    self.targets.add(self.targets[key])
                else:
                    self._observe(key, observation, now)
            yield

    @contextmanager
    def _updating(self) -> Iterator[float]:
        """Gives the time, and then updates the hosts that have changed meanwhile, and no others."""
        now = self.clock.now()
        waiting, self.hosts.changed = self.hosts.changed, {}
        yield now
        self.update(now)
        self.hosts.changed = waiting

    def advance(self) -> Steps[None]:
        """Let time pass, and catch up with changes of targets and of the config."""
        yield from self._take_released()
        now = self.clock.now()
        self.maintenance.expire(now)
        if now >= self._peers_due:
            self._peers_due = now + max(1, len(self._table.blocks["device"].values) / _DEVICES_A_SECOND)
            self._engine.compare_peers()
        if now >= self._next_due:
            self._next_due = min((host.due for host in self.hosts if host.due > now), default=math.inf)
            for host in [host for host in self.hosts if host.due <= now]:
                host.needs_verdict, self.hosts.changed[host] = True, None
        self._sites.advance(self.config, now)
        while self.hosts.changed or self._sites.changed:
            waiting = self.hosts.changed
            self.hosts.changed = {host: waiting.pop(host) for host in list(islice(waiting, _HOSTS_AT_ONCE))}
            self.update(self.clock.now())
            self.hosts.changed = waiting
            yield

    def update(self, now: float) -> None:
        """Bring the changed hosts' rows, verdicts and views up to date."""
        while self.hosts.changed or self._sites.changed:
            hosts, self.hosts.changed = list(self.hosts.changed), {}
            self._tell_filled(*self._sites.update(self.config))
            if hosts := [host for host in hosts if self._is_kept(host)]:
                self._update_or_isolate(hosts, now)

    def _update_or_isolate(self, hosts: Sequence[Host], now: float) -> None:
        """A host on which federator itself fails is shown as unknown, and holds up no other."""
        try:
            self._update(hosts, now)
        except Exception:  # noqa: BLE001 - it is logged below
            for host in hosts:
                host.needs_wiring, host.due = True, math.inf
                if len(hosts) > 1:
                    self._update_or_isolate([host], now)
                    continue
                self._report_failure(host.record.key.name)
                self.hosts.changed.pop(host, None)
                if old := self._own.get(host):
                    self._own[host] = views.unseen(old, _OWN_FAILURE)

    def _report_failure(self, name: str) -> None:
        if len(self.failed) < _FAILURES_LOGGED and name not in self.failed:
            self.failed.add(name)
            log.exception("%s: unexpected error", name)  # noqa: LOG004 - its callers are handlers

    def _is_kept(self, host: Host) -> bool:
        if host in self.hosts:
            return True
        self.targets.release(host)
        self.hosts.changed.pop(host, None)
        filling.allocate(self._table, host, host.rows, {})
        self._own.pop(host, None)
        self.directory.put(host, None)
        self.departures.note(host, self.clock.now())
        return False

    def _update(self, hosts: Sequence[Host], now: float) -> None:
        table = self._table
        rewired = [host for host in hosts if host.needs_wiring]
        for host in rewired:
            host.needs_wiring, host.needs_verdict = False, True
            wiring.wire(host, table, self._tunings, self.journal, now)
            self._engine.look_afresh(host)
            self.lifecycle.retune(host)
        batch, owners = self._filler.fill([host.rows for host in hosts])
        reshaped = {host for host in hosts if host in owners}.union(rewired) if owners else set(rewired)
        for host in reshaped:
            sensors.find_dark_devices(host, table.blocks["device"], self.journal)
            host.needs_verdict = True
        for host in hosts:
            if host.watchful:
                self._repairs.look_after_reboot(host)
        figures = self._engine.figures(batch)
        self._repairs.look_for_resets(figures, now)
        self._codes.run(figures, now)
        self._engine.run(figures, now)
        for host in rewired:
            self.hosts.follow_cards(host, now)
        concluded = []
        for host in hosts:
            if host.needs_verdict and not host.needs_wiring:
                self._conclude(host, now, reshaped=host in reshaped)
                concluded.append(host)
        self._tell_filled(batch, (self._own.get(host) for host in concluded if not host.needs_wiring))

    def _tell_filled(self, batch: filling.Batch, made: Iterable[HostView | None]) -> None:
        if self.on_filled and batch:
            block = self._table.blocks["device"]
            self.on_filled(Readings(tuple(block.columns), block.values), batch["device"], list(filter(None, made)))

    def _conclude(self, host: Host, now: float, *, reshaped: bool) -> None:
        record = host.record
        self.targets.settle_name(host, now)
        self.maintenance.mark(host)
        anonymity.review(host, self.journal, now)
        if not record.key.vendor and not host.sources and self._started:  # it only stood for a target that was down
            self.lifecycle.remove(host, host.findings.values(), now, "stopped")
            self.hosts.erase(host, now, "")
        elif not host.needs_wiring:
            self._judge.judge(host, now, started=self._started)
        host.needs_verdict, self._next_due = False, min(self._next_due, host.due)
        if record.retired and record.gone_since is not None and now >= record.gone_since + REMEMBER_SECONDS:
            self.hosts.erase(host, now, "its host has been gone for too long")
        elif host.needs_wiring:
            self.hosts.rewire(host)
        elif record.retired:
            self._own.pop(host, None)
        elif (old := self._own.get(host)) and not reshaped:
            self._own[host] = views.view_of(host, old.known, old.blind, old.parts)
        else:
            known = views.known_digest(self._table, host.rows.rows)
            self._own[host] = views.view_of(host, known, self._coverage.of(host))
        self.directory.put(host, self._own.get(host))
        self.departures.note(host, now)

    def place(self, view: HostView, placement: Placement) -> None:
        """Take in what the schedulers say of a host. Its view follows at the next `advance`."""
        host = self.hosts.by_id(view.id)
        if host and host.placement != placement and scheduled.place(host, placement, self.lifecycle, self.clock.now()):
            self.hosts.rewire(host)

    def set_sender(self, name: str, *, known: bool) -> None:
        if known != (name in self.senders):
            (self.senders.add if known else self.senders.discard)(name)
            self.journal.store("senders", name, {} if known else None)

    def is_foreign(self, record: HostRecord, owns: Callable[[str], bool]) -> bool:
        """Whether it is a scraped host that another shard has taken over."""
        name = record.key.name
        labels = {source.host or name for source, _ in record.shown_by} or {name}
        return name not in self.senders and not any(map(owns, labels))

    def keep_only(self, owns: Callable[[str], bool]) -> None:
        """Drop those that are foreign, and that no target shows."""
        for host in self.hosts:
            if not host.sources and self.is_foreign(host.record, owns):
                self.hosts.erase(host, self.clock.now(), "another shard has its host now")

    def forget(self, hosts: Sequence[HostView], senders: Iterable[str], author: Author) -> None:
        """Erase these hosts, and note the senders that go with them. A target that still shows one brings it back."""
        now = self.clock.now()
        for name in sorted(set(senders).difference(each.name for each in hosts)):
            message = f"the pushing host was forgotten by {author}"
            self.journal.record_note(HostKey(name, ""), "forgotten", message, now, author=author)
        for host in filter(None, (self.hosts.by_id(each.id) for each in hosts)):
            self.journal.record(host.record, "forgotten", f"the host was forgotten by {author}", now, author=author)
            self.hosts.erase(host, now, "its host was forgotten")
        self.update(now)

    def forget_device(self, view: HostView, device: DeviceView, author: Author) -> None:
        now = self.clock.now()
        if (host := self.hosts.by_id(view.id)) and (own := host.devices.get(device.card)):
            self.hosts.remove_card(host, own.record, now, "its card was forgotten", mended=False)
            message = f"{own.record.identity} was forgotten by {author}"
            self.journal.record(host.record, "forgotten", message, now, own.record, author)
            self.update(now)

    def clear(self, view: HostView, findings: Collection[Finding], author: Author, note: str) -> list[Finding]:
        """Record that these faults are repaired. Returns those whose cause is still there, which open again."""
        now, ids = self.clock.now(), {each.id for each in findings}
        if not (host := self.hosts.by_id(view.id)):
            return []
        self._repairs.clear(host, [each for each in host.open_findings() if each.id in ids], author, note, now)
        self.hosts.touch(host)
        self.update(now)
        again = set(map(FindingKey.of, host.open_findings()))
        return [each for each in findings if FindingKey.of(each) in again]

    def retired(self) -> Iterator[HostView]:
        """Those in memory that are no longer served. `Archive` brings in the others."""
        return (views.view_of(host, 0, ()) for host in self.hosts if host.record.retired)

    def served(self) -> Iterator[HostView]:
        """Each host once: our own first, then those of a federator that is up."""
        if not self._sites:
            return iter(self._own.values())
        found: dict[HostKey, HostView] = {view.key: view for view in self._own.values()}
        for view in self._sites.views():
            found.setdefault(view.key, view)
        return iter(found.values())

    def view(self) -> FleetView:
        now, idle = self.clock.now(), self.config.idle
        cells, readings = self._table.copy()
        use, memory, allocated = map(readings["device"].column, ("utilization", "memory_used", "allocated"))
        unused = ~((use >= idle.utilization_below) | (memory >= idle.memory_below) | (allocated > 0))
        unused &= self.knows_holders
        measured = ~(np.isnan(use) & np.isnan(memory))
        served = frozenset(name for name, each in self.config.readings.items() if each.family)
        hosts = tuple(self.served())
        return FleetView(now, self.config, hosts, cells, readings, served, unused, measured, self.out_of_service)

    def unmatched_overrides(self) -> Collection[int]:
        """The positions of those that apply to no host or device."""
        matched = {number for host in self._own for number in host.overrides}
        return [number for number in range(len(self.config.overrides)) if number not in matched] if self._own else ()
