"""The actions follow the config, and wait for the service."""

import asyncio
from functools import partial

from federator.actions import runner
from tests.support.actions import exporters_for
from tests.support.service import becomes, one_job

SECTIONS = "slurm: {command_prefix: [./no-such-program]}\nactions: {slurm: {}, for: 0s, match: '{hots!=\"n1\"}'}\n"


async def test_a_reload_turns_them_on_and_off_and_their_troubles_are_shown(exporter, federator, tmp_path):
    _, jobs = await exporters_for(exporter, ["n1"])
    service = await federator(jobs)
    assert service.service.state.actions is None
    (tmp_path / "federator.yml").write_text(jobs + SECTIONS)
    assert await service.service.reload() == ""
    await becomes(partial(service.metric, "federator_actions_failing", scheduler="slurm"), 1)
    failing, misspelt = (each for each in (await service.json("/api/v1/fleet"))["problems"] if "actions" in each)
    assert failing.startswith("actions in slurm fail: ")
    assert misspelt == "check actions.match: no host has the label 'hots'; did you mean 'host'?"
    (tmp_path / "federator.yml").write_text(jobs)
    assert await service.service.reload() == ""
    assert "federator_actions" not in await service.text("/metrics")


async def test_no_round_runs_while_federator_is_starting(exporter, federator, monkeypatch):
    answer, rounds = asyncio.Event(), []

    async def reconcile(_):
        rounds.append(service.service.state.ready.is_set())

    monkeypatch.setattr(runner.Reconciler, "reconcile", reconcile)
    monkeypatch.setattr(runner, "SHORTEST_ROUND_SECONDS", 0.01)
    slow = await exporter(lambda _: answer.wait())
    service = await federator(one_job(slow.address) + SECTIONS, ready=False)
    await becomes(lambda: bool(slow.requests), True)
    answer.set()
    await becomes(lambda: set(rounds), {True})


async def test_a_fault_of_their_own_is_shown_and_survived(exporter, federator, monkeypatch):
    monkeypatch.setattr(runner, "SHORTEST_ROUND_SECONDS", 0.01)
    service = await federator((await exporters_for(exporter, ["n1"]))[1] + SECTIONS)

    async def failures():
        return sum("fails in its actions" in each for each in (await service.json("/api/v1/fleet"))["problems"])

    with monkeypatch.context() as broken:
        broken.setattr(runner.Reconciler, "reconcile", None)
        await becomes(failures, 1)
    await becomes(failures, 0)
