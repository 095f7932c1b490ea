"""A real Prometheus or VictoriaMetrics, loaded with a past by remote write. For the audit's tests and its benchmark."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import cramjam
import numpy as np

from tools import peers

# One protobuf Sample. A time of our era, in milliseconds, always takes six bytes.
_SAMPLE = np.dtype([("head", "S3"), ("value", "<f8"), ("tag", "u1"), ("time", "u1", 6)])
_REQUEST_BYTES = 8 * 1024 * 1024


class Series(NamedTuple):
    labels: Mapping[str, str]
    times: np.ndarray
    values: np.ndarray


def _field(tag: bytes, data: bytes) -> bytes:
    size, length = len(data), bytearray()
    while size > 127:
        length.append(size & 127 | 128)
        size >>= 7
    return tag + length + bytes([size]) + data


def _encoded(series: Series) -> bytes:
    labels = (
        _field(b"\n", name.encode()) + _field(b"\x12", value.encode()) for name, value in sorted(series.labels.items())
    )
    samples, times = np.empty(len(series.times), _SAMPLE), np.rint(np.asarray(series.times) * 1000).astype(np.int64)
    samples["head"], samples["value"], samples["tag"] = b"\x12\x10\x09", series.values, 0x10
    samples["time"] = times[:, None] >> 7 * np.arange(6) & 127 | [128] * 5 + [0]
    return _field(b"\n", b"".join(_field(b"\n", each) for each in labels) + samples.tobytes())


class RealStore(NamedTuple):
    program: str
    url: str
    pid: int

    def write(self, series: Iterable[Series]) -> None:
        body = bytearray()
        for each in series:
            body += _encoded(each)
            if len(body) > _REQUEST_BYTES:
                self._post(body)
                body.clear()
        self._post(body)
        if self.program == "victoria-metrics":
            peers.wait_until(self._has_flushed)

    def _post(self, body: bytearray) -> None:
        headers = {"Content-Encoding": "snappy", "Content-Type": "application/x-protobuf"}
        peers.post(f"{self.url}/api/v1/write", bytes(cramjam.snappy.compress_raw(body)), headers)

    def _has_flushed(self) -> bool:
        peers.get(f"{self.url}/internal/force_flush")
        lines = peers.get(f"{self.url}/metrics").splitlines()
        return all(each.endswith(b" 0") for each in lines if each.startswith(b"vm_pending_rows"))


@contextmanager
def running(program: str, directory: Path, *, any_order: bool = True) -> Iterator[RealStore]:
    """Without `any_order`, Prometheus makes its usual blocks, and must be written to an hour at a time."""
    address, data = peers.free_address(), directory / f"{program}-data"
    if program == "prometheus":
        (config := directory / "store.yml").write_text("")
        own = [f"--config.file={config}", f"--web.listen-address={address}", f"--storage.tsdb.path={data}"]
        own += ["--web.enable-remote-write-receiver", "--storage.tsdb.retention.time=50y"]
        own += [f"--storage.tsdb.{each}-block-duration=20y" for each in ("min", "max") if any_order]
    else:
        own = [f"-httpListenAddr={address}", f"-storageDataPath={data}", "-retentionPeriod=50y"]
    ready = f"http://{address}/{'-/ready' if program == 'prometheus' else 'health'}"
    with peers.running([peers.find(program), *own], directory / f"{program}.log", ready=ready) as process:
        yield RealStore(program, f"http://{address}", process.pid)
