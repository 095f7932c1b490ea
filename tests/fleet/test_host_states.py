"""A host's one state, from its findings, its maintenance and its scheduler."""

from dataclasses import replace

import pytest

from federator.model.findings import Maintenance, Window
from federator.model.nodes import Outage
from tests.support.exposition import labels_of
from tests.support.jobs import JobSite, page
from tests.support.reports import Books
from tests.support.site import Site

UPGRADE = Outage("person", "driver upgrade", "ada", 1_800_000_000, "resume n1")
REBOOTED = Outage("failure", "Node unexpectedly rebooted", remedy="resume n1")
HOUR = 3600


@pytest.fixture
def site_class():
    return JobSite


@pytest.fixture
def lab(site):
    return site("slurm:").scrape(page()).refresh()


def standing(lab):
    host = lab.host()
    return (
        host["state"],
        host["free"],
        host["out"] and (host["out"]["by"], host["out"]["reason"], host["out"]["remedy"]),
    )


def test_a_drained_host_is_out_of_use_with_who_and_why_and_none_of_it_is_free(lab):
    assert standing(lab) == ("in_service", 4, None)
    assert standing(lab.node(outage=UPGRADE)) == ("out_of_use", 0, ("ada", "driver upgrade", ""))
    assert lab.totals()["host_states"] == {"in_service": 0, "still_out": 0, "out_of_use": 1, "faulty": 0}
    assert standing(lab.node(outage=None)) == ("in_service", 4, None)
    assert lab.events() == ["added", "node_out", "node_back"]


@pytest.mark.parametrize("text", [None, ""], ids=["down", "empty"])
def test_a_drained_hosts_exporter_pages_only_once_the_host_is_returned(lab, text):
    assert lab.node(outage=UPGRADE, unresponsive=True).keep(900, text).open() == []
    assert lab.restart().keep(300, text).open() == []  # the scheduler has not been heard again
    assert [each["severity"] for each in lab.node(outage=None, unresponsive=False).keep(10, text).open()] == [
        "critical"
    ]


def test_a_drained_host_still_tells_of_a_hardware_fault_and_of_an_exporter_under_a_job(lab):
    lab.submit(7, n1=range(4)).node(outage=UPGRADE).scrape(page(XID={"a": 79})).keep(130, None)
    assert sorted(each["finding"] for each in lab.open()) == ["error_code", "exporter_down"]
    assert (lab.host()["state"], lab.host()["out"]["node"]) == ("faulty", {"reason": "driver upgrade", "by": "ada"})


def test_a_healthy_host_that_the_scheduler_took_out_has_the_command_that_returns_it(lab):
    assert standing(lab.node(outage=REBOOTED)) == ("still_out", 0, ("Slurm", REBOOTED.reason, "resume n1"))
    (labels,) = labels_of(lab.federate("accel_host_out"), "accel_host_out")
    assert (labels["state"], labels["remedy"]) == ("still_out", "resume n1")
    assert standing(lab.scrape(None))[0] == "out_of_use"  # it cannot be called healthy while it is unseen


def test_a_scheduler_that_cannot_be_read_leaves_the_last_states_marked_as_old(lab):
    lab.node(outage=UPGRADE).hear(replace(lab.snapshot, nodes={}, error="it is down", nodes_are_old=True))
    assert (lab.host()["state"], lab.host()["state_is_old"]) == ("out_of_use", True)
    assert (lab.restart().host()["state"], lab.host()["state_is_old"]) == ("out_of_use", True)
    assert (lab.refresh().host()["state"], lab.host()["state_is_old"]) == ("out_of_use", False)
    assert lab.reload("").host()["state"] == "in_service"


@pytest.mark.parametrize(("drains", "state", "free"), [(True, "out_of_use", 0), (False, "in_service", 4)])
def test_maintenance_takes_a_host_out_of_use_unless_it_only_silences(lab, tmp_path, drains, state, free):
    now, (view,) = lab.clock.time, lab.fleet.served()
    lab.tell(Window(view.key, Maintenance("new fans", "ana", now, now + 60, drains=drains)))
    (tmp_path / "centre").mkdir()
    centre = Site(tmp_path / "centre").scrape(lab.federate(), "site:9470")
    centre.database.close()
    for each in (lab, centre):
        assert (standing(each)[:2], next(each.fleet.served()).fitness.answer) == (
            (state, free),
            "unfit" if drains else "fit",
        )


def test_a_host_is_down_only_while_no_job_could_start_there(lab):
    def hour_of(*names):
        (row,) = Books(lab).wait(HOUR).availability(HOUR)["host"]
        return [row[f"{each}_hours"] for each in names]

    lab.submit(7, n1=[0]).refresh().keep(310, page(TEMP={"a": 99, "b": 50, "c": 50, "d": 50}))
    assert hour_of("faulty", "host_down", "lost_to_faults", "unallocated") == [1, 0, 0, 3]
    lab.finish(7, "COMPLETED").scrape(page()).node(outage=UPGRADE)
    assert hour_of("healthy", "out_of_use", "host_down", "unallocated") == [0, 4, 1, 0]
    lab.node(outage=None).scrape(page(XID={"a": 79}))
    assert hour_of("faulty", "host_down", "lost_to_faults", "unallocated") == [1, 1, 4, 0]
    (first,) = Books(lab).availability(until_ago=2 * HOUR)["host"]
    assert (first["host_down_hours"], first["out_of_use_hours"]) == (0, 0)


def test_no_device_of_a_machine_is_free_while_another_vendors_is_faulty(site):
    other = 'mlu_utilization{mlu="0",uuid="MLU-1"} 0\nmlu_temperature{mlu="0",uuid="MLU-1"} 40\n'
    fleet = site().scrape(page()).scrape(other, "n1:30108", "k")
    assert (len(fleet.hosts()), fleet.totals()["free"]) == (2, 5)
    assert fleet.scrape(page(XID=119)).totals()["free"] == 0
