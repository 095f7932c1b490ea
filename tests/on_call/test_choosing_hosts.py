"""A command means exactly the hosts that were typed: each one that is repeated, and none in another cluster."""

import asyncio
import json

import click
import pytest
from click.testing import CliRunner

from federator import cli
from tests.support.service import eventually, one_job
from tests.support.site import gpus, with_job

START = ("maintenance", "start", "--for", "2h", "--reason", "fans")


def commands(group=cli.main, path=()):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        yield from commands(command, (*path, name)) if isinstance(command, click.Group) else [((*path, name), command)]


def test_no_command_drops_a_repeated_option(monkeypatch):
    monkeypatch.setattr(cli, "start_logging", lambda: None)
    single = [
        (path, each.opts[0])
        for path, command in commands()
        for each in command.params
        if isinstance(each, click.Option) and not (each.multiple or each.is_flag)
    ]
    assert len(single) > 100
    for path, option in single:
        result = CliRunner().invoke(cli.main, [*path, option, "1", f"{option}=2"])
        assert (result.exit_code, f"{option} is given 2 times" in result.stderr) == (2, True), (path, option)


def test_every_command_that_asks_a_federator_takes_a_cluster():
    options = {path: {each.opts[0] for each in command.params} for path, command in commands()}
    asking = {path for path, own in options.items() if "--token-file" in own and "--url" in own}
    assert (len(asking) >= 10, [path for path in asking if "--cluster" not in options[path]]) == (True, [])


async def test_each_host_that_is_given_is_changed_and_an_unknown_one_fails_the_command(on_call):
    service, both = await on_call(), ("--host", "gpu-01", "--host", "gpu-02")
    for command in (START, ("maintenance", "end"), ("forget", "--dry-run")):
        status, output, _ = await service.ask(*command, *both)
        assert (status, "gpu-01" in output, "gpu-02" in output) == (0, True, True)
    status, output, errors = await service.ask(*START, "--host", "tpu-9", "--host", "gpu-02")
    assert (status, output[:15], "tpu-9 is not known" in errors) == (1, "gpu-02: started", True)


@pytest.fixture
async def twins(exporter, federator, monkeypatch):
    """gpu-01 is in the cluster west, and also has no label, so that the external label puts it in east."""
    monkeypatch.setattr(cli, "start_logging", lambda: None)
    nodes = {card: await exporter(with_job(gpus(card, XID=0, UTIL=90), card * 3)) for card in "ew"}
    groups = [
        {"targets": [nodes["e"].address], "labels": {"host": "gpu-01"}},
        {"targets": [nodes["w"].address], "labels": {"host": "gpu-01", "cluster": "west"}},
    ]
    external = "global: {external_labels: {cluster: east}}\n"
    service = await federator(one_job(static_configs=json.dumps(groups)) + external)
    for card, node in nodes.items():
        node.page = with_job(gpus(card, XID=79, UTIL=90), card * 3)
    await service.scrape_again()

    async def ask(*arguments):
        arguments = [*arguments, "--url", service.address]
        result = await asyncio.to_thread(CliRunner().invoke, cli.main, arguments, catch_exceptions=False)
        return result.exit_code, result.stdout + result.stderr

    return ask


@pytest.mark.parametrize("command", [("clear",), ("forget",), START, ("maintenance", "end")], ids=lambda c: c[:2][-1])
async def test_a_name_in_two_clusters_is_refused(twins, command):
    status, said = await twins(*command, "--host", "gpu-01")
    assert (status, "is ambiguous" in said, "give --cluster '' or 'west'" in said) == (2, True, True)
    hosts = json.loads((await twins("status", "--json"))[1])["hosts"]
    assert [(each["findings"][0]["ended"], each["maintenance"]) for each in hosts] == [(None, None)] * 2


@pytest.mark.parametrize(("cluster", "other"), [("west", "east"), ("east", "west"), ("", "west")])
async def test_a_cluster_narrows_a_change_to_its_own_host(twins, cluster, other):
    async def gates():
        return [(await twins("gate", "gpu-01", "--cluster", each))[0] for each in (cluster, other)]

    chosen = ("--host", "gpu-01", "--cluster", cluster)
    assert ((await twins("clear", *chosen))[0], await gates()) == (0, [0, 1])
    assert ((await twins(*START, *chosen))[0], await gates()) == (0, [1, 1])
    assert (await twins("maintenance", "list", "--cluster", other))[1] == "No host is under maintenance.\n"
    assert (await twins("maintenance", "end", "--host", "gpu-01", "--cluster", other))[0] == 1
    assert (await twins("maintenance", "end", "--match", '{vendor="nvidia"}', "--cluster", cluster))[0] == 0
    assert ((await twins("forget", *chosen))[0], await gates()) == (0, [3, 1])


@pytest.mark.parametrize("command", [("status", "--json"), ("events",), ("report", "faults", "--json"), ("jobs",)])
async def test_a_cluster_narrows_what_is_read_and_a_misspelt_one_is_named(twins, command):
    async def shows_both():
        said = (await twins(*command))[1]
        return "www" in said and "eee" in said

    await eventually(shows_both)
    said = (await twins(*command, "--cluster", "east"))[1]
    assert ("eee" in said, "www" in said) == (True, False)
    status, said = await twins(*command, "--cluster", "wst")
    assert (status > 0, "no host is in the cluster 'wst'; did you mean 'west'?" in said) == (True, True)
