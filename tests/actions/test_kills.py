"""A kill between any two steps, and any order of events, leaves the guards whole."""

import asyncio
import tempfile
from itertools import count
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.actions import Rig
from tests.support.site import Site

CONFIG = "actions: {slurm: {}, dry_run: false, for: 10s, max_hosts: 2}"


async def story(rig):
    """Three of four fail, every exporter goes down, and all are repaired."""
    rig.set("n1", "n2", "n3", xid=79)
    seen = [await rig.run(30)]
    rig.pages = dict.fromkeys(rig.pages)
    seen.append(await rig.run(10))
    rig.set("n1", "n2", "n3", energy=5)
    rig.set("n4")
    return [*seen, await rig.run(40)]


async def test_a_kill_before_or_after_any_save_or_call_changes_no_result(tmp_path):
    wanted = ("cordon", "condition")  # two calls for each host, so that a kill can part them
    calls = [(node, mark, make) for node in ("n1", "n2") for mark in wanted for make in (True, False)]
    for moment in count():
        (directory := tmp_path / str(moment)).mkdir()
        rig = Rig(Site(directory, CONFIG), wanted=wanted)
        await rig.run(0)
        rig.kill_in = moment
        assert await story(rig) == [["n1", "n2"], ["n1", "n2"], []], moment
        assert (set(rig.scheduler.calls), rig.site.fleet.intents) == (set(calls), {}), moment
        assert rig.events().count("taken_out") == 2 * len(wanted), moment
        assert "overridden" not in rig.events(), moment
        rig.site.database.close()
        if rig.kill_in is not None:
            break
    assert moment > 20


HOSTS = st.sampled_from(["n1", "n2", "n3"])
HAPPENINGS = ["fault", "fault", "reset", "down", "up", "undo", "take over", "kill", "refuse", "accept"]


@settings(max_examples=30)
@given(st.lists(st.tuples(st.sampled_from(HAPPENINGS), HOSTS, st.integers(0, 5)), min_size=5, max_size=16))
def test_in_any_order_of_events_only_the_sick_go_out_and_only_the_repaired_return(happenings):
    with tempfile.TemporaryDirectory() as directory:
        rig = Rig(Site(Path(directory), CONFIG), hosts=3)
        asyncio.run(play(rig, happenings))
        rig.site.database.close()


async def play(rig, happenings):
    scheduler, sick, down, excused = rig.scheduler, set(), set(), set()
    energy = dict.fromkeys(rig.pages, 1e12)
    await rig.run(0)
    for what, host, number in happenings:
        if what == "fault" and host not in down:
            sick.add(host)
        elif what == "reset" and host not in down:
            sick, excused, energy[host] = sick - {host}, excused - {host}, energy[host] / 3
        elif what in ("down", "up"):
            down = down | {host} if what == "down" else down - {host}
        elif what in ("undo", "take over"):
            excused |= {host} & sick & set(scheduler.out)
            scheduler.change(host, ours=(), barred={"drain"} if what == "take over" else ())
        elif what == "kill":
            rig.kill_in = number
        elif what in ("refuse", "accept"):
            scheduler.refusal = "no" if what == "refuse" else ""
        for name in rig.pages:
            rig.set(name, xid=79 if name in sick else 0, energy=energy[name])
        rig.pages |= dict.fromkeys(down)
        scheduler.calls.clear()
        assert len(await rig.run(30)) <= 2
        for name, _, make in scheduler.calls:
            assert name not in down
            assert name in sick - excused if make else name not in sick
    scheduler.refusal = ""
    for name in rig.pages:
        rig.set(name, energy=energy[name] / 3)
    await rig.run(10)
    rig.site.wait(300)
    assert (await rig.run(40), rig.site.fleet.intents) == ([], {})
