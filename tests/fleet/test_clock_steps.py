"""Stored times mean the same after the system's clock is set."""

from types import SimpleNamespace

import pytest

from federator.store.database import Database
from federator.system import clock
from tests.support.actions import LIVE, Rig
from tests.support.site import Site, gpus

HOUR, DAY = 3600, 86400


class SiteWithRealClock(Site):
    """It has the service's own clock, on a machine whose time the test sets."""

    passed, offset = 0.0, 1_800_000_000.0

    def _start(self, config):
        earlier = Database(self.directory / "data")
        self.clock = clock.Clock(earlier.load().until)
        self.clock.time = self.clock.now()
        earlier.close()
        super()._start(config)

    def wait(self, seconds):
        SiteWithRealClock.passed += seconds
        self.clock.time = self.clock.now()
        return super().wait(0)

    def set_clock(self, by):
        SiteWithRealClock.offset += by
        return self


@pytest.fixture
def site_class(monkeypatch):
    own = SiteWithRealClock
    monkeypatch.setattr(
        clock, "time", SimpleNamespace(time=lambda: own.passed + own.offset, monotonic=lambda: own.passed)
    )
    return own


def test_maintenance_that_starts_after_a_step_forward_lasts_its_time_through_a_restart(site):
    site = site().keep(20, gpus("a")).set_clock(3 * HOUR).wait(1).plan(2 * HOUR).restart()
    assert site.wait(2 * HOUR - 60).scrape(gpus("a")).host()["maintenance"]
    assert not site.wait(120).scrape(gpus("a")).host()["maintenance"]


def test_a_step_forward_ends_no_wait_early(site):
    site = site("fleet: {findings: {overheating: {for: 5m}}}").keep(20, gpus("a", TEMP=99)).set_clock(3 * HOUR)
    assert site.keep(20, gpus("a", TEMP=99)).findings() == []
    assert site.keep(300, gpus("a", TEMP=99)).findings() == ["overheating a"]


async def test_a_fault_is_drained_after_a_restart_with_the_clock_a_day_back(site):
    rig = Rig(site(f"actions: {{slurm: {{}}, {LIVE}}}"))
    rig.set("n1", xid=79)
    assert await rig.run(10) == []
    rig.site.set_clock(-DAY)
    rig.kill()
    assert await rig.run(40) == ["n1"]
    rig.set("n1", energy=5)
    assert await rig.run(60) == []
    times = [each.time for each in rig.site.history()]
    (fault,) = (each for host in rig.site.fleet.served() for each in host.findings)
    assert (times == sorted(times), 0 < fault.ended - fault.since < 120) == (True, True)


async def test_a_step_forward_drains_no_node_early(site):
    rig = Rig(site("actions: {slurm: {}, dry_run: false, for: 2m}"))
    rig.set("n1", xid=79)
    await rig.run(20)
    rig.site.set_clock(HOUR)
    assert (await rig.run(60), await rig.run(70)) == ([], ["n1"])
