"""A real Prometheus behind federator."""

import json
import re

from federator.cli.printed_jobs import scrape_jobs
from federator.config.load import load_config
from federator.lab.fleet import Fleet, FleetSpec
from federator.lab.server import Lab
from federator.system.listening import Endpoint
from tests.support.exposition import key, labels_of, samples, series
from tests.support.prometheus import assert_promtool_parses
from tests.support.shared import shared


def sample_lines(page):
    """Counted with no parser: lines that end in a number, perhaps with a timestamp."""
    return len(re.findall(rb"(?m)^[a-zA-Z]\w*(?:\{.*\})? (?:[-+]?[0-9.]+(?:e[-+]?[0-9]+)?|NaN)(?: [0-9]+)?$", page))


async def test_every_real_page_is_ingested_whole_alone_and_together(exporter, federator, real_prometheus, peer):
    pages = {path.stem: path.read_bytes() for path in shared("corpus/exporters").glob("*.prom")}
    addresses = {name: (await exporter(page)).address for name, page in pages.items()}
    groups = {name: {"targets": [address], "labels": {"page": name}} for name, address in addresses.items()}
    sets = {name: [group] for name, group in groups.items()} | {"all": list(groups.values())}
    services = {
        name: await federator(f"scrape_configs: [{{job_name: j, static_configs: {json.dumps(members)}}}]")
        for name, members in sets.items()
    }
    readers = [{"targets": [each.address], "labels": {"via": name}} for name, each in services.items()]
    prometheus = real_prometheus(f"""
    scrape_configs:
      - {{job_name: f, scrape_interval: 3s, honor_labels: true, metrics_path: /federate,
         static_configs: {json.dumps(readers)}}}
    """)
    assert {each["lastError"] for each in await prometheus.scraped(len(services))} == {""}
    for name, running in services.items():
        page = await running.federate()
        assert_promtool_parses(peer("promtool"), page)
        found = samples(page)
        stored = await prometheus.query(f'{{via="{name}",job="j"}}')
        assert stored.keys() == {key(metric, {**labels, "via": name}) for metric, labels, _, _ in found}, name
        raw = [each for each in found if not re.fullmatch("up|scrape_.+|accel_.+", each[0])]
        assert len(raw) == sum(sample_lines(pages[group["labels"]["page"]]) for group in sets[name]) > 0, name


async def test_prometheus_takes_the_printed_job_the_file_and_the_sd_route(federator, real_prometheus, stack, tmp_path):
    spec = FleetSpec(dcgm_versions=("4.8", "4.9"), interval=2)
    lab = await stack.enter_async_context(Lab(Fleet(spec), tmp_path, Endpoint("127.0.0.1", 0)))
    running = await federator(lab.config_path.read_text())
    printed = scrape_jobs(load_config(lab.config_path), Endpoint.parse(running.address))
    through = real_prometheus(printed.partition("  - job_name: federator-self")[0])
    direct = [
        real_prometheus(f"scrape_configs: [{{job_name: any, scrape_interval: 2s, {source}}}]")
        for source in (
            "file_sd_configs: [{files: [file_sd/all.json]}]",
            f"http_sd_configs: [{{url: 'http://{running.address}/sd'}}]",
        )
    ]
    page = await running.federate()
    up = {name: value for name, value in series(page, without=()).items() if name.startswith("up{")}
    assert list(up.values()) == ["1"] * 13
    await through.scraped(1)
    assert await through.query('up{job!="federator"}') == up
    assert len(await through.query('cnmon_mlu_temp{pod!=""}')) == len(labels_of(page, "cnmon_mlu_temp")) - 2
    for prometheus in direct:
        await prometheus.scraped(13)
        assert await prometheus.query("up") == up
