"""The stages that take a batch of hosts from their latest pages to their views, in order, under one config."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from federator.config.fleet import FleetConfig
from federator.core.binding import assign_workloads, bind_rows, count_error_events
from federator.core.checks.coverage import Coverage
from federator.core.checks.engine import Engine
from federator.core.checks.error_codes import ErrorCodeCheck
from federator.core.checks.figures import Figures
from federator.core.checks.resets import find_resets
from federator.core.checks.results import NewBaselines
from federator.core.checks.stalls import Stall, Stalls
from federator.core.checks.tuning import Tunings
from federator.core.checks.urgency import Urgency
from federator.core.evaluation import HostEvaluator
from federator.core.findings.job_errors import JobErrors
from federator.core.findings.repair import Repairs
from federator.core.inventory.frozen import find_frozen
from federator.core.inventory.sensors import find_dead_sensors
from federator.core.readings.filling import Batch, Filler
from federator.core.readings.table import Table
from federator.core.registry import Inventory
from federator.core.state.draft import Need
from federator.core.state.host import Condition, Host
from federator.core.views import known_digest, view_of
from federator.model.findings import OVERHEATING
from federator.model.inputs import Clear
from federator.model.views import HostView
from federator.profiles.extraction import Floats


class Judged(NamedTuple):
    rows: Batch  # those that were filled
    views: Mapping[Host, HostView | None]  # of the hosts that were judged; None for one that is not served


class Stages:
    def __init__(self, config: FleetConfig, inventory: Inventory, table: Table, filler: Filler) -> None:
        draft, lifecycle = inventory.draft, inventory.lifecycle
        self._inventory, self._draft, self._lifecycle = inventory, draft, lifecycle
        self._table, self._filler = table, filler
        self._tunings, self._heat = Tunings(config), config.checks[OVERHEATING]
        self._engine = Engine(config, table, self._tunings)
        self.urgency = Urgency(config, self._engine.rules, inventory.targets.source_of)
        self._codes = ErrorCodeCheck(config, table)
        self._stalls = Stalls(config, table.blocks["device"], self._tunings, inventory.hosts)
        self._stalled = [host for host in inventory.hosts if host.stalls]
        self._set_stalls(self._stalls.resumed)
        self._job_errors = JobErrors(lifecycle)
        self._repairs = Repairs(config, table, lifecycle, draft)
        self._evaluator = HostEvaluator(config, table, self._engine, self._repairs, inventory)
        self._coverage = Coverage(config, table, self._engine.rules)

    def run(self, hosts: Mapping[Host, Need], views: Mapping[Host, HostView], now: float, *, started: bool) -> Judged:
        """Leaves its edits in the draft. A host that must be bound once more is left in the draft's needs."""
        draft, table = self._draft, self._table
        bound = [host for host, need in hosts.items() if need is Need.BIND]
        for host in bound:
            draft.edit(host)
            bind_rows(host, table, self._tunings, now)
            self._lifecycle.retune(host)
        for host in (host for host, need in hosts.items() if need is Need.ASSIGN):
            draft.edit(host)
            assign_workloads(host, table, now)
        rows, owners = self._filler.fill([host.rows for host in hosts])
        reshaped = dict.fromkeys([*bound, *(host for host in hosts if host in owners)] if owners else bound)
        for host in reshaped:  # one with a frozen card always is, since its stale readings were taken out
            draft.edit(host)
            host.rows.filled_from = None
            find_dead_sensors(host, table.blocks["device"])
            find_frozen(host, table.blocks["device"])
        self._check(hosts, rows, now, started=started)
        for host in bound:
            self._inventory.hosts.follow_cards(host, now)
        made: dict[Host, HostView | None] = {}
        for host, need in hosts.items():
            if (need or host in draft.needs) and self._judge(host, now, started=started):
                made[host] = self._view(host, None if host in reshaped else views.get(host))
        return Judged(rows, made)

    def compare_peers(self, now: float) -> None:
        """Do the work that looks at many hosts together."""
        self._engine.compare_peers()
        self._set_stalls(self._stalls.find(now))

    def _set_stalls(self, stalls: Iterable[Stall]) -> None:
        found: dict[Host, list[Condition]] = {}
        for host, condition in stalls:
            found.setdefault(host, []).append(condition)
        for host in dict.fromkeys((*self._stalled, *found)):
            if [each[:2] for each in host.stalls] != [each[:2] for each in found.get(host, ())]:
                host.stalls = found.get(host, ())
                self._draft.want(host, Need.JUDGE)
        self._stalled = list(found)

    def temperature_limits(self) -> Floats:
        """Return, for each row of the table of devices, the temperature above which it is overheating."""
        block = self._table.blocks["device"]
        figures = Figures(block, None, self._tunings, NewBaselines())
        limit = figures.bound(OVERHEATING, self._heat, "above") if "above" in self._heat.settings else np.nan
        return np.broadcast_to(limit, len(block.values))

    def clear(self, host: Host, command: Clear, now: float) -> None:
        self._repairs.clear(host, command, now)

    def _check(self, hosts: Iterable[Host], rows: Batch, now: float, *, started: bool) -> None:
        """Each check returns what it sees, and that is applied before the next one runs."""
        for host in hosts:
            if host.review.on_every_page:
                self._repairs.look_at_page(host, now, started=started)
        figures = self._engine.figures(rows, baselines := NewBaselines())
        self._repairs.apply(find_resets(figures, self._table), now)
        for host, card, record, gone_since, occurrences in self._codes.run(figures, now):
            if (record, gone_since) != (card.record, card.code_gone_since):
                self._draft.edit(host)
                card.record, card.code_gone_since = record, gone_since
                count_error_events([card], self._table)
            for each in occurrences:
                self._job_errors.record(host, card, each)
        self._lifecycle.apply(self._engine.run(figures, baselines, now))

    def _judge(self, host: Host, now: float, *, started: bool) -> bool:
        """Returns False if the host must first be bound again, or has been erased."""
        draft, inventory = self._draft, self._inventory
        if draft.needs.get(host) is Need.BIND:
            return False
        draft.edit(host)
        inventory.settle(host, now, started=started)
        if draft.needs[host] is not Need.BIND:
            host.review = self._evaluator.evaluate(host, now, started=started)
        if draft.needs[host] is Need.BIND:
            return False
        del draft.needs[host]
        return True

    def _view(self, host: Host, old: HostView | None) -> HostView | None:
        if host.record.retired:
            return None
        if old:
            return view_of(host, old.known, old.blind, old.parts)
        return view_of(host, known_digest(self._table, host.rows.rows), self._coverage.of(host))
