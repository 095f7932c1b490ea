"""Remote write to a real Prometheus and a real VictoriaMetrics."""

import asyncio
import json
import re
import time
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from urllib.parse import urlencode

import pytest
from aiohttp import web
from xxhash import xxh3_64_hexdigest

from federator.lab.fleet import Fleet, FleetSpec
from federator.lab.server import Lab
from federator.outputs.remote_write.disk import Batch, DiskQueue
from federator.outputs.remote_write.protocol import Request, compress
from federator.outputs.remote_write.status import Losses
from federator.system.listening import Endpoint
from tests.support.commands import started
from tests.support.exposition import key, samples
from tests.support.prometheus import Prometheus
from tests.support.remote_write import WriteRequest, section, writing
from tests.support.service import becomes, eventually, one_job
from tests.support.writing import metric
from tools import peers

ODD = """\
# TYPE wait histogram
wait_bucket{le="0.5"} 1
wait_bucket{le="+Inf"} 2
wait_sum 0.75
wait_count 2
odd{UUID="a\\"b\\\\c\\nd é",z="1"} -1.5e-7
leaving 1
"""


class Store(Prometheus):
    def __init__(self, peer, program, directory, config_text=""):
        super().__init__(peers.free_address())
        self.url, self.log = f"http://{self.address}/api/v1/write", directory / f"{program}.log"
        self.is_prometheus = program == "prometheus"
        if self.is_prometheus:
            peer(program)
            (config := directory / "store.yml").write_text(config_text)
            self._command = [*peers.prometheus_command(config, self.address), "--web.enable-remote-write-receiver"]
        else:  # it is in the same package as vmagent
            flags = [f"-httpListenAddr={self.address}", f"-storageDataPath={directory / 'vm'}"]
            search = ["-search.latencyOffset=1ms", "-search.disableCache"]
            self._command = [Path(peer("vmagent")).with_name(program), *flags, *search]

    @contextmanager
    def running(self):
        ready = f"http://{self.address}/{'-/ready' if self.is_prometheus else 'health'}"
        with peers.running(self._command, self.log, ready=ready):
            yield

    async def flush(self):
        if not self.is_prometheus:
            await asyncio.to_thread(peers.get, f"http://{self.address}/internal/force_flush")

    async def latest(self, selector):
        """To 12 digits, which is what VictoriaMetrics keeps."""
        await self.flush()
        return {name: f"{float(value):.11g}" for name, value in (await self.query(selector)).items()}

    async def history(self, name):
        await self.flush()
        if self.is_prometheus:
            result = (await self.api("query", query=f"{name}[1h]"))["result"]
            return [int(value) for each in result for _, value in each["values"]]
        url = f"http://{self.address}/api/v1/export?{urlencode({'match[]': name})}"
        lines = map(json.loads, (await asyncio.to_thread(peers.get, url)).splitlines())
        found = sorted(
            {pair for each in lines for pair in zip(each["timestamps"], each["values"], strict=True) if pair[1]}
        )
        return [int(value) for _, value in found]


@pytest.fixture(params=["prometheus", "victoria-metrics"])
def store(request, peer, tmp_path):
    return Store(peer, request.param, tmp_path)


async def test_the_store_holds_what_federate_serves_and_loses_what_leaves(store, exporter, stack, tmp_path):
    spec = FleetSpec(dcgm_versions=("3.3", "4.8", "4.9"), gaudi=0, controller=False, interval=3600, churn_seconds=0)
    lab = await stack.enter_async_context(Lab(Fleet(spec), tmp_path, Endpoint("127.0.0.1", 0)))
    odd = await exporter(ODD)
    job = f"scrape_configs:\n  - {{job_name: odd, static_configs: [{{targets: ['{odd.address}']}}]}}\n"
    config = lab.config_path.read_text().replace("scrape_configs:\n", job)
    stack.enter_context(store.running())
    running = await stack.enter_async_context(writing(tmp_path, config + section(f"url: '{store.url}'")))

    async def agree():
        running.service.state.remote_write.configure(running.service.state.config)  # accel_* is then read at once
        page = await running.federate()
        expected = {key(name, labels): f"{float(value):.11g}" for name, labels, value, _ in samples(page)}
        await becomes(lambda: store.latest('{job!=""}'), expected)
        return expected

    before = await agree()
    assert sum(name.startswith("accel_") for name in before) > 500
    assert any(name.startswith("leaving") for name in before)
    odd.page = ODD.replace("leaving 1\n", "")
    await running.scrape_again()
    assert not any(name.startswith("leaving") for name in await agree())
    assert running.service.state.remote_write.status().problems == []


