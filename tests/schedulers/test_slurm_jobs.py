"""Jobs from squeue's JSON, in each version."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from federator.model.jobs import JobId
from federator.model.schedulers import Allocation, ScheduledJob
from federator.schedulers.slurm import replies
from federator.schedulers.slurm.jobs import job_reply
from federator.schedulers.slurm.model import SlurmNode
from tests.support.slurm_replies import Queue, fed, job

VERSIONS = pytest.mark.parametrize("version", [38, 39, 40])  # v0.0.41 to 45 write these fields as 40 does


def states(jobs):
    return [(each.id, each.state) for each in jobs.values()]


@VERSIONS
def test_every_version_gives_the_same_jobs(version):
    detail = ["gpu:4(IDX:0-3)", "gpu:1(IDX:2)", "shard:4(1/4,1/4,1/4,1/4)"]
    read = Queue().read(
        job(7, version, nodes="gpu-[01-03]", gres_detail=detail),
        job(9, version, array=(8, 0)),
        job(11, version, het=(10, 1), gres_detail=[]),
        job(12, version, "PENDING", nodes=""),
        job(13, version, "RUNNING CONFIGURING"),
        job(14, version, "NODE_FAIL", end=1500),
    )
    held = (
        Allocation("gpu-01", (0, 1, 2, 3), 4, whole_node=True),
        Allocation("gpu-02", (2,), 1),
        Allocation("gpu-03", (0, 1, 2, 3), 4, shared=True),
    )
    key = JobId("slurm", 7, 1000, 0)
    assert read.running[key] == ScheduledJob(key, "7", "train", "u1", "lab", "RUNNING", held, group="7")
    assert [(each.id, each.group) for each in read.running.values()] == [("7", "7"), ("8_0", "8"), ("10+1", "10")]
    assert [(each.id, each.state, each.end) for each in read.ended.values()] == [("14", "NODE_FAIL", 1500)]


def test_the_indexes_of_mig_slices_are_not_taken_for_cards():
    (only,) = Queue(SlurmNode("gpu-01", gpus=14, mig=True)).read(job(1)).running.values()
    assert only.allocations == (Allocation("gpu-01", (), 2),)


def test_an_unchanged_job_is_the_same_object_until_its_node_changes():
    queue = Queue()
    (first,) = queue.read(job(1)).running.values()
    assert queue.read(job(1), job(2)).running[first.key] is first
    assert queue.read(job(1, end=9999)).running[first.key] is first
    queue.nodes["gpu-01"] = SlurmNode("gpu-01", gpus=2)
    assert queue.read(job(1, end=9999)).running[first.key].allocations[0].whole_node


@VERSIONS
def test_an_ended_job_keeps_its_devices_and_is_forgotten_later(version):
    queue = Queue()
    (ran,) = queue.read(job(1, version)).running.values()
    queue.read(job(1, version, "FAILED COMPLETING", end=1990, gres_detail=[]))
    assert list(queue.last.running | queue.last.ended) == [ran.key]
    ended = queue.read(job(1, version, "FAILED", end=1990, gres_detail=[])).ended[ran.key]
    assert (ended.state, ended.allocations, queue.last.running) == ("FAILED", ran.allocations, {})
    assert queue.read(now=2500).ended[ran.key] is ended
    assert queue.read(now=2600).ended == {}


@VERSIONS
def test_a_requeue_and_a_reused_number_are_other_runs(version):
    queue = Queue()
    queue.read(job(1, version), job(2, version))
    queue.read(job(1, version, "PENDING COMPLETING", start=0, restart_cnt=1), job(2, version, start=1900))
    read = queue.read(job(1, version, start=1950, restart_cnt=1), job(2, version, start=1900))
    assert list(read.running) == [JobId("slurm", 1, 1950, 1), JobId("slurm", 2, 1900, 0)]
    assert sorted(states(read.ended)) == [("1", "REQUEUED"), ("2", "UNKNOWN")]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"nodes": "gpu[0-99999999]"}, "limit of 65,536 nodes"),
        ({"nodes": "gpu-[01-02]"}, "cannot be paired"),
        ({"gres_detail": ["gpu:1(new)"]}, "not a known form"),
        ({"start_time": "soon"}, "start_time"),
    ],
)
def test_a_job_that_cannot_be_read_keeps_its_cards_and_harms_no_other(fields, message):
    queue = Queue()
    queue.read(job(1))
    read = queue.read(job(1, **fields), job(2))
    assert (sorted(states(read.running)), read.ended) == ([("1", "RUNNING"), ("2", "RUNNING")], {})
    assert message in read.problems[0]


NAMES = st.lists(st.text() | st.sampled_from(['},{"account":"x"', '"jobs": [{"a"', "},\n{", "\\"]), max_size=8)


@given(NAMES, st.integers(1, 3000), st.sampled_from([None, 2]), st.booleans())
def test_a_reply_read_in_pieces_equals_one_read_whole(names, size, indent, list_first):
    parts = [("jobs", [job(number, name=name) for number, name in enumerate(names)]), ("errors", [])]
    data = json.dumps(dict(parts if list_first else parts[::-1]), indent=indent, ensure_ascii=False).encode()
    whole = fed(job_reply(), data).records
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(replies, "PIECE_BYTES", 1)
        assert fed(job_reply(), data, size).records == whole
    assert [record.name for record in whole] == names


@pytest.mark.parametrize("layout", [{"indent": 2}, {"separators": (",", ":")}])
def test_a_long_reply_is_never_held_whole(monkeypatch, layout):
    monkeypatch.setattr(replies, "MAX_ENTRY_BYTES", 300_000)
    entries = [job(number, start_time="soon") if number == 5 else job(number) for number in range(2000)]
    data = json.dumps({"jobs": entries}, **layout).encode().replace(b'"train"', b'"\xff"')
    reply = fed(job_reply(), data)
    assert (len(reply.records), reply.records[0].name, reply.unreadable[0].job_id) == (1999, "\ufffd", 5)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "truncated"),
        (b"Welcome!\n{}", "malformed"),
        (b"y\n" * 200_000, "not a JSON object"),
        (b"{}", "no list of jobs"),
        (json.dumps({"jobs": [job(number) for number in range(900)]}).encode()[:-2], "truncated"),
        (b'{"jobs": [7]}', "Expected `object`"),
        (b'{"jobs": [], "errors": [{"error": "Unable to contact"}]}', "Unable to contact"),
        (b'{"jobs": [{"name": "' + b"a" * 2_000_000, "limit of 1MB"),
        (json.dumps({"jobs": [job(number) for number in range(1001)]}).encode(), "limit of 1,000 jobs"),
        (b'{"a":' * 5000, "recursion"),
    ],
    ids=range(10),
)
def test_a_bad_reply_is_refused_whole(monkeypatch, data, message):
    monkeypatch.setattr(replies, "MAX_ENTRY_BYTES", 1024 * 1024)
    monkeypatch.setattr(replies, "MAX_ENTRIES", 1000)
    with pytest.raises(ValueError, match=message):
        fed(job_reply(), data)
