"""A year of a real cluster's faults, as simulated pages."""

from collections import Counter

import pytest

from federator.lab.kinds import KINDS
from tests.support.fault_trace import Replay
from tests.support.reports import Books
from tests.support.site import Site

pytestmark = pytest.mark.replays


@pytest.fixture(scope="module")
def books(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("trace"))
    yield Books(site)
    site.database.close()


@pytest.fixture(scope="module")
def replay(books):
    return Replay(books.site).run()


def test_every_fault_that_a_page_can_show_opens_its_finding(replay):
    shown = [fault for fault in replay.faults if fault.kind]
    assert [vars(fault) for fault in shown if not fault.found] == []
    assert (len(shown), len(replay.faults)) == (280, 584)


def test_every_repair_ends_its_finding(replay):
    assert [vars(fault) for fault in replay.faults if fault.still_open != []] == []
    assert replay.simulation.open() == []


def raised_by(kind):
    """A card that has fallen off the bus is lost too, and the reboot that mends a narrow link was not drained for."""
    also = {"error_code": "device_lost", "host_down": "exporter_down", "link_degraded": "host_rebooted"}
    return {KINDS[kind].raises, also.get(kind)}


def test_no_finding_opens_without_a_fault(replay):
    def is_explained(event):
        time = event.time - replay.simulation.fleet.epoch
        during = (each for each in replay.faults if each.host == event.host.name and time - each.start > -1)
        return any(time < each.end + 61 and event.finding in raised_by(each.played_as) for each in during)

    opened = [each for each in replay.simulation.site.history() if each.event == "opened"]
    assert len(opened) > 280
    assert [each for each in opened if not is_explained(each)] == []


def down_hours(faults):
    """By host. Faults that overlap count once."""
    hours, until = Counter(), Counter()
    for fault in faults:
        hours[fault.host] += max(0, fault.end - max(fault.start, until[fault.host])) / 3600
        until[fault.host] = max(until[fault.host], fault.end)
    return hours


STOPPING = ("ecc_uncorrectable", "sensors_blank", "error_code", "device_lost", "cpu_failed", "host_down")


def test_availability_agrees_with_the_traces_own_down_time(replay, books):
    """A warning, or an exporter that is down, stops no job."""
    report, traced = books.availability(), down_hours(each for each in replay.faults if each.played_as in STOPPING)
    (total,) = report["model"]
    assert (total["hosts"], total["host_down_hours"]) == (400, pytest.approx(traced.total(), rel=0.01))
    by_host = {row["host"]: row["host_down_hours"] for row in report["host"]}
    assert by_host == pytest.approx({host: traced[host] for host in by_host}, rel=0.01, abs=0.3)


def test_faulty_time_agrees_with_the_faults(replay, books):
    whole = [each for each in replay.faults if each.played_as in ("host_down", "cpu_failed", "port_down", "port_slow")]
    of_cards = sum(each.end - each.start for each in replay.faults if KINDS[each.played_as].strikes == "card") / 3600
    traced = 8 * down_hours(whole).total() + of_cards
    assert books.availability()["model"][0]["faulty_hours"] == pytest.approx(traced, rel=0.01)


def test_the_faults_report_has_each_fault_with_its_time_to_repair(replay, books):
    traced = [(each.end - each.start) / 3600 for each in replay.faults if each.kind == "ecc_uncorrectable"]
    (row,) = (each for each in books.faults()["kind"] if each["finding"] == "ecc_uncorrectable")
    assert (row["faults"], row["mean_repair_hours"]) == (60, pytest.approx(sum(traced) / 60, rel=0.01))
