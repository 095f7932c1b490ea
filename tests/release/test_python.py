"""The public Python names keep their signatures and results."""

from importlib.metadata import entry_points
from inspect import Parameter, signature

import pytest

import federator


def test_the_public_names_and_the_program_are_there():
    released = {"Exemplar", "PageError", "ParsedPage", "Sample", "__version__", "parse"}
    assert released <= set(federator.__all__) & set(dir(federator))
    assert entry_points(group="console_scripts", name="federator")


@pytest.mark.parametrize(
    ("name", "positional"),
    [
        ("parse", ["chunks"]),
        ("Sample", ["name", "labels", "value", "type", "timestamp", "exemplar"]),
        ("Exemplar", ["labels", "value", "timestamp"]),
        ("ParsedPage", ["samples", "skipped", "skipped_count"]),
    ],
)
def test_arguments_keep_their_names_and_places_and_new_ones_are_optional(name, positional):
    found = signature(getattr(federator, name))
    leading = [(each.name, each.kind) for each in found.parameters.values()][: len(positional)]
    assert leading == [(each, Parameter.POSITIONAL_OR_KEYWORD) for each in positional]
    found.bind(*positional)


def test_parse_takes_chunks_and_skips_a_bad_line():
    page = federator.parse([b'# TYPE temp gauge\ntemp{gpu="0"} 8', b"5.0 1500\nbad line\n"])
    assert isinstance(page, federator.ParsedPage)
    assert page.samples == [federator.Sample("temp", {"gpu": "0"}, "85.0", "gauge", 1.5, None)]
    ((line, reason, text),) = page.skipped
    assert (line, text, page.skipped_count) == (3, "bad line", 1)
    assert (page.skipped[0].line, page.skipped[0].reason, page.skipped[0].text) == (line, reason, text)


def test_parse_reads_openmetrics_exemplars():
    page = federator.parse(b'# TYPE a counter\na_total 1 1.5 # {trace="x"} 2 3\n# EOF\n', openmetrics=True)
    exemplar = federator.Exemplar({"trace": "x"}, 2.0, 3.0)
    assert page.samples == [federator.Sample("a_total", {}, "1", "counter", 1.5, exemplar)]


@pytest.mark.parametrize(
    ("page", "options"),
    [(b"<html>Welcome</html>\n", {}), (b"a 1\nbad line\n", {"strict": True}), (b"a 1\n", {"openmetrics": True})],
)
def test_parse_raises_where_a_scrape_would_fail(page, options):
    with pytest.raises(federator.PageError):
        federator.parse(page, **options)
