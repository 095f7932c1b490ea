"""The jobs that `federator run` prints, in a real Prometheus."""

import asyncio

import pytest

from federator.cli.printed_jobs import scrape_jobs
from federator.config.jobs import Config
from federator.config.web import load_web_config
from federator.system.listening import Endpoint
from tests.support.service import one_job
from tests.support.site import gpus
from tools.peers import free_address

USER = "$2b$04$" + "a" * 21 + "e" + "a" * 31


async def test_beside_the_sites_own_scrapes_each_card_counts_once(exporter, federator, real_prometheus):
    own = one_job((await exporter(gpus("a", "b"))).address, free_address(), interval="1s")
    running = await federator(own)
    printed = scrape_jobs(running.service.state.config, Endpoint.parse(running.address))
    jobs = printed.partition("scrape_configs:\n")[2].replace("# params:", "params:")
    prometheus = await asyncio.to_thread(real_prometheus, "global: {scrape_interval: 1s}\n" + own + jobs)
    await prometheus.scraped(4)
    names = ("DCGM_FI_DEV_GPU_TEMP", "accel_device_info", "federator_build_info", "accel_target_down")
    assert [(await prometheus.query(f"sum({name} ^ 0)"))["{}"] for name in names] == ["2", "2", "1", "1"]


@pytest.mark.parametrize(
    ("text", "key"),
    [
        (
            f"basic_auth_users: {{ada: {USER}, prom: {USER}}}\nroles: {{admin: [ada]}}",
            'basic_auth: {username: "prom"',
        ),
        (
            "bearer_tokens: [a, {name: nodes, token: b}, {name: p, token: c}]\nroles: {gate: [nodes], read: [p]}",
            "# the token named p\n",
        ),
        ("bearer_tokens: [{name: nodes, token: b}]\nroles: {gate: [nodes]}", "# add a token with the role read"),
    ],
    ids=["user", "token", "none"],
)
def test_both_jobs_get_a_credential_that_reads_and_is_no_admins(tmp_path, text, key):
    (tmp_path / "web.yml").write_text(text)
    assert scrape_jobs(Config(()), Endpoint("127.0.0.1", 1), load_web_config(tmp_path / "web.yml")).count(key) == 2