async def test_an_outage_with_a_kill_in_it_loses_only_the_last_moments(store, exporter, tmp_path):
    numbers, address = count(1), peers.free_address()

    async def page(_):
        return web.Response(text=f"n {next(numbers)}\n")

    source = await exporter(page)
    config = (
        one_job(source.address, interval="1s")
        + f"remote_write: [{{url: '{store.url}', queue_config: {{max_backoff: 200ms}}}}]"
    )
    (tmp_path / "c.yml").write_text(config)
    command = ("run", "--config", "c.yml", "--enable-remote-write", "--listen", address)

    async def scrapes(more):
        wanted = len(source.requests) + more
        await eventually(lambda: len(source.requests) >= wanted)
        return len(source.requests)

    async def stored(number):
        return max(await store.history("n"), default=0) >= number

    with started(tmp_path, *command) as (process, log):
        running = store.running()
        await asyncio.to_thread(running.__enter__)
        try:
            await eventually(lambda: stored(1))
        finally:
            await asyncio.to_thread(running.__exit__, None, None, None)
        killed_at = await scrapes(6)
        process.kill()
    with started(tmp_path, *command):
        last = await scrapes(2)
        with store.running():
            await eventually(lambda: stored(last))
            history = await store.history("n")
        metrics = peers.get(f"http://{address}/metrics").decode()
    assert history == sorted(set(history))
    assert set(range(1, last + 1)) - set(history) <= {killed_at - 2, killed_at - 1, killed_at}
    assert set(re.findall(r"(?m)^federator_remote_write_dropped_samples_total.* (\S+)$", metrics)) == {"0.0"}
    assert "federator_remote_write_unclean_start 1.0" in metrics
    assert "did not stop cleanly" in log.read_text()
    assert "out of order" not in store.log.read_text().lower()


def batch(name, minutes_ago):
    at, message = int((time.time() - minutes_ago * 60) * 1000), WriteRequest()
    message.timeseries.add(labels=[{"name": "__name__", "value": name}], samples=[{"timestamp": at}])
    return Batch([Request(compress(message.SerializeToString()), 1)], at)


@pytest.mark.parametrize(("window", "taken", "refused"), [("0s", 55, 65), ("3h", 175, 185)])
async def test_prometheus_takes_a_backlog_of_an_hour_or_of_its_window(peer, stack, tmp_path, window, taken, refused):
    store = Store(peer, "prometheus", tmp_path, f"storage: {{tsdb: {{out_of_order_time_window: {window}}}}}")
    stack.enter_context(store.running())
    disk = DiskQueue(tmp_path / "data/remote-write" / xxh3_64_hexdigest(b"store"), "store", Losses("store"))
    # The first stands for another sender, since the bound runs from the store's newest sample.
    for each in (batch("newest", 0), batch("taken", taken), batch("refused", refused)):
        disk.append(each, 2**20)
    config = "influx:\n" + section(f"url: '{store.url}', name: store")
    running = await stack.enter_async_context(writing(tmp_path, config))
    await becomes(metric(running, "up"), 0)
    await becomes(metric(running, "pending_samples"), 0)
    assert await metric(running, "sent_samples_total")() == 2
    assert await metric(running, "dropped_samples_total", reason="too_old")() == 1
    assert await running.status("/write?db=x", method="POST", data="cpu,host=h load=1") == 204
    await becomes(metric(running, "up"), 1)
    (problem,) = running.service.state.remote_write.status().problems
    assert "raise its out_of_order_time_window" in problem
