"""The inputs that the service gave its core in a day, played again with no service and no event loop."""

import asyncio
import json
from collections import defaultdict
from contextlib import AsyncExitStack

import pytest

from federator.core.step import Core
from federator.lab.faults import Fault
from federator.lab.fleet import Fleet, FleetSpec
from federator.model.inputs import Started, TargetInfo
from federator.store.rows import row_of, stored_in
from tests.support import exporters
from tests.support.service import one_job, running
from tests.support.site import FakeClock

HOSTS = ("gpu-01", "gpu-02", "mlu-02")
MINUTES_APART = 15
# By the hour at which it happens.
STORY = {
    1: "application_error/gpu-01/0",
    3: "error_code/gpu-01/1",
    5: "ecc_uncorrectable/gpu-02/2",
    7: "reboot/gpu-01",
    9: "device_lost/mlu-02/1",
    11: "reset/gpu-02/2",
    13: "link_down/gpu-02/3",
    16: "replace/mlu-02/1",
    19: "gsp_timeout/gpu-01/4",
    22: "exporter_empty/mlu-02",
}


async def live_a_day(directory, clock, steps):
    """Returns the service's config and events, and where in `steps` each round of scrapes ends."""
    lab, ends = Fleet(FleetSpec(vipu=0, dcgm=2, mlu=2, all_counters=False, job_seconds=4321, health=True), 0), []
    async with AsyncExitStack() as stack:
        pages = {name: await stack.enter_async_context(exporters.serving(lab.hosts[name].reply(0))) for name in HOSTS}
        groups = [{"targets": [each.address], "labels": {"host": name}} for name, each in pages.items()]
        service = await stack.enter_async_context(running(directory, one_job(static_configs=json.dumps(groups))))
        began = clock.time
        for minute in range(MINUTES_APART, 24 * 60, MINUTES_APART):
            if fault := STORY.get(minute / 60):
                Fault.parse(fault).begin(lab.hosts, 60 * minute)
            for name, each in pages.items():
                each.page = lab.hosts[name].reply(60 * minute)
            clock.time = began + 60 * minute
            await service.scrape_again()
            ends.append(len(steps))
        await service.change("/api/v1/clear", {"host": "gpu-01"})
    return service.service.state.config.fleet, list(service.service.state.fleet.events())[::-1], ends


@pytest.fixture(scope="module")
def day(tmp_path_factory):
    clock, steps, real = FakeClock(), [], Core.step

    def recorded(core, now, inputs=()):
        steps.append((now, tuple(inputs)))
        return real(core, now, inputs)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("federator.service.Clock", lambda _: clock)
        patch.setattr(Core, "step", recorded)
        return steps, *asyncio.run(live_a_day(tmp_path_factory.mktemp("day"), clock, steps))


def verdicts(core):
    return {
        host.name: (
            host.fitness.answer,
            [device.state for device in host.devices],
            sorted((each.kind, each.card, each.link, each.code, each.action) for each in host.open_findings),
        )
        for host in core.served()
    }


def test_a_replay_gives_the_services_events(day):
    steps, config, events, _ = day
    core = Core(config, steps[0][0])
    assert [event for step in steps for event in core.step(*step).events] == events
    kinds = {each.finding for each in events if each.event == "opened"}
    assert kinds >= {"error_code", "ecc_uncorrectable", "device_lost", "link_down", "exporter_empty"}
    assert {each.event for each in events} >= {"closed", "replaced"}
    assert events[-1].author.name


def test_a_kill_after_any_step_changes_no_verdict(day):
    """After each kill the day goes on for three more rounds, and the last one's verdicts are compared.

    A finding that was still waiting to open begins its wait again, so it may open a round later.
    """
    steps, config, _, ends = day
    targets = [each for _, inputs in steps for each in inputs if isinstance(each, TargetInfo)]
    core, rows, on_disk, expected = Core(config, steps[0][0]), {}, defaultdict(list), {}
    for done, step in enumerate(steps, 1):
        rows |= {each[:2]: each for each in map(row_of, core.step(*step).writes)}
        on_disk[done] = [each for each in rows.values() if each.record and each.time is None]
        expected[done] = verdicts(core)
    kills = [done for done in range(1, ends[-3]) if steps[done - 1][1] or on_disk[done] != on_disk[done - 1]]
    for done in kills:
        last, now = [each for each in ends if each > done][2], steps[done - 1][0]
        core = Core(config, now, stored_in(on_disk[done]))
        core.step(now, [*targets, Started()])
        for step in steps[done:last]:
            assert not core.step(*step).failures
        assert verdicts(core) == expected[last], f"killed after step {done}"
    assert len(kills) > len(ends)
