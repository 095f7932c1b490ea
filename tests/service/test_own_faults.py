"""A fault in federator's own bookkeeping must not end its watch on the fleet."""

import pytest

from federator.core.accounting.availability import Accounts
from federator.core.jobs.tracker import JobTracker
from tests.support.service import becomes, one_job
from tests.support.site import gpus


@pytest.mark.parametrize("part", [JobTracker, Accounts])
async def test_it_is_shown_logged_once_and_survived(exporter, federator, monkeypatch, caplog, part):
    service = await federator(one_job((await exporter(gpus("a"))).address))

    async def failures():
        return sum("please report it" in each for each in (await service.json("/api/v1/fleet"))["problems"])

    monkeypatch.setattr(part, "look", None)
    await becomes(failures, 1)
    monkeypatch.undo()
    await becomes(failures, 0)
    assert caplog.text.count("unexpected error") == 1
