"""The ledger and the reports, beside a Site."""

import math

from federator.core.accounting.availability import TABLE, Ledger
from federator.core.findings.journal import StoredFinding
from federator.model.accounts import Account
from federator.reports.assets import assets
from federator.reports.availability import availability
from federator.reports.faults import faults
from federator.reports.period import Period
from federator.steps import finish
from federator.store.rows import decode


class Books:
    def __init__(self, site):
        self.site = site
        self.ledger = Ledger(site.fleet.journal, {})

    def look(self):
        finish(self.ledger.look(self.site.fleet.served(), self.site.clock.time))
        return self

    def wait(self, seconds):
        """Looks before and after."""
        self.site.wait(0)
        self.look().site.wait(seconds)
        return self.look()

    def restart(self, after):
        """As after a crash, with no last word."""
        self.site.clock.time += after
        self.site.restart()
        stored = {row.key: row.record for row in self.site.database.load() if row.table == TABLE}
        self.ledger = Ledger(self.site.fleet.journal, stored)
        return self

    def _history(self, table, kind):
        self.site.save()
        return list(decode(kind, self.site.database.history(table, 0, math.inf)))

    def _make(self, report, records, ago):
        now = self.site.clock.time
        return finish(report(records, Period(now - ago if ago else 0, now)))

    def assets(self, ago=None):
        return self._make(assets, [*self._history(TABLE, Account), *self.ledger.accounts.values()], ago)["card"]

    def availability(self, ago=None):
        return self._make(availability, [*self._history(TABLE, Account), *self.ledger.accounts.values()], ago)

    def faults(self, ago=None):
        listed = [each for host in self.site.fleet.served() for each in host.findings]
        return self._make(faults, [*listed, *(each.finding for each in self._history("findings", StoredFinding))], ago)
