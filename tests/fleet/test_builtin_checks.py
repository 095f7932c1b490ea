"""Each built-in check on readings: what raises it, and what does not."""

import pytest

from tests.support.shared import ROOT
from tests.support.site import case, gpus, node

NODE = {"address": "n1:9100", "job": "k"}


def run(fleet, seconds, page):
    """`page` is made from the time. Its readings must move, or the exporter would be frozen."""
    for now in range(0, seconds + 1, 10):
        fleet.wait(10 * bool(now)).scrape(page(now) + gpus("a", TEMP=None, DEV_MEM_CLOCK=now))
    return fleet


def verdicts(fleet):
    return [" ".join(filter(None, (each["finding"], each["link"], each["action"]))) for each in fleet.open()]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"DEV_ROW_REMAP_PENDING": 1}, "reset_required reset_device"),
        ({"DEV_RETIRED_PENDING": 1}, "reset_required reset_device"),
        ({"DEV_GPU_RECOVERY_ACTION": 2}, "reset_required reboot_host"),
        ({"DEV_ROW_REMAP_FAILURE": 1}, "device_disabled replace"),
        ({"DEV_THRESHOLD_SRM": 1}, "device_disabled replace"),
        ({"DEV_RETIRED_SBE": 50, "DEV_RETIRED_DBE": 12}, "memory_worn replace"),
        ({"DEV_UNCORRECTABLE_REMAPPED_ROWS": 3}, None),
        ({"TEMP": 85, "DEV_GPU_MAX_OP_TEMP": 83}, "overheating inspect"),
        ({"TEMP": 89, "DEV_GPU_MAX_OP_TEMP": 92}, None),
        ({"DEV_MEMORY_TEMP": 90, "DEV_MEM_MAX_OP_TEMP": 85}, "overheating inspect"),
        ({"DEV_CLOCKS_EVENT_REASONS": 0x44}, "throttled inspect"),
        ({"DEV_CLOCKS_EVENT_REASONS": 0x4}, None),
        ({"DEV_CLOCKS_EVENT_REASONS": 9223372036854775794}, None),
        ({"DEV_PCIE_LINK_GEN": 3, "DEV_PCIE_MAX_LINK_GEN": 5, "UTIL": 90}, "link_degraded pcie inspect"),
        ({"DEV_PCIE_LINK_GEN": 1, "DEV_PCIE_MAX_LINK_GEN": 5, "UTIL": 0}, None),
        ({"DEV_PCIE_LINK_WIDTH": 8, "DEV_PCIE_MAX_LINK_WIDTH": 16}, None),
        ({"DEV_FABRIC_MANAGER_STATUS": 4}, "fabric_unhealthy reboot_host"),
        ({"DEV_FABRIC_MANAGER_STATUS": 3}, None),
    ],
    ids=str,
)
def test_steady_readings(site, fields, expected):
    assert verdicts(run(site(), 400, lambda _: gpus("a", **fields))) == [expected] * bool(expected)


def test_a_pending_remap_is_not_free_and_a_failed_one_names_its_cause(site):
    fleet = site().scrape(case("remap-pending.1.prom")).scrape(case("remap-pending.2.prom"))
    assert (fleet.totals()["free"], "reset_required reset_device" in verdicts(fleet)) == (1, True)
    fleet = fleet.scrape(gpus("z", DEV_ROW_REMAP_FAILURE=1), "n2:1")
    assert "row remapping has failed" in fleet.hosts()[1]["findings"][0]["evidence"]


def test_a_limit_in_the_config_beats_the_cards_own(site):
    fleet = site("fleet: {findings: {overheating: {above: 80, for: 0s}}}")
    assert fleet.scrape(gpus("a", TEMP=85, DEV_GPU_MAX_OP_TEMP=92)).finding()["evidence"] == "85 °C, above 80 °C"


def test_a_spike_keeps_its_peak_its_time_and_its_count(site):
    fleet = site()
    for watts in (620, 1900, 560, *[300] * 9, 700, 300):
        fleet.wait(10).scrape(gpus("a", DEV_POWER_USAGE=watts, DEV_ENFORCED_POWER_LIMIT=400))
    (finding,) = fleet.restart().host()["findings"]
    assert (finding["worst"], finding["count"], finding["evidence"]) == (1900, 2, "1900 W against a cap of 400 W")
    assert (finding["since"][14:19], finding["worst_at"][14:19]) == ("00:10", "00:20")


