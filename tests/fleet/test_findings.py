"""What the readings of present devices give rise to."""

import pytest

from tests.support.site import gpus

LINK = "GaudiMon,oam_id=0 pwr=1\nGaudiExtIntf,oam_id=0,intf=e0,"
UP = LINK + "oper_state=up,peer_name=leaf,peer_intf=Eth1/2 "


def power(watts):
    return gpus("a", DEV_POWER_USAGE=watts, DEV_ENFORCED_POWER_LIMIT=600)


def test_v4_a_spike_is_kept_and_its_finding_outlasts_it(site):
    fleet = site().scrape(power(640))
    assert fleet.findings() == []
    assert fleet.scrape(power(1900)).values("power_watts") == {"0": 1900}
    assert (fleet.wait(5).keep(299, power(500)).findings(), fleet.states()) == (
        ["power_over_limit a"],
        {"a": "ok"},
    )
    assert fleet.host()["findings"][0]["evidence"] == "1900 W against a cap of 600 W"
    assert (fleet.wait(1).findings(), fleet.states()) == ([], {"a": "ok"})
    assert fleet.history()[-1].duration == 5


def test_v4_a_spike_is_seen_though_a_later_reading_is_in_the_same_batch(site):
    fleet = site().push(
        "".join(f"GaudiMon,oam_id=0 pwr={watts},pwr_max=600 {time}\n" for time, watts in ((5, 1900), (10, 500)))
    )
    assert (fleet.findings(), fleet.values("power_watts")) == (["power_over_limit 0"], {"0": 500})


def test_a_failed_scrape_does_not_start_the_hot_minutes_afresh(site):
    fleet = site()
    for _ in range(3):
        fleet.keep(230, gpus("a", TEMP=95)).wait(5).scrape(None).wait(5)
    assert (fleet.findings(), fleet.events()) == (["overheating a"], ["added", "opened overheating"])
    assert "closed overheating" in fleet.keep(130, None).events()


def test_a_counter_reset_is_no_rise_and_nor_is_another_field(site):
    def page(count):
        return gpus("a", DEV_ECC_DBE_AGG_TOTAL=count)

    fleet = site().scrape(page(5)).scrape(page(0)).scrape(gpus("a", DEV_UNCORRECTABLE_REMAPPED_ROWS=90))
    assert fleet.findings() == []
    assert fleet.scrape(page(1)).findings() == ["ecc_uncorrectable a"]


def test_two_jobs_on_one_exporter_report_a_fault_once(site):
    fleet = site()
    for page in (gpus("a", XID=0), gpus("a", XID=79)):
        fleet.scrape(page).scrape(page, job="k")
    assert (fleet.values("error_events_total"), fleet.findings()) == ({"0": 1}, ["error_code a 79"])


def test_a_disabled_device_is_present_and_says_why(site):
    fleet = site().push('GaudiMon,oam_id=0 pwr=1,status="Disabled"')
    assert (fleet.states(), fleet.values("host_devices")) == ({"0": "disabled"}, {"": 1})
    assert fleet.host()["findings"][0]["evidence"].endswith(": Disabled")
    assert fleet.wait(1).push('GaudiMon,oam_id=0 status="Operational"').states() == {"0": "ok"}


def test_overheating_takes_five_unbroken_minutes(site):
    hot = gpus("a", TEMP=88)
    fleet = site().keep(290, hot).scrape(gpus("a", TEMP=87)).keep(290, hot)
    assert fleet.findings() == []
    assert fleet.keep(10, hot).findings() == ["overheating a"]
    fleet.restart()
    assert (fleet.scrape(hot).host()["findings"][0]["ended"], fleet.events().count("opened overheating")) == (None, 1)


def test_a_link_that_was_up_names_its_switch_port_and_history_has_each_outage(site):
    fleet = site().push(LINK.replace("e0", "unused") + "oper_state=down cdc=1").push(UP + "cdc=1")
    for seconds in (40, 20):
        fleet.wait(10).push(LINK + "oper_state=down cdc=2").wait(seconds).push(UP + "cdc=2")
    assert fleet.findings() == ["link_down 0 e0"]
    closed = [each for each in fleet.history() if each.event == "closed"]
    assert [(each.duration, each.time - fleet.clock.time) for each in closed] == [(40, -30), (20, 0)]
    assert closed[0].message == "link e0 to leaf Eth1/2 is down"


def test_an_outage_goes_on_through_a_restart(site):
    fleet = site().push(UP + "cdc=1").wait(10).push(LINK + "oper_state=down cdc=2")
    fleet.wait(50).restart()
    fleet.wait(5).push("GaudiMon,oam_id=0 pwr=1").wait(5).push(LINK + "oper_state=down cdc=2").wait(10).push(
        UP + "cdc=2"
    )
    assert [each.duration for each in fleet.history() if each.event == "closed"] == [70]


