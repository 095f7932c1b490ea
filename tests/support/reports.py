"""The reports of a Site."""

import math
from functools import partial

from federator.model.changes import ACCOUNTS, FINDINGS
from federator.reports.assets import assets
from federator.reports.availability import availability
from federator.reports.faults import faults
from federator.reports.period import Period
from federator.reports.rma import rma
from federator.steps import finish


class Books:
    def __init__(self, site):
        self.site = site

    def wait(self, seconds):
        self.site.wait(0).wait(seconds)
        return self

    def restart(self, after):
        """As after a crash, with no last word."""
        self.site.save().clock.time += after
        self.site.restart(killed=True)
        return self

    def _make(self, report, table, in_use, ago, until_ago=0):
        now, history = self.site.fleet.now, self.site.save().database.history(table, 0, math.inf)
        records = [getattr(each, "finding", each) for each in history]
        return finish(report([*records, *in_use], Period(now - ago if ago else 0, now - until_ago)))

    def assets(self, ago=None):
        return self._make(partial(assets, now=self.site.fleet.now), ACCOUNTS, self.site.fleet.accounts, ago)["card"]

    def availability(self, ago=None, until_ago=0):
        return self._make(availability, ACCOUNTS, self.site.fleet.accounts, ago, until_ago)

    def faults(self, ago=None):
        return self._make(faults, FINDINGS, [each for host in self.site.fleet.served() for each in host.findings], ago)

    def rma(self, ago=None, until_ago=0):
        hosts = list(self.site.fleet.served())
        installed = {each.card for host in hosts for each in host.devices}
        findings = [each for host in hosts for each in host.findings]
        return self._make(lambda own, period: rma(own, installed, period), FINDINGS, findings, ago, until_ago)["card"]