@pytest.mark.parametrize(("every", "expected"), [(60, []), (1, ["link_errors pcie inspect"])])
def test_corrected_errors_need_a_rate(site, every, expected):
    fleet = run(site(), 200, lambda now: gpus("a", DEV_PCIE_REPLAY_COUNTER=5000 + now // every))
    assert verdicts(fleet) == expected
    assert verdicts(run(fleet.restart(), 30, lambda _: gpus("a", DEV_PCIE_REPLAY_COUNTER=5200))) == expected
    assert verdicts(run(fleet, 130, lambda _: gpus("a", DEV_PCIE_REPLAY_COUNTER=5200))) == []


@pytest.mark.parametrize(
    ("name", "pages", "kinds"),
    [
        ("dcgm-one-pcie-replay", 2, set()),
        ("habana-failed-read", 3, set()),
        ("amd-matrix-bound", 2, set()),
        ("amd-partitions", 2, set()),
        ("tpu-job-ends", 2, set()),
        ("nvlink5-errors", 2, {"link_errors"}),
        ("ascend-950-link", 2, {"link_down"}),
    ],
)
def test_pages_from_the_field(site, name, pages, kinds):
    fleet = site("fleet: {findings: {starved: {for: 0s}}}")
    for number in range(1, pages + 1):
        fleet.keep(40, case(f"{name}.{number}.prom"))
    assert {each["finding"] for each in fleet.open()} == kinds


def test_a_narrow_link_shows_against_its_past_or_its_siblings(site):
    fleet = site().scrape(gpus("z", DEV_PCIE_LINK_WIDTH=16), "n2:1").restart()
    fleet.scrape(gpus("z", DEV_PCIE_LINK_WIDTH=8), "n2:1").keep(
        20, gpus(*"abcd", DEV_PCIE_LINK_WIDTH={"a": 4, "b": 16, "c": 16, "d": 16})
    )
    assert fleet.findings() == ["link_degraded a pcie", "link_degraded z pcie"]


def watch(value, cause):
    return gpus("a") + f'DCGM_EXP_GPU_HEALTH_STATUS{{gpu="0",health_watch="MEM",health_error_code="{cause}"}} {value}\n'


def test_a_health_watch_gives_its_cause_and_that_causes_action(site):
    fleet = site().scrape(watch(10, "DCGM_FR_CLOCK_THROTTLE_POWER"))
    assert fleet.open() == []
    finding = fleet.scrape(watch(20, "DCGM_FR_ROW_REMAP_FAILURE")).finding()
    assert (finding["code"], finding["action"], fleet.states()) == (
        "DCGM_FR_ROW_REMAP_FAILURE",
        "replace",
        {"a": "disabled"},
    )
    assert fleet.scrape(watch(0, "DCGM_FR_OK")).open() == []


def test_a_switchs_fatal_error_stays_until_a_reboot(site):
    def page(code):
        return gpus("a") + f'DCGM_FI_DEV_NVSWITCH_FATAL_ERRORS{{nvswitch="2"}} {code}\n'

    fleet = site().scrape(page(0)).scrape(node(), **NODE).scrape(page(12020)).keep(600, page(0))
    assert ("SXID 12020" in fleet.finding()["evidence"], fleet.finding()["severity"]) == (True, "critical")
    assert fleet.scrape(node(1_800_000_600), **NODE).open() == []


UP = {"state_id": 4, "physical_state_id": 5, "rate_bytes_per_second": 5e10, "link_downed_total": 0}
DOWN = UP | {"state_id": 1, "physical_state_id": 2, "rate_bytes_per_second": 1.25e9}


@pytest.mark.parametrize(
    ("pages", "expected"),
    [
        ([DOWN, DOWN], []),
        ([UP, DOWN], ["link_down"]),
        ([UP, UP | {"rate_bytes_per_second": 2.5e10}], ["link_degraded"]),
        ([UP, UP | {"link_downed_total": 3}], ["link_flapping"]),
        ([UP | {"local_link_integrity_errors_total": n} for n in (4, 5)], ["link_errors"]),
        ([UP, DOWN] * 10, ["link_flapping"]),
    ],
    ids=["never up", "down", "slow", "flaps between scrapes", "errors", "flaps"],
)
def test_network_ports(site, pages, expected):
    fleet = site().scrape(gpus("a"))
    for page in pages:
        fleet.wait(10).scrape(node(**page), **NODE)
    assert fleet.findings() == [f"{kind} mlx5_0/1" for kind in expected]
    assert fleet.events().count("opened link_down") <= 2


def test_a_flapping_link_that_then_stays_down_is_down(site):
    fleet = site().scrape(gpus("a"))
    for page in [UP, DOWN] * 3:
        fleet.wait(10).scrape(node(**page), **NODE)
    assert verdicts(fleet.keep(920, node(**DOWN), **NODE)) == ["link_down mlx5_0/1 inspect"]


def test_a_port_has_time_to_come_up_after_a_boot(site):
    fleet = site().scrape(gpus("a")).scrape(node(**UP), **NODE)
    booted = fleet.clock.time
    assert fleet.wait(60).keep(230, node(booted, **DOWN), **NODE).findings() == []
    assert fleet.keep(10, node(booted, **DOWN), **NODE).findings() == ["link_down mlx5_0/1"]


def test_node_exporter_adds_no_host_and_no_finding_of_its_own(site):
    fleet = site().scrape(node(**UP), "n2:9100").keep(600, None, "n2:9100")
    fleet.scrape(gpus(*"ab")).scrape(node(**UP), **NODE).keep(600, None, **NODE)
    assert (fleet.findings(), fleet.keep(30, gpus("a")).findings()) == ([], ["device_lost b"])


@pytest.mark.parametrize(("odd", "expected"), [("a", ["config_drift a"]), ("abc", [])])
def test_a_cap_that_differs_from_nearly_all_others_is_drift(site, odd, expected):
    caps = {card: 500 if card in odd else 700 for card in "abcdefgh"}
    assert site().keep(620, gpus(*"abcdefgh", DEV_ENFORCED_POWER_LIMIT=caps)).findings() == expected


def test_a_stray_driver_is_drift(site):
    page = (
        gpus(*"abcdefgh")
        .replace("} ", ',DCGM_FI_DRIVER_VERSION="550"} ')
        .replace('61:00.0",DCGM_FI_DRIVER_VERSION="550', '61:00.0",DCGM_FI_DRIVER_VERSION="535')
    )
    assert (
        site().keep(620, page).finding()["evidence"] == "its driver is 535, and nearly all others of its model have 550"
    )


def blind(fleet):
    return {(each["check"], each["link"]) for each in fleet.totals()["blind"]}


def test_coverage_is_stated_for_each_kind_of_link(site):
    fleet = site().scrape(gpus("a", DEV_PCIE_REPLAY_COUNTER=0))
    assert {link for check, link in blind(fleet) if check == "link_errors"} == {"nvlink", "infiniband"}
    assert ("link_errors", "infiniband") not in blind(fleet.scrape(node(**UP), **NODE))


@pytest.mark.parametrize("name", ["dcgm-counters.csv", "dcgm-counters-4.9.csv"])
def test_the_example_counters_files_turn_every_check_on(site, name):
    rows = [line.split(", ") for line in (ROOT / "examples" / name).read_text().splitlines() if line.startswith("DCGM")]
    labels = {"DCGM_EXP_GPU_HEALTH_STATUS": ',health_watch="MEM"', "DCGM_FI_DEV_NVLINK_GET_STATE": ',nvlink="0"'}
    values = {"TEMP": 50, "GEN": 5, "HEALTH_STATUS": 0}
    page = "".join(
        f'{field}{{gpu="0"{labels.get(field, "")}}} {next((v for k, v in values.items() if k in field), 1)}\n'
        for field, kind, *_ in rows
        if kind != "label"
    )
    assert blind(site().scrape(page).scrape(node(**UP), **NODE)) == set()
