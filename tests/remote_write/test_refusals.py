"""Stores that refuse some samples, or all. The replies have the statuses and the key words of each store's source."""

from itertools import count

import pytest
from aiohttp import web

from federator.outputs.remote_write.health import Health
from federator.outputs.remote_write.replies import Answer, Outcome, Reply, understand
from tests.support.remote_write import answering, decode, points, served
from tests.support.service import becomes, eventually
from tests.support.writing import PAGE, config, counts, metric, scrape, scraped_slowly, status

ACTIVE = (
    "the tenant exceeded the active series limit, set to 9. "
    "{} series were rejected from this request of a total of {} (err-mimir-max-active-series)"
)
BURST = "the tenant exceeded the ingestion burst size limit, set to 30 (err-mimir-tenant-max-ingestion-rate)"
RATE = "the tenant exceeded the ingestion rate limit, with a burst of 30 (err-mimir-tenant-max-ingestion-rate)"
WINDOW = "out_of_order_time_window"


@pytest.mark.parametrize(
    ("code", "words", "outcome", "remedy"),
    [
        (429, ACTIVE.format(1, 6), "BAD_SAMPLES", "limit on series"),
        (529, ACTIVE.format(1, 6), "BAD_SAMPLES", "limit on series"),
        (429, "user=a: per-user series limit (local limit: 0) exceeded", "BAD_SAMPLES", "limit on series"),
        (400, "per-metric series limit of 9 exceeded (err-mimir-max-series-per-metric)", "BAD_SAMPLES", "on series"),
        (429, "per-user metric metadata limit of 9 exceeded", "BAD_SAMPLES", "metadata_config"),
        (429, RATE, "TRY_AGAIN", ""),
        (529, "(err-mimir-tenant-max-request-rate)", "TRY_AGAIN", ""),
        (429, "ingestion rate limit (9) exceeded while adding 499 samples", "TRY_AGAIN", ""),
        (429, "tenant is above active series limit", "TRY_AGAIN", "limit on series"),
        (500, "(err-mimir-ingester-max-series)", "TRY_AGAIN", ""),
        (500, "2 errors: too old sample; connection refused", "TRY_AGAIN", ""),
        (429, BURST, "TOO_LARGE", "limit"),
        (400, "(err-mimir-distributor-max-write-message-size)", "TOO_LARGE", "limit"),
        (409, "add 6 samples: out of bounds", "TOO_OLD", WINDOW),
        (400, "its timestamp is too old (err-mimir-sample-timestamp-too-old)", "TOO_OLD", WINDOW),
        (400, "out of bounds: timestamp is too far in the future", "BAD_SAMPLES", "this machine's clock"),
        (400, "out of order sample", "BAD_SAMPLES", "external_labels"),
        (400, 'series has too many labels: xid{message="out of bounds"}', "BAD_SAMPLES", "check the store's limits"),
        (401, "", "DENIED", "credentials"),
    ],
)
def test_a_reply_is_understood(code, words, outcome, remedy):
    answer = understand(Reply(code, words, 0), 6, retry_on_429=True)
    assert answer.outcome is Outcome[outcome]
    assert remedy in answer.cause.rpartition("; ")[2]


def test_one_targets_refusals_are_no_failure_while_another_is_taken():
    health, odd = Health(), Answer(Outcome.BAD_SAMPLES, "odd")
    for second in range(200):
        if second % 60:
            health.refused_batch(odd, second, second + 3600, patience=120)
        else:
            health.took_samples()
        assert not health.error
    health.refused_batch(odd, 301, 301, patience=120)
    health.answered()
    assert health.error == "odd"


@pytest.mark.parametrize(("code", "interval", "remedy"), [(400, "250ms", WINDOW), (401, "1h", "credentials")])
async def test_a_store_that_refuses_everything_is_down_until_it_takes_samples(
    counting, receiver, writer, code, interval, remedy
):
    store = await receiver()
    numbers = count()

    async def refuse(_):
        return web.Response(status=code, text=f"request {next(numbers)}")

    store.answer = refuse
    running = await writer(config(counting, f"url: '{store.url}'", interval=interval))
    await becomes(metric(running, "up"), 0)
    (problem,) = status(running).problems
    assert [each for each in ("is failing", "dropped samples", remedy) if each not in problem] == []
    store.answer = None
    await scrape(running)
    await becomes(metric(running, "up"), 1)


async def test_a_store_that_refuses_one_series_of_every_scrape_stays_up(exporter, receiver, writer, caplog):
    store, refused = await receiver(), []

    async def answer(body):
        if odd := [time for name, time, _ in points(decode(body)) if name.startswith("odd")]:
            refused.extend(odd)
            return web.Response(status=400, text="(err-mimir-max-label-names-per-series)")
        return None

    store.answer = answer
    running = await writer(config(await exporter(PAGE + "odd 1\n"), f"url: '{store.url}'"))
    await eventually(lambda: len(refused) >= 6)  # twice as long as it takes to count as down
    assert len(refused) == len(set(refused))
    assert (await metric(running, "up")(), "is failing" in caplog.text) == (1, False)


async def test_a_series_past_the_limit_is_counted_and_holds_up_nothing(counting, receiver, writer):
    store = await receiver()

    async def answer(body):
        store.take(body)
        return web.Response(status=429, text=ACTIVE.format(1, 6), headers={"Retry-After": "600"})

    store.answer = answer
    running = await scraped_slowly(counting, writer, f"url: '{store.url}'")
    await scrape(running, 2)
    await becomes(metric(running, "sent_samples_total"), 15)
    (shown,) = status(running).receivers
    assert (counts(store), shown.dropped["refused"], shown.retries, shown.error) == ([1, 2, 3], 3, 0, "")
    assert "err-mimir-max-active-series" in shown.problems[0]


async def test_a_request_larger_than_the_burst_is_split(exporter, receiver, writer):
    store = await receiver()

    async def answer(body):
        return web.Response(status=429, text=BURST) if len(decode(body).timeseries) > 30 else None

    store.answer = answer
    running = await writer(config(await exporter(PAGE), f"url: '{store.url}'", interval="1h"))
    await becomes(store.live, served(await running.federate()))


async def test_a_token_that_the_store_echoes_is_not_shown(counting, receiver, writer, caplog):
    store = await receiver()
    store.answer = answering(401, "bad token hunter2")
    running = await writer(config(counting, f"url: '{store.url}', bearer_token: hunter2"))
    await becomes(metric(running, "up"), 0)
    assert 'saying "bad token <secret>"' in status(running).problems[0]
    assert "hunter2" not in caplog.text + str(status(running))
