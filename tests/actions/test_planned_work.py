"""Maintenance drains its nodes, and returns them."""

from federator.model.findings import Maintenance, Window
from federator.model.inputs import EndMaintenance
from tests.support.actions import LIVE
from tests.support.site import ADMIN, gpus


def plan(rig, name, *, at=0, lasts=100, drains=True):
    (key,), start = (each.key for each in rig.site.fleet.served() if each.name == name), rig.site.clock.time + at
    rig.site.tell(Window(key, Maintenance("new fans", "ana", start, start + lasts, drains=drains)))
    return key


async def test_nodes_are_drained_at_once_outside_the_cap_and_returned_at_the_end(rig):
    rig = rig("dry_run: false, for: 30s, max_hosts: 1")
    rig.site.plan(300, "n1", "n2", "n3")
    assert (await rig.run(0), rig.events("taken_out")[0]) == (
        ["n1", "n2", "n3"],
        "drained slurm node n1: maintenance: new fans",
    )
    rig.set("n4", xid=79)
    rig.pages["n2"] = gpus("a-new", "bn2")
    assert await rig.run(100) == ["n1", "n2", "n3", "n4"]
    rig.kill()
    assert (await rig.run(220), await rig.run(20)) == (["n1", "n2", "n3", "n4"], ["n4"])


async def test_a_fault_that_outlasts_the_maintenance_keeps_the_node_out_under_its_own_reason(rig):
    rig = rig()
    plan(rig, "n1")
    rig.set("n1", xid=79)
    assert await rig.run(200) == ["n1"]
    assert [each.split(": ")[1].split()[0] for each in rig.events("taken_out")] == ["maintenance", "error_code"]
    rig.set("n1", energy=5)
    assert await rig.run(40) == []


async def test_it_only_cordons_and_a_person_may_undo_that(rig):
    rig = rig(wanted=("cordon", "condition"))
    plan(rig, "n1")
    await rig.run(0)
    rig.scheduler.change("n1", ours=())
    await rig.run(200)
    assert (rig.scheduler.calls, rig.site.fleet.intents) == ([("n1", "cordon", True)], {})
    plan(rig, "n1")
    assert await rig.run(0) == ["n1"]


async def test_with_no_drain_it_holds_back_both_a_drain_and_a_return(rig):
    rig = rig()
    rig.set("n1", xid=79)
    await rig.run(30)
    for name in ("n1", "n2", "n3"):
        plan(rig, name, lasts=300, drains=False)
    rig.set("n1", energy=5)
    rig.set("n2", xid=79)
    assert (await rig.run(290), await rig.run(40)) == (["n1"], ["n2"])


async def test_scheduled_work_waits_for_its_time_through_a_restart_and_can_be_called_off(rig):
    rig = rig()
    plan(rig, "n1", at=200)
    rig.site.tell(EndMaintenance(plan(rig, "n2", at=200), ADMIN))
    assert (await rig.run(100), rig.site.hosts()[0]["maintenance"]) == ([], None)
    rig.kill()
    assert (await rig.run(100), await rig.run(140)) == (["n1"], [])


async def test_scheduling_later_work_leaves_the_present_work_alone(rig):
    rig = rig()
    plan(rig, "n1")
    plan(rig, "n1", at=500)
    assert [await rig.run(each) for each in (0, 200, 300)] == [["n1"], [], ["n1"]]


async def test_a_dry_run_says_what_it_would_do_and_an_administrators_drain_stays(rig):
    rig = rig("for: 30s")
    rig.scheduler.change("n2", barred={"drain"})
    rig.site.plan(100, "n1", "n2")
    await rig.run(200)
    assert [each.split(":")[0] for each in rig.events("dry_run")] == [
        "would drain slurm node n1",
        "would undrain slurm node n1",
    ]
    rig.configure(f"actions: {{slurm: {{}}, {LIVE}}}")
    rig.site.plan(100, "n2")
    assert (await rig.run(200), rig.scheduler.calls) == ([], [])


async def test_each_of_several_scheduled_windows_takes_place(rig):
    rig = rig()
    plan(rig, "n1", at=600)
    plan(rig, "n1", at=200)
    assert [await rig.run(each) for each in (250, 200, 200, 200)] == [["n1"], [], ["n1"], []]


async def test_a_drain_within_a_longer_silence_ends_on_time_and_the_silence_goes_on(rig):
    rig = rig()
    plan(rig, "n1", lasts=86400, drains=False)
    plan(rig, "n1", at=100)
    assert [await rig.run(each) for each in (50, 100, 200)] == [[], ["n1"], []]
    assert rig.site.hosts()[0]["maintenance"]["drains"] is False


async def test_a_silence_within_a_drain_does_not_end_it(rig):
    rig = rig()
    plan(rig, "n1", lasts=86400)
    plan(rig, "n1", at=100, drains=False)
    assert (await rig.run(600), rig.site.hosts()[0]["state"]) == (["n1"], "out_of_use")


async def test_a_host_that_is_not_back_when_its_maintenance_ends_raises_its_alert(rig):
    rig = rig()
    plan(rig, "n1", lasts=600)
    await rig.run(20)
    rig.pages["n1"] = None
    assert (await rig.run(500), rig.site.open()) == (["n1"], [])
    assert (await rig.run(200), rig.site.finding()["finding"]) == (["n1"], "exporter_down")
