"""Jobs whose cards the scheduler does not name, and which run an error belongs to."""

import pytest

from federator.model.schedulers import Allocation
from tests.support.jobs import page
from tests.support.site import case, node

FALLEN = page(XID={"a": 79})
UNNAMED = (Allocation("n1", (), 1),)


def run_short(lab, *states):
    for number, state in enumerate(states, 10):
        lab.submit(number, held=UNNAMED, user=f"u{number}").wait(2).finish(number, state).wait(1)
    return lab.refresh().wait(1)


@pytest.fixture
def lab(site):
    return site("slurm:").refresh().scrape(page())


def test_each_job_that_dies_behind_a_fault_is_listed_and_blamed(lab):
    jobs = run_short(lab.scrape(FALLEN).wait(5), *["FAILED"] * 4).jobs()
    assert [(each["hosts"], each["blame"], each["streak"]["jobs"]) for each in jobs] == [(["n1"], "hardware", 4)] * 4
    assert "n1 device 0 (bus 0000:61:00.0, UUID GPU-1a) reported XID 79" in jobs[0]["verdict"]
    assert jobs[0]["verdict"].endswith("It is one of 4 jobs in a row that failed at their start on n1.")


@pytest.mark.parametrize(("index", "blame"), [(0, "maybe"), (1, "hardware")])
def test_a_card_that_another_job_holds_is_not_surely_what_kills_them(lab, index, blame):
    lab.submit(7, n1=[index]).refresh().scrape(FALLEN).wait(5)
    jobs = [each for each in run_short(lab, *["FAILED"] * 3).jobs() if each["streak"]]
    assert [each["blame"] for each in jobs] == [blame] * 3
    assert ("though another job may have held that card" in jobs[0]["verdict"]) == (blame == "maybe")


def test_a_job_that_shares_its_cards_keeps_nobody_from_them(lab):
    lab.submit(7, held=(Allocation("n1", (0,), 0, shared=True),)).refresh().scrape(FALLEN).wait(5)
    assert [each["blame"] for each in run_short(lab, *["FAILED"] * 3).jobs() if each["streak"]] == ["hardware"] * 3


def test_one_such_job_may_have_held_another_card(lab):
    jobs = run_short(lab.scrape(FALLEN).wait(5), "FAILED", "FAILED", "COMPLETED", "FAILED").jobs()
    assert {(each["blame"], each["streak"]) for each in jobs} == {("maybe", None)}


def test_a_run_of_failures_with_no_fault_is_shown_and_blames_nobody(lab):
    assert {each["blame"] for each in run_short(lab, *["FAILED"] * 3).jobs()} == {"unknown"}
    assert lab.problems()[1:] == ["several users' jobs fail one after another at their start on n1"]


def test_no_card_is_free_while_a_job_holds_an_unnamed_one(lab):
    assert lab.submit(7, held=UNNAMED).refresh().totals()["free"] == 0
    assert lab.finish(7).refresh().totals()["free"] == 4


def test_the_minor_numbers_settle_which_cards_a_job_holds(site):
    working, fallen = (case(f"slurm-minor-number.{n}.prom") for n in (1, 2))
    lab = site("slurm:").submit(7, n1=[0, 1]).submit(8, n1=[2]).refresh().scrape(working)
    assert lab.holders() == ["job 7", "job 7", "job 8", ""]
    assert lab.wait(30).refresh().wait(1).holders() == ["job 8", "", "job 7", "job 7"]
    lab.scrape(fallen).wait(1)
    assert [(each["device"], each["assumed"]) for each in lab.job("7")["devices"]] == [("2", False), ("3", False)]
    assert (lab.job("7")["blame"], lab.job("8")["findings"]) == ("hardware", [])


@pytest.mark.parametrize(("minors", "blame"), [(None, "maybe"), ("2301", "maybe"), ("0123", "none")])
def test_another_cards_fault_is_a_maybe_while_the_mapping_is_a_guess(site, minors, blame):
    labels = minors and {card: f'DCGM_FI_DEV_MINOR_NUMBER="{n}"' for card, n in zip("abcd", minors, strict=True)}
    lab = site("slurm:").submit(7, n1=[0]).refresh().keep(100, page(labels=labels))
    assert lab.scrape(page(labels=labels, XID={"c": 79})).finish(7).refresh().wait(60).job()["blame"] == blame


def test_a_job_that_has_only_just_failed_is_not_cleared_before_its_cards_error_could_show(lab):
    lab.submit(7, n1=range(4)).refresh().keep(100, page()).finish(7).refresh()
    assert (lab.job()["blame"], lab.keep(60, page()).job()["blame"]) == ("unknown", "none")


def test_a_code_that_only_follows_others_blames_nobody(lab):
    job = lab.submit(7, n1=range(4)).refresh().keep(100, page()).scrape(page(XID={"a": 45})).job()
    assert (job["blame"], "follows another error or a kill" in job["verdict"]) == ("unknown", True)


POD = 'pod="train-0",namespace="ml"'


@pytest.mark.parametrize(("seconds", "hit"), [(20, ["ml/train-0"]), (34, [])])
def test_an_applications_error_belongs_to_a_pod_only_within_one_collection(site, seconds, hit):
    lab = site().keep(100, page(labels={"a": POD})).scrape(page()).wait(seconds).scrape(page(XID={"a": 31}))
    assert (lab.finding()["workloads"], lab.job()["blame"] == "application") == (hit, bool(hit))


def test_an_applications_error_is_not_that_of_a_job_that_completed(lab):
    lab.submit(7, n1=range(4)).refresh().keep(100, page()).finish(7, "COMPLETED").refresh().wait(10)
    assert (lab.scrape(page(XID={"a": 31})).finding()["workloads"], lab.job()["blame"]) == ([], "none")


def test_a_pod_that_returns_on_another_card_is_not_the_run_that_was_hit(site):
    lab = site().keep(100, page(labels={"a": POD})).keep(90, FALLEN).keep(100, page(labels={"b": POD}, XID={"a": 79}))
    assert [(each["blame"], len(each["findings"])) for each in lab.jobs()] == [("hardware", 1), ("none", 0)]


def test_a_fault_that_was_repaired_is_told_in_the_past_with_its_time(lab):
    lab.scrape(node(), "n1:9100", "k").submit(7, n1=range(4)).refresh().keep(60, page("bcd")).finish(7).refresh()
    lab.wait(60).scrape(node(boot=lab.clock.time - 30), "n1:9100", "k").scrape(page())
    assert lab.job()["verdict"].endswith("UUID GPU-1a) was lost. It was repaired at 2027-01-15T08:02:00Z.")
