"""Parsing a YAML list entry by entry equals parsing it whole."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from federator.formats import target_lists

PIECES = [
    "- targets: [a:1]\n",
    "- targets:\r\n  - b:1\r\n",
    "-\n  targets: [c:1]\n",
    "  labels: {x: 1.10}\n",
    "  labels: &l {y: z}\n",
    "  labels: *l\n",
    "  labels:\n    x: |\n      - text\n",
    '- targets: ["d:1\n',
    '- e"]\n',
    "# note\n",
    "\n",
    "---\n",
    "...\n",
    "- \n",
    "key: value\n",
]


def parse(text, memo):
    try:
        return target_lists.parse_target_list(text.encode(), yaml=True, extra={}, memo=memo)
    except ValueError as error:
        return str(error)


@pytest.mark.filterwarnings("ignore::ruamel.yaml.error.ReusedAnchorWarning")
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=5).map("".join), min_size=3, max_size=3))
def test_the_result_is_the_same(versions):
    memo = {}
    assert [parse(text, memo) for text in versions] == [parse(text, None) for text in versions]


def test_only_a_new_entry_is_parsed(monkeypatch):
    memo, parsed, load = {}, [], target_lists.load_yaml
    parse("# racks\n---\n" + PIECES[0], memo)
    monkeypatch.setattr(target_lists, "load_yaml", lambda data: parsed.append(data) or load(data))
    assert len(parse("# racks\n---\n" + PIECES[0] + PIECES[1], memo).targets) == 2
    assert parsed == [PIECES[1].encode()]


@pytest.mark.parametrize("comment", ["# \0", "# a\x85- targets: [a]"])
def test_a_comment_before_the_entries_is_read_as_in_the_whole_file(comment):
    with pytest.raises(ValueError, match="not valid YAML"):
        target_lists.parse_target_list(f"{comment}\n- targets: [b]\n".encode(), yaml=True, extra={}, memo={})
