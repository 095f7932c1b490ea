"""Each fast path gives what the plain one gives."""

from dataclasses import replace
from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from federator import PageError, parse
from federator.formats.grammar import LineError, grammar
from federator.formats.selectors import parse_selector
from federator.relabel.samples import SampleRules
from federator.series.layout import Layout
from tests.support.exposition import key, samples, series
from tests.support.pipeline import Source, merged, rendered

NAMES = ["a", "b", "h_bucket", "h_sum", "h", "up"]
LABELS = ["", "{}", '{x="1"}', '{x="2",y="1"}', '{ x="1", }', '{x="} 5"}', r'{x="\"\\\n# "}', '{le="1"}', '{x="a\nb"}']
BAD_LABELS = ['{x="1}', '{x="1",x="2"}', "{x=1}"]
VALUES = ["0", "17", "-2.50", "1.5e+09", "1e308", "NaN", "+Inf", ".5", "3 1700000000000", "4 1.5"]
ODD_VALUES = ['5 # {t="} 1"} 1', "6\r", "7 ", " 8", "1e999", "1_0", "", "ERROR", '{y="1"} 1', "1\nb 2"]
COMMENTS = ["# TYPE a gauge", "# TYPE h histogram", "# HELP a } 5", "# hello 5", "", "# EOF", '{"a.b"} 1', '"} 9']

heads = st.builds("{}{} ".format, st.sampled_from(NAMES), st.sampled_from(LABELS * 3 + BAD_LABELS))
values = st.sampled_from(VALUES * 6 + ODD_VALUES)
lines = st.one_of(st.tuples(heads, values, values), st.sampled_from(COMMENTS).map(lambda line: (line, "", "")))
dialects = st.fixed_dictionaries({"openmetrics": st.booleans(), "strict": st.sampled_from([False, False, True])})
cuts = st.lists(st.integers(0, 400), max_size=8)


@st.composite
def two_pages(draw):
    """The second has other values, and sometimes another line as well."""
    drawn = draw(st.lists(lines, max_size=12))
    first, second = ([line[0] + line[which] for line in drawn] for which in (1, 2))
    if draw(st.integers(0, 3)) == 0:
        at = draw(st.integers(0, len(second)))
        second[at : at + draw(st.integers(0, 1))] = ["".join(each[:2]) for each in draw(st.lists(lines, max_size=1))]
    ends = st.sampled_from(["\n", "\n", "\n# EOF\n", "\n# EOF\n", "\n# EOF", ""])
    end = draw(ends)
    return ("\n".join(first) + end).encode(), ("\n".join(second) + draw(st.one_of(st.just(end), ends))).encode()


def chunks(page, at):
    return [page[start:end] for start, end in pairwise([0, *sorted(at), max([len(page), *at])])]


def outcome(work):
    try:
        return work()
    except PageError as error:
        return str(error)


def attempt(work):
    try:
        return work()
    except LineError:
        return None


def everything(source, page, openmetrics=False):
    known = source.read(page, openmetrics).result.cache
    samples(source.text())
    return source.text(), known.skipped, known.binding.scraped, known.binding.kept, known.binding.duplicates


@given(two_pages(), dialects, cuts)
def test_any_chunking_gives_the_same_page(pages, dialect, at):
    page = pages[0]
    whole = outcome(lambda: parse(page, **dialect))
    assert outcome(lambda: parse(chunks(page, at), **dialect)) == whole
    assert outcome(lambda: parse(chunks(page, range(len(page))), **dialect)) == whole


def test_the_cached_and_the_plain_path_agree():
    paths = set()

    @settings(max_examples=600)
    @given(two_pages(), dialects, cuts)
    def check(pages, dialect, at):
        config, openmetrics = f"strict: {dialect['strict']}", dialect["openmetrics"]
        warm = Source(config)
        outcome(lambda: warm.read(pages[0], openmetrics))
        got = outcome(lambda: everything(warm, chunks(pages[1], at), openmetrics))
        assert got == outcome(lambda: everything(Source(config), pages[1], openmetrics))
        if not isinstance(got, str) and got[0]:
            paths.add(warm.cached)

    check()
    assert paths == {True, False}


@settings(max_examples=8)
@given(st.sampled_from([None, 0, 2500, 5999, 6000]), st.sampled_from([1000, 70_000, 10**7]))
def test_a_page_of_many_blocks_agrees_wherever_it_changes(changed, size):
    def page(value, changed=None):
        count = 6000 + (changed == 6000)
        return "".join(f'a{{n="{n}",pad="{"xy"[n == changed] * 60}"}} {n * value}\n' for n in range(count)).encode()

    warm, second = Source().read(page(1)), page(1000, changed)
    assert len(warm.result.cache.shape.blocks) > 2
    assert warm.read(chunks(second, range(0, len(second), size))).text() == Source().read(second).text()
    assert warm.cached == (changed is None)


def test_strict_mode_sees_a_misplaced_exemplar_on_the_cached_path_too():
    source = Source("strict: true").read("a 1\nb_total 1\n# EOF\n", openmetrics=True)
    assert source.read("a 1\nb_total 1 # {} 1\n# EOF\n", openmetrics=True).cached
    assert "may have an exemplar" in outcome(lambda: source.read("a 1 # {} 1\nb_total 1\n# EOF\n", openmetrics=True))


def test_a_page_with_an_open_quote_is_parsed_every_time():
    source = Source().read('d{y="7\nb{y="} 7\n').read('d{y="7\nb{y="} 1 # a"} 5\n')
    assert list(series(source.text()).values()) == ["5"]


