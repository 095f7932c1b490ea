"""A card is present only while it has live sensors."""

import pytest

from tests.support.site import case, gpus

BLANK = 2147483632


def states(fleet):
    return [device["state"] for device in fleet.host()["devices"]]


@pytest.mark.parametrize("name", ["dead-card-leftover-row", "dead-card-xid79"])
@pytest.mark.parametrize("seen_alive", [True, False])
def test_a_card_of_which_some_row_stays_is_lost(site, name, seen_alive):
    fleet = site().scrape(case(f"{name}.1.prom")) if seen_alive else site()
    assert states(fleet.keep(20, case(f"{name}.2.prom"))) == ["ok", "unknown"]
    assert states(fleet.keep(20, case(f"{name}.2.prom"))) == ["ok", "lost"]
    assert states(fleet.restart().keep(20, case(f"{name}.2.prom"))) == ["ok", "lost"]


@pytest.mark.parametrize("cards", ["b", "ab"])
def test_readings_that_turn_into_blank_codes_are_a_loss_though_it_still_says_idle(site, cards):
    fleet = site().scrape(gpus(*cards, DEV_POWER_USAGE=70, UTIL=0))
    fleet.keep(30, gpus(*cards, TEMP={"a": 50, "b": BLANK}, DEV_POWER_USAGE={"a": 70, "b": BLANK}, UTIL=0))
    assert (fleet.states()["b"], fleet.totals()["free"]) == ("lost", len(cards) - 1)


@pytest.mark.parametrize(
    "page",
    [
        'npu_chip_info_temperature{{id="{n}"}} {heat}\nnpu_chip_info_name{{id="{n}"}} 1\n',
        'habanalabs_temperature_onchip{{id="{n}"}} {heat}\nhabanalabs_device_config{{id="{n}"}} 1\n',
        'amd_gpu_junction_temperature{{gpu_id="{n}"}} {heat}\namd_gpu_health{{gpu_id="{n}"}} 1\n',
    ],
    ids=["ascend", "habana", "amd"],
)
def test_each_vendors_blank_counts(site, page):
    blank = -1 if page.startswith("npu") else 0
    assert states(site().keep(30, page.format(n=0, heat=40) + page.format(n=1, heat=blank))) == ["ok", "lost"]


def test_one_blank_sensor_is_no_loss(site):
    assert states(site().keep(60, gpus(*"ab", TEMP={"a": 50, "b": BLANK}, UTIL=10))) == ["ok", "ok"]


def test_a_virtual_gpu_that_never_had_sensors_is_no_loss(site):
    assert states(site().keep(60, gpus(*"ab", TEMP=BLANK, DEV_POWER_USAGE=BLANK, UTIL=10))) == ["ok", "ok"]


@pytest.mark.parametrize("left", [{"UTIL": 0}, {"XID": 0}], ids=str)
def test_a_field_that_is_turned_off_for_every_card_is_no_loss(site, left):
    fleet = site().scrape(gpus(*"ab", **left)).keep(600, gpus(*"ab", TEMP=None, **left))
    assert (states(fleet), fleet.findings()) == (["ok", "ok"], [])


def test_when_every_sensor_of_every_card_goes_the_exporter_is_blamed(site):
    fleet = site().scrape(gpus(*"ab", UTIL=0, XID=0)).keep(120, gpus(*"ab", TEMP=None, XID=0))
    assert (states(fleet), fleet.findings()) == (["unknown", "unknown"], ["exporter_empty"])


def test_new_rules_that_drop_the_sensors_lose_no_card(site):
    rule = "{source_labels: [__name__], regex: '.*(TEMP|UTIL)', action: drop}"
    fleet = site().scrape(gpus("a", UTIL=0, XID=0))
    fleet.restart(f"scrape_configs: [{{job_name: j, metric_relabel_configs: [{rule}]}}]")
    assert states(fleet.keep(200, gpus("a", UTIL=0, XID=0))) == ["ok"]
