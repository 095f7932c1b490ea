"""A scheduler that federator has never heard of gets jobs and drains from one folder and one entry."""

import json
import time

from federator.actions import runner
from federator.config.schedulers import KINDS
from tests.schedulers import abacus
from tests.support.actions import exporters_for, page
from tests.support.service import becomes

SECTIONS = "abacus: {state_file: abacus.json}\nactions: {abacus: , dry_run: false, for: 0s}\n"


async def test_its_job_is_blamed_on_a_card_and_its_node_is_drained_and_returned(
    exporter, federator, tmp_path, monkeypatch
):
    monkeypatch.setitem(KINDS, "abacus", abacus.KIND)
    monkeypatch.setattr(runner, "SHORTEST_ROUND_SECONDS", 0.05)
    state = tmp_path / "abacus.json"
    state.write_text(json.dumps({"marks": {"n1": [], "n2": []}, "jobs": {"x9": ["n1", 0, int(time.time())]}}))
    nodes, scraping = await exporters_for(exporter, ["n1", "n2"])
    service = await federator(scraping + SECTIONS)

    async def jobs(*fields):
        return [[job[name] for name in fields] for job in (await service.json("/api/v1/jobs?job=x9"))["jobs"]]

    def marks():
        return json.loads(state.read_text())["marks"]

    await becomes(lambda: jobs("kind", "user", "hosts"), [["abacus", "ada", ["n1"]]])
    assert await service.metric("federator_scheduler_up", scheduler="abacus") == 1
    nodes["n1"].page = page("n1", xid=79)
    await becomes(marks, {"n1": ["drain"], "n2": []})
    await becomes(lambda: jobs("blame"), [["maybe"]])
    assert "It held part of n1, so its cards there are assumed from Abacus's indexes." in (await jobs("unseen"))[0][0]
    nodes["n1"].page = page("n1", energy=5)
    await becomes(marks, {"n1": [], "n2": []})
