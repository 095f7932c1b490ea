"""Takes hosts through the stages, commits the result, and keeps the views of those that are served."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import islice

from federator.config.fleet import FleetConfig
from federator.core import scheduled, views
from federator.core.commit import commit, roll_back
from federator.core.departed import is_at_rest
from federator.core.directory import Directory
from federator.core.events import EventHistory
from federator.core.history.recorder import Recorder
from federator.core.nodes import Heard
from federator.core.placement import Placement
from federator.core.readings import filling
from federator.core.readings.filling import Batch, Filler
from federator.core.readings.table import Table
from federator.core.registry import Inventory
from federator.core.sites import Sites
from federator.core.stages import Stages
from federator.core.state.draft import Need
from federator.core.state.host import NEVER, Host
from federator.core.waiting import WaitingPages
from federator.model.changes import Changes, Failure, Stored
from federator.model.findings import Event
from federator.model.identity import HostKey
from federator.model.inputs import Observation
from federator.model.views import HostView, Readings
from federator.relabel.shards import Shard

_OWN_FAILURE = "federator failed on its readings; please report it with the log"
_OVERDUE = "federator is overloaded, and has not had time to judge its latest pages"
_HOSTS_AT_ONCE = 8
_DEVICES_A_SECOND = 1000  # how fast the fleet is gone through to compare peers


class Fleet:
    """The hosts whose page or command has just come are done at once. The others wait in a backlog."""

    def __init__(self, config: FleetConfig, stored: Stored, shard: Shard | None, now: float) -> None:
        self.changes = Changes()  # since they were last taken
        self.inventory = Inventory(config, stored)
        self.events = EventHistory(stored)
        self.directory = Directory()
        self.table = Table()
        self.recorder: Recorder | None = None
        self.started = False
        self.backlog: dict[Host, Need] = {}
        self.waiting = WaitingPages()
        self.unchecked: set[int] = set()  # the targets whose page has been taken in since the last update
        self._put_off: dict[Host, Need] = {}  # what a host needs as soon as its page has stopped waiting
        self._draft = self.inventory.draft
        self._filler = Filler(self.table)
        self._sites = Sites(self.table, self._filler, self.directory)
        self._views: dict[Host, HostView] = {}
        self._next_due = self._peers_due = 0.0
        self.inventory.restore(stored, shard, now)
        self.configure(config, now)
        self.commit()
        self.defer()

    def configure(self, config: FleetConfig, now: float) -> None:
        self.config, self._peers_due = config, 0.0
        self.inventory.configure(config, now)
        self._sites.outdate()
        for block in self.table.blocks.values():
            block.drop_state()
        self.stages = Stages(config, self.inventory, self.table, self._filler)
        self.recorder = (self.recorder or Recorder(self.served(), now)) if config.history else None

    def start(self) -> None:
        self.started = True
        for host in self.inventory.hosts:
            self._draft.want(host, Need.JUDGE)

    def remove_target(self, key: int) -> None:
        self.inventory.targets.remove(key)
        self._sites.drop(key)

    def observe(self, key: int, observation: Observation, now: float) -> None:
        """A page on which federator itself fails counts as a failed scrape, for which the host is not blamed."""
        inventory = self.inventory
        self.unchecked.add(key)
        try:
            if observation.relayed or self._sites:
                self._sites.observe(inventory.targets[key], observation, now)
            inventory.observe(key, observation, now)
        except Exception as error:  # noqa: BLE001 - it must not reach the other pages
            self.fail(inventory.targets[key].labels.get("instance", ""), error)
            inventory.observe(key, Observation(time=observation.time, error=_OWN_FAILURE, excused=True), now)
        if self._draft.edited:
            self.commit()

    def place(self, number: str, placement: Placement, now: float) -> None:
        """Take in what the schedulers say of a host."""
        host = self.inventory.hosts.by_id(number)
        if host and host.placement != placement and scheduled.place(host, placement, self.inventory.lifecycle, now):
            self._draft.edit(host, Need.ASSIGN)
            self.commit()
            self.defer()

    def report_node(self, number: str, heard: Heard, now: float) -> None:
        """Take in what a scheduler says of a host's node."""
        if host := self.inventory.hosts.by_id(number):
            scheduled.take_report(host, heard, self._draft, self.inventory.lifecycle, now)
            self.commit()
            self.defer()

    def commit(self) -> None:
        commit(self._draft, self.inventory.hosts, self.events, self.changes)

    def fail(self, place: str, error: Exception) -> None:
        """Undo all that is not committed, and report why."""
        roll_back(self._draft, self.inventory.hosts, self.inventory.targets)
        self.changes.failures.append(Failure(place, error))

    def defer(self) -> None:
        """Move the hosts that need work to the backlog."""
        for host, need in self._draft.needs.items():
            self.backlog[host] = max(need, self.backlog.get(host, need))
        self._draft.needs = {}

    def advance(self, now: float) -> None:
        """Let time pass, and do a little of the backlog."""
        hosts = self.inventory.hosts
        self.inventory.schedule.advance(now)
        self.inventory.expire(now, _HOSTS_AT_ONCE)
        self.commit()
        if now >= self._peers_due:
            self._peers_due = now + max(1, len(self.table.blocks["device"].values) / _DEVICES_A_SECOND)
            self.stages.compare_peers(now)
        if now >= self._next_due:
            self._next_due = min((host.review.due for host in hosts if host.review.due > now), default=math.inf)
            for host in (host for host in hosts if host.review.due <= now):
                if self.waiting and any(each.target.key in self.waiting for each in host.sources):
                    self._put_off.setdefault(host, Need.JUDGE)
                else:
                    self._draft.want(host, Need.JUDGE)
        for key in self.waiting.newly_overdue(now):
            for host in (each for each in self.inventory.targets.hosts_of(key) if each in self._views):
                self._show(host, views.unseen(self._views[host], _OVERDUE))
                self._put_off[host] = Need.BIND
        self._sites.advance(self.config, now)
        self.defer()
        self._draft.needs = dict(islice(self.backlog.items(), _HOSTS_AT_ONCE))
        self.update(now)

    def update(self, now: float) -> None:
        """Bring the rows, verdicts and views of the hosts that need it up to date."""
        draft, backlog = self._draft, self.backlog
        if self._sites.changed:
            self._record(*self._sites.update(self.config), (), now)
        while draft.needs:
            if self.waiting or self._put_off:
                self._stop_waiting(now)
            needs, draft.needs = draft.needs, {}
            if backlog:
                needs = {host: max(need, backlog.pop(host, need)) for host, need in needs.items()}
            for host in [host for host in needs if host not in self.inventory.hosts]:
                del needs[host]
                self._release(host)
            if needs:
                self._run(needs, now)
            for host in self.inventory.widespread.update() if self.started else ():
                draft.want(host, Need.JUDGE)
        self.unchecked.clear()

    def _stop_waiting(self, now: float) -> None:
        """Give the hosts that are to be judged their waiting pages, or a passing state would seem to have lasted."""
        while keys := self._waiting_targets():  # a page of many hosts adds to those that are to be judged
            for key in keys:
                if page := self.waiting.take(key):
                    self.observe(key, page, now)
        for host in [each for each in self._draft.needs if each in self._put_off]:
            self._draft.want(host, self._put_off.pop(host))

    def _waiting_targets(self) -> Collection[int]:
        keys = (each.target.key for host in self._draft.needs for each in host.sources)
        return dict.fromkeys(key for key in keys if key in self.waiting and key not in self.unchecked)

    def _run(self, needs: Mapping[Host, Need], now: float) -> None:
        """A host on which federator itself fails is shown as unknown, and holds up no other."""
        self.commit()
        try:
            rows, made = self.stages.run(needs, self._views, now, started=self.started)
        except Exception as error:  # noqa: BLE001 - it is reported in the changes
            self._retry(needs, error, now)
            return
        first = len(self.changes.events)
        self.commit()
        for host, view in made.items():
            self._next_due = min(self._next_due, host.review.due)
            self._show(host, view)
            if view is None and is_at_rest(host):
                self.inventory.departed.put(host)
                self.inventory.hosts.drop(host)
                self._release(host)
        self._record(rows, made.values(), self.changes.events[first:], now)

    def _retry(self, needs: Mapping[Host, Need], error: Exception, now: float) -> None:
        self._draft.edited.update(dict.fromkeys(needs))  # the checks must see each of their readings afresh
        if len(needs) > 1:
            roll_back(self._draft, self.inventory.hosts, self.inventory.targets)
            for host in needs:
                self._draft.needs.pop(host, None)
                self._run({host: Need.BIND}, now)
            return
        (host,) = needs
        self.fail(host.record.key.name, error)
        self._draft.needs.pop(host, None)
        host.review = NEVER
        if old := self._views.get(host):
            self._show(host, views.unseen(old, _OWN_FAILURE))

    def _show(self, host: Host, view: HostView | None) -> None:
        if view:
            self._views[host] = view
        else:
            self._views.pop(host, None)
        self.directory.put(host, view)
        self.inventory.widespread.note(host, is_served=view is not None)

    def _release(self, host: Host) -> None:
        """Free what a host that has left memory still holds."""
        self.inventory.targets.release(host)
        self._draft.needs.pop(host, None)
        self._draft.edited.pop(host, None)
        self._put_off.pop(host, None)
        filling.allocate(self.table, host, host.rows, {})
        self._show(host, None)

    def _record(self, rows: Batch, made: Iterable[HostView | None], events: Iterable[Event], now: float) -> None:
        if self.recorder and rows:
            tables = {scope: Readings(tuple(each.columns), each.values) for scope, each in self.table.blocks.items()}
            self.changes.writes += self.recorder.record(tables, rows, list(filter(None, made)), events, now)

    def served(self) -> Iterator[HostView]:
        """Each host once: our own first, then those of a federator that is up."""
        if not self._sites:
            return iter(self._views.values())
        found: dict[HostKey, HostView] = {view.key: view for view in self._views.values()}
        for view in self._sites.views():
            found.setdefault(view.key, view)
        return iter(found.values())

    def unmatched_overrides(self) -> Collection[int]:
        matched = {number for host in self._views for number in host.overrides}
        return [number for number in range(len(self.config.overrides)) if number not in matched] if self._views else ()
