"""However a config, a target file or a page was saved, it gives the same series. On the network a page is UTF-8."""

import codecs

import pytest

import federator as package
from federator.cli.one_page import FailureError, read_local
from federator.config.load import load_config
from federator.config.problems import ConfigError
from federator.formats.line_protocol import BadLine, parse_lines
from tests.support.exposition import labels_of
from tests.support.service import one_job

CONFIG = """\
scrape_configs:
  - &shared
    job_name: static
    scrape_interval: 1h
    static_configs:
      - targets: [' ADDRESS ']
        labels: {site: Zürich, rack: 007, version: 1.10, spare: true}
  - <<: *shared
    job_name: files
    static_configs: []
    file_sd_configs: [{files: [a.JSON, b.Yml]}]
"""
JSON = """\
[
  {"targets": [" ADDRESS"],
   "labels": {"site": "Genève", "rack": 7, "version": 1.10, "spare": false}}
]
"""
YAML = """\
- targets: ['ADDRESS ']
  labels:
    <<: {site: Köln, rack: 1}
    version: 2.0
    spare: no
    rack: 08
"""
PAGE = '# TYPE heat gauge\nheat{sensor="entrée"} 85\n'
WAYS = {
    "clean": str.encode,
    "BOM": lambda text: text.encode("utf-8-sig"),
    "PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 big-endian": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "UTF-32": lambda text: text.encode("utf-32"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "no final newline": lambda text: text.rstrip("\n").encode(),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n\n")).encode(),
}
WIDE = ("PowerShell", "UTF-16 big-endian", "UTF-32")


@pytest.mark.parametrize("way", WAYS)
async def test_each_way_of_saving_gives_the_same_series(exporter, federator, tmp_path, way):
    node = await exporter(PAGE.encode() if way in WIDE else WAYS[way](PAGE))
    for name, text in (("jobs.YAML", CONFIG), ("a.JSON", JSON), ("b.Yml", YAML)):
        (tmp_path / name).write_bytes(WAYS[way](text.replace("ADDRESS", node.address)))
    running = await federator("scrape_config_files: [jobs.YAML]")
    for _ in ("parsed", "known"):
        page = await running.federate("heat")
        names = ("site", "rack", "version", "spare", "sensor", "instance")
        assert sorted(tuple(map(each.get, names)) for each in labels_of(page, "heat")) == [
            ("Genève", "7", "1.10", "false", "entrée", node.address),
            ("Köln", "08", "2.0", "no", "entrée", node.address),
            ("Zürich", "007", "1.10", "true", "entrée", node.address),
        ]
        assert (page.count("} 85\n"), "# TYPE heat gauge" in page) == (3, True)
        await running.scrape_again()


@pytest.mark.parametrize("way", WAYS)
def test_a_saved_page_gives_the_same_samples(tmp_path, way):
    (tmp_path / "page").write_bytes(WAYS[way](PAGE))
    assert package.parse(read_local(str(tmp_path / "page"))) == package.parse(PAGE.encode())


def test_a_saved_page_in_a_legacy_encoding_names_the_line(tmp_path):
    (tmp_path / "page").write_bytes(PAGE.encode("cp1252"))
    with pytest.raises(FailureError, match="line 2 is not valid UTF-8; save the file as UTF-8"):
        read_local(str(tmp_path / "page"))


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_a_page_or_a_push_in_a_wide_encoding_is_refused_with_the_cause(encoding):
    for strict in (False, True):
        with pytest.raises(package.PageError, match="not UTF-8 text: it has NUL bytes, as UTF-16 does"):
            package.parse(PAGE.encode(encoding), strict=strict)
    items = list(parse_lines("cpu,host=a load=1\ncpu,host=b load=2\n".encode(encoding)))
    assert {type(each) for each in items} == {BadLine}
    assert all("UTF-8" in each.reason for each in items)


def test_a_line_that_is_not_utf8_costs_only_itself():
    page = package.parse('a 1\nb{at="Köln"} 2\nhöhe 3\nc 4\n'.encode("cp1252"))
    assert [each.name for each in page.samples] == ["a", "c"]
    assert [each[:2] for each in page.skipped] == [(line, "the line is not valid UTF-8") for line in (2, 3)]


@pytest.mark.parametrize(("patterns", "named"), [("'*.json'", 1), ("'*.json', '*.JSON'", 0)])
async def test_a_target_file_that_a_pattern_misses_by_its_case_is_named(federator, tmp_path, caplog, patterns, named):
    (tmp_path / "RACK7.JSON").write_text('[{"targets": ["127.0.0.1:1"]}]')
    running = await federator(one_job(file_sd_configs=f"[{{files: [{patterns}]}}]"))
    assert caplog.text.count("RACK7.JSON: skipped it, as it matches *.json only if case is ignored") == named
    assert len(await running.listed()) == 1 - named


def test_so_is_an_included_file(tmp_path):
    (tmp_path / "more.YAML").write_text(one_job())
    (tmp_path / "c.yml").write_text("scrape_config_files: ['*.yaml']")
    assert "more.YAML is not read: it matches *.yaml only if" in load_config(tmp_path / "c.yml").notices[0]


def test_a_config_in_a_legacy_encoding_names_the_line(tmp_path):
    (tmp_path / "c.yml").write_bytes(CONFIG.encode("cp1252"))
    with pytest.raises(ConfigError, match="line 7 is not valid UTF-8; save the file as UTF-8"):
        load_config(tmp_path / "c.yml")
