"""How each program is started, and how it hands its samples on."""

import math
import re
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlencode

from isal import isal_zlib

from tools import peers

_SENT = re.compile(
    r"(?m)^(?:vmagent_remotewrite_block_size_rows_sum|federator_remote_write_sent_samples_total)\S* (\S+)"
)
_WITHOUT_ACCEL = "{source_labels: [__name__], regex: 'accel_.+', action: drop}"


@dataclass
class Contender:
    """One running program. Unless it pushes, a reader pulls every series from it once an interval."""

    pid: int
    address: str
    pushes: bool = False
    match: str = ""  # what a reader selects, unless the scenario says
    ready_seconds: float = math.nan  # from its start
    tried_seconds: float = math.nan  # until it had tried every target
    warm_seconds: float = math.nan  # and judged each
    readers: int = 1
    pull_seconds: list[float] = field(default_factory=list)
    _pulled: int = 0

    def pull(self, match: str) -> None:
        query = urlencode({"match[]": match} if (match := match or self.match) else {})
        started = time.perf_counter()
        body = peers.get(f"http://{self.address}/federate?{query}", {"Accept-Encoding": "gzip"})
        self.pull_seconds.append(time.perf_counter() - started)
        page = b"\n" + isal_zlib.decompress(body, 31)
        self._pulled += page.count(b"\n") - page.count(b"\n#") - 1

    def metric(self, name: str) -> float:
        found = re.findall(rf"(?m)^{name} (\S+)", peers.get(f"http://{self.address}/metrics").decode())
        return float(found[0]) if found else math.nan

    def handed_on(self) -> int:
        """Samples so far."""
        if not self.pushes:
            return self._pulled
        metrics = peers.get(f"http://{self.address}/metrics").decode()
        return sum(int(float(n)) for n in _SENT.findall(metrics))


class _SinkServer(ThreadingHTTPServer):
    request_queue_size = 128


class _Sink(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def handle(self) -> None:
        with suppress(ConnectionError):  # a contender that stops may cut its connections
            super().handle()

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(204)
        self.end_headers()

    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def _sink() -> Iterator[str]:
    """The URL of a receiver that takes everything."""
    with _SinkServer(("127.0.0.1", 0), _Sink) as sink:
        threading.Thread(target=sink.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{sink.server_port}/write"
        finally:
            sink.shutdown()


@contextmanager
def federator(
    config: Path,
    *flags: str,
    module: str = "federator",
    match: str = "",
    prefix: tuple[str, ...] = (),
    readers: int = 1,
) -> Iterator[Contender]:
    address = peers.free_address()
    command = [*prefix, sys.executable, "-m", module, "run", "--config", config, "--listen", address, *flags]
    log, began = config.parent / "federator.log", time.monotonic()
    log.unlink(missing_ok=True)
    with peers.running(
        [*command, "--data-dir", tempfile.mkdtemp(dir=config.parent)], log, ready=f"http://{address}/-/ready"
    ) as process:
        contender = Contender(process.pid, address, match=match, readers=readers)
        contender.ready_seconds = time.monotonic() - began
        if "influx:" not in config.read_text():  # hosts that push are waited for by the clock
            peers.wait_until(lambda: "every target has been tried" in log.read_text(), 300)
            contender.tried_seconds = time.monotonic() - began
            peers.wait_until(lambda: peers.get(f"http://{address}/-/ready?warm=true"), 300)
            contender.warm_seconds = time.monotonic() - began
        yield contender


@contextmanager
def vmagent(config: Path) -> Iterator[Contender]:
    address = peers.free_address()
    with _sink() as url:
        command = [
            peers.find("vmagent"),
            f"-promscrape.config={config}",
            f"-httpListenAddr={address}",
            f"-remoteWrite.url={url}",
            f"-remoteWrite.tmpDataPath={config.parent / 'vmagent'}",
        ]
        with peers.running(command, config.parent / "vmagent.log", ready=f"http://{address}/ready") as process:
            yield Contender(process.pid, address, pushes=True)


@contextmanager
def remote_write(config: Path, rule: str = "") -> Iterator[Contender]:
    other = config.with_name("remote-write.yml")
    with _sink() as url:
        other.write_text(f"{config.read_text()}remote_write: [{{url: '{url}', write_relabel_configs: [{rule}]}}]\n")
        with federator(other, "--enable-remote-write") as contender:
            yield Contender(contender.pid, contender.address, pushes=True)


@contextmanager
def prometheus(config: Path) -> Iterator[Contender]:
    address = peers.free_address()
    with peers.running(peers.prometheus_command(config, address), config.parent / "prometheus.log") as process:
        peers.wait_until(lambda: b'"health":"up"' in peers.get(f"http://{address}/api/v1/targets"))
        yield Contender(process.pid, address, match='{job=~".+"}')


@contextmanager
def without_profiles(config: Path) -> Iterator[Contender]:
    other = config.with_name("no-profiles.yml")
    other.write_text(config.read_text().replace("    file_sd_configs", "    profile: none\n    file_sd_configs"))
    with federator(other) as contender:
        yield contender


ALL = {
    "federator": federator,
    "raw pull": partial(federator, match='{job=~".+",__name__!~"accel_.+"}'),
    "two readers": partial(federator, readers=2),
    "pure Python": partial(federator, prefix=("env", "FEDERATOR_NO_EXTENSIONS=1")),
    "vmagent": vmagent,
    "prometheus": prometheus,
    "remote write": partial(remote_write, rule=_WITHOUT_ACCEL),
    "write all": remote_write,
    "without inventory": partial(federator, module="benchmarks.without_inventory"),
    "without profiles": without_profiles,
}