def test_timestamps_exemplars_bad_lines_and_crlf_all_take_the_cached_path():
    page = 'a {0} {0}.5\r\nb_total{{x="1"}} {0} # {{id="{0}"}} {0}\r\nc ERROR\r\nd {0}e100\r\n# EOF\r\n'
    source = Source().read(page.format(1), openmetrics=True).read(page.format(234), openmetrics=True)
    assert source.cached
    assert series(source.text()) == {"a{}": "234", "b_total{x=1}": "234", "d{}": "234e100"}
    assert [number for number, _ in source.skipped] == [3]


@given(st.lists(st.tuples(heads.filter(lambda head: "\n" not in head and "1}" not in head), values), max_size=10))
def test_reusing_a_label_set_within_a_page_changes_nothing(pairs):
    each_line = [(head + value + "\n").encode() for head, value in pairs]
    alone = [sample for line in each_line for sample in parse(b"z 0\n" + line).samples[1:]]
    assert parse(b"z 0\n" + b"".join(each_line)).samples[1:] == alone


@given(st.lists(st.one_of(values, st.text("0123456789.e+- #\r", max_size=8)), min_size=1, max_size=4), dialects)
def test_checking_values_in_bulk_is_checking_each(texts, dialect):
    rules, tails = grammar(**dialect), [text.replace("\n", "").encode() + b"\n" for text in texts]
    one_by_one = attempt(lambda: b"".join(rules.tail(each).value + b"\n" for each in tails))
    assert attempt(lambda: rules.values(b"".join(tails))) == one_by_one


@given(
    heads,
    st.sampled_from(["", " ", "\t"]),
    st.sampled_from(['{a="=",b="x,y="}', '{__name__="a"}', '{a="é"}', None]),
    dialects,
)
def test_the_shortcut_for_a_tidy_head_changes_nothing(head, blank, labels, dialect):
    rules, line = grammar(**dialect), ((f"a{labels} " if labels else head) + blank + "1\n").encode()
    assert attempt(lambda: rules.head(line)) == attempt(lambda: rules.any_head(line))


def test_a_page_binds_alike_whether_or_not_a_like_one_came_before(monkeypatch):
    @settings(max_examples=300)
    @given(two_pages(), st.sampled_from(["", "honor_labels: true"]))
    def check(pages, config):
        def second():
            outcome(lambda: Source(config, "n0:1").read(pages[0]))
            return outcome(lambda: everything(Source(config), pages[1]))

        shared = second()
        with monkeypatch.context() as patch:
            patch.setattr("federator.series.binding._LARGEST_PATTERN", -1)
            assert shared == second()

    check()


RULES = [
    "{source_labels: [__name__], regex: 'h.*', action: drop}",
    "{source_labels: [__name__], regex: 'a|h_sum', action: keep}",
    "{source_labels: [__name__, x], regex: 'a;1', action: drop}",
    "{source_labels: [x], regex: '2', action: drop}",
    "{source_labels: [x], target_label: z}",
    "{source_labels: [x], regex: '1', target_label: __name__, replacement: b}",
    "{source_labels: [y], regex: '1()', target_label: '${1}__name__', replacement: h_sum}",
    "{action: labeldrop, regex: x}",
    "{action: labelkeep, regex: '__name__|x'}",
    "{action: labelmap, regex: '(.*)_(.*)', replacement: 'm$1'}",
]


@given(two_pages(), st.lists(st.sampled_from(RULES), max_size=3))
def test_rules_run_per_set_and_per_name_as_they_would_per_sample(pages, rules):
    config = f"metric_relabel_configs: [{', '.join(rules)}]"
    plain = Source(config)
    written = plain.job.series.rules.written
    plain.job = replace(plain.job, series=replace(plain.job.series, rules=SampleRules(written, per_sample=written)))
    assert outcome(lambda: everything(Source(config), pages[0])) == outcome(lambda: everything(plain, pages[0]))


SELECTORS = [
    "a",
    "h_sum",
    '{x="1"}',
    '{x=""}',
    'b{y!="1"}',
    '{host="n1"}',
    '{__name__=~"h.*",host!="n0",x=~".*5"}',
    "{}",
]


@given(st.lists(two_pages(), max_size=3), st.lists(st.sampled_from(SELECTORS), min_size=1, max_size=3), st.booleans())
def test_selecting_by_layout_is_filtering_each_sample(pairs, match, anonymous):
    config = "metric_relabel_configs: [{action: labeldrop, regex: instance|host}]" if anonymous else ""
    sources = [Source(config, f"n{n}:1").read(b"z 0\n" + page) for n, (page, _) in enumerate(pairs)]
    selectors = [parse_selector(each) for each in match]
    whole = samples(merged(*sources, match=()))
    alone = {key(name, labels) for source in sources for name, labels, _, _ in samples(source.text())}
    assert alone <= {key(name, labels) for name, labels, _, _ in whole}
    expected = {
        key(name, labels): value
        for name, labels, value, _ in whole
        if any(each.matches_name(name) and each.matches_labels(labels) for each in selectors)
    }
    assert series(merged(*sources, match=match), without=()) == expected


@given(two_pages(), st.sampled_from(["", '{a_instance="x"} ', '{instance="a\\"b",z="1"} ']))
def test_a_packed_layout_has_the_same_rows_and_page(pages, odd_labels):
    source = Source("honor_labels: true")
    if isinstance(outcome(lambda: source.read(f"odd{odd_labels or ' '}1\n".encode() + pages[0])), str):
        return
    packed = source.result.snapshot
    whole = packed._replace(layout=Layout(packed.layout.schema, packed.layout.rows(), packed.layout.summary))
    assert packed.layout.backs
    assert not whole.layout.backs
    assert whole.layout.packed().rows() == whole.layout.fronts
    assert rendered([packed]) == rendered([whole])