def test_link_errors_that_keep_rising_are_one_entry_in_the_history(site):
    fleet = site()
    for count in range(5, 15):
        fleet.wait(60).push(UP + f"cw_uncorrect_accum={count},cw_corrected_accum={count}000")
    assert (fleet.findings(), fleet.events()) == (["link_errors 0 e0"], ["added", "opened link_errors"])
    assert fleet.host()["findings"][0]["evidence"] == "link e0 to leaf Eth1/2: errors rose from 5 to 14"


def busy(fleet, seconds, **fields):
    for step in range(seconds // 10 + 1):
        fleet.wait(10 * bool(step)).scrape(gpus("a", TEMP=50 + step % 2, UTIL=95, **fields))
    return fleet


def test_starved_takes_fifteen_minutes_and_leaves_the_device_ok(site):
    fleet = busy(site(), 890, PROF_SM_ACTIVE=0.1)
    assert (fleet.findings(), fleet.wait(10).findings(), fleet.states()) == ([], ["starved a"], {"a": "ok"})
    assert busy(site(), 900, PROF_SM_ACTIVE=0, PROF_GR_ENGINE_ACTIVE=0.9).findings() == ["starved a"]


def test_v14_profiling_that_is_off_is_named_and_is_not_starvation(site):
    fleet = busy(site(), 1000, PROF_SM_ACTIVE=0, PROF_GR_ENGINE_ACTIVE=0, PROF_PIPE_TENSOR_ACTIVE=0)
    assert (fleet.findings(), fleet.values("sm_active_ratio"), fleet.values("tensor_active_ratio")) == ([], {}, {})
    (blind,) = (each for each in fleet.totals()["blind"] if each["check"] == "starved")
    assert blind["remedy"] == "profiling is off: give dcgm-exporter the SYS_ADMIN capability"


@pytest.mark.parametrize(("attached", "expected"), [(1, ["exporter_frozen"]), (0, [])])
def test_v9_a_busy_exporter_that_repeats_itself_is_frozen_whatever_its_ticks(site, attached, expected):
    fleet = site()
    for tick in range(61):
        assert fleet.findings() == []
        fleet.wait(10).scrape(f'exporter_ticks {tick}\nchassis_power 300\nipu_attached{{device_id="0"}} {attached}\n')
    assert (fleet.findings(), fleet.states()) == (expected, {"0": "ok"})


def test_thresholds_change_and_findings_turn_off_by_selector(site):
    fleet = site("""
    fleet:
      findings: {overheating: {above: 70, for: 0s}, error_code: {enabled: false}}
      overrides:
        - {match: '{rack="warm"}', findings: {overheating: {above: 80}}}
        - {match: '{uuid="GPU-1b"}', findings: {overheating: {severity: critical}, error_code: {enabled: true}}}
        - {match: '{uuid="GPU-1c"}', findings: {overheating: {enabled: false}}}
    """)
    fleet.scrape(gpus(*"abc")).scrape(gpus(*"abc", TEMP=75, XID=79)).scrape(gpus("d", TEMP=75), "n2:1", rack="warm")
    assert fleet.findings() == ["error_code b 79", "overheating a", "overheating b"]
    assert fleet.totals()["findings"] == {"critical": 2, "warning": 1, "info": 0}


def test_blind_checks_are_counted_with_their_remedy(site):
    blind = {each["check"]: each for each in site().scrape(gpus("a", "b", ECC={"a": 0})).totals()["blind"]}
    assert (blind["ecc_uncorrectable"]["devices"], blind["power_over_limit"]["devices"]) == (1, 2)
    assert "DCGM_FI_DEV_ENFORCED_POWER_LIMIT" in blind["power_over_limit"]["remedy"]
    assert blind.keys().isdisjoint({"overheating", "error_code"})


@pytest.mark.parametrize(
    ("page", "free"),
    [
        (gpus("a", UTIL=0, DEV_FB_USED=5), 1),
        (gpus("a", UTIL=50, DEV_FB_USED=5), 0),
        (gpus("a", UTIL=0, DEV_FB_USED=9000), 0),
        (gpus("a", UTIL=0).replace("} ", ',pod="p"} '), 0),
        (gpus("a", UTIL=0, DEV_ROW_REMAP_FAILURE=1), 0),
        (gpus("a"), 0),
        ('ipu_attached{device_id="0"} 0\nipu_attached{device_id="1"} 1\n', 1),
    ],
    ids=range(7),
)
def test_free(site, page, free):
    assert site().scrape(page).totals()["free"] == free


def test_allocation_is_known_once_the_exporter_has_named_a_workload(site):
    fleet = site().scrape(gpus("a"))
    assert fleet.values("allocated") == {}
    assert fleet.scrape(gpus("a").replace("} ", ',pod="p"} ')).scrape(gpus("a")).values("allocated") == {"0": 0}
