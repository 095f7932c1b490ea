"""The running service, and receivers that misbehave."""

import asyncio
import errno
import os
import ssl
import time
from email.utils import formatdate

import pytest
import trustme
from aiohttp import web

from federator import __version__
from federator.outputs.remote_write import disk, queue
from tests.support.remote_write import STALE, answering, decode, section, served, writing
from tests.support.service import becomes, eventually, one_job

PAGE = "# HELP m About m.\n# TYPE m counter\n" + "".join(f'm{{k="{n}"}} {n}\n' for n in range(100))


def config(exporter, *entries, interval="250ms"):
    return one_job(exporter.address, interval=interval, scrape_timeout=interval) + section(*entries)


def status(running):
    return running.service.state.remote_write.status()


def counts(receiver):
    return [int(float(value)) for value in receiver.values("n{") if value != STALE]


def metric(running, name, **labels):
    return lambda: running.metric(f"federator_remote_write_{name}", **labels)


async def scraped_slowly(counting, writer, *entries):
    """Scrapes happen when the test asks, so none times out on a loaded machine."""
    return await writer(config(counting, *entries, interval="1h"))


async def scrape(running, times=1):
    for _ in range(times):
        await asyncio.sleep(0.002)
        await running.scrape_again()


async def test_a_request_has_the_protocols_headers_the_credentials_and_the_scrapes_time(
    exporter, receiver, writer, tmp_path
):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("store.test").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    store = await receiver(ssl=context)
    keys = "bearer_token: t, headers: {X-Scope-OrgID: a}, tls_config: {ca_file: ca.pem, server_name: store.test}"
    text = config(await exporter(PAGE), f"url: '{store.url}', {keys}", interval="1h")
    running = await writer("global: {external_labels: {site: oslo}}\n" + text)
    page = await running.text("/federate?timestamps=true")
    await becomes(store.live, served(page))
    assert {time for history in store.series.values() for time, _ in history} == {int(page.split()[-1])}
    assert all("site=oslo" in name for name in store.series)
    expected = {
        "Content-Type": "application/x-protobuf",
        "Content-Encoding": "snappy",
        "X-Prometheus-Remote-Write-Version": "0.1.0",
        "User-Agent": f"federator/{__version__}",
        "Authorization": "Bearer t",
        "X-Scope-OrgID": "a",
    }
    assert {name: store.requests[0][0].headers[name] for name in expected} == expected
    await becomes(lambda: store.metadata.get("m"), (1, "About m."))
    assert status(running).problems == []


async def test_one_connection_serves_many_large_requests(exporter, receiver, writer):
    store, page = await receiver(), "".join(f'm{{k="{os.urandom(50).hex()}"}} 1\n' for _ in range(2000))
    entry = f"url: '{store.url}', queue_config: {{max_shards: 1}}"
    running = await writer(config(await exporter(page), entry, interval="1h"))
    await scrape(running, 3)
    await becomes(metric(running, "sent_samples_total"), 4 * 2005)
    assert len({request.protocol for request, _ in store.requests}) == 1


async def test_accel_series_are_not_made_until_a_receiver_wants_them(exporter, receiver, writer, tmp_path):
    store, card = await receiver(), await exporter('DCGM_FI_DEV_GPU_TEMP{gpu="0",UUID="GPU-1"} 40\n')
    rule = "write_relabel_configs: [{source_labels: [__name__], regex: 'accel_.+', action: drop}]"
    running = await writer(config(card, f"url: '{store.url}', {rule}", interval="1h"))
    await eventually(lambda: store.metadata)
    assert not any(name.startswith("accel_") for name in (*store.metadata, *store.series))
    (tmp_path / "federator.yml").write_text(config(card, f"url: '{store.url}'", interval="1h"))
    await running.service.reload()
    await becomes(store.live, served(await running.federate()))
    assert store.values("accel_temperature_celsius") == ["40.0"]


async def test_requests_go_through_a_proxy(counting, receiver, writer):
    proxy = await receiver()
    address = proxy.url.removesuffix("/write").replace("//", "//u:p@")
    await scraped_slowly(counting, writer, f"url: 'http://127.0.0.1:1/far', proxy_url: '{address}'")
    await becomes(lambda: counts(proxy), [1])
    request, _ = proxy.requests[0]
    assert (request.raw_path, request.headers["Proxy-Authorization"]) == ("http://127.0.0.1:1/far", "Basic dTpw")


