"""What `make lab` says when it cannot start."""

import socket

import pytest

from tools.lab import stack


@pytest.fixture(autouse=True)
def _programs(peer):
    peer("prometheus"), peer("prometheus-alertmanager")


def test_a_port_in_use_is_named_with_the_way_round_it(tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        monkeypatch.setattr(stack, "PORTS", dict.fromkeys(stack.PORTS, 0) | {"prometheus": port})
        message = rf"prometheus cannot have 127\.0\.0\.1:{port}: .*in use.*ARGS=--free-ports"
        with pytest.raises(stack.LabError, match=message), stack.running(tmp_path, free_ports=False):
            pass


def test_a_process_that_ends_is_named_with_its_own_words(tmp_path):
    message = r"(?s)fleet ended with status 2.*there is no host 'gpu-99'"
    with (
        pytest.raises(stack.LabError, match=message),
        stack.running(tmp_path, free_ports=True, fleet_flags=["--fault=device_lost/gpu-99"]),
    ):
        pass
