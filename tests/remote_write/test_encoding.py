"""The planner and the encoder, against the official decoder and against what /federate serves."""

import pytest
from cramjam import snappy
from hypothesis import given
from hypothesis import strategies as st

from federator.formats.families import Family
from federator.formats.regex import Regex
from federator.outputs.remote_write.encoder import Bounds, Encoder
from federator.outputs.remote_write.protocol import halves
from federator.outputs.remote_write.rounds import REPEAT_MS, RoundPlanner
from federator.relabel.rules import Rule
from federator.series.layout import Layout, RowMaker, Snapshot, schema_of
from federator.series.render import render
from federator.series.report import Report, report_layout, report_snapshot
from federator.series.selection import select
from federator.series.view import View
from federator.steps import finish
from tests.support.remote_write import STALE, Store, decode, points, served

START = 1_800_000_000
TARGET = {"job": "j", "instance": "i"}
REPORT = report_layout(TARGET, {}, extra=False)


def layout_of(*label_sets, names=("m",), target=TARGET):
    maker = RowMaker({})
    rows = tuple(maker.row({**target, **labels}) for labels in label_sets)
    return Layout(schema_of(Family(name, "gauge", "") for name in names), (rows,) * len(names), maker.summary({}))


def snapshot(layout, time, value=1):
    return Snapshot(layout, tuple(b"%d\n" % value * len(rows) for rows in layout.rows()), START + time)


class Pipeline:
    def __init__(self, *rules, bounds=(2000, 2**20)):
        self.view, self.planner, self.store = View(), RoundPlanner(START * 1000), Store()
        self.encoder, self.bounds = Encoder(rules), Bounds(*bounds)
        self.derived, self.requests, self.invalid = {}, [], 0

    def put(self, source, snapshots, now):
        self.view.put(source, snapshots) if snapshots else self.view.remove(source)
        finish(self.planner.put(source, snapshots, (START + now) * 1000, finish(self.view.lost(self.derived))))

    def derive(self, derived, now):
        self.derived = derived
        finish(self.planner.put_derived(derived, (START + now) * 1000, finish(self.view.lost(derived))))

    def send(self):
        for round_ in self.planner.take_rounds():
            requests = []
            self.invalid += finish(self.encoder.encode(round_, self.bounds, requests.append))
            names = [name for each in requests for name, _, _ in points(decode(each.body))]
            assert len(names) == len(set(names)) == sum(each.samples for each in requests)
            for request in reversed(requests):  # they may arrive in any order
                self.store.take(request.body)
            self.requests += requests
        return self.store

    def federate(self):
        groups = finish(select(finish(self.view.cut(self.derived)).snapshots, ()))
        return served(b"".join(render(groups)).decode())

    def history(self, prefix):
        (found,) = [each for name, each in self.send().series.items() if name.startswith(prefix)]
        return [(time / 1000 - START, value) for time, value in found]


NUMBERS = st.one_of(
    st.sampled_from("NaN nan +Inf -Inf infinity -0 -0.0 007 +1 .5 5. 1E3 1e-400 18446744073709551617".split()),
    st.floats(allow_nan=False).map(repr),
    st.integers(-(10**30), 10**30).map(str),
)
LABELS = st.dictionaries(
    st.sampled_from(["UUID", "Z", "_", "__a", "__z", "a", "le"]),
    st.text(min_size=1) | st.sampled_from(['"\\\n{', "ÿ" * 200, "x" * 20_000]),
)


@given(
    st.lists(st.tuples(LABELS, NUMBERS), min_size=1, max_size=8, unique_by=lambda each: frozenset(each[0].items())),
    st.integers(1, 9),
    st.integers(50, 2000),
)
def test_any_labels_and_values_arrive_as_served_in_bounded_requests(series, most, size):
    pipeline = Pipeline(bounds=(most, size))
    layout = layout_of(*(labels for labels, _ in series), names=("A_b", "m"), target={})
    values = "".join(f"{value}\n" for _, value in series).encode()
    pipeline.put(1, [Snapshot(layout, (values, values), START + 1)], 2)
    assert pipeline.send().live() == pipeline.federate()
    for request in pipeline.requests:
        raw = bytes(snappy.decompress_raw(request.body))
        assert request.samples == 1 or (request.samples <= most and len(raw) <= size)
        if request.samples > 1:
            parts = halves(request)
            assert [each.samples for each in parts] == [len(decode(each.body).timeseries) for each in parts]
            assert b"".join(bytes(snappy.decompress_raw(each.body)) for each in parts) == raw


