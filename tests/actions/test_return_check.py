"""The site's own test, which a node must pass before it returns."""

import json

import pytest

from federator.config.load import load_config
from federator.config.problems import ConfigError
from federator.model.schedulers import SchedulerNode
from tests.support.actions import page
from tests.support.service import eventually


@pytest.fixture
async def mended(rig, tmp_path):
    """Makes a Rig whose hosts have been drained and repaired. The script gets the node's name as $1."""
    made = []

    async def make(script, *names, keys="", program="sh"):
        check = json.dumps([program, "-c", f"cd {tmp_path}; echo $1 >> ran; {script}", "sh", "{node}"])
        made.append(own := rig(f"dry_run: false, for: 0s, max_hosts: 9, return_check: {check}, {keys}"))
        own.set(*names, xid=79)
        await own.run(0)
        own.set(*names, energy=5)
        await own.run(10)
        return own

    yield make
    for each in made:
        await each.reconciler.checks.aclose()


async def until(rig, check):
    async def is_so():
        await rig.run(0)
        return check()

    await eventually(is_so)


async def test_a_node_returns_only_once_it_has_passed(mended, tmp_path):
    rig = await mended("while [ ! -e go ]; do sleep 0.05; done", "n1")
    assert (await rig.run(100), rig.site.hosts()[0]["out_of_service"]["waiting"]) == (
        ["n1"],
        "its return check has not passed",
    )
    rig.pages["n1"] = None  # as when the check stops the exporter
    await rig.run(20)
    (tmp_path / "go").touch()
    await until(rig, lambda: "return_check_passed" in rig.site.events())
    rig.kill()
    rig.set("n1", energy=6)
    assert (await rig.run(10), (tmp_path / "ran").read_text()) == ([], "n1\n")


async def test_one_that_fails_stays_out_with_the_output_and_is_tried_again_after_a_clear(mended, tmp_path):
    rig = await mended(r"[ -e go ] || { echo 'Memory: Fail'; printf 'on \033[2Jgpu 1' >&2; exit 3; }", "n1")
    await until(rig, rig.site.open)
    assert rig.site.finding()["evidence"] == r"sh ended with status 3: Memory: Fail | on \x1b[2Jgpu 1"
    (tmp_path / "go").touch()
    assert (await rig.run(1000), rig.site.hosts()[0]["state"], (tmp_path / "ran").read_text()) == (
        ["n1"],
        "faulty",
        "n1\n",
    )
    rig.site.clear()
    await until(rig, lambda: not rig.scheduler.out)


async def test_one_that_hangs_keeps_its_node_out_and_holds_up_no_other(mended):
    rig = await mended(
        "[ $1 != n1 ] || sleep 600", "n1", "n2", "n3", keys="return_checks_at_once: 2, return_check_timeout: 5s"
    )
    await until(rig, lambda: rig.scheduler.out == ["n1"])
    await until(rig, rig.site.open)
    assert (rig.site.finding()["evidence"], rig.scheduler.out) == ("sh did not end in 5s", ["n1"])


async def test_only_so_many_run_at_once(mended, tmp_path):
    rig = await mended("mkdir busy && sleep 0.2 && rmdir busy", "n1", "n2", "n3", keys="return_checks_at_once: 1")
    await until(rig, lambda: not rig.scheduler.out)
    assert (tmp_path / "ran").read_text().split() == ["n1", "n2", "n3"]


@pytest.mark.parametrize(("program", "script"), [("no-such-program", ""), ("sh", "no-such-program")])
async def test_one_that_is_missing_is_federators_problem_and_not_the_hosts(mended, program, script):
    rig = await mended(script, "n1", program=program)
    await until(rig, lambda: rig.reconciler.is_failing("slurm"))
    (problem,) = rig.reconciler.problems()
    assert problem.startswith("n1 stays out, as actions.return_check cannot be run: ")
    assert (rig.scheduler.out, rig.site.open()) == (["n1"], [])


async def test_it_waits_for_the_hosts_jobs_to_end(mended, tmp_path):
    rig = await mended("true")
    rig.site.plan(20, "n1")
    rig.pages["n1"] = page("n1").replace("UUID=", 'hpc_job="7",UUID=')
    assert (await rig.run(100), (tmp_path / "ran").exists()) == (["n1"], False)
    rig.set("n1")
    await until(rig, lambda: not rig.scheduler.out)


async def test_a_name_never_reaches_it_as_an_option(mended, tmp_path):
    rig = await mended("true")
    rig.scheduler.held["-rf"] = SchedulerNode("-rf", hostname="n1")
    del rig.scheduler.held["n1"]
    rig.site.plan(20, "n1")
    await rig.run(40)
    await until(rig, lambda: rig.reconciler.is_failing("slurm"))
    assert (rig.scheduler.out, (tmp_path / "ran").exists()) == (["-rf"], False)


@pytest.mark.parametrize("value", ["dcgmi diag", "", "['']"])
def test_it_must_be_a_list_of_words(tmp_path, value):
    (tmp_path / "f.yml").write_text(f"actions:\n  slurm:\n  return_check: {value}\n")
    with pytest.raises(ConfigError, match=r"actions.return_check: .*diag\.sh"):
        load_config(tmp_path / "f.yml")
