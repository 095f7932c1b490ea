"""The per-sample loops, as Python and compiled, against the same work written plainly."""

import os
import subprocess
import sys
from array import array
from importlib import import_module
from itertools import chain

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.shared import ROOT

texts = st.lists(st.sampled_from([b"a", b"\n", b"\0", b"\r", b"\xff", b"b" * 20_000]), max_size=12).map(b"".join)
rows = st.binary(max_size=5)


@pytest.fixture(scope="module", params=["lines", "_compiled"])
def loops(request):
    try:
        return import_module(f"federator.loops.{request.param}")
    except ModuleNotFoundError:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("the loops were not compiled; install a C compiler")


def lines_of(text):
    *whole, rest = text.split(b"\n")
    return [each + b"\n" for each in whole] + [rest] * bool(rest)


@given(texts, st.lists(st.sampled_from([0, 1, 2, 5, 20_001, 2**32 - 1]), max_size=4))
def test_separate(loops, text, lengths):
    heads, tails, rest = [], [], text
    for length in lengths:
        heads.append(rest[:length])
        tails.append(b"".join(lines_of(rest[length:])[:1]))
        rest = rest[length + len(tails[-1]) :]
    assert loops.separate(text, lengths) == ((b"".join(heads), b"".join(tails)) if all(tails) else None)


@given(texts, st.lists(st.integers(0, 8), max_size=8).map(sorted))
def test_stretches(loops, text, numbers):
    bounds = tuple(zip(numbers[::2], numbers[1::2], strict=False))
    assert loops.stretches(text, bounds) == tuple(b"".join(lines_of(text)[slice(*each)]) for each in bounds)


@given(st.lists(st.tuples(st.lists(st.tuples(rows, rows), max_size=4), st.booleans())), texts, st.integers(1, 5))
def test_interleave(loops, runs, values, count):
    fronts = [tuple(front for front, _ in run) for run, _ in runs]
    backs = [tuple(back for _, back in run) if packed else () for run, packed in runs]
    whole = [front + back * packed for run, packed in runs for front, back in run]
    expected = [
        b"m" + row + value for row, value in zip(whole, chain(lines_of(values), [b""] * len(whole)), strict=False)
    ]
    pieces = [b"".join(expected[at : at + count]) for at in range(0, len(expected), count)]
    assert list(loops.interleave(b"m", fronts, backs, values, count)) == pieces


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3), st.binary(min_size=3, max_size=3))), texts)
def test_gather(loops, series, text):
    table, numbers = [b"", b"a", b"\0b", text], array("i", [n for *own, _ in series for n in own])
    gathered = loops.gather(table, numbers.tobytes(), 2, b"".join(each[2] for each in series), 3)
    assert gathered == b"".join(table[one] + table[other] + ending for one, other, ending in series)
    with pytest.raises(IndexError):
        loops.gather(table, array("i", [4]).tobytes(), 1, b"", 0)


@pytest.mark.parametrize("backs", [[(None, None)], [("text", "text")], [(b"too few",)]])
def test_wrong_arguments_are_an_error_and_no_crash(loops, backs):
    with pytest.raises((TypeError, IndexError)):
        list(loops.interleave(b"m", [(b"a", b"b")], backs, b"1\n2\n", 5))


def test_the_series_path_passes_its_equivalence_tests_as_python_too():
    environment = os.environ | {"FEDERATOR_NO_EXTENSIONS": "1"}

    def run(*arguments):
        command = [sys.executable, "-m", *arguments]
        return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, check=False)

    assert "(pure Python loops)" in run("federator", "--version").stdout
    files = "tests/series/test_equivalence.py", "tests/series/test_view.py"
    result = run("pytest", "-q", "-p", "no:cacheprovider", "-k", "cached or blocks or packed or test_view", *files)
    assert result.returncode == 0, result.stdout
