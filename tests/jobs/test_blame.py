"""Which job a fault belongs to, and what is said of it."""

import pytest

from tests.support.jobs import page

SLURM = "slurm:"
FALLEN = page(XID={"a": 0, "b": 79})


@pytest.fixture
def lab(site):
    return site(SLURM).submit(7, n1=[0, 1, 2]).refresh().keep(100, page(UTIL=90))


@pytest.mark.parametrize(
    "steps", ["fault end", "end fault", "end next fault", "fault end next", "fault restart end", "end restart fault"]
)
def test_the_fault_names_the_job_that_it_ended_in_whatever_order_they_are_seen(lab, steps):
    for step in steps.split():
        lab.wait(20)
        match step:
            case "fault":
                lab.scrape(FALLEN)
            case "end":
                lab.finish(7).refresh()
            case "next":
                lab.submit(8, n1=[0, 1, 2]).refresh()
            case "restart":
                lab.restart().refresh()
    assert lab.keep(60, FALLEN).refresh().finding()["workloads"] == ["job 7"]
    assert lab.job("7")["verdict"] == (
        "Hardware is to blame: n1 device 1 (bus 0000:62:00.0, UUID GPU-1b) reported XID 79: "
        "the GPU has fallen off the bus. Reboot the host."
    )
    lab.wait(1000).refresh()
    assert [each.code for job in lab.stored_history() for each in job.findings] == ["79"]


def test_a_restart_does_not_pass_the_fault_on_to_the_next_job(lab):
    lab.finish(7).submit(8, n1=[1]).refresh().wait(20).scrape(FALLEN).wait(1000).refresh().restart()
    assert lab.scrape(FALLEN).refresh().finding()["workloads"] == ["job 7"]


def test_a_job_that_starts_and_dies_between_two_refreshes_is_named(site):
    lab = site(SLURM).refresh().scrape(page()).wait(5).submit(7, n1=[1]).wait(5).scrape(FALLEN)
    assert lab.finding()["workloads"] == []
    lab.wait(2).finish(7).wait(18).refresh()
    assert (lab.finding()["workloads"], lab.job()["blame"], len(lab.job()["devices"])) == (["job 7"], "hardware", 1)


def test_a_fault_under_the_next_job_is_not_that_of_one_that_completed(lab):
    lab.finish(7, "COMPLETED").submit(8, n1=[1]).refresh().wait(20).scrape(FALLEN)
    assert (lab.finding()["workloads"], lab.job("7")["blame"], lab.job("8")["blame"]) == (["job 8"], "none", "maybe")
    assert lab.finish(8).refresh().job("8")["blame"] == "hardware"


def test_a_job_that_ended_while_slurm_could_not_be_read_is_cleared_of_later_faults(lab):
    lab.finish(7, "COMPLETED").slurm_fails().keep(400, page()).scrape(FALLEN).refresh()
    assert (lab.job()["findings"], lab.job()["usage"]["allocated_seconds"]) == ([], 300)


def test_a_job_that_starts_on_a_broken_card_is_told_so(lab):
    job = lab.scrape(FALLEN).finish(7).refresh().wait(200).submit(8, n1=[1]).refresh().job("8")
    assert (job["blame"], "which began before the job did" in job["verdict"]) == ("maybe", True)


def test_a_lost_card_is_to_blame(lab):
    lab.scrape(page("abd")).finish(7).refresh().keep(60, page("abd"))
    assert "device 2 (bus 0000:63:00.0, UUID GPU-1c) is lost" in lab.job()["verdict"]


def test_with_the_exporter_down_nothing_is_cleared(lab):
    job = lab.keep(130, None).finish(7).refresh().job()
    assert job["verdict"] == "federator cannot tell: no fault was seen, but n1 has an exporter that is down."
    assert job["unseen"][0] == "There was no reading of utilisation for 57% of its device time (6m30s)."


@pytest.mark.parametrize(("code", "blame"), [(31, "application"), (43, "application"), (94, "maybe"), (63, "none")])
def test_an_error_that_needs_no_repair(lab, code, blame):
    assert lab.scrape(page(XID={"a": code})).job()["blame"] == blame


def test_one_applications_error_on_many_cards_is_one_finding(site):
    lab = site(SLURM).submit(7, n1=range(4), n2=range(4)).refresh().scrape(page()).scrape(page("efgh"), "n2:9400")
    lab.wait(10).scrape(page(XID=31)).wait(10).scrape(page("efgh", XID=31), "n2:9400")
    assert "8 devices on 2 hosts of the job reported it together" in lab.finding()["evidence"]
    assert (set(lab.states().values()), lab.events().count("opened error_code")) == ({"ok"}, 1)
    assert lab.job()["verdict"].startswith("The application is to blame: 8 of its devices reported XID 31")


@pytest.mark.parametrize(("code", "jobs"), [(79, "7777"), (94, "7777"), (31, "5678")])
def test_hardware_codes_and_other_jobs_errors_are_not_folded(site, code, jobs):
    labels = {card: f'hpc_job="{job}"' for card, job in zip("abcd", jobs, strict=True)}
    assert len(site().scrape(page(labels=labels)).wait(10).scrape(page(labels=labels, XID=code)).open()) == 4


def test_errors_that_are_minutes_apart_are_not_folded(lab):
    lab.keep(120, page(XID={"a": 31, "b": 0})).scrape(page(XID={"a": 31, "b": 31}))
    assert (lab.findings(), lab.states()["b"]) == (["error_code a 31", "error_code b 31"], "degraded")
