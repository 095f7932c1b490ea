import asyncio
import json
import signal

import psutil

from federator.cli.printed_jobs import scrape_jobs
from federator.system.listening import Endpoint
from tests.support.commands import started
from tests.support.service import becomes, eventually, one_job
from tests.support.site import gpus
from tools.peers import free_address, get, wait_until


async def reload(running, directory, config):
    (directory / "federator.yml").write_text(config)
    async with running.request("/-/reload", "POST") as reply:
        return reply.status, await reply.text()


async def test_targets_come_and_go_and_unchanged_ones_are_left_alone(exporter, federator, tmp_path):
    kept, old, new = [await exporter(f"{name} 1\n") for name in ("kept", "old", "new")]
    running = await federator(one_job(kept.address, old.address))
    assert (await reload(running, tmp_path, one_job(kept.address, new.address) + "file_sd_outputs: [{path: o.json}]"))[
        0
    ] == 200
    await becomes(lambda: running.series("kept", "old", "new"), {"kept{}": "1", "new{}": "1"})
    assert len(kept.requests) == 1
    await eventually(lambda: (tmp_path / "o.json").exists() and new.address in (tmp_path / "o.json").read_text())


async def test_new_rules_apply_from_the_next_scrape_though_the_page_is_the_same(exporter, federator, tmp_path):
    node = await exporter("a 1\n")
    running = await federator(one_job(node.address, interval="300ms"))
    changed = one_job(node.address, interval="300ms", metric_relabel_configs="[{target_label: x, replacement: y}]")
    await reload(running, tmp_path, changed + "global: {external_labels: {site: s}}")
    await becomes(running.series, {"up{site=s}": "1", "a{site=s,x=y}": "1"})


async def test_a_bad_config_is_refused_with_its_errors_and_the_old_one_runs_on(exporter, federator, tmp_path):
    good = one_job((await exporter("a 1\n")).address)
    running = await federator(good)
    status, text = await reload(running, tmp_path, "global: {scrape_intervall: 1s}")
    assert (status, "federator.yml:1: global.scrape_intervall: unknown key" in text) == (500, True)
    assert (await running.series("a"), await running.metric("federator_config_up")) == ({"a{}": "1"}, 0)
    assert "the config was refused" in (await running.json("/api/v1/fleet"))["problems"][0]
    (tmp_path / "federator.yml").write_text(good)
    await becomes(lambda: running.metric("federator_config_up"), 1)


async def test_a_change_to_the_file_or_one_that_it_includes_is_noticed(exporter, federator, tmp_path):
    running = await federator("global:")
    (tmp_path / "jobs").mkdir()
    (tmp_path / "federator.yml").write_text("scrape_config_files: [jobs/*.yml]\ninflux:\n")
    await becomes(lambda: running.status("/ping"), 204)
    (tmp_path / "jobs/a.yml").write_text(one_job((await exporter("a 1\n")).address))
    await becomes(lambda: running.series("a"), {"a{}": "1"})


async def test_thresholds_change_at_once_and_pushed_values_stay(exporter, federator, tmp_path):
    config = one_job((await exporter(gpus("a"))).address, interval="300ms")
    running = await federator(config + "influx:\n")
    await running.text("/write?db=t", method="POST", data="m f=1")
    await reload(
        running, tmp_path, config + "influx: {ttl: 1h}\nfleet: {findings: {overheating: {above: 40, for: 0s}}}"
    )
    await eventually(lambda: running.series('accel_finding{finding="overheating"}'))
    assert await running.series("m_f") == {"m_f{}": "1"}
    await reload(running, tmp_path, config + "fleet: {findings: {overheating: {enabled: false}}}")
    assert await running.series("accel_finding", "m_f") == {}


async def test_a_hundred_reloads_during_pulls_lose_no_series_and_leak_nothing(exporter, federator, tmp_path):
    nodes = [await exporter(gpus(card)) for card in "abcd"]
    groups = [{"targets": [node.address], "labels": {"host": f"n{n}"}} for n, node in enumerate(nodes)]
    (tmp_path / "t.json").write_text(json.dumps(groups[:2]))

    def config(number):
        extra = f"  - {{job_name: extra{number}, file_sd_configs: [{{files: [none{number}.json]}}]}}\n" * (number % 2)
        keys = {
            "file_sd_configs": "[{files: [t.json]}]",
            "static_configs": json.dumps(groups[2:]),
            "sample_limit": 100 + number // 3,
        }
        return one_job(interval="3s", **keys) + extra + f"file_sd_outputs: [{{path: o{number % 2}.json}}]\n"

    def resources():
        return len(asyncio.all_tasks()), psutil.Process().num_fds()

    running = await federator(config(0))
    expected = (await running.series('{job="j"}', without=())).keys()
    await eventually(lambda: all(len(node.requests) > 1 for node in nodes))
    before, pulls = resources(), []

    async def pull():
        while True:
            pulls.append((await running.series('{job="j"}', without=())).keys() == expected)

    pulling = asyncio.create_task(pull())
    for number in range(1, 101):
        assert (await reload(running, tmp_path, config(number)))[0] == 200
    pulling.cancel()
    assert (len(pulls) > 50, all(pulls)) == (True, True)
    assert await running.metric("federator_scrape_failures_total") == 0
    # The second request at a time opened one more connection from the test, with a task and a socket at each end.
    await eventually(lambda: all(now <= then + 2 for now, then in zip(resources(), before, strict=True)))


def test_sighup_reloads(tmp_path):
    address = free_address()
    (tmp_path / "c.yml").write_text("influx:")
    with started(tmp_path, "run", "--config", "c.yml", "--listen", address) as (process, _):
        wait_until(lambda: get(f"http://{address}/-/ready"))
        process.send_signal(signal.SIGHUP)
        wait_until(lambda: b"federator_config_reloads_total 1.0" in get(f"http://{address}/metrics"))
    assert process.returncode == 0


async def test_the_printed_job_in_its_own_config_keeps_nothing_alive(exporter, federator, tmp_path):
    config = one_job((await exporter("a 1\n")).address)
    running = await federator(config)
    itself = scrape_jobs(running.service.state.config, Endpoint.parse(running.address))
    itself = itself.partition("  - job_name: federator-self")[0]
    await reload(running, tmp_path, config + itself.partition("scrape_configs:\n")[2])
    await becomes(lambda: running.metric("federator_targets", health="down"), 1)
    assert "this federator's own /federate" in (await running.targets())[0]["lastError"]
    assert await running.series() == {"up{}": "1", "a{}": "1"}
    await reload(running, tmp_path, itself)
    await becomes(running.federate, "")
