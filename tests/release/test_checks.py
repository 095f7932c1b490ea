"""A user's check file of version 1 keeps working. mixed_fleet.py gives the cards of bolt-sick their readings."""

import pytest

from tests.release.harness import eventually, only


@pytest.mark.parametrize(
    ("kind", "devices"),
    [
        ("bright", ["0", "1"]),
        ("brightish", ["4"]),  # on device 0, `bright` replaces it
        ("in_mode", ["2"]),
        ("masked", ["3"]),
        ("near_limit", ["0"]),
        ("faded", ["1"]),
        ("wobbled", ["2", "3"]),
        ("dimmed", ["1"]),
        ("restless", ["3"]),
        ("dimmer", ["1"]),
        ("dimmer_in_job", ["1"]),
        ("odd_limit", ["4"]),
        ("noisy", ["0"]),
        ("damp", [""]),
    ],
)
def test_a_condition_holds_on_the_devices_that_meet_it(mixed, kind, devices):
    def check():
        assert sorted(each["device"] for each in mixed.findings("bolt-sick", finding=kind)) == devices

    eventually(check)


def test_a_case_gives_the_finding_its_own_words(mixed):
    first = {"severity": "critical", "action": "replace", "summary": "glows too brightly", "until": "repaired"}
    mixed.finding("bolt-sick", "bright", device="0", evidence="it glows at 96, above 80", advice="Replace it.", **first)
    second = {"severity": "warning", "action": "inspect", "summary": "is dark", "until": "hold"}
    mixed.finding("bolt-sick", "bright", device="1", evidence="it is dark", **second)


@pytest.mark.parametrize(
    ("kind", "fields"),
    [
        ("wobbled", {"device": "2", "evidence": "from 1 to 2"}),
        ("in_mode", {"evidence": "mode 4", "link": "pcie"}),
        ("noisy", {"link": "lane0"}),
    ],
)
def test_a_finding_has_its_evidence_and_its_link(mixed, kind, fields):
    eventually(lambda: only(mixed.findings("bolt-sick", finding=kind), **fields))
