"""The guides' own configs and queries, with only addresses and paths changed."""

import asyncio
import re
from textwrap import dedent

import pytest

from federator.cli.printed_jobs import scrape_jobs
from federator.config.load import load_config
from federator.lab.dcgm import DcgmNode
from federator.system.listening import Endpoint
from tests.support.exposition import labels_of
from tests.support.service import becomes, one_job
from tests.support.shared import corpus_page, guide
from tools.peers import free_address


def readdressed(text, replacements):
    for old, new in replacements.items():
        assert old in text
        text = text.replace(old, new)
    assert set(re.findall(r"([\w.-]+):[0-9]{4}", text)) <= {"127.0.0.1"}
    return text


async def test_the_vipu_guides_config_and_targets_file(exporter, federator, tmp_path):
    agents = [await exporter(corpus_page("graphcore-agent-2112.prom")) for _ in range(2)]
    controller, other = await exporter(corpus_page("graphcore-controller-2113.prom")), await exporter("a 1\n")
    targets = guide("vipu.txt", '[\n  {\n    "targets"', "Note that after you save")
    (tmp_path / "vipu-agent-exporter-targets.json").write_text(
        readdressed(targets, {"10.1.2.9:2112": agents[0].address, "10.1.2.10:2112": agents[1].address})
    )
    places = {
        "/prometheus-config": str(tmp_path),
        "vipu-server:2113": controller.address,
        "localhost:2113": other.address,
    }
    running = await federator(readdressed(guide("vipu.txt", "---\nglobal:", "Download: prometheus.yml"), places))
    assert [each["health"] for each in await running.targets()] == ["up"] * 4
    page = await running.federate()
    assert {(each["agent_id"], each["instance"], each["host"]) for each in labels_of(page, "ipu_attached")} == {
        ("ag09", agents[0].address, "127.0.0.1"),
        ("ag10", agents[1].address, "127.0.0.1"),
    }
    assert {each["agent_id"] for each in labels_of(page, "grpc_agent_latency_hist_count")} == {"ag09"}


@pytest.fixture
def both_ways(federator, real_prometheus, tmp_path):
    """One Prometheus that scrapes the config's targets itself, and one that reads them through federator."""

    async def start(config, targets):
        running = await federator(config)
        printed = scrape_jobs(load_config(tmp_path / "federator.yml"), Endpoint.parse(running.address))
        direct, through = real_prometheus(config), real_prometheus(printed.partition("  - job_name: federator-self")[0])
        await asyncio.gather(direct.scraped(targets), through.scraped(1))
        return direct, through

    return start


async def answers(prometheus, query):
    """Less the label that federator adds, and the last digits that the order of a sum may change."""
    found = await prometheus.query(query)
    return {re.sub(r"host=[^,]*,", "", key): f"{float(value):.9g}" for key, value in found.items()}


async def test_the_mlu_guides_config_and_queries(exporter, both_ways):
    node, other = await exporter(corpus_page("cambricon-openi-pod-exporter.prom")), await exporter("a 1\n")
    config = dedent(guide("mlu.txt", "    global:", "```"))
    direct, through = await both_ways(
        readdressed(config, {"localhost:9410": node.address, "localhost:9090": other.address}), 2
    )
    assert {request.path for request in node.requests} == {"/mlu/metrics"}
    queries = re.findall(r"```promql\n(.+)\n```", guide("mlu.txt", "## grafana", "## deploy"))
    assert len(queries) == 6
    for query in queries:
        assert await answers(through, query) == await answers(direct, query) != {}, query


async def test_the_alerting_guides_queries(exporter, both_ways):
    def troubled(page):
        page = re.sub(r'(GPU_TEMP\{gpu="1".*\}) \S+', r"\1 91", page)
        return re.sub(r'(SM_ACTIVE\{gpu="2".*\}) \S+', r"\1 0.1", page)

    page = troubled(DcgmNode("gpu-01", "4.8", 8, 0, 0).page(15)) + 'DCGM_FI_DEV_XID_ERRORS{gpu="3"} 0\n'
    nodes = [
        await exporter(each)
        for each in (page, corpus_page("dcgm-4.x-l4.prom"), corpus_page("dcgm-4.x-h100x8-k8s.prom"))
    ]
    addresses = [*(node.address for node in nodes), free_address()]
    direct, through = await both_ways(
        one_job(*addresses, interval="1s").replace("job_name: j", "job_name: dcgm-exporter"), 4
    )
    alerts = re.findall(r"expr: (.+(?:\nand .+)?)", guide("gpu-alerting.txt", "groups:", "4. Key PromQL"))
    graphs = guide("gpu-alerting.txt", "# Real work", "# Fleet GPU allocation").splitlines()[1::2]
    assert (len(alerts), len(graphs)) == (5, 4)
    for query in [*graphs, *(each for each in alerts if "increase" not in each), "count(DCGM_FI_DEV_GPU_UTIL)"]:
        assert await answers(through, query) == await answers(direct, query) != {}, query

    # What `increase` extrapolates depends on when each Prometheus scraped, so compare which series fire.
    rising = [each for each in alerts if "increase" in each]
    assert [await prometheus.query(query) for query in rising for prometheus in (direct, through)] == [{}] * 4
    nodes[0].page = re.sub(r'((?:XID_ERRORS|ECC_DBE_VOL_TOTAL)\{gpu="3".*\}) 0', r"\1 79", page)
    for query in rising:

        async def firing(query=query):
            ours, theirs = await answers(through, query), await answers(direct, query)
            return len(ours), ours.keys() == theirs.keys()

        await becomes(firing, (1, True))
