"""Two replicas behind a real proxy, read by a real Prometheus."""

import asyncio
from contextlib import ExitStack

from federator.lab.fleet import Fleet, FleetSpec
from federator.lab.server import Lab
from federator.lab.telegraf import push
from federator.system.listening import Endpoint
from tests.support.commands import FEDERATOR, run
from tests.support.service import eventually
from tests.support.shared import ROOT
from tools import peers

DEVICES = 4 + 8 + 8


async def test_one_is_killed_and_restarted_with_no_gap_and_no_doubled_device(peer, real_prometheus, stack, tmp_path):
    fleet = Fleet(
        FleetSpec(vipu=1, dcgm=1, mlu=0, gaudi=1, all_counters=False, push_speed=15, job_seconds=0, interval=2)
    )
    lab = await stack.enter_async_context(Lab(fleet, tmp_path, Endpoint("127.0.0.1", 0)))
    lab.config_path.write_text(lab.config_path.read_text().replace("job_name: telegraf", "ttl: 12s"))
    front, *replicas = (peers.free_address() for _ in range(3))
    for address in replicas:  # Telegraf writes to both
        stack.callback(asyncio.create_task(push(fleet.pushers[0], f"http://{address}", lab.now, 15)).cancel)
    text = (ROOT / "examples/replicas-nginx.conf").read_text()
    for port, address in zip((9470, 9471, 9472), (front, *replicas), strict=True):
        text = text.replace(f"127.0.0.1:{port}", address)
    scratch = "".join(f"{kind}_temp_path {tmp_path};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (tmp_path / "nginx.conf").write_text(text.replace("http {", "http {" + scratch))
    processes = stack.enter_context(ExitStack())

    async def start(number):
        command = [
            *FEDERATOR,
            "run",
            "--config",
            lab.config_path,
            "--listen",
            replicas[number],
            "--data-dir",
            tmp_path / f"d{number}",
        ]
        process = peers.running(
            command, tmp_path / "replicas.log", ready=f"http://{replicas[number]}/-/ready?warm=true"
        )
        return await asyncio.to_thread(processes.enter_context, process)

    first, _ = await asyncio.gather(start(0), start(1))
    settings = f"daemon off; master_process off; pid {tmp_path}/nginx.pid;"
    nginx = [peer("nginx"), "-e", "stderr", "-c", tmp_path / "nginx.conf", "-g", settings]
    processes.enter_context(peers.running(nginx, tmp_path / "nginx.log", ready=f"http://{front}/-/ready"))
    prometheus = await asyncio.to_thread(
        real_prometheus,
        f"""
        scrape_configs:
          - {{job_name: f, scrape_interval: 2s, honor_labels: true, metrics_path: /federate, params: {{warm: ['true']}},
             static_configs: [{{targets: ['{front}']}}]}}
        """,
    )

    async def number(query):
        return float(next(iter((await prometheus.query(query)).values()), 0))

    async def two_more_scrapes():
        scrapes = 'count_over_time(up{job="f"}[10m])'
        before = await number(scrapes)

        async def done():
            return await number(scrapes) >= before + 2

        await eventually(done, 60)

    await two_more_scrapes()
    first.kill()  # just after a scrape: no proxy can mend a reply that is half sent
    await two_more_scrapes()
    await start(0)
    await two_more_scrapes()
    assert await number('min_over_time(up{job="f"}[10m])') == 1
    for name in ("accel_device_info", "accel_device_state"):
        assert await number(f"count(count_over_time({name}[10m]))") == DEVICES
        assert await number(f'min(count_over_time({name}[10m])) - scalar(count_over_time(up{{job="f"}}[10m]))') == 0
    # The proxy connects from loopback, and here as root. Neither makes its clients admins.
    for change in (["forget"], ["clear"], ["maintenance", "start", "--for=1h", "--reason=r"], ["maintenance", "end"]):
        status, _, errors = await asyncio.to_thread(run, *change, "--host", "gpu-01", "--url", front)
        assert (status, "403: This needs the role admin" in errors) == (2, True)
    urls = [f"--url={address}" for address in replicas]
    status, output, _ = await asyncio.to_thread(run, "forget", "--host", "gpu-01", *urls)
    assert (status, output.count("forgot gpu-01")) == (0, 2)
