"""Users' own profiles."""

import pytest

from federator.config.problems import ConfigError
from tests.support.commands import run
from tests.support.exposition import series
from tests.support.shared import ROOT
from tests.support.site import PLAIN, gpus

EXAMPLE = ROOT / "examples/profiles"
GOOD = "version: 1\nname: acme\nvendor: acme\nrecognise: [acme_.+]\ndevice: {found_in: acme_heat, index: card}\n"


def test_the_manuals_new_vendor_takes_a_file_and_no_python():
    status, page, errors = run("scrape", "intel-xpum.prom", "--config", "federator.yml", cwd=EXAMPLE)
    assert (status, errors.splitlines()[0]) == (0, "profile: intel-xpum, 2 devices")
    found = series(page, PLAIN)
    assert (found["accel_power_watts{device=card1}"], found["accel_temperature_celsius{device=card1}"]) == ("290", "56")
    guide = (ROOT / "docs/guides/writing-a-profile.md").read_text()
    assert (EXAMPLE / "intel-xpum.yaml").read_text().split("\n", 1)[1] in guide


def test_a_users_profile_replaces_the_built_in_one_of_its_name(site, tmp_path):
    text = GOOD.replace("name: acme", "name: nvidia-dcgm").replace("acme_.+", "DCGM_.+")
    (tmp_path / "p.yaml").write_text(text.replace("acme_heat, index: card", "DCGM_FI_DEV_GPU_TEMP, index: gpu"))
    fleet = site("profile_files: [p.yaml]").scrape(gpus("a"))
    assert (fleet.host()["vendor"], fleet.values("temperature_celsius")) == ("acme", {})


@pytest.mark.parametrize(
    ("text", "line", "key", "message"),
    [
        (GOOD + "readings:\n  temprature: acme_heat\n", 7, "readings.temprature", "did you mean 'temperature'?"),
        (GOOD + "readings:\n  power:\n    - from: 'a{'\n", 8, "readings.power[0].from", "at character 3"),
        (GOOD + "readings:\n  power: [{from: a, scale: 0}]\n", 7, "readings.power[0].scale", "more than 0"),
        (GOOD + "readings:\n  power: {from: a, scael: 2}\n", 7, "readings.power[0].scael", "did you mean 'scale'?"),
        (GOOD + "readings:\n  link_up: a\n", 7, "readings.link_up[0].part", "name the link"),
        (GOOD.replace("acme_.+", "'('"), 4, "recognise[0][0]", "RE2"),
        (GOOD.replace("version: 1", "version: 3"), 1, "version", "use '1' or '2'"),
        (GOOD.replace("vendor: acme\n", ""), 1, "vendor", "name the vendor"),
        (GOOD.replace(", index: card", ""), 5, "device.index", "required"),
        (GOOD + "\tx", 6, "", "indent with spaces"),
    ],
    ids=range(10),
)
def test_a_broken_profile_is_a_config_error_with_its_line(site, tmp_path, text, line, key, message):
    (tmp_path / "p.yaml").write_text(text)
    with pytest.raises(ConfigError) as error:
        site("profile_files: [p.yaml]")
    (problem,) = error.value.problems
    assert (problem.file, problem.line, problem.key) == (str(tmp_path / "p.yaml"), line, key)
    assert message in problem.message


def test_scrape_says_which_readings_it_found_and_how_to_get_the_others():
    _, _, errors = run("scrape", "-", stdin=gpus("a", UTIL=8896).encode())
    assert "profile: nvidia-dcgm, 1 device\n  found: temperature, utilization\n" in errors
    assert "not found: ecc_uncorrectable: add DCGM_FI_DEV_ECC_DBE_VOL_TOTAL to the counters file" in errors
    assert "left out as blank or impossible: 1 value of utilization" in errors


def test_scrape_reads_line_protocol():
    lines = b"GaudiMon,host=g1,oam_id=0 pwr=500\nGaudiIntIntf,oam_id=0,intf=1\n"
    lines += b"GaudiIntIntf,oam_id=0,intf=2,oper_state=UP x=1\n"
    status, page, errors = run("scrape", "-", stdin=lines)
    found = series(page, without=("job", "instance", "vendor"))
    assert (status, found["accel_power_watts{device=0,host=g1}"], found["accel_link_up{device=0,host=g1,link=2}"]) == (
        0,
        "500",
        "1",
    )
    assert "skipped line 2: missing fields" in errors
    assert "not found: clock: run gaudi_mon.py with -m" in errors
