"""One page, from its text to what is served."""

import pytest

from federator import PageError
from tests.support.exposition import labels_of, samples, series, types
from tests.support.pipeline import Source, merged, served


def test_p4_untidy_metadata_keeps_every_sample_under_one_header():
    page = served(
        "# HELP HELP a Heat.\n# TYPE a gauge\na{n='1'} 1\n# TYPE b guage\nb 2\n# TYPE a counter\na{n='2'} 3\nc 4\n"
        "# TYPE c/d gauge\na{n='3'} 5\n".replace("'", '"')
    )
    assert series(page) == {"a{n=1}": "1", "a{n=2}": "3", "a{n=3}": "5", "b{}": "2", "c{}": "4"}
    assert types(page) == {"a": "gauge", "b": "untyped", "c": "untyped"}


def test_help_is_kept_and_escaped_for_text():
    assert '# HELP a one\\ntwo \\\\ "x"\n' in served('# HELP a one\\ntwo \\\\ \\"x\\"\na 1\n# EOF\n', openmetrics=True)


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("} 5", "} 5"),
        ("a # b", "a # b"),
        (r"\"", '"'),
        (r"\\", "\\"),
        (r"a\nb", "a\nb"),
        (r"\t", r"\t"),
        ("é\r", "é\r"),
    ],
)
def test_p7_label_values_survive_exactly_on_both_paths(written, value):
    source = Source()
    for number, cached in (("1", False), ("22", True)):
        source.read(f'a{{x="{written}"}} {number}\nb{{x="{written}"}} {number}\n')
        assert source.cached == cached
        assert [(labels["x"], got) for _, labels, got, _ in samples(source.text())] == [(value, number)] * 2


def test_p8_a_counter_keeps_its_name():
    assert types(served("# TYPE ipu_link_err_cnt counter\nipu_link_err_cnt 3\n")) == {"ipu_link_err_cnt": "counter"}


def test_p8_openmetrics_types_are_put_in_the_terms_of_text():
    page = """\
# TYPE x counter
x_total 1
x_created 2
# TYPE h histogram
h_bucket{le="+Inf"} 1
h_sum 1
h_count 1
h_created 2
# TYPE s summary
s{quantile="0.50"} 1
s_count 1
# TYPE g gaugehistogram
g_bucket{le="+Inf"} 1
g_gcount 1
# TYPE i info
i_info{v="1"} 1
# TYPE e stateset
e{e="on"} 1
# TYPE u unknown
u 1
# EOF
"""
    text = served(page, openmetrics=True)
    gauges = dict.fromkeys(["x_created", "h_created", "g_bucket", "g_gcount", "i_info", "e"], "gauge")
    assert types(text) == {"x_total": "counter", "h": "histogram", "s": "summary", "u": "untyped", **gauges}
    assert len(samples(text)) == 13
    assert labels_of(text, "s")[0]["quantile"] == "0.50"


def test_a_histogram_that_loses_its_bounds_is_served_untyped():
    page = '# TYPE h histogram\nh_bucket{le="soon"} 1\nh_count 1\n'
    assert types(served(page)) == {"h_bucket": "untyped", "h_count": "untyped"}


def test_a_renamed_family_keeps_its_type():
    rule = "metric_relabel_configs: [{source_labels: [__name__], target_label: __name__, replacement: x_$1}]"
    page = '# TYPE c counter\nc 1\n# TYPE h histogram\nh_bucket{le="+Inf"} 1\nh_sum 1\n'
    assert types(served(page, rule)) == {"x_c": "counter", "x_h": "histogram"}


@pytest.mark.parametrize(
    ("page", "config"),
    [
        ('a{x="1"} 1\na{x="1"} 2\n', ""),
        ('a{x="1",y=""} 1\nb 0\na{ x="1" } 2\n', ""),
        ('a{x="1",y="1"} 1\na{x="1",y="2"} 2\n', "metric_relabel_configs: [{action: labeldrop, regex: y}]"),
    ],
)
def test_p10_the_first_of_a_repeated_series_wins_and_the_loser_is_shown(page, config):
    source = Source(config)
    for _ in range(2):
        assert series(source.read(page).text())["a{x=1}"] == "1"
        assert source.duplicates == (1, 'a{host="n1",instance="n1:9400",job="j",x="1"}')


