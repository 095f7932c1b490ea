"""A `fleet.db` of an earlier version becomes the current one, whatever happens meanwhile."""

import math
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from federator.model.changes import HOSTS, PROGRESS, TABLES
from federator.store.database import Database, StoreError
from tests.support.shared import ROOT
from tests.support.site import gpus

DUMP = (ROOT / "tests/fleet/version-1.sql").read_text()  # written by the first release; never edit it


def write_version_1(directory, script=""):
    directory.mkdir()
    with closing(sqlite3.connect(directory / "fleet.db")) as connection:
        connection.executescript(DUMP + script)
    return directory / "fleet.db"


def write_version_2(directory):
    """The file that the release before wrote."""
    directory.mkdir()
    return Path(shutil.copyfile(ROOT / "tests/release/stored/0.2.0/data/fleet.db", directory / "fleet.db"))


EARLIER = pytest.mark.parametrize(("number", "write"), [(1, write_version_1), (2, write_version_2)], ids="12")


def version(path):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute("PRAGMA user_version").fetchone()[0]


def rows(directory):
    database = Database(directory)
    with closing(database):
        stored = database.load()
        history = {each.name: database.history(each, 0, math.inf) for each in TABLES if each not in (PROGRESS, HOSTS)}
        return {each.name: dict(stored[each]) for each in TABLES}, history


def test_it_opens_whole_before_and_after_and_a_copy_is_kept(site, tmp_path):
    path = write_version_1(tmp_path / "data")
    before, fleet, states = path.read_bytes(), site(), {"a": "degraded", "b": "lost", "0": "unknown"}
    for _ in range(2):
        fleet.scrape(gpus("a", XID=79, ECC=2))
        assert (fleet.states(), fleet.findings()) == (
            states,
            ["device_lost b", "ecc_uncorrectable a", "error_code a 79"],
        )
        assert (list(fleet.receiver.senders), fleet.events()[:3]) == (["g"], ["added", "added", "opened device_lost"])
        assert len(fleet.events()) == 5  # what is on the page counts as on a first start, and only once
        fleet.restart()
    assert (version(path), path.with_name("fleet.db.v1").read_bytes()) == (3, before)
    assert fleet.history()[2].card == "GPU-1b"


def test_the_author_of_old_maintenance_is_shown_as_unverified(tmp_path):
    write_version_2(tmp_path / "data")
    windows = rows(tmp_path / "data")[0]["maintenance"].values()
    assert {str(each.maintenance.by).endswith(" (unverified)") for each in windows} == {True}


def test_a_kind_of_finding_that_is_not_known_is_carried_over(site, tmp_path):
    write_version_1(tmp_path / "data", "UPDATE hosts SET record = replace(record, 'device_lost', 'from_a_fork');")
    fleet = site().restart()
    assert fleet.states()["b"] == "lost"
    fleet.database.close()
    assert "from_a_fork" in [each.finding.kind for each in rows(tmp_path / "data")[0]["findings"].values()]


KILLED = """
import os, pathlib, shutil, sys
from federator.store.database import Database
source, made = pathlib.Path(sys.argv[1]), 0
while True:
    made += 1
    copy = shutil.copytree(source, source.with_name(f"killed-{made}"))
    if not os.fork():
        database, left = Database(copy), iter(range(made - 1, -1, -1))
        database.load()
        database._connection.execute("PRAGMA cache_size = 1")  # so that pages reach the file before the commit
        database._connection.set_trace_callback(lambda _: next(left) or os.kill(os.getpid(), 9))
        database.save([])
        os._exit(0)
    if not os.wait()[1]:
        break
"""


@EARLIER
def test_a_kill_before_any_statement_leaves_a_file_that_opens_whole(tmp_path, number, write):
    write(tmp_path / "data")
    expected = rows(tmp_path / "data")
    subprocess.run([sys.executable, "-c", KILLED, tmp_path / "data"], check=True, timeout=120)
    copies = list(tmp_path.glob("killed-*"))
    assert [rows(each) for each in copies] == [expected] * len(copies)
    assert sorted(version(each / "fleet.db") for each in copies) == [number] * max(20, len(copies) - 1) + [3]


@EARLIER
@pytest.mark.parametrize("full", ["for the copy", "for the new tables"])
def test_on_a_full_disk_it_stays_as_it_is_and_migrates_later(tmp_path, monkeypatch, number, write, full):
    path = write(tmp_path / "data")
    before, expected, database = path.read_bytes(), rows(path.parent), Database(path.parent)
    database.load()
    with monkeypatch.context() as patch:
        if full == "for the copy":
            patch.setattr("os.fsync", lambda _: open("/dev/full", "wb", buffering=0).write(b"x"))  # noqa: PTH123, SIM115
        else:
            database._connection.execute("PRAGMA max_page_count = 1")
        with pytest.raises(StoreError, match="free space"):
            database.save([])
    assert path.read_bytes() == before
    database._connection.execute("PRAGMA max_page_count = 100000")
    database.save([])
    database.close()
    assert (version(path), rows(path.parent)) == (3, expected)
    assert path.with_name(f"fleet.db.v{number}").read_bytes() == before
