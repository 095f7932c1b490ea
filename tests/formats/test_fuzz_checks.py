"""What the fuzzer checks, on its starting inputs and on up to a hundred cuts of each."""

import pytest

from federator import PageError
from tools.fuzz import checks, series


@pytest.mark.parametrize("name", checks.CHECKS)
def test_a_starting_input_passes_wherever_it_is_cut(name):
    run, seeds = checks.CHECKS[name]
    for seed in seeds:
        for end in range(len(seed), -1, -1 - len(seed) // 100):
            run(seed[:end])


@pytest.mark.parametrize("name", ["exposition", "line-protocol", "devices", "job", "profile"])
def test_an_invalid_rendering_would_be_noticed(name, monkeypatch):
    text = series._text
    monkeypatch.setattr(series, "_text", lambda *snapshots: text(*snapshots) + b"a{ 1\n")
    with pytest.raises(PageError):
        checks.CHECKS[name].run(checks.CHECKS[name].seeds[0])


def test_a_relayed_count_beyond_64_bits_can_still_be_shown():
    series.devices(checks.CHECKS["devices"].seeds[1].replace(b"} 2\n", b"} 1e30\n"))