PAGES = [layout_of(*({"k": k} for k in keys), names=names) for keys in ("a", "ab", "bc") for names in ("m", "mn")]


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(-2, 5), st.integers(-3, 0), st.booleans()), max_size=25))
def test_series_stay_in_order_and_end_as_served_whatever_targets_and_hosts_do(steps):
    """Three targets have the same labels, and their times overlap and go back. Derived series collide with theirs."""
    pipeline, shown, derived = Pipeline(), {}, {}
    own = {source: [Layout(each.schema, each.rows(), each.summary) for each in (*PAGES, REPORT)] for source in range(5)}

    def scrape(source, now, time):
        report = report_snapshot(own[source][-1], Report(shown[source] >= 0, 0, 0, 0, 0, 0, 0, 0), START + time)
        pages = [snapshot(own[source][shown[source]], time, 10 * now + source)] if shown[source] >= 0 else []
        pipeline.put(source, [report, *pages], now)

    for now, (source, page, lag, flush) in enumerate(steps, 5):
        if source > 2:
            derived = {source - 3: [snapshot(own[source][page], now + lag, now)]} if page >= 0 else {}
            derived = {key if key in shown else -1: each for key, each in derived.items()}
            pipeline.derive(derived, now)
        elif page == -2:
            shown.pop(source, None)
            pipeline.put(source, (), now)
            derived = {-1 if key == source else key: each for key, each in derived.items()}
            pipeline.derive(derived, now)
        else:
            shown[source] = page
            scrape(source, now, now + lag)
        if flush:
            pipeline.send()
    pipeline.derive({}, 99)
    for source in shown:
        scrape(source, 100, 100)
    assert pipeline.send().live() == pipeline.federate()


def test_a_series_that_leaves_is_stale_at_the_time_of_that_scrape_and_the_others_go_on():
    pipeline = Pipeline()
    pipeline.put(1, [snapshot(layout_of({"k": "a"}, {"k": "b"}), 1)], 2)
    pipeline.put(1, [snapshot(layout_of({"k": "a"}), 11)], 12)
    pipeline.put(1, [], 15)
    assert pipeline.history("m{instance=i,job=j,k=b") == [(1, "1.0"), (11, STALE)]
    assert pipeline.history("m{instance=i,job=j,k=a") == [(1, "1.0"), (11, "1.0"), (15, STALE)]


def test_derived_series_go_once_a_scrape_and_at_once_when_they_change_without_one():
    pipeline, sick, well = Pipeline(), layout_of({"k": "a"}, {"k": "finding"}), layout_of({"k": "a"})
    pipeline.derive({1: [snapshot(sick, 1)]}, 2)
    pipeline.derive({1: [snapshot(sick, 1)]}, 3)
    pipeline.derive({1: [snapshot(sick, 1, value=2)]}, 4)
    pipeline.derive({-1: [snapshot(well, 1)]}, 5)
    pipeline.derive({-1: [snapshot(well, 1)]}, later := 6 + REPEAT_MS // 1000)
    assert pipeline.history("m{instance=i,job=j,k=finding") == [(1, "1.0"), (4, "2.0"), (5, STALE)]
    assert pipeline.history("m{instance=i,job=j,k=a") == [(1, "1.0"), (4, "2.0"), (5, "1.0"), (later, "1.0")]


def test_a_host_that_stopped_pushing_keeps_saying_that_it_is_down():
    pipeline = Pipeline()
    pipeline.put(1, [report_snapshot(REPORT, Report(False, 0, 0, 0, 0, 0, 0, 0), START + 1)], 1)
    for now in (60, 130, 140):
        finish(pipeline.planner.tidy((START + now) * 1000, {}))
    assert pipeline.history("up") == [(1, "0.0"), (130, "0.0")]


def test_a_series_that_the_rules_keep_the_same_is_not_marked_stale():
    pipeline = Pipeline(Rule("labeldrop", regex=Regex("pod")))
    pipeline.put(1, [snapshot(layout_of({"pod": "a"}), 1)], 1)
    pipeline.put(1, [snapshot(layout_of({"pod": "b"}, {"pod": "c"}), 2)], 2)
    assert (pipeline.history("m{instance=i,job=j}"), pipeline.invalid) == ([(1, "1.0"), (2, "1.0")], 1)


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        (Rule("drop", ("__name__",), regex=Regex("m")), {"n{k=a}": "3.0", "n{k=b}": "4.0"}),
        (Rule("keep", ("k",), regex=Regex("b")), {"m{k=b}": "2.0", "n{k=b}": "4.0"}),
        (Rule("keep", ("__name__", "k"), regex=Regex("n;a")), {"n{k=a}": "3.0"}),
        (
            Rule(source_labels=("k",), target_label="__name__", replacement="x.$1"),
            {"x_a{k=a}": "1.0", "x_b{k=b}": "2.0"},
        ),
        (Rule("labelkeep", regex=Regex("k")), {}),
    ],
)
def test_write_rules_apply(rule, expected):
    pipeline, layout = Pipeline(rule), layout_of({"k": "a"}, {"k": "b"}, names="mn", target={})
    pipeline.put(1, [Snapshot(layout, (b"1\n2\n", b"3\n4\n"), START + 1)], 1)
    assert pipeline.send().live() == expected
