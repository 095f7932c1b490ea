"""A year of a real cluster's faults, as simulated pages."""

import pytest

from federator.lab.kinds import KINDS
from tests.support.fault_trace import Replay
from tests.support.site import Site


@pytest.fixture(scope="module")
def replay(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("trace"))
    yield Replay(site).run()
    site.database.close()


def test_every_fault_that_a_page_can_show_opens_its_finding(replay):
    shown = [fault for fault in replay.faults if fault.kind]
    assert [vars(fault) for fault in shown if not fault.found] == []
    assert (len(shown), len(replay.faults)) == (214, 584)


def test_every_repair_ends_its_finding(replay):
    assert [vars(fault) for fault in replay.faults if fault.still_open != []] == []
    assert replay.simulation.open() == []


def test_no_finding_opens_without_a_fault(replay):
    def is_explained(event):
        time = event.time - replay.simulation.fleet.epoch
        during = (each for each in replay.faults if each.host == event.host.name and time - each.start > -1)
        return any(time < each.end + 1 and KINDS[each.played_as].raises == event.finding for each in during)

    opened = [each for each in replay.simulation.site.history() if each.event == "opened"]
    assert len(opened) > 214
    assert [each for each in opened if not is_explained(each)] == []
