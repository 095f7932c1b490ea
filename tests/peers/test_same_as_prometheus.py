"""federator and a real Prometheus, side by side on the same targets and rules."""

import json

from aiohttp import web

from federator import PageError, parse
from tests.support.exposition import series
from tests.support.prometheus import assert_promtool_parses
from tests.support.service import becomes
from tests.support.shared import SHARED, shared
from tools import peers

OPENMETRICS = "application/openmetrics-text; version=1.0.0"
ODD_PAGE = """\
# TYPE odd gauge
odd{job="mine",exported_job="theirs",instance=""} 1e3
odd{path="C:\\\\temp\\n\\"x\\" \\q é} 5", empty=""} NaN
odd{raw="two
lines"} -Inf 1700000000000
twice 1
twice 2
big 18446744073709551615
spaced { a = "1" b = "2" , } .5
"""
OPENMETRICS_PAGE = """\
# TYPE jobs counter
jobs_total{q="a"} 3 1.5 # {trace="1"} 1
jobs_created{q="a"} 1700000000
# TYPE wait histogram
wait_bucket{le="1"} 1
wait_bucket{le="+Inf"} 2
wait_count 2
wait_sum 3
# EOF
"""
JOBS = {
    "plain": "",
    "honoured": "honor_labels: true",
    "ruled": """relabel_configs:
      - {source_labels: [__metrics_path__], regex: '/(?P<v>[a-z]+).*', target_label: vendor, replacement: '${v}s'}
      - {source_labels: [page], action: hashmod, modulus: 7, target_label: shard}
      - {source_labels: [shard], regex: '3', action: drop}
      - {source_labels: [vendor], action: uppercase, target_label: VENDOR}
      - {source_labels: [job], action: keepequal, target_label: job}
      - {action: labelmap, regex: '__(scheme)__'}
    metric_relabel_configs:
      - {source_labels: [__name__], regex: '.*(CLOCK|mlulink).*', action: drop}
      - {source_labels: [Hostname, gpu], separator: /, regex: '(.+)/(.+)', target_label: card, replacement: $2@$1}
      - {source_labels: [modelName], action: lowercase, target_label: modelName}
      - {action: labeldrop, regex: 'DCGM_FI_.*|mcu'}""",
    "renamed": """metric_relabel_configs:
      - {source_labels: [__name__], regex: 'DCGM_FI_(.*)|(.*)', target_label: __name__, replacement: x_$1$2}
      - {source_labels: [gpu], action: dropequal, target_label: shard}
      - {source_labels: [__name__, gpu], regex: '.*(TEMP|USAGE|USED).*;[0-3]', action: keep}
      - {action: labelkeep, regex: '__name__|job|instance|page|gpu|GPU_I_ID'}""",
}
# scrape_series_added depends on how many scrapes each has made so far.
COMPARED = '{__name__=~".+",__name__!~"scrape_duration_seconds|scrape_series_added|accel_target_down"}'


def numbers(found):
    return {key: repr(float(value)) for key, value in found.items()}


def serves(pages):
    async def handler(request):
        body = pages[request.path[1:]]
        return web.Response(
            body=body, headers={"Content-Type": OPENMETRICS if "open" in request.path[:5] else "text/plain"}
        )

    return handler


def groups(address, pages):
    return json.dumps(
        [{"targets": [address], "labels": {"page": name, "__metrics_path__": "/" + name}} for name in pages]
    )


async def test_series_and_values_are_equal(exporter, federator, real_prometheus, peer):
    refused = ("guage", "text-values")  # Prometheus fails these pages whole
    pages = {
        path.name: path.read_bytes()
        for path in SHARED.glob("corpus/exporters/*.prom")
        if not any(each in path.name for each in refused)
    }
    pages |= {"odd": ODD_PAGE.encode(), "openmetrics": OPENMETRICS_PAGE.encode(), "empty": b"", "prose": b"Go away.\n"}
    node = await exporter(serves(pages))
    config = "global: {scrape_interval: 2s}\nscrape_configs:\n" + "".join(
        f"  - job_name: {name}\n    honor_timestamps: false\n"
        f"    static_configs: {groups(node.address, pages)}\n    {keys}\n"
        for name, keys in JOBS.items()
    )
    prometheus = real_prometheus(config)
    running = await federator(config.replace("    honor_timestamps", "    profile: none\n    honor_timestamps"))

    def summary(targets):
        return sorted((sorted(each["labels"].items()), each["scrapeUrl"], each["health"]) for each in targets)

    async def differences():
        """On a busy machine a scrape of either may time out, and the next one mends that."""
        ours = await running.targets()
        theirs = await prometheus.scraped(len(ours))
        served, stored = series(await running.federate(COMPARED), without=()), await prometheus.query(COMPARED)
        return {
            "targets": [pair for pair in zip(summary(ours), summary(theirs), strict=True) if pair[0] != pair[1]],
            "missing keys": theirs[0].keys() - ours[0].keys(),
            "too many down": sum(each["health"] == "down" for each in ours) > len(JOBS),
            "series": sorted(numbers(served).items() ^ numbers(stored).items())[:20],
        }

    await becomes(differences, {"targets": [], "missing keys": set(), "too many down": False, "series": []})
    page = await running.federate(COMPARED)
    assert_promtool_parses(peer("promtool"), page)


async def test_a_real_go_exporter_gives_both_the_same_series(federator, real_prometheus, peer, tmp_path):
    address = peers.free_address()
    collectors = ["--collector.disable-defaults", "--collector.meminfo", "--collector.uname", "--collector.loadavg"]
    command = [peer("prometheus-node-exporter"), f"--web.listen-address={address}", *collectors]
    config = f"scrape_configs: [{{job_name: node, scrape_interval: 1s, static_configs: [{{targets: ['{address}']}}]}}]"
    with peers.running(command, tmp_path / "node.log", ready=f"http://{address}/metrics"):
        prometheus = real_prometheus(config)
        running = await federator(config.replace("job_name", "profile: none, strict: true, job_name"))
        await prometheus.scraped(1)
        ours = await running.series(COMPARED, without=())
        assert len(ours) > 50
        assert ours.keys() == (await prometheus.query(COMPARED)).keys()
        assert "# TYPE go_gc_duration_seconds summary" in await running.federate()


async def test_strict_mode_refuses_every_openmetrics_case_that_prometheus_refuses(exporter, real_prometheus):
    cases = {
        f"open-{case.name}": (case / "metrics").read_bytes() for case in shared("corpus/openmetrics/parsers").iterdir()
    }
    node = await exporter(serves(cases))
    prometheus = real_prometheus(
        f"scrape_configs: [{{job_name: j, scrape_interval: 2s, static_configs: {groups(node.address, cases)}}}]"
    )
    refused = {each["labels"]["page"] for each in await prometheus.scraped(len(cases)) if each["health"] == "down"}
    assert len(refused) >= 96

    def accepted(name):
        try:
            return parse(cases[name], openmetrics=True, strict=True)
        except PageError:
            return None

    assert sorted(filter(accepted, refused)) == ["open-bad_no_eof"]  # an empty body is a page with no samples
