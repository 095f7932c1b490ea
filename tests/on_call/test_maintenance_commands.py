"""`maintenance` and its routes."""

import json
from itertools import chain

import pytest

from tests.support.commands import ME
from tests.support.service import one_job
from tests.support.site import gpus
from tools.peers import free_address

START = ("maintenance", "start", "--for", "2h", "--reason", "new \x1b[2Jfans")


async def test_it_is_started_listed_shown_gated_and_ended(on_call):
    service = await on_call()
    status, output, _ = await service.ask(*START, "--match", '{rack="r7",site="east"}', SUDO_USER="ana")
    assert (status, [line[:34] for line in output.splitlines()]) == (
        0,
        ["gpu-01: started maintenance until ", "gpu-02: started maintenance until "],
    )
    listed = json.loads((await service.ask("maintenance", "list", "--json"))[1])["maintenance"]
    assert [(each["host"], each["claimed_author"]) for each in listed] == [("gpu-01", "ana"), ("gpu-02", "ana")]
    for command in (["maintenance", "list"], ["status"]):
        assert (await service.ask(*command))[1].count(rf"UTC, by {ME} (for 'ana', unverified): new \x1b[2Jfans") == 2
    assert (await service.ask("gate", "gpu-02"))[:2] == (
        1,
        "gpu-02 is unfit: it is under maintenance: new \\x1b[2Jfans\n",
    )
    status, output, _ = await service.ask("maintenance", "end", "--host", "GPU-01")
    assert (status, output.splitlines()[1]) == (0, "  still open: critical device_lost on gpu-01 device 1")
    assert (await service.ask("maintenance", "end", "--host", "gpu-01"))[::2] == (
        1,
        "nothing to end: gpu-01 is not under maintenance\n",
    )
    await service.ask("forget", "--host", "gpu-02")
    assert (await service.ask("maintenance", "end", "--host", "gpu-02"))[0] == 0
    assert (await service.ask("maintenance", "list"))[1] == "No host is under maintenance.\n"


async def test_bad_input_is_an_error_and_starts_nothing(on_call):
    service = await on_call()
    for arguments, status, message in [
        (["--host", "gpu-2"], 1, "did you mean gpu-02?"),
        (["--match", '{rack="r77"}'], 1, "did you mean rack='r7'?"),
        (["--match", '{rak="r7"}'], 1, "did you mean 'rack'?"),
        (["--match", '{rak!="r7"}'], 2, "no host has the label 'rak'"),
        (["--match", "{rack="], 2, "400"),
        (["--host", ""], 2, "it is empty"),
        ([], 2, "give --host or --match"),
        (["--host", "gpu-01", "--for", "0s"], 2, "not above zero"),
        (["--host", "gpu-01", "--for", "-1h"], 2, "not above zero"),
        (["--host", "gpu-01", "--reason", " "], 2, "it is empty"),
        (["--host", "gpu-01", "--reason", "\udcff"], 2, "400"),
    ]:
        options = dict(zip(START[2::2], START[3::2], strict=True)) | dict(
            zip(arguments[::2], arguments[1::2], strict=True)
        )
        exited, _, errors = await service.ask(*START[:2], *chain.from_iterable(options.items()))
        assert (exited, message in errors) == (status, True), errors
    body = {"host": "gpu-01", "for": "0", "reason": "r"}
    async with service.as_admin("/api/v1/maintenance/start", json=body) as reply:
        assert reply.status == 400
    assert await service.json("/api/v1/maintenance") == {"maintenance": []}


@pytest.mark.parametrize("path", ["maintenance/start", "maintenance/end", "clear", "forget"])
async def test_a_route_that_changes_something_takes_only_json_and_no_browser(on_call, path):
    service, path = await on_call(), f"/api/v1/{path}"
    assert await service.status(path) == 405
    for status, request in [
        (415, {"data": '{"host": "gpu-01"}'}),
        (403, {"json": {"host": "gpu-01"}, "headers": {"Origin": "null"}}),
        (400, {"json": {"host": "gpu-01", "hots": 1}}),
    ]:
        async with service.as_admin(path, **request) as reply:
            assert reply.status == status


async def test_each_of_several_federators_is_told_even_if_one_is_away(on_call):
    pair = [await on_call(), await on_call()]
    urls = [word for each in (free_address(), *(each.address for each in pair)) for word in ("--url", each)]
    status, output, errors = await pair[0].ask(*START, "--host", "gpu-03", *urls)
    assert (status, output.count("gpu-03.dc.example: started"), "cannot reach" in errors) == (2, 2, True)
    assert (await pair[0].ask("maintenance", "list", *urls[2:]))[1].count("gpu-03") == 2
    assert (await pair[0].ask("clear", "--host", "GPU-01", *urls[2:]))[1].count("cleared critical device_lost") == 2


async def test_one_shard_that_has_the_host_is_enough(on_call, federator):
    owner, other = await on_call(), await federator("influx:")
    urls = ["--url", owner.address, "--url", other.address]
    for code in (0, 79):
        owner.nodes["gpu-02"].page = gpus("x", "y", XID={"x": code})
        await owner.scrape_again()
    for command in (["clear"], START, ["maintenance", "end"], ["forget"]):
        status, output, errors = await owner.ask(*command, "--host", "gpu-02", *urls)
        assert (status, owner.address in output, f"{other.address}: nothing" in errors) == (0, True, True), command
        assert (await owner.ask(*command, "--host", "nobody", *urls))[0] == 1


async def test_a_host_is_cleared_by_its_cluster_where_a_site_has_one_of_the_same_name(on_call, exporter, federator):
    site, node = await on_call(), await exporter(gpus("own", XID=0))
    own = {"targets": [node.address], "labels": {"host": "gpu-01", "cluster": "centre"}}
    relaying = one_job(site.address, honor_labels="true", metrics_path="/federate", profile="federator")
    centre = await federator(relaying + f"  - {{job_name: own, static_configs: [{json.dumps(own)}]}}")
    node.page = gpus("own", XID=79)
    await centre.scrape_again()
    assert "is ambiguous" in (await site.ask("clear", "--host", "gpu-01", "--url", centre.address))[2]
    status, output, _ = await site.ask("clear", "--host", "gpu-01", "--cluster", "centre", "--url", centre.address)
    assert (status, output) == (0, "cleared critical error_code on gpu-01 device 0 code 79\n")
    status, _, errors = await site.ask("clear", "--host", "gpu-02", "--url", centre.address)
    assert (status, f"is judged by the federator at {site.address}" in errors) == (2, True)