async def test_a_redirect_to_another_host_carries_no_credentials(counting, receiver, writer):
    first, second = await receiver(), await receiver()
    first.answer = answering(307, Location=second.url)
    await scraped_slowly(counting, writer, f"url: '{first.url}', bearer_token: t, follow_redirects: true")
    await becomes(lambda: counts(second), [1])
    assert "Authorization" not in second.requests[0][0].headers


async def hanging(_):
    await asyncio.Event().wait()


@pytest.mark.parametrize("answer", [answering(503, "busy"), answering(429), answering(302), hanging])
async def test_after_an_outage_every_sample_arrives_in_order(counting, receiver, writer, answer, caplog):
    sick, well = await receiver(), await receiver()
    sick.answer = answer
    running = await scraped_slowly(
        counting, writer, f"url: '{sick.url}', name: sick, remote_timeout: 1s", f"url: '{well.url}'"
    )
    await scrape(running, 4)
    await becomes(lambda: counts(well), [1, 2, 3, 4, 5])
    await eventually(metric(running, "queue_bytes", remote_name="sick"))
    await becomes(metric(running, "up", remote_name="sick"), 0)
    assert await metric(running, "pending_samples", remote_name="sick")() == 30
    assert await metric(running, "lag_seconds", remote_name="sick")() > 0.5
    (shown, _) = (await running.json("/api/v1/targets"))["data"]["remoteWrite"]["receivers"]
    assert (shown["health"], shown["problems"]) == ("down", status(running).problems)
    assert "remote write to sick is failing" in shown["problems"][0]
    await scrape(running, 2)
    sick.answer = None
    await becomes(lambda: counts(sick), [1, 2, 3, 4, 5, 6, 7])
    await becomes(metric(running, "queue_bytes"), 0)
    assert (status(running).problems, await metric(running, "dropped_samples_total")()) == ([], 0)
    assert caplog.text.count("sick is failing") == 1


@pytest.mark.parametrize("as_date", [False, True])
async def test_retry_after_is_honoured(counting, receiver, writer, as_date):
    store, times = await receiver(), []

    async def answer(_):
        times.append(time.time())
        wait = formatdate(time.time() + 2, usegmt=True) if as_date else "1"
        return web.Response(status=429, headers={"Retry-After": wait}) if len(times) == 1 else None

    store.answer = answer
    await scraped_slowly(counting, writer, f"url: '{store.url}'")
    await becomes(lambda: counts(store), [1])
    assert times[1] - times[0] > 0.99
    assert store.requests[1][0].headers["Retry-Attempt"] == "1"


@pytest.mark.parametrize(("code", "keys"), [(400, ""), (409, ""), (429, "retry_on_http_429: false")])
async def test_a_refused_batch_is_counted_and_later_ones_go_on(counting, receiver, writer, caplog, code, keys):
    store = await receiver()
    store.answer = answering(code, "too many\nlabels")
    entry = f"url: '{store.url}?token=secret', metadata_config: {{send: false}}, queue_config: {{{keys}}}"
    running = await scraped_slowly(counting, writer, entry)
    await scrape(running)
    await becomes(metric(running, "dropped_samples_total", reason="refused"), 12)
    store.answer = None
    await scrape(running)
    await becomes(lambda: counts(store), [3])
    assert caplog.text.count('saying "too many labels"') == 1
    assert "too many labels" in status(running).problems[0]
    assert "secret" not in caplog.text + await running.text("/metrics")


async def test_a_batch_that_is_too_large_is_split_and_only_a_huge_series_is_dropped(exporter, receiver, writer):
    store = await receiver()

    async def answer(body):
        return web.Response(status=413) if decode(body).ByteSize() > 2000 else None

    store.answer = answer
    source = await exporter(PAGE + f'huge{{k="{"x" * 3000}"}} 1\n')
    running = await writer(config(source, f"url: '{store.url}'", interval="1h"))
    await becomes(store.live, served(await running.federate('{__name__!="huge"}')))
    await becomes(metric(running, "dropped_samples_total", reason="too_large"), 1)


