"""`federator jobs` and `federator events`, and their routes, on the whole service."""

import asyncio
import json
import sys
import time

import pytest
from click.testing import CliRunner

from federator.cli import main
from federator.core.jobs import recent
from federator.formats.times import parse_time
from federator.lab.slurm import Cluster, Job, Node
from federator.steps import finish
from tests.support.jobs import page
from tests.support.service import becomes, eventually, one_job, running

HOSTILE = 'a"b\n\x1b[2J<b>'


async def command(service, *words):
    runner = CliRunner(env={"FEDERATOR_URL": service.address})
    result = await asyncio.to_thread(runner.invoke, main, words, catch_exceptions=False)
    return result.exit_code, result.output


@pytest.fixture(autouse=True)
def keep_the_logging_of_the_tests(monkeypatch):
    monkeypatch.setattr("federator.cli.start_logging", lambda: None)


async def test_a_job_from_slurm_to_the_terminal_and_into_the_history(exporter, tmp_path, monkeypatch):
    state, start = tmp_path / "slurm.json", int(time.time())

    def slurm_says(**fields):
        job = Job(12, HOSTILE, start=start, devices={"gpu-01": [1]}, array=(10, 2), **fields)
        state.with_suffix(".new").write_text(Cluster([Node("gpu-01", gpus=4)], [job]).dumps())
        state.with_suffix(".new").replace(state)

    async def states():
        return [each["state"] for each in (await service.json("/api/v1/jobs?job=10"))["jobs"]]

    slurm_says()
    node = await exporter(page())
    prefix = json.dumps([sys.executable, "-m", "federator.lab.slurm", "--state", str(state)])
    config = one_job(node.address) + f"slurm: {{command_prefix: {prefix}, refresh_interval: 200ms}}\n"
    async with running(tmp_path, config) as service:
        await becomes(states, ["RUNNING"])
        assert await service.metric("federator_scheduler_up", scheduler="slurm") == 1
        node.page = page(XID={"a": 0, "b": 79})
        await service.scrape_again()
        state.unlink()
        await becomes(lambda: service.metric("federator_scheduler_up"), 0)
        assert (
            "Slurm cannot be read, and its jobs are" in (await command(service, "status", "--url", service.address))[1]
        )
        listing = (await command(service, "jobs"))[1]
        assert all(each in listing for each in ("10_2", "RUNNING (old)", r'a"b\n\x1b[2J<b>'))
        monkeypatch.setattr(recent, "KEPT_SECONDS", 2)
        slurm_says(state="FAILED", end=int(time.time()))
        await eventually(lambda: not finish(service.service.state.fleet.jobs.find(lambda _: True)))
    async with running(tmp_path, one_job(node.address)) as service:
        for name in ("10_2", "12", HOSTILE):
            status, text = await command(service, "jobs", name)
            assert (status, "\x1b" in text, "still open" in text) == (0, False, True)
            assert "\nHardware is to blame: 127.0.0.1 device 1 " in text
        assert "workload job 10_2; action reboot_host" in (await command(service, "events", "--job", "10"))[1]
        await service.change("/api/v1/clear", {"host": "127.0.0.1"})
        (job,) = json.loads((await command(service, "jobs", "10", "--json"))[1])["jobs"]
        assert (job["name"], job["findings"][0]["ending"]) == (HOSTILE, "repaired")
        assert (await service.json("/api/v1/jobs?since=0"))["jobs"] == []
        assert await command(service, "jobs", "1") == (
            1,
            "no job 1 has been seen on any device; 'federator jobs' lists those that have\n",
        )


async def test_a_reload_starts_and_stops_the_reading_of_slurm(federator, tmp_path):
    service = await federator("scrape_configs: []")
    for config, problems in (("slurm: {command_prefix: [no-such-program]}", 1), ("scrape_configs: []", 0)):
        (tmp_path / "federator.yml").write_text(config)
        await service.text("/-/reload", method="POST")
        await becomes(lambda: len(list(service.service.state.fleet.jobs.problems(0))), problems)
        assert ("federator_scheduler_up{" in await service.text("/metrics")) == bool(problems)


async def test_events_are_filtered_and_follow_a_card_between_hosts(federator, exporter):
    one, two = await exporter(page("abcx")), await exporter(page("defg"))
    groups = [{"targets": [each.address], "labels": {"host": name}} for name, each in (("n1", one), ("n2", two))]
    service = await federator(one_job(static_configs=json.dumps(groups)))
    one.page = page("abcx", XID={"x": 79})
    await service.scrape_again()
    one.page, two.page = page("abc"), page("defgx", XID={"x": 79})
    await service.scrape_again()

    async def found(query):
        return [(each["host"], each["event"]) for each in (await service.json(f"/api/v1/events?{query}"))["events"]]

    assert {("n1", "opened"), ("n2", "moved")} <= set(await found("serial=gpu-1X"))
    assert await found("card=GPU-1x&event=moved&since=1h") == [("n2", "moved")]
    assert await found("until=1h") == await found("serial=GPU-1a") == await found("job=7") == []
    status, text = await command(service, "events", "--serial", "GPU-1x", "--since", "2020-01-01")
    assert (status, text.index("XID 79") < text.index("moved here from n1")) == (0, True)
    for query in ("events?since=soon", "events?since=1h&until=2h", "jobs?since=1x", "jobs?job="):
        assert await service.status(f"/api/v1/{query}") == 400
    assert (await command(service, "events", "--until", "soon"))[0] == 2


@pytest.mark.parametrize(
    ("text", "time"),
    [("1h30m", 4600), (" 1970-01-02 ", 86400), ("1970-01-01t02:00z", 7200), ("1970-01-01 02:00+01:00", 3600)],
)
def test_a_time_is_a_duration_ago_or_iso_8601(text, time):
    assert parse_time(text, 10_000) == time


def test_check_warns_of_what_the_schedulers_lack(tmp_path):
    user = {"exec": {"apiVersion": "client.authentication.k8s.io/v1", "command": "no-such-plugin"}}
    user["exec"]["interactiveMode"] = "Never"
    kubeconfig = {
        "current-context": "x",
        "contexts": [{"name": "x", "context": {"cluster": "x", "user": "x"}}],
        "clusters": [{"name": "x", "cluster": {"server": "https://127.0.0.1:1"}}],
        "users": [{"name": "x", "user": user}],
    }
    (tmp_path / "kube").write_text(json.dumps(kubeconfig))
    for config, warning in (
        ("slurm: {command_prefix: [no-such-ssh]}", "no-such-ssh"),
        ("kubernetes: {kubeconfig_file: kube}", "no-such-plugin"),
        ("kubernetes: {api_server: 'https://127.0.0.1:1', bearer_token_file: no-such-token}", "no-such-token"),
    ):
        (tmp_path / "f.yml").write_text(config)
        result = CliRunner().invoke(main, ["check", str(tmp_path / "f.yml")])
        assert result.exit_code == 0
        assert f"warning: {config.partition(':')[0]}: " in result.stderr
        assert warning in result.stderr
