"""Remote write: what is sent for a page, and what is read back from a damaged queue."""

import tempfile
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from federator.formats.exposition import PageError
from federator.outputs.remote_write.disk import SUFFIX, Batch, DiskQueue
from federator.outputs.remote_write.encoder import Bounds, Encoder
from federator.outputs.remote_write.protocol import Request
from federator.outputs.remote_write.rounds import Reading, Round
from federator.outputs.remote_write.status import Losses
from federator.steps import finish
from tests.support.remote_write import decode, points, served
from tools.fuzz.series import scrape

_BATCHES = [[Request(b"FRW1 %d" % n * n, n)] * n for n in range(1, 5)]


def encoding(data: bytes) -> None:
    """The official protobuf decoder must find the series and values that a pull serves."""
    with suppress(PageError):
        snapshot, text = scrape(data)
        requests: list[Request] = []
        finish(Encoder(()).encode(Round([Reading(snapshot, 1)]), Bounds(3, 200), requests.append))
        sent = [(series, value) for each in requests for series, _, value in points(decode(each.body))]
        assert (dict(sent), len(sent)) == (expected := served(text.decode()), len(expected))


def disk_queue(data: bytes) -> None:
    """Each three bytes do one damage to a file. What is read must be what was written, in order and once."""
    with tempfile.TemporaryDirectory() as directory:
        queue = DiskQueue(Path(directory), "r", Losses("r"))
        for time, requests in enumerate(_BATCHES, 1):
            queue.append(Batch(requests, time), 1 << 20)
        (path,) = Path(directory).glob(f"*{SUFFIX}")
        content = bytearray(sound := path.read_bytes())
        for place, length, byte in zip(data[::3], data[1::3], data[2::3], strict=False):
            at = place * len(content) // 256
            content[at : at + length // 16] = bytes([byte]) * (length % 16)
        path.write_bytes(content)
        queue = DiskQueue(Path(directory), "r", Losses("r"))
        queue.open()
        times = []
        for batch in takewhile(bool, (queue.first() for _ in range(2 * len(_BATCHES)))):
            assert batch.requests == _BATCHES[batch.time - 1]
            times.append(batch.time)
            queue.remove(batch)
        assert times == sorted(set(times))
        assert content != sound or len(times) == len(_BATCHES)
        assert not queue.backlog.samples
