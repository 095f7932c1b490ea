import asyncio
import logging
import time
from collections import Counter

from aiohttp import web

from federator.inputs import pages
from federator.inputs.scrape.scheduler import _Wheel
from tests.support.exporters import reply
from tests.support.pipeline import target
from tests.support.service import becomes, eventually, one_job
from tools.peers import free_address


def many(address, count):
    """Distinct targets on one server."""
    return "[" + ",".join(f"{{targets: ['{address}'], labels: {{n: {n}}}}}" for n in range(count)) + "]"


async def test_f1_three_hundred_slow_targets_are_all_in_flight_together(exporter, federator):
    everyone = asyncio.Barrier(300)

    async def slow(_):
        await everyone.wait()
        return web.Response(text="a 1\n")

    running = await federator(one_job(static_configs=many((await exporter(slow)).address, 300)))
    assert list((await running.series("up")).values()) == ["1"] * 300


async def test_f2_hanging_targets_meet_one_deadline_and_delay_nobody(exporter, raw_exporter, federator):
    in_flight, most, visits = Counter(), Counter(), Counter()

    def hanging(name, drips):
        async def handler(reader, writer):
            in_flight[name] += 1
            visits[name] += 1
            closed = asyncio.ensure_future(reader.read())
            closed.add_done_callback(lambda _: in_flight.subtract([name]))
            writer.write(reply(b"") if drips else b"")
            while not (await asyncio.wait([closed], timeout=0.1))[0]:
                most[name] = max(most[name], in_flight[name])
                writer.write(b"#" if drips else b"")

        return handler

    healthy = await exporter("a 1\n")
    others = [await raw_exporter(hanging("silent", False)), await raw_exporter(hanging("dripping", True))]
    running = await federator(one_job(healthy.address, *others, interval="400ms"))
    await eventually(lambda: min(visits.values()) >= 5)
    errors = {each["labels"]["instance"]: each["lastError"] for each in await running.targets()}
    assert errors.pop(healthy.address) == ""
    assert all("within scrape_timeout of 400ms" in error for error in errors.values())
    assert most == {"silent": 1, "dripping": 1}
    assert len(healthy.requests) >= max(visits.values()) - 1


def test_targets_spread_over_the_whole_interval():
    wheel = _Wheel(5)
    slots = Counter(target(address=f"n{n}:1").key % wheel.count for n in range(1000))
    assert (len(slots), wheel.count * wheel.width) == (20, 5)
    assert max(slots.values()) < 80


async def test_f7_the_slot_never_follows_the_first_scrape_closely(exporter, federator):
    times = {}

    async def page(request):
        times.setdefault(request.query["n"], []).append(time.monotonic())
        return web.Response(text="a 1\n")

    groups = many((await exporter(page)).address, 16).replace("{n: ", "{__param_n: ")
    await federator(one_job(static_configs=groups, interval="3s"))
    await eventually(lambda: all(len(each) > 1 for each in times.values()))
    assert min(each[1] - each[0] for each in times.values()) > 1


async def test_a_dead_target_cannot_hide_behind_a_live_one_with_its_labels(exporter, federator, caplog):
    async def page(request):
        return web.Response(text="a 1\n", status=500 if request.path == "/bad" else 200)

    address = (await exporter(page)).address
    running = await federator(one_job(*(f"{address}/{path}" for path in ("a", "b", "bad", "c", "d"))))
    assert await running.series() == {"up{}": "0", "a{}": "1"}
    assert "have the same labels" in caplog.text


async def test_each_job_keeps_its_own_interval(exporter, federator):
    fast, slow = await exporter("a 1\n"), await exporter("a 1\n")
    await federator(f"""
    global: {{scrape_interval: 1w}}
    scrape_configs:
      - {{job_name: fast, scrape_interval: 200ms, static_configs: [{{targets: ['{fast.address}']}}]}}
      - {{job_name: slow, static_configs: [{{targets: ['{slow.address}']}}]}}
    """)
    await eventually(lambda: len(fast.requests) >= 6)
    assert len(slow.requests) == 1


