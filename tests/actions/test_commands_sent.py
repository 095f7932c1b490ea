"""What reaches scontrol, whatever the names and the text."""

import shlex

import pytest

from federator.model.actions import NodeId, Step
from federator.schedulers.protocol import ActionError
from federator.schedulers.slurm.model import SlurmNode
from federator.schedulers.slurm.scheduler import arguments, read_node


@pytest.mark.parametrize("name", ["-h", "--all", "ALL", "all", "gpu-[01-03]", "a,b", "a b", "a;b", "a\n", "", "/f"])
def test_a_name_that_is_not_one_nodes_never_reaches_scontrol(name):
    assert read_node(SlurmNode(name)).barred == {"drain"}
    for make in (True, False):
        with pytest.raises(ActionError, match="not the name of one node"):
            arguments(Step(NodeId("slurm", name), "drain", make, "why"))


def test_a_reason_stays_one_harmless_word_for_a_shell():
    words = arguments(
        Step(NodeId("slurm", "n1"), "drain", True, 'serial "x" State=DOWN -v $(a) `b`;\\\n!é' + "z" * 999)
    )
    reason = shlex.split(" ".join(words))[4:]
    assert reason == [("Reason=federator: serial _x_ State_DOWN _v __a_ _b______" + "z" * 999)[:207]]


@pytest.mark.parametrize(
    ("state", "flags", "reason", "ours", "barred"),
    [
        ("IDLE", "", "", False, False),
        ("MIXED", "DRAIN", "federator: x", True, False),
        ("DOWN", "DRAIN NOT_RESPONDING", "federator: x", True, False),
        ("IDLE", "DRAIN", "NHC: federator: x", False, True),
        ("IDLE", "DRAIN", "", False, True),
        ("DOWN", "", "federator: x", False, True),
        ("ALLOCATED", "REBOOT_REQUESTED", "", False, True),
        ("IDLE", "POWERED_DOWN", "", False, True),
    ],
)
def test_only_a_drain_with_our_prefix_is_ours(state, flags, reason, ours, barred):
    node = read_node(SlurmNode("n1", state=state, flags=frozenset(flags.split()), reason=reason))
    assert (bool(node.ours), bool(node.barred)) == (ours, barred)
