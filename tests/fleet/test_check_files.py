"""Users' own checks and readings, and the config keys that follow from a check."""

import shutil
from textwrap import dedent, indent

import pytest

from federator.config.problems import ConfigError
from tests.support.exposition import labels_of
from tests.support.service import becomes, one_job
from tests.support.shared import ROOT
from tests.support.site import gpus

EXAMPLE = "profile_files: [fan-profile.yaml]\ncheck_files: [fan-check.yaml]\n"
COMMON = "severity: warning\naction: inspect\nsummary: is odd\nadvice: Look.\n"


def write_check(directory, body):
    (directory / "own.yaml").write_text("version: 1\nchecks:\n  odd:\n" + indent(COMMON + dedent(body), "    "))
    return "check_files: [own.yaml]\n"


@pytest.fixture
def example(tmp_path):
    shutil.copytree(ROOT / "examples/checks", tmp_path, dirs_exist_ok=True)
    return EXAMPLE


def test_the_example_watches_a_new_field_and_is_tuned_like_any_check(site, example):
    fleet = site(
        example + "fleet: {overrides: [{match: '{uuid=\"GPU-1b\"}', findings: {fan_stopped: {hot_above: 90}}}]}"
    )
    fleet.keep(60, gpus(*"abc", TEMP=80, DEV_FAN_SPEED={"a": 0, "b": 0}))
    assert (fleet.findings(), fleet.values("fan_speed_ratio")) == (["fan_stopped a"], {"0": 0, "1": 0})
    assert fleet.finding()["evidence"] == "the fan runs at 0% while the card is at 80 °C"
    assert labels_of(fleet.federate(), "accel_finding_info")[0]["summary"] == "is hot with its fan standing still"
    (blind,) = (each for each in fleet.totals()["blind"] if each["check"] == "fan_stopped")
    assert (blind["devices"], blind["remedy"]) == (1, "add DCGM_FI_DEV_FAN_SPEED to the counters file")


@pytest.mark.parametrize(
    ("when", "values", "evidence"),
    [
        ("above: 100", [100, 101], "power is 101"),
        ("below: 100", [100, 99], "power is 99"),
        ("is: [3, 4]", [2, 4], "power is 4"),
        ("mask: 0x6", [9, 10], "power is 10"),
        ("over: temperature, above: 2", [100, 101], "power is 101, against 50"),
        ("over: highest, below: 0.5", [100, 50, 49], "power is 49, against 100"),
        ("rises: true", [7, 5, 6], "power went from 5 to 6"),
        ("falls: true", [7, 8, 6], "power went from 8 to 6"),
        ("per: 20s, above: 10", [0, 5, 10, 15, 26], "power rose by 16 in 20 s"),
        ("peers: host, above: 1.5", [100, 150, 151], "power is 151, against 100"),
    ],
)
def test_each_kind_of_condition_opens_on_its_last_value_and_no_sooner(site, tmp_path, when, values, evidence):
    fleet = site(write_check(tmp_path, f"when: {{reading: power, {when}}}"))
    for value in values:
        assert fleet.findings() == []
        fleet.wait(10).scrape(
            gpus(
                *"abcd", DEV_POWER_USAGE={"a": value, "b": 100, "c": 100, "d": 100} if "peers" in when else {"a": value}
            )
        )
    assert fleet.finding()["evidence"] == evidence


@pytest.mark.parametrize(
    ("body", "line", "words"),
    [
        ("when: {reading: temprature, above: 1}", 8, "did you mean 'temperature'?"),
        ("when: {reading: power}", 8, "give exactly one of above, below"),
        ("when: {reading: power, above: 80 W}", 8, "expected a number with no unit"),
        ("when: {reading: power, above: limit}", 8, "there is no setting 'limit'"),
        ("when: {reading: power, abvoe: 1}", 8, "did you mean 'above'?"),
        ("when: {reading: power, above: __import__('os')}", 8, "expected a number"),
        (
            "when: [{reading: power, above: 1}, {reading: link_up, is: 0}]",
            8,
            "mixes readings of a device and of a link",
        ),
        ("when: {reading: power, rises: true}\nfor: 1m", 9, "cannot last"),
        ("when: {reading: power, above: 1}\nsettings: {unused: 1}", 9, "no condition uses it"),
        ("when: {reading: power, above: 1}\nevidence: '{powr} W'", 9, "did you mean 'power'?"),
        ("when: {reading: power, above: 1}\nalert: AcceleratorLost", 9, "another check has the alert"),
        ("for: 1m", 3, "it has no condition"),
    ],
)
def test_a_bad_check_is_refused_with_its_line_and_remedy(site, tmp_path, body, line, words):
    with pytest.raises(ConfigError) as caught:
        site(write_check(tmp_path, body))
    (problem,) = caught.value.problems
    assert (problem.file.endswith("own.yaml"), problem.line, words in problem.message) == (True, line, True), problem


@pytest.mark.parametrize(
    ("findings", "words"),
    [
        ("overheatng: {}", "did you mean 'overheating'?"),
        ("overheating: {abov: 1}", "did you mean 'above'?"),
        ("device_lost: {for: 1m}", "unknown key"),
        ("overheating: {until: hold}", "unknown key"),
        ("power_over_limit: {factor: 0.5}", "expected 1 or more"),
    ],
)
def test_a_key_that_can_have_no_effect_is_refused(site, findings, words):
    with pytest.raises(ConfigError, match=words.replace("?", r"\?")):
        site(f"fleet: {{findings: {{{findings}}}}}")


@pytest.mark.parametrize("match", ['{site="fra"}', '{model="H100"}'])
def test_an_override_of_a_hosts_finding_matches_external_labels_and_models(site, match):
    override = f"{{match: '{match}', findings: {{exporter_down: {{severity: info}}}}}}"
    fleet = site(f"global: {{external_labels: {{site: fra}}}}\nfleet: {{overrides: [{override}]}}")
    fleet.scrape(gpus("a").replace("} ", ',modelName="H100"} ')).keep(120, None)
    assert (fleet.finding()["severity"], fleet.fleet.unmatched_overrides()) == ("info", [])


async def test_an_override_that_matches_nothing_is_named(exporter, federator, caplog):
    override = "{match: '{rak=\"r7\"}', findings: {overheating: {above: 1}}}"
    service = await federator(one_job((await exporter(gpus("a"))).address) + f"fleet: {{overrides: [{override}]}}")
    (problem,) = (await service.json("/api/v1/fleet"))["problems"]
    assert problem.startswith('fleet.overrides[0] has no effect: {rak="r7"} matches no host')
    assert problem in caplog.text


async def test_on_a_reload_a_bad_file_leaves_the_old_checks_and_a_removed_check_ends(exporter, federator, tmp_path):
    async def found():
        return [each["finding"] for each in (await service.json("/api/v1/fleet"))["hosts"][0]["findings"]]

    job = one_job((await exporter(gpus("a"))).address)
    service = await federator(job + write_check(tmp_path, "when: {reading: temperature, above: 1}"))
    write_check(tmp_path, "when: {reading: nothing, above: 1}")
    assert await service.status("/-/reload", method="POST") == 500
    await service.scrape_again()
    assert await found() == ["odd"]
    (tmp_path / "federator.yml").write_text(job)
    await becomes(found, [])
