"""A job with a time or a number that cannot be true is skipped, and breaks nothing else."""

import time

import pytest

from federator.model.changes import JOBS
from federator.model.jobs import JobRecord, Usage
from federator.store.database import Database
from tests.support.service import running
from tests.support.slurm_replies import Queue, job


@pytest.mark.parametrize(
    "fields",
    [
        {"start": 2**40},
        {"start": -(2**40)},
        {"state": "FAILED", "end": 2**40},
        {"state": "FAILED", "end": 10**400},
        {"restart_cnt": 2**70},
        {"array": (10**100, 1)},
    ],
    ids=["start", "negative", "end", "beyond a float", "restarts", "array"],
)
def test_the_reader_skips_that_job_alone(fields):
    read = Queue().read(job(1), job(2, **fields))
    assert [each.id for each in (*read.running.values(), *read.ended.values())] == ["1"]
    assert [each[:6] for each in read.problems] == ["job 2:"]


async def test_one_that_is_already_stored_breaks_neither_the_list_nor_the_report(tmp_path):
    now, database = time.time(), Database(tmp_path / "data")

    def row(number, start, end, *, history):
        key, use = f"slurm/{number}/{start}/0", Usage(60, 30, 30)
        record = JobRecord(key, key, str(number), "", "slurm", start, end, aliases=(str(number),), usage=use)
        return JOBS.put(key, record, end if history else None)

    database.load()
    database.save(
        [
            row(1, now - 60, now, history=True),
            row(2, 2**40, None, history=False),
            row(3, now - 60, 2**40, history=False),
            row(4, 2**40, now, history=True),
        ]
    )
    database.close()
    async with running(tmp_path, "scrape_configs: []") as service:
        assert [each["id"] for each in (await service.json("/api/v1/jobs"))["jobs"]] == ["1"]
        assert '"job":"1"' in await service.text("/api/v1/report/usage")
