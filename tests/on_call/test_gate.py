"""`gate` and its route."""

import asyncio
import socket
import traceback

import aiohttp

from federator.web import connections
from tests.support.service import one_job
from tools.peers import free_address


async def route(service, **query):
    async with service.request("/api/v1/gate", params=query) as reply:
        return reply.status, await reply.text()


async def test_the_command_and_the_route_give_the_same_line(on_call):
    service = await on_call()
    service.nodes["gpu-02"].page = ""
    await service.scrape_again()
    for host, status, code, line in [
        ("GPU-03", 0, 200, "gpu-03.dc.example is fit: 1 of 1 devices are seen, with no hardware fault\n"),
        ("gpu-01", 1, 409, "gpu-01 is unfit: device_lost on device 1 UUID GPU-1], action reboot_host\n"),
        ("gpu-02", 3, 503, "cannot tell for gpu-02: "),
        ("gpu-1", 3, 503, "cannot tell for gpu-1: gpu-1 is not known; did you mean gpu-01?\n"),
        ("a\n\x1b", 3, 503, r"cannot tell for a\n\x1b: "),
    ]:
        exited, output, _ = await service.ask("gate", host)
        assert (exited, await route(service, host=host)) == (status, (code, output))
        assert (output.startswith(line), output.count("\n")) == (True, 1)


async def test_unknown_decides_only_what_cannot_be_told(on_call):
    service = await on_call()
    for host, choice, status, code in [("x", "pass", 0, 200), ("x", "fail", 1, 409), ("gpu-01", "pass", 1, 409)]:
        assert (await service.ask("gate", host, "--unknown", choice))[0] == status
        assert (await route(service, host=host, unknown=choice))[0] == code
    assert [(await route(service, **query))[0] for query in ({}, {"host": " "}, {"host": "x", "unknown": "y"})] == [
        400
    ] * 3
    assert (await service.ask("gate", ""))[0] == 2
    assert (await service.ask("gate", "gpu-02", "--cluster", "west"))[0] == 3


async def test_the_host_is_this_machine_by_default(on_call, monkeypatch):
    service = await on_call()
    monkeypatch.setattr(socket, "gethostname", lambda: "gpu-01.dc.example")
    assert (await service.ask("gate"))[1].startswith("gpu-01 is unfit")


async def test_a_server_that_is_away_or_is_no_federator_cannot_tell_and_the_next_is_asked(on_call, exporter):
    service, others = await on_call(), f"{free_address()} {(await exporter('all is well')).address}"
    status, output, _ = await service.ask("gate", "gpu-01", FEDERATOR_URL=others)
    assert (status, "cannot reach" in output, "does not answer as federator" in output) == (3, True, True)
    assert (await service.ask("gate", "gpu-01", FEDERATOR_URL=f"{others} {service.address}"))[0] == 1


async def test_a_federator_that_is_starting_cannot_tell(exporter, federator):
    slow = await exporter(lambda _: asyncio.sleep(60))
    service = await federator(one_job(slow.address), ready=False)
    assert await route(service, host="n1") == (503, "cannot tell for n1: federator is starting\n")


async def test_a_burst_from_one_address_waits_its_turn_and_never_goes_through_the_fleet(on_call, monkeypatch):
    monkeypatch.setattr(connections, "MAX_CONNECTIONS_AT_ONE_ADDRESS", 8)
    monkeypatch.setattr(connections, "WAIT_SECONDS", 30)
    service = await on_call()
    fleet, callers = service.service.state.fleet, set()
    served = fleet.served

    def watched():
        callers.update(each.name for each in traceback.extract_stack())
        return served()

    monkeypatch.setattr(fleet, "served", watched)
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as service.session:
        replies = await asyncio.gather(*(route(service, host="gpu-02") for _ in range(100)))
    assert {status for status, _ in replies} == {200}
    assert "gate" not in callers
