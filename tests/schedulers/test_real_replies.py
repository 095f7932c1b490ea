"""Replies of real Slurm 24.05 and 25.11, from Slurm-web's test assets, and the states that its source can give."""

import pytest

from federator.model.schedulers import Allocation
from federator.schedulers.slurm.gres import read_asked
from federator.schedulers.slurm.jobs import job_reply
from federator.schedulers.slurm.model import SlurmJobs, SlurmNode, SlurmNodes
from federator.schedulers.slurm.nodes import node_reply, read_nodes
from federator.schedulers.slurm.scheduler import read_node
from federator.steps import finish
from tests.support.shared import shared
from tests.support.slurm_replies import Queue, fed, job

each_version = pytest.mark.parametrize("version", ["24.05", "25.11"])


@each_version
@pytest.mark.parametrize(
    ("name", "state", "held"),
    [
        ("gpus-completed", "COMPLETED", [(4, True)]),
        ("gpus-running", "RUNNING", [(4, True)]),
        ("gpus-multi-nodes", "RUNNING", [(4, True)] * 2),
        ("gpus-multi-types", "RUNNING", [(1, False)]),
        ("failed", "FAILED", [(0, False)]),
    ],
)
@pytest.mark.parametrize("detail", [b"gres_detail", b"as_in_23_02_0"])
def test_a_job_holds_what_it_asked_for_also_with_no_detail(version, name, state, held, detail):
    data = shared(f"corpus/slurm/{version}/job-{name}.json").read_bytes().replace(b"gres_detail", detail)
    queue = Queue(SlurmNode("gpu1", gpus=4), SlurmNode("gpu2", gpus=4))
    jobs = finish(queue.reader.read(fed(job_reply(), data), queue.nodes, SlurmJobs(), 0))
    (only,) = (*jobs.running.values(), *jobs.ended.values())
    assert (only.state, [(each.device_count, each.whole_node) for each in only.allocations]) == (state, held)


@pytest.mark.parametrize(
    ("text", "count"),
    [
        *((each, 2) for each in ("gpu:2", "gres:gpu:2", "gres/gpu:h100:2", "gres/gpu=2", "gres/gpu:1g.10gb:2")),
        ("cpu=8,mem=1G,gres/gpu=3,gres/gpu:a100=1,gres/gpu:h100=2,gres/gpumem=80", 3),
        ("gres/gpu", 1),
        ("gres/gpu:h100", 1),
        ("cpu=4,gres/bandwidth:4", 0),
    ],
)
def test_every_way_to_ask_is_counted(text, count):
    assert read_asked(text).device_count == count


def test_a_total_that_does_not_fill_its_nodes_fills_none_of_them():
    entry = job(7, state="FAILED", nodes="gpu-01,big", gres_detail=[], tres_per_job="gres/gpu:8")
    (ended,) = Queue(SlurmNode("big", gpus=8)).read(entry).ended.values()
    assert ended.allocations == (Allocation("gpu-01", (), 4), Allocation("big", (), 4))


@each_version
@pytest.mark.parametrize(
    ("name", "reason"), [("down", "CPU dead"), ("drain", "ECC memory error"), ("draining", "ECC memory error")]
)
def test_a_node_that_is_out_says_who_why_and_since_when(version, name, reason):
    reply = fed(node_reply(), shared(f"corpus/slurm/{version}/node-{name}.json").read_bytes())
    (node,) = map(read_node, finish(read_nodes(reply, SlurmNodes())).by_name.values())
    assert (node.outage[:3], node.outage.since > node.booted > 1.7e9) == (("person", reason, "root"), True)


@pytest.mark.parametrize(
    ("state", "reason", "cause", "is_stuck"),
    [
        ("IDLE", "", None, False),
        ("IDLE DRAIN", "Prolog error", "prolog", False),
        ("IDLE DRAIN", "Prolog error on purpose", "person", False),
        ("DOWN NOT_RESPONDING", "Not responding", "failure", True),
        ("DOWN", "Node unexpectedly rebooted", "failure", True),
        ("DOWN DRAIN", "federator: x : Not responding", "federator", True),
        ("DOWN DRAIN", "new cables : Not responding", "person", True),
        ("IDLE DRAIN INVALID_REG", "gres/gpu count reported lower than configured (3 < 4)", "registration", True),
        ("IDLE DRAIN", "gres/gpu count reported lower than configured (3 < 4)", "registration", False),
        ("IDLE POWERED_DOWN", "", "person", False),
    ],
)
def test_the_reason_tells_who_took_a_node_out(state, reason, cause, is_stuck):
    base, *flags = state.split()
    node = read_node(SlurmNode("n", state=base, flags=frozenset(flags), reason=reason))
    assert (node.outage and node.outage.cause, bool(node.why_stuck)) == (cause, is_stuck)


def test_a_drain_keeps_its_author_when_slurm_adds_to_the_reason():
    last = SlurmNodes()
    for reason, by in (("new cables", "ada"), *[("new cables : Not responding", "slurm")] * 2):
        entry = {"name": "n", "state": ["IDLE", "DRAIN"], "reason": reason, "reason_set_by_user": by}
        last = finish(read_nodes(fed(node_reply(), {"nodes": [entry]}), last))
    assert read_node(last.by_name["n"]).outage.by == "ada"
