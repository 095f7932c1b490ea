"""With no set-up, root and federator's own user may change things on its machine, and no other user may."""

import asyncio
import json
import socket
import subprocess
import sys

import pytest

from federator.config.web import load_web_config
from federator.system import local_socket
from federator.system.listening import Endpoint
from federator.web import local
from tests.support.commands import run, started
from tests.support.service import becomes, eventually
from tests.support.site import gpus
from tools import peers

OWNER, STRANGER = 59470, 59471
START = ("maintenance", "start", "--for", "10y", "--reason", "quiet")


async def test_a_second_user_changes_nothing_and_the_owner_and_root_are_known_by_name(as_user, exporter, tmp_path):
    node, address = await exporter(gpus("a")), peers.free_address()
    tmp_path.chmod(0o777)

    async def ask(user, *arguments):
        prefix = as_user(user) if user else ()
        return await asyncio.to_thread(run, *arguments, "--url", address, prefix=prefix)

    with started(tmp_path, "run", node.address, "--listen", address, prefix=as_user(OWNER)) as (_, log):
        await eventually(lambda: "ready:" in log.read_text())
        for change in (START, ["maintenance", "end"], ["clear"], ["forget"]):
            status, _, errors = await ask(STRANGER, *change, "--host", "127.0.0.1", "--author", "root")
            assert (status, "403: This needs the role admin" in errors) == (2, True)
        # The command does not try the socket for such a user, so this goes there directly.
        name = local_socket.name_of(*Endpoint.parse(address))
        direct = (
            f"import http.client as h, socket; c = h.HTTPConnection('x'); c.sock = socket.socket(socket.AF_UNIX); "
            f"c.sock.connect('\\0{name}'); c.request('GET', '/metrics'); print(c.getresponse().status)"
        )
        for user, answer in ((OWNER, b"200\n"), (STRANGER, b"")):
            command = [*as_user(user), sys.executable, "-c", direct]
            assert subprocess.run(command, capture_output=True, check=False).stdout == answer
        assert (await ask(OWNER, *START, "--host", "127.0.0.1"))[0] == 0
        assert (await ask(0, "maintenance", "end", "--host", "127.0.0.1"))[0] == 0
        events = json.loads((await ask(STRANGER, "events", "--json"))[1])["events"]
    assert [(each["event"], each["author"]) for each in events if "author" in each] == [
        ("maintenance_ended", "root"),
        ("maintenance_started", f"uid {OWNER}"),
    ]


async def test_they_need_no_credential_but_one_that_they_give_is_what_counts(on_call, tmp_path):
    (tmp_path / "web.yml").write_text("bearer_tokens: [{name: nodes, token: t}]\nroles: {gate: [nodes]}")
    service = await on_call(web=load_web_config(tmp_path / "web.yml"))
    assert (await service.ask("status", "--host", "gpu-02"))[0] == 0
    status, _, errors = await service.ask(*START, "--host", "gpu-02", FEDERATOR_TOKEN="t")
    assert (status, "nodes has only gate" in errors, "with no credential" in errors) == (2, True, True)
    assert (await service.ask(*START, "--host", "gpu-02"))[0] == 0


@pytest.mark.parametrize(
    ("bound", "asked", "found"),
    [("127.0.0.1", "localhost", True), ("127.0.0.2", "127.0.0.2", True), ("127.0.0.2", "127.0.0.1", False)],
)
def test_the_socket_is_found_only_by_an_address_that_reaches_its_port(bound, asked, found):
    with socket.create_server((bound, 0)) as tcp, local_socket.listen(local_socket.name_of(*tcp.getsockname())):
        connection = local_socket.connect(asked, tcp.getsockname()[1], 5)
        assert bool(connection) == found
        if connection:
            connection.close()


def test_a_port_on_every_interface_is_found_by_this_machines_addresses_only(as_user):
    """In a network namespace that has only loopback, so that nothing outside can reach the port."""
    script = """
import socket
from federator.system import local_socket as s
with socket.create_server(("0.0.0.0", 9470)), s.listen(s.name_of("0.0.0.0", 9470)):
    print([bool(s.connect(host, 9470, 5)) for host in ("127.0.0.1", "192.0.2.1", "192.0.2.2")])
"""
    setup = 'ip link set lo up && ip link add v type veth && ip addr add 192.0.2.1/24 dev v && ip link set v up && "$@"'
    command = ["unshare", "--net", "sh", "-c", setup, "-", sys.executable, "-c", script]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == "[True, True, False]\n"


async def test_a_name_that_another_user_has_taken_is_reported_and_not_believed(as_user, federator, monkeypatch):
    monkeypatch.setattr(local, "RETRY_SECONDS", 0.05)
    address = Endpoint.parse(peers.free_address())
    take = (
        f"import socket; s = socket.create_server('\\0{local_socket.name_of(*address)}', family=socket.AF_UNIX); "
        "print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*as_user(STRANGER), sys.executable, "-c", take], **pipes) as squatter:
        squatter.stdout.readline()
        service = await federator("influx:", address=address)

        async def problems():
            return (await service.json("/api/v1/fleet"))["problems"]

        assert "even root needs an admin credential" in (await problems())[0]
        assert local_socket.connect(*address, 5) is None
        squatter.communicate(b"\n")
    await becomes(problems, [])
    assert (await service.change("/api/v1/clear", {"host": "a"}))["cleared"] == []
