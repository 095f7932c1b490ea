"""A large page of which only the changed lines are parsed gives just what parsing all of it gives."""

import random

import pytest

from federator import PageError
from federator.formats import exposition
from federator.formats.line_protocol import Point
from federator.inputs import pages
from federator.lab.fleet import Fleet, FleetSpec
from federator.series import limits
from federator.series.binding import count_added
from federator.series.pushed import PushedSeries
from federator.steps import finish
from tests.support.pipeline import Source, merged, rendered

ODD_LINES = [
    'a{n="3",pod="p"} 7',  # a repeat
    'a{pod="p",n="3"} 7',
    'a{n="3",pod="p"} ERROR',
    'a{n="3",pod="p"}  7',
    'a{n="3",pod="p"} 7 1700000000000',
    'a{n="3",pod="p"} 7\r',
    'a{n="3",pod="p"}',
    'b_total{n="3",pod="p"} 7 # {id="} 1"} 1',
    'a{n="3",pod="p"} 7 # {id="1"} 1',
    'a{n="open 1',
    'a{n="two\nlines"} 1',
    'a{"x.y"="1",x_y="2"} 1',
    '{"a.b",n="1"} 1',
    'a{n="tight"}12',
    '\ufeffa{n="mark"} 1',
    'h_bucket{n="no bound"} 1',
    'fresh{n="1",instance="other",site="own"} 1',
    "plain 1",
    "up 0",
    "# TYPE fresh counter",
    "# HELP a Said } first.",
    "# TYPE h gauge",
    "# EOF",
    "",
]
CONFIGS = [
    "",
    "honor_labels: true",
    "strict: true",
    "sample_limit: 121",
    "label_value_length_limit: 9",
    "metric_relabel_configs: [{source_labels: [pod], regex: 'p1.*', action: drop}]",
    "metric_relabel_configs: [{source_labels: [__name__], regex: 'b.*', action: drop}, {action: labeldrop, regex: n}]",
    "metric_relabel_configs: [{source_labels: [__name__, n], regex: '(h_sum|a);1', target_label: __name__}]",
    "metric_relabel_configs: [{source_labels: [__name__, n], regex: 'a;2', action: drop}]",
]


@pytest.fixture(autouse=True)
def every_page_is_large(monkeypatch):
    monkeypatch.setattr(exposition, "BLOCK_BYTES", 1)


def first_page():
    sets = [f'n="{n}",pod="p"' for n in range(20)]
    lines = ["# HELP a A gauge.", "# TYPE a gauge", *(f"a{{{each}}} $" for each in sets)]
    lines += [*(f"b_total{{{each}}} $" for each in sets), "# TYPE h histogram"]
    for each in sets:
        lines += [f'h_bucket{{{each},le="1"}} $', f'h_bucket{{{each},le="+Inf"}} $']
        lines += [f"h_sum{{{each}}} $", f"h_count{{{each}}} $"]
    return lines


def change(lines, draw):
    at, number = draw.randrange(len(lines)), draw.randrange(20)
    match draw.randrange(6):
        case 0:
            lines[:] = [each.replace(f'n="{number}",pod="p"', f'n="{number}",pod="p{at}"') for each in lines]
        case 1:
            del lines[at : at + draw.choice([1, 1, 5])]
        case 2:
            lines.insert(draw.randrange(len(lines)), lines.pop(at))
        case 3:
            lines[:] = [each for each in lines if each not in ODD_LINES]
        case _:
            lines.insert(draw.choice([0, at, at, len(lines)]), draw.choice(ODD_LINES))


def outcome(source, page, openmetrics=False):
    try:
        cache = source.read(page, openmetrics).result.cache
    except PageError as error:
        return str(error)
    bound = cache.binding
    selected = [merged(source, match=[each]) for each in ('{pod="p"}', '{site="own"}', '{instance="n1:9400"}')]
    devices = [(unit.host, unit.devices, unit.columns) for unit in cache.hosts]
    counts = cache.skipped, cache.skipped_count, bound.scraped, bound.kept, bound.duplicates, bound.filtered
    return source.text(), selected, counts, cache.profile, devices


