"""Receivers that misbehave, a full disk, reloads and restarts."""

import asyncio
import errno
import os
import time
from email.utils import formatdate

import pytest
from aiohttp import web

from federator.outputs.remote_write import disk, queue
from tests.support.remote_write import answering, decode, served, writing
from tests.support.service import becomes, eventually, one_job
from tests.support.writing import PAGE, config, counts, metric, scrape, scraped_slowly, status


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
    await becomes(metric(running, "pending_samples", remote_name="sick"), 30)  # one on its way to disk counts twice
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


async def test_sending_works_where_the_queue_cannot_be_made(counting, receiver, writer, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/remote-write").write_text("not a directory")
    store = await receiver()
    store.answer = answering(503)
    running = await scraped_slowly(counting, writer, f"url: '{store.url}'")
    await becomes(metric(running, "queue_up"), 0)
    store.answer = None
    await becomes(lambda: counts(store), [1])
