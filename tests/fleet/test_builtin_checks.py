"""Each built-in check on readings: what raises it, and what does not."""

import pytest

from tests.support.shared import ROOT
from tests.support.site import gpus, node

NODE = {"address": "n1:9100", "job": "k"}


def run(fleet, seconds, page):
    """`page` is made from the time. Its readings must move, or the exporter would be frozen."""
    for now in range(0, seconds + 1, 10):
        fleet.wait(10 * bool(now)).scrape(page(now) + gpus("a", TEMP=None, DEV_MEM_CLOCK=now))
    return fleet


def verdicts(fleet):
    return [" ".join(filter(None, (each["finding"], each["link"], each["action"]))) for each in fleet.open()]


@pytest.mark.parametrize(("every", "expected"), [(60, []), (1, ["link_errors pcie inspect"])])
def test_corrected_errors_need_a_rate(site, every, expected):
    fleet = run(site(), 200, lambda now: gpus("a", DEV_PCIE_REPLAY_COUNTER=5000 + now // every))
    assert verdicts(fleet) == expected
    assert verdicts(run(fleet.restart(), 30, lambda _: gpus("a", DEV_PCIE_REPLAY_COUNTER=5200))) == expected
    assert verdicts(run(fleet, 130, lambda _: gpus("a", DEV_PCIE_REPLAY_COUNTER=5200))) == []


UP = {"state_id": 4, "physical_state_id": 5, "rate_bytes_per_second": 5e10, "link_downed_total": 0}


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
    beside = node(**UP) + "node_memory_HardwareCorrupted_bytes 0\n"
    assert blind(site().scrape(page).scrape(beside, **NODE)) == set()
