"""The tokens that `federator simulate --tokens` makes."""

import stat

from federator.lab.tokens import make_tokens


def test_each_lab_has_its_own_and_keeps_them_over_a_restart(tmp_path):
    first, second = make_tokens(tmp_path / "a"), make_tokens(tmp_path / "b")
    assert len({*first.values(), *second.values()}) == 8
    assert make_tokens(tmp_path / "a") == first


def test_only_the_token_for_prometheus_is_shared_and_only_with_the_group(tmp_path):
    make_tokens(tmp_path)
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()}
    assert modes == {"nodes": 0o600, "prometheus": 0o640, "telegraf": 0o600, "people": 0o600}