async def test_a_failure_withdraws_samples_at_once_and_is_logged_once(exporter, federator, caplog):
    async def broken(_):
        return web.Response(status=500)

    caplog.set_level(logging.INFO, "federator.inputs")
    node = await exporter("DCGM_FI_A 1\n")
    running = await federator(one_job(node.address))
    caplog.clear()
    node.page = broken
    for _ in range(3):
        await running.scrape_again()
    assert "500" in await running.error()
    assert (await running.target())["profile"] == "nvidia-dcgm"
    node.page = "DCGM_FI_A 2\n"
    for _ in range(3):
        await running.scrape_again()
    assert await running.series() == {"up{}": "1", "DCGM_FI_A{}": "2"}
    assert [message.split(" of job j ")[1][:11] for message in caplog.messages] == ["is down: se", "is up again"]


async def test_every_target_has_its_report(exporter, federator):
    node, dead = await exporter("a 1\nb 1\nc 1\nc 2\n"), free_address()
    rule = "[{source_labels: [__name__], regex: 'a|up|scrape.*', action: drop}]"
    running = await federator(one_job(node.address, dead, metric_relabel_configs=rule))
    counts = "up|scrape_s.+"
    assert await running.series(f'{{__name__=~"{counts}",instance="{node.address}"}}') == {
        "up{}": "1",
        "scrape_samples_scraped{}": "4",
        "scrape_samples_post_metric_relabeling{}": "3",
        "scrape_series_added{}": "2",
    }
    of_dead = await running.series(f'{{instance="{dead}"}}')
    assert 0 < float(of_dead.pop("scrape_duration_seconds{}")) < 10
    assert (of_dead.pop("accel_target_down{}"), list(of_dead.values())) == ("1", ["0"] * 4)


async def test_sample_limit_and_strict_fail_the_scrape(exporter, federator):
    node = await exporter("a 1\nb 1\n")
    running = await federator(one_job(node.address, sample_limit=1, strict=True))
    assert "sample_limit of 1" in await running.error()
    assert await running.series("scrape_samples_scraped") == {"scrape_samples_scraped{}": "2"}
    node.page = "a 1\nb ERROR\n"
    await running.scrape_again()
    assert "line 2" in await running.error()


async def test_target_limit_fails_every_target_of_the_job(exporter, federator):
    node = await exporter("a 1\n")
    running = await federator(one_job(static_configs=many(node.address, 3), target_limit=2))
    assert ["target_limit of 2" in each["lastError"] for each in await running.targets()] == [True] * 3
    assert node.requests == []


async def test_a_bug_on_one_page_costs_that_target_only(exporter, federator, monkeypatch):
    real = pages.bind
    monkeypatch.setattr(pages, "bind", lambda page, *rest: 1 / 0 if "bad" in page.names else real(page, *rest))
    nodes = [await exporter("bad 1\n"), await exporter("good 1\n")]
    running = await federator(one_job(*(node.address for node in nodes)))
    assert sorted(each["health"] for each in await running.targets()) == ["down", "up"]


async def test_a_target_removed_in_mid_scrape_leaves_nothing_behind(exporter, federator, tmp_path):
    gate = asyncio.Event()

    async def held(_):
        await gate.wait()
        return web.Response(text="a 1\n")

    node = await exporter(held)
    (tmp_path / "t.json").write_text(f'[{{"targets": ["{node.address}"]}}]')
    running = await federator(one_job(file_sd_configs="[{files: [t.json]}]", scrape_timeout="50s"), ready=False)
    await eventually(lambda: node.requests)
    (tmp_path / "t.json").write_text("[]")
    await becomes(lambda: running.status("/-/ready"), 200)
    gate.set()
    await asyncio.sleep(0.1)
    assert await running.federate() == ""
