"""What 100,000 departed hosts of 8 cards cost: `python -m benchmarks.departed`."""

import asyncio
import gc
import tempfile
import time
import tracemalloc
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from federator.config.fleet import FleetConfig
from federator.core.fleet import Fleet
from federator.core.inventory.clues import clues_to
from federator.core.inventory.hosts import host_id
from federator.core.inventory.records import DeviceRecord, HostRecord
from federator.model.identity import ConfigDigest, HostKey, Identity, SourceId
from federator.store import persister
from federator.store.archive import Archive
from federator.store.database import Database
from federator.store.rows import Row, encode
from federator.system.clock import Clock

HOSTS, NEW_HOSTS = 100_000, 2000


def _record(number: int) -> HostRecord:
    key, now = HostKey(f"gpu-{number:06}", "nvidia"), time.time()
    shown_by = ((SourceId("dcgm-exporter", "9400/metrics"), ConfigDigest("0" * 16, "0" * 16)),)
    record = HostRecord(host_id(key, 0), key, {"host": key.name, "job": "dcgm-exporter"}, shown_by=shown_by)
    for index in range(8):
        uuid = f"GPU-{number:08x}-90ab-4cde-8f01-23456789abc{index}"
        card = Identity(str(index), uuid, "", f"00000000:{index + 1}B:00.0", "NVIDIA H100 80GB HBM3", "550.90.07")
        record.devices.append(DeviceRecord(uuid, index, card, first_seen=now, shown_by=shown_by))
    record.retired, record.gone_since, record.due = True, now, now + 86400
    record.clues = clues_to([key.name, *(each.card for each in record.devices)])
    return record


@contextmanager
def _timed(what: str) -> Iterator[None]:
    began = time.process_time()
    yield
    print(f"{what}: {time.process_time() - began:.2f} s of CPU", flush=True)


async def main(directory: Path) -> None:
    with closing(Database(directory)) as file:
        file.save([Row("hosts", each.id, encode(each), each.due) for each in map(_record, range(HOSTS))])
    print(f"fleet.db: {file.path.stat().st_size / 1e6:.0f} MB")
    with closing(file):
        tracemalloc.start()
        stored, _ = persister.load(file)
        gc.collect()
        print(
            "memory: {:.1f} MB, and {:.1f} MB while starting".format(
                *(n / 1e6 for n in tracemalloc.get_traced_memory())
            )
        )
        tracemalloc.stop()
    with closing(file):
        with _timed("starting"):
            stored, refusal = persister.load(file)
        fleet = Fleet(FleetConfig(), Clock(), stored)
        archive = Archive(fleet, persister.Persister(fleet.journal, file, refusal))
        new = [
            [each.key.name, *(d.card for d in each.devices)] for each in map(_record, range(HOSTS, HOSTS + NEW_HOSTS))
        ]
        with _timed(f"telling that {NEW_HOSTS} hosts are new"):
            assert not any(any(stored.departed.hosts(clues_to(names))) for names in new)
        with _timed("a command that names one"):
            await archive.recall_those("gpu-000007", lambda host: host.name == "gpu-000007")
        with _timed("a command with a selector"):
            await archive.recall_those("", lambda host: host.labels["host"] == "gpu-000008")
        assert len(list(fleet.retired())) == 2


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(Path(scratch)))
