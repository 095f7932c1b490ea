"""A fault from its page to the pager: federator, Prometheus and Alertmanager, on the files that users are given.

Alertmanager's PagerDuty and Slack receivers are pointed at servers of the test's own.
"""

import asyncio
import json
from contextlib import ExitStack

from aiohttp import web
from ruamel.yaml import YAML

from tests.support import commands
from tests.support.exporters import serving
from tests.support.service import eventually
from tools import peers
from tools.lab import programs

PATIENCE = 90
FEDERATOR = """
global: {scrape_interval: 1s}
scrape_configs: [{job_name: gpus, file_sd_configs: [{files: [targets.json], refresh_interval: 1s}]}]
fleet: {lost_after: 1s}
"""


def card(index, **fields):
    job = "4711" if index else "<!channel>"
    labels = f'gpu="{index}",UUID="GPU-1{index}",pci_bus_id="0000:1{index}:00.0",hpc_job="{job}",Hostname="n1"'
    return "".join(f"DCGM_FI_DEV_{name}{{{labels}}} {value}\n" for name, value in fields.items())


def receiving(messages):
    async def handle(request):
        messages.append(await request.json())
        return web.Response(text="ok")

    return handle


def start_alertmanager(directory, pagerduty, slack):
    config = YAML(typ="safe").load(directory / "out/alertmanager/alertmanager.yml")
    config["route"] |= {"group_wait": "0s", "group_interval": "1s"}
    _, critical, warning = config["receivers"]
    critical["pagerduty_configs"][0] |= {"url": f"http://{pagerduty}/", "routing_key_file": "key"}
    warning["slack_configs"][0] |= {"api_url_file": "slack"}
    for name, text in {"alertmanager.yml": json.dumps(config), "key": "none", "slack": f"http://{slack}/"}.items():
        (directory / name).write_text(text)
    address = peers.free_address()
    flags = ["--config.file=alertmanager.yml", "--storage.path=am", "--cluster.listen-address="]
    command = [*programs.alertmanager(directory), *flags, f"--web.listen-address={address}"]
    return address, peers.running(command, directory / "am.log", directory, f"http://{address}/-/ready")


async def test_xid_79_is_one_page_through_restarts_until_the_host_is_rebooted(
    peer, exporter, real_prometheus, tmp_path
):
    peer("prometheus-alertmanager")
    pages, messages, address = [], [], peers.free_address()
    pagerduty, slack = await exporter(receiving(pages)), await exporter(receiving(messages))
    node, healthy = await exporter("node_boot_time_seconds 1700000000\n"), card(0, GPU_TEMP=50) + card(1, GPU_TEMP=50)
    (tmp_path / "f.yml").write_text(FEDERATOR)
    assert commands.run("monitoring", "--out=out", cwd=tmp_path)[0] == 0

    def discover(dcgm, pod):
        groups = [{"targets": [dcgm.address], "labels": {"host": "n1", "revision": pod}}]
        (tmp_path / "targets.json").write_text(
            json.dumps([*groups, {"targets": [node.address], "labels": {"host": "n1"}}])
        )

    def federator():
        return commands.started(tmp_path, "run", "--config=f.yml", f"--listen={address}", "--data-dir=data")

    async def evaluated(expression):
        """Wait until it has a result, and the rules have then run twice."""
        await eventually(lambda: prometheus.query(expression), PATIENCE)
        (now,) = (await prometheus.query("vector(time())")).values()
        await eventually(lambda: prometheus.query(f"timestamp(tick) > {float(now) + 2}"), PATIENCE)

    alertmanager, process = start_alertmanager(tmp_path, pagerduty.address, slack.address)
    rules = YAML(typ="safe").load(tmp_path / "out/prometheus/rules.yml")
    rules["groups"][0]["rules"].append({"record": "tick", "expr": "vector(1)"})
    (tmp_path / "rules.yml").write_text(json.dumps(rules))
    with process, ExitStack() as running:
        prometheus = real_prometheus(f"""
            global: {{scrape_interval: 1s, evaluation_interval: 1s}}
            rule_files: [rules.yml]
            alerting: {{alertmanagers: [{{static_configs: [{{targets: ['{alertmanager}']}}]}}]}}
            scrape_configs:
              - job_name: federator
                honor_labels: true
                metrics_path: /federate
                static_configs: [{{targets: ['{address}']}}]
            """)
        async with serving(healthy) as dcgm:
            discover(dcgm, "first")
            running.enter_context(federator())
            await evaluated('count(accel_device_state{state="ok"}) == 2')
            dcgm.page = card(0, GPU_TEMP=50) + card(1, XID_ERRORS=79)
            (page,) = await eventually(lambda: pages, PATIENCE)
            assert page["payload"]["summary"] == (
                "n1 device 1 (GPU-11) reported XID 79: the GPU has fallen off the bus. It hit job 4711. "
                "Action: reboot_host."
            )
            await evaluated('accel_finding_info{finding="device_lost"}')
        # The exporter comes back at another address, and has forgotten the code and the card.
        dcgm = await exporter(card(0, GPU_TEMP=50))
        discover(dcgm, "second")
        await evaluated(f'up{{instance="{dcgm.address}"}} == 1')
        await asyncio.to_thread(running.close)
        await evaluated('up{job="federator"} == 0')
        running.enter_context(federator())
        await evaluated('up{job="federator"} == 1')
        assert pages == [page]

        node.page, dcgm.page = "node_boot_time_seconds 1700009000\n", healthy
        await eventually(lambda: len(pages) > 1, PATIENCE)
        dcgm.page = card(0, GPU_TEMP=50, XID_ERRORS=31) + card(1, GPU_TEMP=50)
        (message, *_) = await eventually(lambda: messages, PATIENCE)
    assert [(each["event_action"], each["dedup_key"]) for each in pages] == [
        ("trigger", page["dedup_key"]),
        ("resolve", page["dedup_key"]),
    ]
    assert "job &lt;!channel&gt;" in message["attachments"][0]["text"]
    assert "<!channel>" not in json.dumps(message)
