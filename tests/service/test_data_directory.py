"""Where the inventory is kept, and who may read it."""

from pathlib import Path

from federator.config.jobs import Config
from federator.service import Service
from federator.store.database import Database


def test_the_log_gives_the_absolute_path_and_says_when_the_inventory_is_new(tmp_path, monkeypatch, caplog):
    caplog.set_level("INFO", "federator")
    monkeypatch.chdir(tmp_path)
    Service(Config(()), Path("data"))
    assert f"the data directory is {tmp_path}/data, and the inventory is new" in caplog.messages[0]
    stored = Database(Path("data"))
    stored.save([])
    stored.close()
    Service(Config(()), Path("data"))
    assert caplog.messages[1:] == [f"the data directory is {tmp_path}/data"]


def test_other_users_cannot_read_the_inventory_whether_it_is_new_or_not(tmp_path):
    stored = Database(tmp_path)
    stored.save([])
    assert stored.path.stat().st_mode & 0o777 == 0o600
    stored.path.chmod(0o644)
    stored.save([])
    stored.close()
    assert stored.path.stat().st_mode & 0o777 == 0o640
