"""The arrays that work out readings give what the same rules give when written plainly."""

import math
from functools import reduce
from operator import or_
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from federator.profiles.extraction import extract, plan_for
from tests.support.pipeline import Source
from tests.support.shared import corpus_page


def plain_share(profile, reading, formula, share, cells):
    source = formula.source
    values = [float(cells[family][row]) for family, row in share.cells]
    values = [value for value in values if value not in (*profile.blank, *source.blank)]
    values = [0 if value in source.zero else value for value in values]
    if source.packed:
        values = [value // 256 / 10 ** (value % 256) for value in values if value in range(4096)]
    values = [value / 100 if source.or_percent and value > 1 else value for value in values]
    if source.map is not None:
        values = [source.map[value] for value in values if value in source.map]
    low = reading.low if len(formula.terms) == 1 else 0
    values = [value for value in values if low <= value * source.scale <= reading.high]
    if not values or source.rows == "mean":
        return sum(values) / len(values) if values else None
    match reading.worst:
        case "every bit":
            return reduce(or_, map(int, values))
        case "gravest code":
            return max(map(int, values), key=profile.error_codes.gravity)
        case tuple(states):
            return max(map(int, values), key=states.index)
    return min(values) if reading.worst == "lowest" else max(values)


def plain(profile, reading, formula, cells):
    source, total = formula.source, 0
    if source.value is not None:
        return source.value
    way = source.slices or reading.slices
    for term in formula.terms:
        shares = [(plain_share(profile, reading, formula, share, cells), share.weight) for share in term]
        known = [(value, weight) for value, weight in shares if value is not None]
        if not known or (way != "max" and len(known) < len(shares)):
            return None
        mean = sum(value * weight for value, weight in known) / sum(weight for _, weight in known)
        total += {"max": max(known)[0], "sum": sum(value for value, _ in known), "mean": mean}[way]
    total *= source.scale
    return total if reading.low <= total <= reading.high * (1 + 1e-12) else None


def assert_alike(page, random, odd):
    """For three pages of this one's layout at once, with some of their values changed."""
    result = Source().read(page).result
    bound = result.cache.hosts[0]

    def changed(text):
        return b"".join((random.choice(odd).encode() if random.random() < 0.3 else v) + b"\n" for v in text.split())

    pages = [tuple(map(changed, result.snapshot.all_values)) for _ in range(3)]
    plan = plan_for(bound.profile, bound.columns.values(), pages[0])
    for values, outputs in zip(pages, extract([(plan, each) for each in pages], false_zeros=True), strict=True):
        cells, columns = [text.split() for text in values], bound.columns.values()
        expected = [plain(bound.profile, each.reading, formula, cells) for each in columns for formula in each.formulas]
        expected = [math.nan if value is None else value for value in expected]
        assert outputs.tolist() == pytest.approx(expected, rel=1e-13, nan_ok=True)


NUMBERS = ["0", "1", "2", "10", "57", "0.5", "-1", "-3", "101", "2147483634", "1e300", "9223372036854775794"]
ODD = st.sampled_from([NUMBERS, [*NUMBERS, "NaN", "+Inf", "007"]])  # the first are all JSON
SLICED = "".join(
    f'DCGM_FI_{field}{{gpu="0",GPU_I_ID="{number}",GPU_I_PROFILE="{number}g",pod="{pod}"}} 0.5\n'
    for field in (
        "DEV_GPU_TEMP",
        "DEV_FB_USED",
        "DEV_FB_FREE",
        "DEV_FB_RESERVED",
        "PROF_SM_ACTIVE",
        "DEV_PCIE_LINK_GEN",
        "DEV_XID_ERRORS",
        "DEV_NVLINK_COUNT_EFFECTIVE_BER",
        "DEV_GPU_RECOVERY_ACTION",
        "DEV_CLOCKS_EVENT_REASONS",
    )
    for number in (1, 3)
    for pod in "ab"
)


@given(st.randoms(use_true_random=False), ODD)
@settings(max_examples=60)
def test_slices_sums_and_maps(random, odd):
    assert_alike(SLICED + 'DCGM_FI_DEV_GPU_UTIL_RATIO{gpu="1"} 1\nDCGM_FI_DEV_GPU_TEMP{gpu="1"} 1\n', random, odd)


@pytest.mark.parametrize(
    "name",
    [
        "dcgm-3.x-a800x8-mig-mixed.prom",
        "cambricon-mlu-exporter-2.0.22.reconstructed.prom",
        "ascend-910-fixture.prom",
        "habana-exporter-1.24.reconstructed.prom",
        "graphcore-agent-2112.prom",
    ],
)
def test_real_pages(name):
    assert_alike(corpus_page(name), Random(1), [*NUMBERS, "NaN"])


def test_a_scaled_value_has_no_stray_digits():
    result = Source().read('DCGM_FI_DEV_GPU_UTIL{gpu="0"} 7\n').result
    assert result.cache.hosts[0].read(result.snapshot.values) == {"utilization": [0.07]}
