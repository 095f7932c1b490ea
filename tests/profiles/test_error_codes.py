"""What each error code means, and how users change that."""

import pytest

from federator.config.load import load_config
from federator.config.problems import ConfigError
from federator.config.profile_files import builtin_profiles

BUILT_IN = {profile.name: profile for profile in builtin_profiles()}
ACME = "name: acme\nvendor: acme\nrecognise: [acme_.+]\ndevice: {found_in: acme_heat, index: card}\n"


@pytest.fixture
def profiles(tmp_path):
    def load(text):
        (tmp_path / "p.yaml").write_text(text)
        (tmp_path / "f.yml").write_text("profile_files: [p.yaml]")
        return {profile.name: profile for profile in load_config(tmp_path / "f.yml").profiles}

    return load


@pytest.mark.parametrize(
    ("profile", "code", "expected"),
    [
        ("nvidia-dcgm", 79, ("79", "critical", "reboot_host", False)),
        ("nvidia-dcgm", 71, ("71", "warning", "restart_workload", False)),
        ("nvidia-dcgm", 63, ("63", "info", "none", False)),
        ("nvidia-dcgm", 45, ("45", "info", "none", True)),
        ("nvidia-dcgm", 999, ("999", "warning", "inspect", False)),
        ("nvidia-gpu-exporter", 119, ("119", "critical", "reset_device", False)),
        ("nvidia-dcgm-telegraf", 119, ("119", "critical", "reset_device", False)),
        ("huawei-ascend", 2162298887, ("80E21007", "info", "none", False)),
        ("huawei-ascend", 2162401793, ("80E3A201", "critical", "inspect", False)),
    ],
)
def test_a_code_has_its_own_verdict(profile, code, expected):
    found = BUILT_IN[profile].error_codes.describe(code)
    assert (found.text, found.severity, found.action, found.follows) == expected


def test_every_xid_has_a_meaning():
    assert [code for code in range(1, 173) if not BUILT_IN["nvidia-dcgm"].error_codes.describe(code).meaning] == []


def test_an_override_changes_only_what_it_names_in_every_dialect_of_the_vendor(profiles):
    codes = "error_codes: {codes: {71: {severity: critical}, 63: {action: reset_device}}}"
    found = profiles("version: 2\nname: nvidia-dcgm\nlike: nvidia-dcgm\n" + codes)
    assert list(found) == list(profiles("version: 2\nname: amd\nlike: amd"))
    assert found["nvidia-dcgm"].readings == BUILT_IN["nvidia-dcgm"].readings
    for name in ("nvidia-dcgm", "nvidia-dcgm-telegraf", "nvidia-gpu-exporter"):
        describe = found[name].error_codes.describe
        assert describe(71)[1:4] == ("a copy engine faulted", "critical", "restart_workload")
        assert (describe(70).severity, describe(63).severity, describe(63).action) == (
            "warning",
            "info",
            "reset_device",
        )
    assert BUILT_IN["nvidia-dcgm"].error_codes.describe(71).severity == "warning"


def test_a_version_1_profile_keeps_its_meaning(profiles):
    text = "error_codes: {from_applications: [3, 6], meanings: {4: it broke, 6: it strayed, -1: never read}}\n"
    text += "readings: {link_errors: {from: acme_bad, part: a}}"
    acme = profiles("version: 1\n" + ACME + text)["acme"]
    assert [acme.error_codes.describe(code)[1:4] for code in (3, 4, 5, 6)] == [
        ("", "warning", "restart_workload"),
        ("it broke", "critical", "inspect"),
        ("", "critical", "inspect"),
        ("it strayed", "warning", "restart_workload"),
    ]
    assert profiles("version: 1\n" + ACME)["acme"].error_codes.describe(5).severity == "critical"
    assert acme.readings["link_uncorrected_errors"] == acme.readings["link_errors"]


@pytest.mark.parametrize(
    ("version", "text", "key", "message"),
    [
        (1, "error_codes: {format: hex}", "error_codes.format", "write version: 2"),
        (1, "like: nvidia-dcgm", "like", "write version: 2"),
        (1, "error_codes: {meanings: {x: y}}", "error_codes.meanings.x", "a whole number"),
        (2, "error_codes: {meanings: {1: x}}", "error_codes.meanings", "under codes"),
        (2, "error_codes: {codes: {8E: {action: none}}}", "error_codes.codes.8E", "write a decimal number"),
        (2, "error_codes: {codes: {1-99999999: {action: none}}}", "error_codes.codes.1-99999999", "at most 1000"),
        (2, "error_codes: {codes: {8: {action: reset}}}", "error_codes.codes.8.action", "'reset_device'"),
        (2, "error_codes: {codes: {8: {acton: none}}}", "error_codes.codes.8.acton", "did you mean 'action'?"),
        (2, "error_codes: {like: nvidia-dgcm}", "error_codes.like", "did you mean 'nvidia-dcgm'?"),
        (2, "accompanies: true", "accompanies", "no vendor and no device"),
    ],
    ids=range(10),
)
def test_a_fault_is_named_with_its_line(profiles, version, text, key, message):
    with pytest.raises(ConfigError) as error:
        profiles(f"version: {version}\n{ACME}{text}\n")
    (problem,) = error.value.problems
    assert (problem.line, problem.key, message in problem.message) == (6, key, True), problem.message
