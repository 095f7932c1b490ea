"""Error codes: which are new, how bad each is, and which job each hit."""

import pytest

from tests.support.exposition import labels_of
from tests.support.site import case, gpus, with_job


def verdicts(fleet):
    return {each["code"]: (each["severity"], each["action"], each["until"]) for each in fleet.open()}


def counted(count, code):
    return gpus("a", XID=code) + f'DCGM_EXP_XID_ERRORS_TOTAL{{gpu="0",UUID="GPU-1a",xid="{code}"}} {count}\n'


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
