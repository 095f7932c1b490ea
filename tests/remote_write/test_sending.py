"""What the running service sends, and how."""

import os
import ssl

import trustme

from federator import __version__
from tests.support.remote_write import STALE, answering, section, served, writing
from tests.support.service import becomes, eventually, one_job
from tests.support.writing import PAGE, config, counts, metric, scrape, scraped_slowly, status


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


async def test_a_host_that_pushed_before_a_restart_is_up_after_it(receiver, tmp_path):
    before, after = await receiver(), await receiver()
    async with writing(tmp_path, "influx:\n" + section(f"url: '{before.url}'")) as running:
        assert await running.status("/write?db=x", method="POST", data="cpu,host=h load=1") == 204
    async with writing(tmp_path, "influx:\n" + section(f"url: '{after.url}'")):
        await becomes(lambda: after.values("up{"), ["1.0"])
