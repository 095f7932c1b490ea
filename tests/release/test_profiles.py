"""A user's profiles of versions 1 and 2 keep working. The readings of fleet/*.yaml are among the recorded series."""

import pytest

from tests.release.harness import eventually, only


@pytest.mark.parametrize(
    ("host", "kind", "fields"),
    [
        ("acme-link", "link_errors", {"severity": "warning", "link": "p0"}),
        ("acme-ecc", "ecc_uncorrectable", {"severity": "critical"}),
        ("neuron", "ecc_uncorrectable", {"severity": "critical"}),
        ("acme-7", "error_code", {"severity": "warning", "code": "7"}),
        ("acme-12", "error_code", {"severity": "critical", "code": "12"}),
        ("acme-99", "error_code", {"code": "99"}),  # the profile does not know it, so its severity is free
    ],
)
def test_a_rise_by_one_or_a_new_code_is_a_finding(mixed, host, kind, fields):
    mixed.finding(host, kind, device="0", **fields)
    labels = "".join(f',{name}="{value}"' for name, value in fields.items())
    assert mixed.value(f'accel_finding{{host="{host}",device="0",finding="{kind}"{labels}}}') == 1


def test_findings_use_the_profiles_own_words(mixed):
    evidence = mixed.finding("acme-12", "error_code")["evidence"]
    assert "ANV" in evidence
    assert "the anvil has cracked" in evidence
    assert "worn out" in mixed.finding("acme-disabled", "device_disabled")["evidence"]


def test_a_blind_check_gives_the_profiles_remedy(mixed):
    def check():
        blind = mixed.json("/api/v1/fleet", host="acme")["totals"]["blind"]
        assert any("start the exporter with --caps" in each["remedy"] for each in blind)

    eventually(check)


def test_blank_values_and_rows_that_prove_no_device_are_left_out(mixed):
    def check():
        assert [each["device"] for each in mixed.series('accel_power_watts{host="acme"}')] == ["0"]
        assert [each["device"] for each in mixed.series('accel_power_limit_watts{host="acme"}')] == ["0"]
        assert sorted(mixed.states("acme")) == ["0", "1", "2"]

    eventually(check)


def test_a_users_aws_neuron_profile_is_the_one_in_use(mixed):
    def check():
        devices = mixed.host("neuron")["devices"]
        readings = only(devices, device="0", model="inf1.6xlarge")["readings"]
        assert readings == {"ecc_correctable": 7, "ecc_uncorrectable": 4}  # it reads nothing else on the page
        assert len(devices) == 2

    eventually(check)


def test_a_version_2_profile_gives_codes_and_causes_their_verdicts(mixed):
    code = mixed.finding("bolt-sick", "error_code", device="2", severity="critical", action="replace")
    assert "the thread has stripped" in code["evidence"]
    cause = mixed.finding("bolt-sick", "health_warning", device="3", severity="warning", action="replace")
    assert "it has rusted" in cause["evidence"]


def test_a_new_reading_is_not_served_if_it_is_impossible_or_has_no_series(mixed):
    def check():
        assert [each["device"] for each in mixed.series('accel_glow{host="bolt"}')] == ["0"]
        assert mixed.series('accel_glow{host="bolt-sick"}')
        assert not mixed.series("accel_glow_limit")

    eventually(check)
