"""A target that cannot be set up is refused by name, and the others go on."""

import json

import pytest

from federator.inputs.scrape.scraper import Scraper
from federator.relabel import targets
from tests.support.commands import run
from tests.support.pipeline import target
from tests.support.service import becomes, eventually, one_job

ODD = [
    ({"targets": ["127.0.0.1:1"], "labels": {"pod": "a", "exporter.pod": "b"}}, "both named 'exporter_pod'"),
    ({"targets": ["127.0.0.1:1"], "labels": {"container": "a", "exporter-container": "b"}}, "'exporter_container'"),
    ({"targets": ["[::1%a#b]:9400"]}, "is not an address"),
    ({"targets": ["[::1%a?b]:9400"]}, "is not an address"),
    ({"targets": ["[::1%a\r\nX: y]:9400"]}, "is not an address"),
]
WATCHING = one_job(file_sd_configs="[{files: [t.json]}]")


@pytest.mark.parametrize(("entry", "cause"), ODD)
async def test_an_odd_entry_in_a_watched_file_is_refused_by_name(exporter, federator, tmp_path, caplog, entry, cause):
    node = await exporter("a 1\n")
    (tmp_path / "t.json").write_text("[]")
    running = await federator(WATCHING)
    (tmp_path / "t.json").write_text(json.dumps([entry, {"targets": [node.address]}]))
    await becomes(running.series, {"a{}": "1", "up{}": "1"})
    assert await running.listed() == [node.address]
    assert f"skipped target {entry['targets'][0]!r}" in caplog.text
    assert cause in caplog.text


def test_check_names_each_of_them(tmp_path):
    (tmp_path / "t.json").write_text(json.dumps([*(entry for entry, _ in ODD), {"targets": ["127.0.0.1:2"]}]))
    (tmp_path / "c.yml").write_text(WATCHING)
    _, output, errors = run("check", tmp_path / "c.yml")
    assert "1 target now" in output
    for entry, cause in ODD:
        assert any(repr(entry["targets"][0]) in line and cause in line for line in errors.splitlines())


def test_an_address_may_have_a_zone():
    assert target(address="[fe80::1%eth0.7]:9400").address == "[fe80::1%eth0.7]:9400"


@pytest.mark.parametrize("rules", ["", "relabel_configs: [{source_labels: [a], regex: 'x(.)', target_label: b}]"])
def test_a_label_that_is_not_utf8_is_refused(rules):
    assert "not valid UTF-8" in target(rules, a="x\udcff").reason


def test_an_unforeseen_error_in_relabelling_is_a_refusal(monkeypatch):
    monkeypatch.setattr(targets, "relabel", lambda *_: 1 / 0)
    assert "ZeroDivisionError" in target().reason


@pytest.mark.parametrize("step", ["__init__", "fail", "set_pool", "withdraw"])
async def test_an_unforeseen_error_in_one_target_reaches_no_other(
    exporter, federator, tmp_path, caplog, monkeypatch, step
):
    node, works = await exporter("a 1\n"), getattr(Scraper, step)

    def breaks(self, *arguments, **options):
        works(self, *arguments, **options)
        if self.target.address == "127.0.0.1:1":
            raise KeyError

    monkeypatch.setattr(Scraper, step, breaks)
    running = await federator(one_job("127.0.0.1:1", node.address))
    for changed in (one_job("127.0.0.1:1", node.address, sample_limit=9), one_job(node.address)):
        (tmp_path / "federator.yml").write_text(changed)
        assert await running.service.reload() == ""
        await eventually(lambda: running.service.state.scheduler.settled)
    node.page = "a 2\n"
    await running.scrape_again()
    assert await running.series("a") == {"a{}": "2"}
    assert caplog.text.count("target 127.0.0.1:1 of job j could not be") == 1
