"""The queue's files."""

import pytest

from federator.outputs.remote_write.directory import Claim, find_leftovers
from federator.outputs.remote_write.disk import Batch, DiskQueue
from federator.outputs.remote_write.protocol import Request
from federator.outputs.remote_write.queue import Queue
from federator.outputs.remote_write.status import Losses, Reason
from federator.system.errors import SetupError

LIMIT = 2**20
VERSION_1 = (
    "46525731160000000500000000505c18a30100000419479572346fc37ad2a7fc3442dbad2d"
    "03000000020000006f6e65030000000300000074776f"
)


def opened(directory):
    losses = Losses("r")
    queue = DiskQueue(directory, "r", losses)
    queue.open()
    return queue, losses


def filled(directory, count, size=100, limit=LIMIT):
    queue, losses = opened(directory)
    for number in range(1, count + 1):
        queue.append(Batch([Request(b"x" * size, 10)], number), limit)
    return queue, losses


def drain(queue):
    times = []
    while batch := queue.first():
        times.append(batch.time)
        queue.remove(batch)
    assert queue.backlog == (0, 0, 0)
    return times


def test_the_first_version_of_the_format_is_read(tmp_path):
    (tmp_path / "000000000001.v1").write_bytes(bytes.fromhex(VERSION_1))
    batch = opened(tmp_path)[0].first()
    assert (batch.requests, batch.time) == ([(b"one", 2), (b"two", 3)], 1_800_000_000_000)


def test_a_restart_goes_on_after_the_last_batch_that_was_sent(tmp_path):
    queue, _ = filled(tmp_path, 3)
    queue.remove(queue.first())
    queue, losses = opened(tmp_path)
    queue.append(Batch([Request(b"x", 10)], 4), LIMIT)
    assert (queue.backlog.samples, queue.backlog.oldest, queue.newest) == (30, 2, 3)
    assert (drain(queue), losses.recent(), list(tmp_path.glob("*.v1"))) == ([2, 3, 4], [], [])


def test_a_batch_that_is_moving_to_disk_is_counted_once(tmp_path):
    queue, batch = Queue(tmp_path, "r", LIMIT, Losses("r")), Batch([Request(b"x", 10)], 1)
    queue.put(batch)
    queue.disk.append(batch, LIMIT)
    assert queue.backlog.samples == 10


def test_the_oldest_go_at_the_cap_and_are_counted(tmp_path):
    queue, losses = filled(tmp_path, 100, size=2000, limit=65536)
    assert 50_000 < sum(path.stat().st_size for path in tmp_path.glob("*.v1")) <= 65536
    assert drain(queue) == list(range(losses.dropped[Reason.QUEUE_FULL] // 10 + 1, 101))


def test_damage_to_any_byte_costs_only_that_batch(tmp_path):
    filled(tmp_path, 3, size=8)
    (path,) = tmp_path.glob("*.v1")
    sound = path.read_bytes()
    record = len(sound) // 3
    for at in range(record, 2 * record):
        path.write_bytes(sound[:at] + bytes([sound[at] ^ 0xFF]) + sound[at + 1 :])
        queue, losses = opened(tmp_path)
        is_sent_mark = at == record + 36
        assert (drain(queue), losses.damaged_bytes) == (([1, 2, 3], 0) if is_sent_mark else ([1, 3], record))


@pytest.mark.parametrize("missing", [1, 100, 130])
def test_a_torn_end_costs_only_the_last_batch(tmp_path, missing):
    filled(tmp_path, 3)
    (path,) = tmp_path.glob("*.v1")
    path.write_bytes(path.read_bytes()[:-missing])
    queue, losses = opened(tmp_path)
    queue.append(Batch([Request(b"x", 10)], 4), LIMIT)
    assert (drain(queue), losses.damaged_bytes) == ([1, 2, 4], 145 - missing)


def test_a_file_that_is_deleted_is_counted(tmp_path):
    queue, losses = filled(tmp_path, 3)
    next(tmp_path.glob("*.v1")).unlink()
    assert (drain(queue), losses.dropped[Reason.DAMAGED]) == ([], 30)


def test_files_of_a_later_version_are_kept_and_reported(tmp_path):
    filled(tmp_path / "q", 1)
    (tmp_path / "q/000000000009.v2").write_bytes(b"later")
    assert drain(opened(tmp_path / "q")[0]) == [1]
    (leftover,) = find_leftovers(tmp_path, {tmp_path / "q"})
    assert "5 unsent bytes for r in files of a newer federator" in str(leftover)


def test_two_processes_cannot_share_the_queues(tmp_path):
    first = Claim(tmp_path)
    with pytest.raises(SetupError, match="give each its own --data-dir"):
        Claim(tmp_path)
    first.release()
    second = Claim(tmp_path)
    second.release()
    assert not second.was_left