def test_p12_names_are_escaped_after_the_rules_have_seen_them():
    rule = "metric_relabel_configs: [{source_labels: [__name__, a.b, rack-id], target_label: seen}]"
    page = served('{"my.metric","a.b"="x"} 1\n', rule, labels={"rack-id": "r7"})
    assert series(page) == {"my_metric{a_b=x,rack_id=r7,seen=my.metric;x;r7}": "1"}


def test_p12_collisions_are_checked_after_escaping():
    source = Source().read('{"my.metric"} 1\nmy_metric 2\nb{"a.b"="1",a_b="2"} 3\n{"9é","0"="x"} 4\n')
    assert series(source.text()) == {"my_metric{}": "1", "__{_=x}": "4"}
    assert source.duplicates.total == 2


def test_p13_the_real_up_wins_and_old_timestamps_are_served():
    source = Source().read('up 0\nup{part="fan"} 0\na 5 1000\n')
    assert series(merged(source, match=["up", "a"])) == {"up{}": "1", "up{part=fan}": "0", "a{}": "5"}
    assert samples(source.text("a"))[0][3] is None
    assert samples(source.text("a", timestamps=True))[0][3] == "1000000"


@pytest.mark.parametrize(
    ("own", "honor", "result"),
    [
        ('job="x"', False, {"job": "j", "exported_job": "x"}),
        ('job="x",exported_job="y"', False, {"job": "j", "exported_job": "y", "exported_exported_job": "x"}),
        ('job=""', False, {"job": "j"}),
        ('job="x"', True, {"job": "x"}),
        ('job=""', True, {}),
    ],
)
def test_honor_labels(own, honor, result):
    page = served(f"a{{{own}}} 1\n", f"honor_labels: {honor}\nprofile: none")
    assert labels_of(page, "a") == [{"instance": "n1:9400", **result}]


def test_a_series_with_no_instance_says_so():
    page = served("a 1\n", "profile: none\nmetric_relabel_configs: [{action: labelkeep, regex: __name__}]")
    assert page == '# TYPE a untyped\na{instance=""} 1\n'


def test_external_labels_fill_gaps_and_selectors_do_not_see_them():
    source = Source(external={"zone": "ie"}).read('a 1\nb{zone="ie",x="1"} 2\nb{zone="us"} 3\na{zone="ie"} 4\n')
    assert series(source.text()) == {"a{zone=ie}": "1", "b{x=1,zone=ie}": "2", "b{zone=us}": "3"}
    assert list(series(source.text('{zone="ie"}'))) == ["b{x=1,zone=ie}"]
    assert list(series(source.text('{zone=""}'))) == ["a{zone=ie}"]


@pytest.mark.parametrize(
    ("key", "enough"),
    [("sample_limit", 2), ("label_limit", 4), ("label_name_length_limit", 10), ("label_value_length_limit", 12)],
)
def test_limits_fail_the_page_only_when_exceeded_and_after_relabelling(key, enough):
    config = "profile: none\nmetric_relabel_configs: [{source_labels: [drop], regex: y, action: drop}]\n"
    page = 'a{ten_letter="éééééé"} 1\nb 1\nc{drop="y",a_very_long_name="with a very long value"} 1\n'
    assert len(samples(served(page, f"{config}{key}: {enough}"))) == 2
    with pytest.raises(PageError, match=f"{key} of {enough - 1}"):
        served(page, f"{config}{key}: {enough - 1}")


def test_a_rule_that_removes_the_name_fails_the_page_as_in_prometheus():
    with pytest.raises(PageError, match="removed the metric name of a"):
        served("a 1\n", "metric_relabel_configs: [{action: labelkeep, regex: job}]")


def test_series_added_counts_what_the_page_before_lacked():
    source = Source()
    pages = ['a 1\nb{p="1"} 1\n', 'a 2\nb{p="1"} 2\n', 'a 2\nb{p="2"} 2\nc 1\n']
    assert [source.read(page).result.added for page in pages] == [2, 0, 2]


def test_a_rows_labels_keep_an_external_name_that_every_series_brings_itself():
    layout = Source(external={"site": "x", "zone": "y"}).read('a{site="own"} 1\n').result.snapshot.layout
    labels = layout.summary.labels(layout.rows()[0][0])
    assert labels == {"host": "n1", "instance": "n1:9400", "job": "j", "site": "own"}
