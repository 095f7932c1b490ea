"""Several targets in one reply."""

import json

import pytest

from federator.formats.labels import format_labels
from federator.formats.selectors import SelectorError
from federator.series.view import View
from federator.steps import finish
from tests.support.exposition import samples, series, types
from tests.support.pipeline import Source, cut_of, merged, rendered
from tests.support.shared import shared

HISTOGRAM = '# TYPE x histogram\nx_bucket{le="1"} 1\nx_bucket{le="+Inf"} 2\nx_sum 3\nx_count 2\n'
ANONYMOUS = "metric_relabel_configs: [{action: labeldrop, regex: instance|host}]"


def fleet(*pages, config=""):
    return [Source(config, f"n{number}:1").read(page) for number, page in enumerate(pages)]


def test_p10_one_stable_winner_across_targets_whatever_their_order():
    sources = fleet('a 1\nb{n="1"} 1\n', 'a 2\nb{n="2"} 2\n', config=ANONYMOUS)
    winner, loser = sorted(sources, key=lambda source: source.target.key)
    expected = {"a{}": series(winner.text())["a{}"], "b{n=1}": "1", "b{n=2}": "2"}
    assert series(merged(*sources)) == series(merged(*reversed(sources))) == expected
    assert cut_of(*sources).duplicates == {loser.target.key: (1, 'a{instance="",job="j"}')}


def test_the_loser_takes_over_when_the_winner_goes():
    view = View()
    winner, loser = sorted(fleet("a 1\n", "a 2\n", config=ANONYMOUS), key=lambda source: source.target.key)
    cut_of(winner, loser, view=view)
    view.remove(winner.target.key)
    assert rendered(finish(view.cut()).snapshots, ["a"]) == loser.text()


def test_a_histogram_sample_and_a_plain_one_of_the_same_name_are_one_series():
    assert len(samples(merged(*fleet(HISTOGRAM, "x_count 9\n", config=ANONYMOUS)))) == 4


def test_p13_a_page_cannot_speak_for_another_targets_up():
    sources = fleet('up{instance="n1:1",host="n1"} 0\n', "", config="honor_labels: true")
    assert series(merged(*sources, match=["up"]), without=("job", "instance")) == {
        "up{host=n0}": "1",
        "up{host=n1}": "1",
    }


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        ("# TYPE x counter\nx 1\n", {"x": "untyped"}),
        ("x 1\n", {"x": "gauge"}),
        (HISTOGRAM, {"x": "gauge", "x_bucket": "untyped", "x_sum": "untyped", "x_count": "untyped"}),
        ('# TYPE x summary\nx{quantile="1"} 1\nx_sum 1\n', {"x": "untyped", "x_sum": "untyped"}),
    ],
)
def test_p11_targets_that_disagree_on_a_type_lose_no_sample(other, expected):
    sources = fleet("# TYPE x gauge\nx 1\n", other)
    page = merged(*sources)
    assert types(page) == expected
    assert len(samples(page)) == sum(len(samples(source.text())) for source in sources)


def test_p11_a_family_named_like_part_of_a_histogram():
    page = merged(*fleet(HISTOGRAM, "# TYPE x_count gauge\nx_count 7\n"))
    assert (set(types(page).values()), len(samples(page))) == ({"untyped"}, 5)


def test_each_histogram_stays_in_one_piece():
    names = [name for name, _, _, _ in samples(merged(*fleet(HISTOGRAM, HISTOGRAM)))]
    assert names == ["x_bucket", "x_bucket", "x_sum", "x_count"] * 2


def test_selectors_see_sample_names_not_family_names():
    sources = fleet(HISTOGRAM)
    assert merged(*sources, match=["x"]) == ""
    assert series(merged(*sources, match=["x_sum", 'x_bucket{le="1"}'])) == {"x_sum{}": "3", "x_bucket{le=1}": "1"}


def test_a_cut_is_not_changed_by_later_scrapes():
    view, (source,) = View(), fleet("a 1\n")
    cut = cut_of(source, view=view)
    cut_of(source.read("a 2\n"), view=view)
    assert series(rendered(cut.snapshots, ["a"])) == {"a{}": "1"}


def test_batches_of_targets_and_lines_keep_each_value_with_its_series():
    pages = ["".join(f'a{{n="{t}.{n}"}} {t}.{n}\n' for n in range(1 + t % 9)) for t in range(300)]
    found = samples(merged(*fleet(*pages)))
    assert len(found) == "".join(pages).count("\n")
    assert all(labels["n"] == value and labels["host"] == f"n{value.split('.')[0]}" for _, labels, value, _ in found)


def test_prometheus_own_federate_cases():
    corpus = json.loads(shared("corpus/federate-cases.json").read_text())
    config = "profile: none\nhonor_labels: true\nmetric_relabel_configs: [{action: labeldrop, regex: job}]"
    assert len(corpus["cases"]) == 17
    for case in corpus["cases"]:
        snapshots = []
        for each in (each for each in corpus["series"] if not each["stale"]):
            labels = {"instance": "", **each["labels"]}
            line = f"{labels.pop('__name__')}{format_labels(labels)} {each['value']}\n"
            source = Source(config, external=case["external_labels"])
            snapshots.append(source.read(line, time=each["timestamp_ms"] / 1000).result.snapshot)
        if case["status"] == 400:
            with pytest.raises(SelectorError):
                rendered(snapshots, case["match"])
        elif not case["match"]:  # on purpose, no selector means everything
            assert len(samples(rendered(snapshots))) == len(snapshots)
        else:
            page = rendered(snapshots, case["match"], timestamps=True)
            assert sorted(page.splitlines()) == sorted(case["body"].splitlines()), case["name"]
            assert list(types(page)) == list(types(case["body"])), case["name"]
