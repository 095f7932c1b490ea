"""Error codes: which are new, how bad each is, and which job each hit."""

import pytest

from tests.support.exposition import labels_of
from tests.support.site import case, gpus, with_job


def verdicts(fleet):
    return {each["code"]: (each["severity"], each["action"], each["until"]) for each in fleet.open()}


def counted(count, code=79, family="TOTAL"):
    return gpus("a", XID=code) + f'DCGM_EXP_XID_ERRORS_{family}{{gpu="0",UUID="GPU-1a",xid="{code}"}} {count}\n'


@pytest.mark.parametrize(
    ("code", "verdict"),
    [
        (79, ("critical", "reboot_host", "repaired")),
        (119, ("critical", "reset_device", "repaired")),
        (31, ("warning", "restart_workload", "hold")),
        (43, ("info", "none", "hold")),
        (9999, ("warning", "inspect", "hold")),
    ],
)
def test_each_code_has_its_own_severity_and_action(site, code, verdict):
    assert verdicts(site().scrape(gpus("a")).scrape(gpus("a", XID=code))) == {str(code): verdict}


def test_the_config_overrides_one_code_before_the_whole_check(site):
    fleet = site("""
    fleet:
      findings: {error_code: {severity: warning}}
      error_codes: {nvidia: {94: {severity: critical, action: reset_device}}}
    """)
    fleet.scrape(gpus("a", "b")).scrape(gpus("a", "b", XID={"a": 94, "b": 79}))
    assert verdicts(fleet) == {
        "94": ("critical", "reset_device", "repaired"),
        "79": ("warning", "reboot_host", "repaired"),
    }


def test_each_change_to_a_code_is_one_event(site):
    fleet = site()
    for code in (0, 31, 31, 13, 31):
        fleet.wait(10).scrape(gpus("a", XID=code))
    assert (fleet.values("error_events_total"), fleet.events().count("opened error_code")) == ({"0": 3}, 3)
    assert {each["code"]: each["count"] for each in fleet.open()} == {"31": 2, "13": 1}


def test_an_applications_code_ends_by_itself_and_is_held(site):
    page = gpus("a", XID=31)
    fleet = site().scrape(gpus("a")).keep(59, page)
    assert fleet.states() == {"a": "degraded"}
    assert (fleet.keep(240, page).states(), fleet.open(), fleet.findings()) == ({"a": "ok"}, [], ["error_code a 31"])
    assert (fleet.totals()["findings"]["warning"], fleet.wait(1).findings()) == (0, [])


def test_a_code_that_follows_another_does_not_hide_it(site):
    fleet = site().scrape(case("xid-masked.1.prom")).keep(600, case("xid-masked.2.prom"))
    assert verdicts(fleet) == {"62": ("critical", "reset_device", "repaired")}


@pytest.mark.parametrize("family", ["TOTAL", "COUNT"])
def test_a_count_shows_a_code_that_recurs_while_the_gauge_is_latched(site, family):
    fleet = site().scrape(gpus("a")).scrape(counted(1, family=family)).clear().keep(600, counted(1, family=family))
    assert fleet.open() == []
    assert fleet.scrape(counted(3, family=family)).finding()["count"] == 2


def test_a_hardware_code_at_first_sight_is_of_unknown_age(site):
    fleet = site().scrape(gpus("a", "b", XID={"a": 79, "b": 31}, UTIL=0)).restart()
    fleet.keep(600, gpus("a", "b", XID={"a": 79, "b": 31}, UTIL=0))
    assert (verdicts(fleet), fleet.totals()["free"]) == ({"79": ("info", "reboot_host", "repaired")}, 2)
    assert "its age is unknown" in fleet.finding()["evidence"]
    assert fleet.scrape(gpus("a", "b", XID=0)).open() == []
    assert verdicts(fleet.scrape(gpus("a", "b", XID={"a": 79}))) == {"79": ("critical", "reboot_host", "repaired")}


def test_a_code_of_unknown_age_that_recurs_becomes_a_fault_that_pages(site):
    fleet = site().scrape(counted(1)).scrape(with_job(counted(1), 7)).wait(10).scrape(with_job(counted(2), 7))
    assert (fleet.finding()["severity"], fleet.finding()["workloads"]) == ("critical", ["job 7"])
    assert labels_of(fleet.federate(), "accel_finding_info")[0]["workload"] == "job 7"


def test_a_page_that_leaves_a_latched_code_out_for_a_moment_repeats_nothing(site):
    page = gpus("a", XID=31)
    fleet = site().scrape(gpus("a")).scrape(page).scrape(None).scrape("").scrape(gpus("a")).scrape(page)
    assert fleet.restart().scrape(page).values("error_events_total") == {"0": 1}
    assert fleet.keep(60, gpus("a")).scrape(page).values("error_events_total") == {"0": 2}


def test_ascend_codes_are_hexadecimal_and_a_second_one_counts(site):
    fleet = site().scrape(case("ascend-harmless-code.1.prom")).scrape(case("ascend-harmless-code.2.prom"))
    assert (fleet.finding()["code"], fleet.finding()["severity"]) == ("80E21007", "info")


def test_a_code_in_a_further_field_is_a_finding(site):
    fleet = site().scrape(case("ascend-second-code.1.prom"))
    before = set(verdicts(fleet))
    assert len(set(verdicts(fleet.scrape(case("ascend-second-code.2.prom")))) - before) == 1


@pytest.mark.parametrize("then", [4712, None], ids=["the next job starts", "the label goes"])
def test_everything_names_the_job_that_was_hit_for_good(site, then):
    after = with_job(gpus("a", XID=119), then) if then else gpus("a", XID=119)
    fleet = site().keep(20, with_job(gpus("a"), 4711)).wait(10).keep(100, after).restart()
    fleet.keep(1000, with_job(gpus("a", XID=119), 4713))
    (info,) = labels_of(fleet.federate(), "accel_finding_info")
    assert (fleet.finding()["workloads"], info["workload"], info["action"]) == (
        ["job 4711"],
        "job 4711",
        "reset_device",
    )
    assert [str(each) for event in fleet.history() for each in event.workloads] == ["job 4711"]


def test_a_job_that_ended_long_before_is_not_blamed(site):
    fleet = site().scrape(with_job(gpus("a"), 4711)).keep(100, gpus("a")).scrape(gpus("a", XID=119))
    assert fleet.finding()["workloads"] == []


@pytest.mark.parametrize("pause", [10, 100], ids=["while open", "while held"])
def test_one_code_that_hits_two_jobs_in_turn_keeps_each(site, pause):
    fleet = site().scrape(with_job(gpus("a"), 1)).wait(10).scrape(with_job(counted(1, 31), 1))
    fleet.keep(pause, with_job(counted(1, 31), 2)).wait(5).scrape(with_job(counted(2, 31), 2))
    opened = [event.workloads[0].hpc_job for event in fleet.history() if event.event == "opened"]
    assert (opened, "job 2" in fleet.finding()["workloads"]) == (["1", "2"], True)


def test_a_code_and_the_loss_that_follows_are_one_fault(site):
    fleet = site().scrape(case("dead-card-xid79.1.prom")).keep(30, case("dead-card-xid79.2.prom"))
    found = {each["finding"]: each for each in fleet.open()}
    assert (found["error_code"]["follows"], found["device_lost"]["follows"]) == ("", found["error_code"]["id"])
    assert fleet.clear().finding()["follows"] == ""