async def test_samples_past_the_age_limit_are_dropped(counting, receiver, writer):
    store = await receiver()
    store.answer = answering(503)
    running = await scraped_slowly(counting, writer, f"url: '{store.url}', queue_config: {{sample_age_limit: 200ms}}")
    await becomes(metric(running, "dropped_samples_total", reason="too_old"), 6)


async def test_on_a_full_disk_memory_is_bounded_and_sending_goes_on(counting, receiver, writer, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    store = await receiver()
    store.answer = answering(503)
    with monkeypatch.context() as patches:
        patches.setattr(disk.os, "fsync", full)
        patches.setattr(queue, "MEMORY_BYTES", 1000)
        running = await scraped_slowly(counting, writer, f"url: '{store.url}'")
        await becomes(metric(running, "queue_up"), 0)
        await scrape(running, 19)
        await eventually(metric(running, "dropped_samples_total", reason="disk_error"))
        assert any("No space left on device" in each for each in status(running).problems)
        store.answer = None
        await eventually(lambda: 20 in counts(store))
    dropped = await metric(running, "dropped_samples_total")() // 6
    assert counts(store)[-2:] == [19, 20]
    assert len(counts(store)) in (20 - dropped, 21 - dropped)  # one may have been on its way when it was dropped
    await becomes(metric(running, "queue_up"), 1)


async def test_a_reload_leaves_other_queues_alone_and_keeps_what_was_not_sent(
    counting, receiver, writer, tmp_path, caplog
):
    kept, removed, moved = await receiver(), await receiver(), await receiver()
    kept.answer = removed.answer = answering(503)
    entries = [f"url: '{kept.url}'", f"url: '{removed.url}', name: old"]
    running = await scraped_slowly(counting, writer, *entries)
    await becomes(metric(running, "pending_samples"), 12)

    async def reload(*entries):
        (tmp_path / "federator.yml").write_text(config(counting, *entries, interval="1h"))
        assert await running.service.reload() == ""

    await reload(entries[0])
    await eventually(metric(running, "leftover_bytes"))
    assert "for old, which remote_write no longer has" in status(running).problems[-1]
    assert "for old, which remote_write no longer has" in caplog.text
    await reload(entries[0], f"url: '{removed.url}', name: old")
    await becomes(metric(running, "leftover_bytes"), 0)
    await reload(entries[0], f"url: '{moved.url}', name: old")
    kept.answer = None
    await becomes(lambda: (counts(kept), counts(moved)), ([1], [1]))


async def test_a_clean_stop_loses_nothing(counting, receiver, tmp_path):
    store = await receiver()
    text = (
        one_job(counting.address) + f"remote_write: [{{url: '{store.url}', queue_config: {{batch_send_deadline: 1h}}}}]"
    )
    async with writing(tmp_path, text) as running:
        await scrape(running, 2)
    async with writing(tmp_path, config(counting, f"url: '{store.url}'", interval="1h")) as running:
        await becomes(lambda: counts(store), [1, 2, 3, 4])
        assert not status(running).unclean_start


async def test_pushes_and_targets_that_collide_or_go_end_as_federate_serves_them(exporter, receiver, writer, tmp_path):
    store, one, other = await receiver(), await exporter("m 1\na 1\n"), await exporter("m 2\nb 2\n")

    def text(*sources):
        groups = f"[{{targets: {[each.address for each in sources]}, labels: {{instance: same, host: same}}}}]"
        return "influx:\n" + one_job(static_configs=groups) + section(f"url: '{store.url}'")

    async def agree():
        await scrape(running)
        await becomes(store.live, served(await running.federate()))

    running = await writer(text(one, other))
    for number in range(5):
        assert await running.status("/write?db=x", method="POST", data=f"cpu,host=h load={number}") == 204
    await agree()
    for sources in ([one], [other], [one, other]):
        (tmp_path / "federator.yml").write_text(text(*sources))
        await running.service.reload()
        await eventually(lambda: all(each.up for each in running.service.state.scheduler.scrapers.values()))
        await agree()
    assert STALE in store.values("a{")
