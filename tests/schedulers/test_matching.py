"""Which machine each of a scheduler's nodes is."""

import pytest

from federator.model.matching import KnownHost, match_nodes
from federator.model.schedulers import SchedulerNode
from federator.steps import finish


@pytest.mark.parametrize(
    ("node", "hosts", "expected"),
    [
        (("gpu-01",), [("GPU-01.example.org.",), ("gpu-011",)], "GPU-01.example.org."),
        (("gpu-01.example.org",), [("gpu-01",)], "gpu-01"),
        (("gpu-01", "", "10.0.0.1"), [("10.0.0.1",), ("10.0.0.2",)], "10.0.0.1"),
        (("gpu-01", "", "fd00:0::1"), [("a", ("[fd00::1]",))], "a"),
        (("gpu-01",), [("10.0.0.1", ("gpu-01.example.org",))], "10.0.0.1"),
        (("gpu-01", "box"), [("box",), ("gpu-01",)], "gpu-01"),
        (("gpu-01",), [("gpu-01",), ("renamed", (), "gpu-01")], "renamed"),
        (("gpu-01",), [("gpu-01.east.example",), ("gpu-01.west.example",)], None),
        (("gpu-01.east.example",), [("gpu-01.west.example",)], None),
        (("10",), [("10.0.0.1",)], None),
    ],
)
def test_a_node_is_matched_only_where_there_is_no_doubt(node, hosts, expected):
    matches = finish(match_nodes([SchedulerNode(*node)], [KnownHost(*each) for each in hosts]))
    assert matches == ({node[0]: (expected, "")} if expected else {})


def test_an_address_that_several_share_matches_nothing():
    sharing = [SchedulerNode(name, address="10.0.0.1") for name in "ab"]
    assert finish(match_nodes(sharing, [KnownHost("10.0.0.1")])) == {}
    assert finish(match_nodes(sharing, [KnownHost(name, ("10.0.0.1",)) for name in "ax"])) == {"a": ("a", "")}
