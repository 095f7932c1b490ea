"""When a host is returned to service, and whose changes are left alone."""

import pytest

from federator.model.inputs import Forget
from tests.support.actions import LIVE, Rig
from tests.support.site import ADMIN, Site, gpus

BOTH = ("cordon", "condition")


@pytest.fixture
async def drained(rig):
    rig = rig(more="fleet: {retire_after: 5m}")
    rig.set("n1", xid=79)
    assert await rig.run(30) == ["n1"]
    return rig


@pytest.mark.parametrize("repair", ["reset", "clear", "new card"])
async def test_a_repair_returns_the_host_once_it_has_been_fit_for_the_wait(drained, repair):
    if repair == "reset":
        drained.set("n1", energy=5)
        await drained.run(0)  # it counts from the next page
    elif repair == "clear":
        drained.site.clear()
    else:
        drained.pages["n1"] = gpus("a-new", "bn1")
    assert (await drained.run(20), await drained.run(10)) == (["n1"], [])
    assert (drained.events(), drained.site.fleet.intents) == (["taken_out", "returned"], {})
    assert drained.site.hosts()[0]["out_of_service"] is None


async def test_a_repaired_host_is_not_returned_while_its_exporter_is_down(drained):
    drained.pages["n1"] = None
    await drained.run(0)
    drained.site.clear()
    assert await drained.run(600) == ["n1"]
    drained.set("n1")
    assert await drained.run(30) == []


async def test_a_host_that_leaves_discovery_and_retires_stays_out(drained):
    del drained.pages["n1"]
    drained.site.remove("n1:9400")
    assert (await drained.run(600), len(drained.site.hosts())) == (["n1"], 3)
    assert "until a person returns them: n1" in next(drained.reconciler.problems())
    drained.set("n1", xid=79)
    assert await drained.run(100) == ["n1"]
    drained.set("n1", energy=5)
    assert await drained.run(40) == []


async def test_a_fault_that_is_no_longer_watched_is_no_repair(drained):
    drained.site.tell(Forget(next(drained.site.fleet.served()).id, ADMIN))
    drained.set("n1")
    assert (await drained.run(100), drained.site.open()) == (["n1"], [])
    drained.kill()
    assert await drained.run(100) == ["n1"]
    assert "error_code is no longer watched, which is not a repair" in drained.events("refused")[-1]
    drained.scheduler.change("n1", ours=())
    assert (await drained.run(20), drained.site.fleet.intents) == ([], {})


async def test_a_persons_undo_stands_through_a_restart_until_there_is_a_new_fault(drained):
    drained.scheduler.change("n1", ours=())
    assert await drained.run(100) == []
    drained.kill()
    drained.set("n1", lost=True)  # the same fault, as the card has now left the bus
    assert await drained.run(200) == []
    assert sorted(each["finding"] for each in drained.site.open()) == ["device_lost", "error_code"]
    drained.pages["n1"] = gpus("bn1", XID=48, DEV_TOTAL_ENERGY_CONSUMPTION=1e9)
    assert await drained.run(30) == ["n1"]
    assert drained.events() == ["taken_out", "overridden", "taken_out"]
    assert "error_code 48" in drained.events("taken_out")[1]


@pytest.mark.parametrize(("after", "state"), [(0, {"xid": 48}), (3600, {"lost": True})])
async def test_another_code_or_a_much_later_loss_of_the_same_card_is_a_new_fault(drained, after, state):
    drained.scheduler.change("n1", ours=())
    await drained.run(0)
    drained.site.wait(after)
    drained.set("n1", **state)
    assert await drained.run(100) == ["n1"]


async def test_a_drain_that_an_administrator_takes_over_outlasts_the_repair(drained):
    drained.scheduler.change("n1", ours=(), barred={"drain"})
    drained.set("n1", energy=5)
    await drained.run(200)
    assert (len(drained.scheduler.calls), drained.site.fleet.intents) == (1, {})


async def test_going_back_to_a_dry_run_still_returns_what_was_taken_out(drained):
    drained.configure("actions: {slurm: {}, for: 0s}")
    drained.set("n1", energy=5)
    drained.set("n2", xid=79)
    assert (await drained.run(100), len(drained.scheduler.calls), drained.events()[-2:]) == (
        [],
        2,
        ["returned", "dry_run"],
    )


async def test_a_dry_run_never_returns_what_another_federator_took_out(rig):
    rig = rig("for: 0s")
    rig.set("n1", xid=79)
    rig.scheduler.change("n1", ours={"drain"})
    await rig.run(30)
    rig.set("n1", energy=5)
    assert (await rig.run(100), rig.scheduler.calls) == (["n1"], [])


async def test_a_scheduler_that_cannot_be_read_is_not_taken_for_an_undo(drained):
    drained.scheduler.error = "it is down"
    drained.set("n1", energy=5)
    await drained.run(100)
    assert (drained.events(), drained.reconciler.plan.out) == (["taken_out"], 1)
    drained.scheduler.error = ""
    assert await drained.run(30) == []


async def test_a_node_that_is_made_anew_is_taken_out_again(drained):
    drained.scheduler.change("n1", ours=(), uid="another")
    assert await drained.run(0) == ["n1"]


async def test_a_mark_with_no_record_is_never_lifted_and_counts_under_the_cap(rig):
    rig = rig("dry_run: false, for: 0s, max_hosts: 1")
    rig.scheduler.change("n1", ours={"drain"})
    rig.set("n2", xid=79)
    assert (await rig.run(100), rig.scheduler.calls) == (["n1"], [])
    assert "stays out until a person returns it" in rig.events("refused")[0]


async def test_after_an_uncordon_the_condition_stays_until_the_repair_and_no_cordon_is_made(rig):
    rig = rig(wanted=BOTH)
    rig.set("n1", xid=79)
    await rig.run(30)
    rig.scheduler.change("n1", ours={"condition"})
    assert await rig.run(100) == ["n1"]
    rig.set("n1", energy=5)
    assert await rig.run(40) == []
    assert rig.scheduler.calls == [("n1", "cordon", True), ("n1", "condition", True), ("n1", "condition", False)]


async def test_clearing_the_condition_leaves_the_cordon_until_the_repair(rig):
    rig = rig(wanted=BOTH)
    rig.set("n1", xid=79)
    await rig.run(30)
    rig.scheduler.change("n1", ours={"cordon"})
    await rig.run(100)
    assert rig.scheduler.held["n1"].ours == {"cordon"}
    rig.set("n1", energy=5)
    assert await rig.run(40) == []


async def test_a_pair_shares_one_cap_and_either_returns_the_others_drain(rig, tmp_path):
    one = rig()
    (tmp_path / "two").mkdir()
    two = Rig(Site(tmp_path / "two", f"actions: {{slurm: {{}}, {LIVE}}}"), scheduler=one.scheduler)
    one.set("n2", "n3", "n4", xid=79)
    two.set("n1", "n2", "n3", "n4", xid=79)
    assert (await one.run(60), await two.run(60)) == (["n2", "n3"], ["n2", "n3"])
    two.set("n2", energy=5)
    assert (await two.run(60), await one.run(60)) == (["n1", "n3"], ["n1", "n3"])
    two.site.database.close()
