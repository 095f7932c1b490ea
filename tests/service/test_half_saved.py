"""A config is often saved in place, so for a moment it is empty or cut short."""

import os

import pytest

from federator.config import load
from federator.config.problems import ConfigFile
from tests.support.service import becomes, eventually, one_job


@pytest.mark.parametrize(("name", "left"), [("federator.yml", ""), ("jobs.yml", "\n")])
async def test_a_file_that_is_emptied_is_refused_until_it_holds_something(exporter, federator, tmp_path, name, left):
    (tmp_path / "jobs.yml").write_text(one_job((await exporter("a 1\n")).address))
    running = await federator("scrape_config_files: [jobs.yml]")
    (tmp_path / name).write_text(left)
    assert f"{name}: it is empty, perhaps half written" in await running.service.reload()
    assert await running.series("a") == {"a{}": "1"}
    (tmp_path / name).write_text("# nothing for now\n")
    await becomes(running.series, {})


async def test_a_file_that_never_held_anything_stops_no_reload(federator, tmp_path):
    (tmp_path / "old.jobs.yml").touch()
    running = await federator("scrape_config_files: ['*.jobs.yml']")
    (tmp_path / "new.jobs.yml").touch()
    assert await running.service.reload() == ""


async def test_a_save_that_begins_as_a_change_is_being_loaded_is_waited_for(exporter, federator, tmp_path, monkeypatch):
    whole = "global: {}\n" + one_job((await exporter("a 1\n")).address)
    running, path, loads = await federator(whole), tmp_path / "federator.yml", []

    class SavedMeanwhile(ConfigFile):
        @classmethod
        def read(cls, path):
            if not loads:
                path.write_text("global: {}\n")
            file = super().read(path)
            if not loads:
                path.write_text(whole + "influx:\n")
                os.utime(path, (1, 1))  # a file system's clock may be too coarse to tell such quick saves apart
            loads.append(file)
            return file

    monkeypatch.setattr(load, "ConfigFile", SavedMeanwhile)
    path.write_text(whole + "influx:\n")
    await eventually(lambda: running.service.state.reloads)
    assert (len(loads), await running.series("a"), await running.status("/ping")) == (2, {"a{}": "1"}, 204)


async def test_the_end_of_a_save_is_loaded_if_a_request_took_its_first_half(exporter, federator, tmp_path):
    whole = "global: {}\n" + one_job((await exporter("a 1\n")).address)
    running, path = await federator("global: {}"), tmp_path / "federator.yml"
    path.write_text(whole)
    await becomes(lambda: running.series("a"), {"a{}": "1"})
    path.write_text("global: {}\n")
    await running.service.reload()
    path.write_text(whole)
    await becomes(lambda: running.series("a"), {"a{}": "1"})
