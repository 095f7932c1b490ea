"""A hardware fault stays open until it is repaired."""

import pytest

from tests.support.site import case, gpus, node

NODE = {"address": "n1:9100", "job": "k"}
FAULTS = [{"XID": 48}, {"XID": 79}, {"XID": 119}, {"ECC": 1}]


def card(energy=9e9, **fields):
    return gpus("a", **{"UTIL": 0, "ECC": 0, "DEV_TOTAL_ENERGY_CONSUMPTION": energy, **fields})


def kinds(fleet):
    return sorted(each["finding"] for each in fleet.open())


@pytest.mark.parametrize("fault", FAULTS, ids=str)
def test_it_outlasts_quiet_minutes_and_restarts_of_federator_and_the_exporter(site, fault):
    fleet = site().scrape(card()).keep(900, card(**fault))
    first = fleet.finding()
    fleet.restart().keep(60, None).remove().wait(60)
    fleet.keep(900, card(ECC=fault.get("ECC", 0)))  # the exporter's restart has emptied the error gauge
    assert (fleet.finding(), fleet.states(), fleet.totals()["free"]) == (first, {"a": "degraded"}, 0)


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize("fault", FAULTS, ids=str)
def test_a_count_that_restarts_with_the_driver_shows_the_repair(site, fault, restart):
    fleet = site().scrape(card()).keep(10, card(**fault))
    (fleet.restart() if restart else fleet).scrape(card(energy=1000))
    assert (fleet.findings(), fleet.states(), fleet.totals()["free"]) == ([], {"a": "ok"}, 1)
    assert fleet.host()["findings"][0]["ending"] == "repaired"


def test_a_new_boot_time_counts_once_the_cards_own_page_is_newer(site):
    fleet = site().scrape(gpus("a")).scrape(node(), **NODE).scrape(gpus("a", XID=79))
    assert kinds(fleet.keep(600, gpus("a")).scrape(node(1_700_000_020), **NODE).scrape(gpus("a"))) == ["error_code"]
    assert kinds(fleet.scrape(node(1_800_000_500), **NODE)) == ["error_code"]
    assert kinds(fleet.restart().scrape(gpus("a"))) == []


def test_the_driver_taking_back_its_request_is_a_repair_though_the_code_stays_latched(site):
    asking = case("needs-reset.2.prom")
    fleet = site().scrape(case("needs-reset.1.prom")).keep(600, asking)
    assert (kinds(fleet), fleet.totals()["free"]) == (["error_code", "reset_required"], 1)
    assert kinds(fleet.keep(600, asking.replace('"} 1\n', '"} 0\n'))) == []


def test_a_vanished_code_is_a_repair_only_where_no_stronger_sign_exists(site):
    fleet = site().scrape(gpus("a")).scrape(gpus("a", XID=79)).keep(600, gpus("a", XID=45))
    assert kinds(fleet.keep(20, gpus("a"))) == ["error_code"]
    assert kinds(fleet.keep(20, gpus("a"))) == []


def test_a_reset_is_no_repair_until_the_readings_are_healthy(site):
    fleet = site().scrape(card()).scrape(card(XID=48)).keep(600, card(energy=5, DEV_ROW_REMAP_PENDING=1))
    assert kinds(fleet) == ["error_code", "reset_required"]
    assert kinds(fleet.scrape(card(energy=9, DEV_ROW_REMAP_PENDING=0))) == []


@pytest.mark.parametrize(("before", "after"), [({"ECC": 2}, {"ECC": 1}), ({"ECC": 2}, {"ECC": 2}), ({"XID": 79},) * 2])
def test_an_error_on_the_first_page_after_a_reboot_is_new(site, before, after):
    fleet = site().scrape(card()).scrape(card(**before)).clear().keep(60, None)
    assert len(fleet.scrape(card(energy=5, **after)).open()) == 1


def test_a_volatile_count_at_first_sight_is_a_live_fault_and_a_lifetime_count_is_not(site):
    fleet = site().scrape(gpus("a", "b", ECC={"a": 2}, DEV_ECC_DBE_AGG_TOTAL={"b": 2}))
    assert fleet.findings() == ["ecc_uncorrectable a"]


def test_errors_that_keep_rising_stay_open_with_the_whole_rise(site):
    fleet = site()
    for count in range(5):
        fleet.wait(10).scrape(card(ECC=count))
    assert (fleet.finding()["evidence"], fleet.finding()["count"]) == ("uncorrectable ECC errors rose from 0 to 4", 4)


def test_clear_ends_a_latched_code_and_a_cause_that_is_still_there_opens_again(site):
    page = card(XID=48, DEV_ROW_REMAP_PENDING=1)
    fleet = site().scrape(card()).scrape(page).wait(10).clear()
    assert kinds(fleet) == kinds(fleet.restart().keep(600, page)) == ["reset_required"]


def test_until_hold_gives_the_timed_ending(site):
    fleet = site("fleet: {findings: {error_code: {until: hold}}}").scrape(card()).keep(299, card(XID=79))
    assert (fleet.findings(), fleet.wait(1).findings()) == (["error_code a 79"], [])


def test_until_hold_also_ends_a_fault_that_is_already_open(site):
    fleet = site().scrape(card()).keep(600, card(XID=79))
    assert fleet.reload("fleet: {findings: {error_code: {until: hold}}}").findings() == []


def test_a_replaced_card_only_resolves(site):
    fleet = site().scrape(gpus(*"ab")).scrape(gpus(*"ab", XID={"b": 79})).keep(60, gpus("a"))
    assert fleet.findings() == ["device_lost b", "error_code b 79"]
    assert (fleet.scrape(gpus(*"aB")).findings(), fleet.states()) == ([], {"a": "ok", "B": "ok"})
    assert fleet.events()[3:] == ["replaced", "closed error_code", "closed device_lost"]


def fail_and_reset(fleet, page, times):
    for _ in range(times):
        fleet.scrape(page()).wait(600).scrape(page(XID=119)).wait(600).scrape(page(energy=1))
    return fleet


def test_a_card_that_keeps_failing_is_a_repeat_offender_on_any_host(site):
    def pair(*cards):
        def page(energy=9e9, XID=0):  # noqa: N803
            return gpus(*cards, DEV_TOTAL_ENERGY_CONSUMPTION=energy, XID={"a": XID})

        return page

    fleet = fail_and_reset(site().scrape(gpus(*"xyz"), "n2:1"), pair(*"abc"), 2)
    assert fleet.open() == []
    fleet.scrape(gpus(*"Abc")).scrape(gpus(*"axyz"), "n2:1").scrape(gpus(*"axyz", XID={"a": 119}), "n2:1")
    assert [(each["finding"], each["host"]) for each in fleet.open()] == [
        ("error_code", "n2"),
        ("repeat_offender", "n2"),
    ]
    assert kinds(fleet.clear().restart().wait(7 * 86400).scrape(gpus(*"axyz"), "n2:1").scrape(gpus(*"Abc"))) == []
