"""A simulated fleet in front of a Site, on the Site's clock."""

from federator.lab.faults import Fault
from federator.lab.fleet import Fleet
from federator.lab.gaudi import COLLECTORS, GaudiHost


class Simulation:
    def __init__(self, site, spec):
        self.site = site
        self.fleet = Fleet(spec, site.clock.time)
        self.edit = lambda exporter, page: page
        self._companions = {each.host: each for each in self.fleet.jobs.get("node-exporter", ())}
        self._bmcs = {each.host: each for each in self.fleet.jobs.get("ipmi-exporter", ())}
        self._collected = {}

    @property
    def now(self):
        return self.site.clock.time - self.fleet.epoch

    def only(self, *hosts):
        self.fleet.hosts = {name: self.fleet.hosts[name] for name in hosts}
        return self

    def begin(self, *faults):
        for fault in faults:
            Fault.parse(fault).begin(self.fleet.hosts, self.now)
        return self

    def end(self, *faults):
        for fault in faults:
            Fault.parse(fault).end(self.fleet.hosts)
        return self

    def play(self, seconds, interval=10):
        """Every exporter is scraped, and every Telegraf flushes, once in each interval."""
        for _ in range(seconds // interval):
            for name in self.fleet.hosts:
                self.visit(name)
            self.site.wait(interval)
        return self

    def visit(self, name):
        exporter = self.fleet.hosts[name]
        if isinstance(exporter, GaudiHost):
            self._push(exporter)
        else:
            self._scrape(exporter, f"{name}:1", "j")
        if name in self._companions:
            self._scrape(self._companions[name], f"{name}:9100", "k")
        if name in self._bmcs:
            self._scrape(self._bmcs[name], f"{name}:9290", "k")

    def _scrape(self, exporter, address, job):
        if exporter.listed:
            page = self.edit(exporter, exporter.reply(self.now)) if exporter.answers(self.now) else None
            self.site.scrape(page, address, job)
        else:
            self.site.remove(address)

    def _push(self, host):
        last = self._collected.setdefault(host, dict.fromkeys(COLLECTORS, -60))
        if host.answers(self.now):
            due = [each for each, every in COLLECTORS.items() if self.now >= last[each] + every]
            last.update(dict.fromkeys(due, self.now))
            self.site.push("\n".join(line for each in due for line in host.collect(each, self.now)))

    def open(self):
        return [finding for host in self.site.fleet.served() for finding in host.open_findings]

    def raised(self):
        """Every warning or worse that has ever opened."""
        opened = (each for each in self.site.history() if each.event == "opened" and each.severity != "info")
        return [(each.host.name, each.finding, each.message) for each in opened]
