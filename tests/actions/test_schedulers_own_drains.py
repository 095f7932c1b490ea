"""Nodes that the scheduler itself drains, sets down or gives another reason."""

import pytest

from federator.model.nodes import Outage
from tests.support.actions import LIVE
from tests.support.site import gpus


def prolog_fails(rig, name, *, asked=True, ago=0):
    now = rig.site.clock.time
    if asked:
        rig.state.note_unfit_answer((name, ""), now)
    rig.scheduler.change(
        name, barred={"drain"}, outage=Outage("prolog", "Prolog error", since=now - ago, remedy="resume")
    )


def state(rig, number=0):
    host = rig.site.hosts()[number]
    return host["state"], host["out"] and host["out"]["remedy"]


async def test_a_drain_that_the_gates_answer_caused_is_adopted_past_the_cap_and_returned(rig):
    rig = rig("dry_run: false, for: 30s, max_hosts: 1")
    rig.set("n1", "n2", xid=79)
    assert await rig.run(30) == ["n1"]
    prolog_fails(rig, "n2")
    assert (await rig.run(0), "error_code 79" in rig.events("taken_out")[1]) == (["n1", "n2"], True)
    rig.kill()
    rig.set("n2", energy=5)
    assert await rig.run(50) == ["n1"]


@pytest.mark.parametrize(
    ("keys", "how"),
    [(LIVE, {"asked": False}), (LIVE, {"ago": 3600}), ("for: 30s", {})],
    ids=["not", "later", "dry run"],
)
async def test_any_other_failed_prolog_is_left_for_a_person_with_the_command(rig, keys, how):
    rig = rig(keys)
    rig.set("n1", xid=79)
    prolog_fails(rig, "n1", **how)
    await rig.run(60)
    rig.set("n1", energy=5)
    await rig.run(60)
    assert (rig.scheduler.calls, state(rig)) == ([], ("still_out", "resume"))


async def test_a_node_that_is_down_is_not_said_to_be_returned(rig):
    rig = rig()
    rig.set("n1", xid=79)
    await rig.run(30)
    rig.scheduler.change("n1", why_stuck="Slurm has it DOWN")
    rig.set("n1", energy=5)
    assert (await rig.run(20), state(rig)) == (["n1"], ("still_out", ""))
    assert (await rig.run(100), state(rig), rig.events("returned")) == (["n1"], ("still_out", "resume"), [])
    assert rig.site.hosts()[0]["free"] == 0
    rig.scheduler.change("n1", why_stuck="")
    assert (await rig.run(0), state(rig)) == ([], ("in_service", None))


async def test_a_drain_stays_ours_when_a_bad_registration_replaces_its_reason(rig):
    rig = rig()
    rig.set("n1", xid=79)
    await rig.run(30)
    rig.scheduler.change("n1", ours=(), barred={"drain"}, outage=Outage("registration", "gres/gpu count too low"))
    await rig.run(60)
    rig.kill()
    rig.set("n1", energy=5)
    await rig.run(50)
    assert (rig.events(), rig.scheduler.held["n1"].outage) == (["taken_out", "returned"], None)


async def test_a_code_that_is_folded_into_another_finding_is_a_new_fault(rig):
    rig = rig()
    for code in (46, 48, 62, 95):
        rig.scheduler.change("n1", ours=())
        assert await rig.run(40) == []
        rig.pages["n1"] = gpus("an1", "bn1", XID={"an1": code, "bn1": 0}, DEV_TOTAL_ENERGY_CONSUMPTION=1e9)
        assert await rig.run(40) == ["n1"]
    assert (len(rig.site.open()), rig.site.fleet.folded_occurrences) == (3, 1)


async def test_a_prolog_that_fails_after_the_return_is_not_the_gates_doing(rig):
    rig = rig()
    rig.set("n1", xid=79)
    await rig.run(30)
    rig.state.note_unfit_answer(("n1", ""), rig.site.clock.time)
    rig.set("n1", energy=5)
    assert await rig.run(60) == []
    prolog_fails(rig, "n1", asked=False)
    await rig.run(60)
    assert state(rig) == ("still_out", "resume")