@pytest.mark.parametrize("config", CONFIGS)
def test_a_run_of_changed_pages_gives_what_each_gives_alone(config):
    in_part = 0
    for seed in range(8):
        draw, lines, openmetrics = random.Random(f"{config}{seed}"), first_page(), seed % 4 == 3
        warm, cold = (Source(config, external={"site": "x"}) for _ in range(2))
        for _ in range(8):
            text = "\n".join(line.replace("$", str(draw.randrange(10**4))) for line in lines)
            page = (text + (draw.choice(["\n# EOF\n"] * 5 + ["\n"]) if openmetrics else draw.choice("\n "))).encode()
            size, before, cold.result = draw.choice([70, 900, 10**6]), warm.result, None
            got = outcome(warm, [page[at : at + size] for at in range(0, len(page), size)], openmetrics)
            assert got == outcome(cold, page, openmetrics)
            if not isinstance(got, str) and warm.parsed_in_part:
                in_part += 1
                assert warm.result.added == count_added(before.cache.binding.layout, cold.result.snapshot.layout)
                assert (outcome(warm, page, openmetrics), warm.cached) == (got, True)
            change(lines, draw)
    assert in_part > 5


def test_a_profile_is_bound_to_the_changed_page():
    page = next(iter(Fleet(FleetSpec(vipu=0, dcgm=1, mlu=0)).jobs["dcgm-exporter"])).page(0)
    changed = "".join(line for line in page.splitlines(keepends=True) if 'gpu="7"' not in line)
    changed = changed.replace('gpu="6"', 'gpu="9"', 1)
    warm = Source().read(page)
    assert (outcome(warm, changed), warm.parsed_in_part) == (outcome(Source(), changed), True)
    assert warm.result.cache.hosts


def test_the_rows_of_series_that_are_gone_do_not_pile_up():
    source = Source()
    for turn in range(100):
        source.read("".join(f'a{{n="{n}"}} 1\n' for n in range(turn * 5, turn * 5 + 100)))
        assert len(source.result.cache.samples.numbered.numbering.rows) < 170


@pytest.mark.parametrize("limit", ["MAX_PAGE_SAMPLES", "MAX_LABEL_SETS", "MAX_PAGE_LABELS"])
def test_a_page_that_grows_past_a_limit_is_refused_as_a_first_page_is(monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 100)
    page = "".join(f'a{{n="{n}"}} 1\n' for n in range(100))
    grown = page + 'a{n="more"} 1\n'
    assert outcome(Source().read(page), grown) == outcome(Source(), grown)
    assert "past the limit of 100" in outcome(Source(), grown)


@pytest.mark.parametrize("config", [each for each in CONFIGS if "limit" not in each])
def test_a_run_of_changed_pushes_gives_what_binding_all_of_it_gives(monkeypatch, config):
    monkeypatch.setattr(pages, "_LARGE_PUSH", 1)
    draw, source, in_part = random.Random(config), Source(config), 0
    warm, cold, cache = PushedSeries(), PushedSeries(), None
    for now in range(60):
        points = [
            Point("a", (("n", str(n)), ("pod", draw.choice(["p"] * 30 + ["p1"]))), {"value": b"%d" % (now + n)}, None)
            for n in range(40)
            if draw.random() < 0.7
        ]
        points.append(Point("b", (("n", str(now % 7)),), {draw.choice("xy"): draw.choice([b"1", "up", "down"])}, None))
        for series in (warm, cold):
            for point in points:
                series.merge(point, ("n",), now, now)
            series.expire(now - 3)
        last, cache = cache, finish(pages.build_pushed_cache(warm, cache, source.job, source.target, source.report))
        whole = finish(pages.build_cache(cold.page(), None, source.job, source.target, source.report))
        got, expected = (rendered([each.binding.snapshot(warm.values(), 0)]) for each in (cache, whole))
        assert (got, cache.binding.duplicates) == (expected, whole.binding.duplicates)
        in_part += bool(last) and last.samples.numbered.numbering is cache.samples.numbered.numbering
    assert in_part > 20
