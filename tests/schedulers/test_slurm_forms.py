"""Hostlists, GRES, nodes, and matching nodes to hosts."""

import pytest

from federator.schedulers.slurm.gres import read_held, read_installed
from federator.schedulers.slurm.hostlists import expand_hostlist
from federator.schedulers.slurm.model import SlurmNode, SlurmNodes
from federator.schedulers.slurm.nodes import node_reply, read_nodes
from federator.steps import finish
from tests.support.slurm_replies import fed, wrapped


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("", ""),
        ("gpu[008-010,3],login", "gpu008 gpu009 gpu010 gpu3 login"),
        ("n[9-10]", "n9 n10"),
        ("r[1-2]n[1,4]-ib", "r1n1-ib r1n4-ib r2n1-ib r2n4-ib"),
    ],
)
def test_a_hostlist_keeps_its_order_and_padding(text, names):
    assert expand_hostlist(text) == names.split()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gpu[0-99999999]", "limit of 65,536 nodes"),
        ("a[0-999]b[0-999]c[0-999]", "limit of 65,536 nodes"),
        ("a[1-40000],b[1-40000]", "limit of 65,536 nodes"),
        ("a" * 300 + "[1-9]", "limit of 255 characters"),
        ("gpu[1-2", "not a list of nodes"),
        ("gpu[3-1]", "rising range"),
        ("gpu[]", "rising range"),
    ],
    ids=range(7),
)
def test_a_bad_hostlist_is_refused(text, message):
    with pytest.raises(ValueError, match=message):
        expand_hostlist(text)


@pytest.mark.parametrize(
    ("text", "installed"),
    [
        ("gpu:8", (8, False)),
        ("gpu:h100:8(S:0-1),shard:h100:64(S:0,1)", (8, False)),
        ("gpu:a100:2(S:0),gpu:3090:1(S:1),nvme:2T", (3, False)),
        ("gpu:a100_1g.5gb:7(S:0),gpu:a100:1", (8, True)),
        ("mlu:4", (4, False)),
        ("gpu", (1, False)),
        ("(null)", (0, False)),
    ],
)
def test_a_nodes_accelerators_are_counted(text, installed):
    assert read_installed(text) == installed


@pytest.mark.parametrize(
    ("text", "held"),
    [
        ("gpu:3(IDX:0,2-3)", ((0, 2, 3), 3, False)),
        ("gpu:a100:1(IDX:4),nic:1(IDX:0),gpu:v100:1(IDX:1)", ((1, 4), 2, False)),
        ("gpu(CNT:4),nvme(CNT:9999999)", ((), 4, False)),
        ("shard:2(0/4,2/4)", ((1,), 1, True)),
        ("shard:2(IDX:3)", ((3,), 1, True)),
        ("gpu:0(IDX:)", ((), 0, False)),
    ],
)
def test_what_a_job_holds_is_read(text, held):
    assert read_held(text) == held


def test_a_huge_range_of_devices_is_refused():
    with pytest.raises(ValueError, match="limit of 1,024 devices"):
        read_held("gpu:1(IDX:0-99999999999)")


def nodes(*entries, last=None):
    return finish(read_nodes(fed(node_reply(), {"nodes": entries}), last or SlurmNodes()))


@pytest.mark.parametrize(
    "fields",
    [
        {"state": "idle", "state_flags": ["DRAIN"], "features": "a,b", "boot_time": 7},
        {"state": ["IDLE", "DRAIN"], "features": ["a", "b"], "boot_time": 7},
        {"state": ["IDLE", "DRAIN"], "features": ["a", "b"], "boot_time": wrapped(7)},
    ],
    ids=["v0.0.38", "v0.0.39", "v0.0.40 and later"],
)
def test_every_version_gives_the_same_node(fields):
    shared = {"name": "n", "hostname": "h", "address": "a", "gres": "gpu:8", "partitions": ["p"], "reason": "fan"}
    expected = SlurmNode("n", "h", "a", "IDLE", frozenset({"DRAIN"}), "fan", ("p",), ("a", "b"), "gpu:8", 8, booted=7)
    assert nodes(shared | fields).by_name == {"n": expected}


def test_a_node_is_offline_only_once_it_is_switched_off():
    states = "FUTURE IDLE+POWERED_DOWN IDLE+POWERING_UP IDLE+POWERING_DOWN DOWN+REBOOT_ISSUED".split()
    states += "DOWN+NOT_RESPONDING MIXED+REBOOT_REQUESTED MIXED+POWER_DOWN IDLE+DYNAMIC_FUTURE IDLE+DRAIN".split()
    read = nodes(*({"name": each, "state": each.split("+")} for each in states))
    assert [name for name, node in read.by_name.items() if node.offline] == states[:5]


def test_a_node_that_cannot_be_read_stays_as_it_was():
    first = nodes(*({"name": name, "state": ["IDLE"]} for name in "abc"))
    bad = {"name": "a", "state": 7}, {"name": "b", "state": ["DOWN"], "gres": "gpu:99999"}
    second = nodes(*bad, {"name": "c", "state": ["IDLE"]}, last=first)
    assert [second.by_name[name] is first.by_name[name] for name in "abc"] == [True] * 3
    assert [problem[:8] for problem in second.problems] == ["node 'a'", "node 'b'"]
