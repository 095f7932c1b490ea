"""The one time base, when the system's clock is set."""

from types import SimpleNamespace

import pytest

from federator.system import clock
from federator.system.clock import Clock

HOUR = 3600


@pytest.fixture
def machine(monkeypatch):
    machine = SimpleNamespace(passed=0.0, offset=1e9)
    times = SimpleNamespace(time=lambda: machine.passed + machine.offset, monotonic=lambda: machine.passed)
    monkeypatch.setattr(clock, "time", times)
    return machine


def test_a_step_forward_is_followed_at_once_and_is_no_steady_time(machine):
    own = Clock()
    machine.passed, machine.offset = 10, 1e9 + 3 * HOUR
    assert (own.now(), own.steady(), own.ahead()) == (1e9 + 3 * HOUR + 10, 1e9 + 10, 0)


@pytest.mark.parametrize("restarted", [False, True])
def test_after_a_step_back_time_goes_on_until_the_system_has_caught_up(machine, restarted):
    own = Clock()
    machine.offset -= HOUR
    own = Clock(not_before=1e9) if restarted else own
    assert (own.now(), own.ahead()) == (1e9, HOUR)
    machine.passed = 100
    assert own.now() == 1e9 + 90
    machine.passed = 11 * HOUR
    assert (own.now(), own.ahead(), own.jumped) == (own.system(), 0, 0)
