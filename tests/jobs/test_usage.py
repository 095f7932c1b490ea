"""Jobs that only labels show, and what is counted of their use."""

from federator.model.changes import JOBS
from federator.model.schedulers import Owner, SchedulerSnapshot
from tests.support.jobs import page

POD = dict.fromkeys("ab", 'namespace="ml",pod="train"')


def test_time_is_busy_idle_or_unseen(site):
    lab = site().keep(90, page(labels=POD, UTIL={"a": 80, "b": 0}, DEV_FB_USED=2048, DEV_POWER_USAGE=100))
    lab.wait(10).keep(40, None).wait(10).keep(50, page(labels=POD, UTIL=40, DEV_FB_USED=1024, DEV_POWER_USAGE=200))
    job = lab.scrape(page()).job()
    assert (job["id"], job["kind"], job["namespace"], job["state"]) == ("ml/train", "pod", "ml", "ENDED")
    assert job["usage"] == {
        "allocated_seconds": 400,
        "busy_seconds": 200,
        "idle_seconds": 100,
        "unseen_seconds": 100,
        "mean_utilization": 0.4,
        "peak_memory_bytes": 2**31,
        "energy_joules": 40_000,
    }


def test_what_was_never_read_is_not_zero(site):
    usage = site().keep(10, page(labels=POD, UTIL=None)).job()["usage"]
    assert [usage[name] for name in ("mean_utilization", "peak_memory_bytes", "energy_joules")] == [None] * 3
    assert usage["unseen_seconds"] == 20


def test_a_job_goes_on_through_a_restart_whose_time_is_unseen(site):
    busy = page(labels=POD, UTIL=100)
    usage = site().keep(100, busy).restart().wait(50).keep(100, busy).job()["usage"]
    assert (usage["busy_seconds"], usage["unseen_seconds"]) == (400, 100)


def test_a_job_that_ended_during_a_restart_ends_when_it_was_last_seen(site):
    job = site().keep(100, page(labels=POD)).restart().wait(500).scrape(page()).job()
    assert (job["state"], job["usage"]["allocated_seconds"], job["end"]) == ("ENDED", 200, "2027-01-15T08:01:40.000Z")


def test_a_name_that_is_used_again_is_another_run_but_a_flicker_is_not(site):
    lab = site().keep(20, page(labels=POD)).keep(10, page()).keep(20, page(labels=POD))
    assert lab.job()["state"] == "RUNNING"
    assert [each["state"] for each in lab.keep(100, page()).scrape(page(labels=POD)).jobs()] == ["ENDED", "RUNNING"]


def test_a_job_on_a_host_that_stays_down_ends(site):
    job = site().keep(20, page(labels=POD)).scrape(None).wait(3700).job()
    assert (job["state"], job["usage"]["allocated_seconds"]) == ("ENDED", 40)


def test_the_pods_of_one_owner_become_one_job_with_all_their_use(site):
    lab = site("kubernetes:")
    lab.scrape(page(labels=POD, UTIL=100)).scrape(page("e", {"e": 'namespace="ml",pod="b"'}, UTIL=100), "n2:9400")
    assert len(lab.wait(10).jobs()) == 2
    known = dict.fromkeys([("ml", "train"), ("ml", "b")], Owner("JobSet", "llama", "ml", "u-1"))
    job = lab.hear(SchedulerSnapshot(owners=known, scheduler="kubernetes")).wait(10).job()
    assert (job["id"], job["kind"], job["hosts"]) == ("ml/llama", "JobSet", ["n1", "n2"])
    assert (job["usage"]["allocated_seconds"], job["usage"]["busy_seconds"], lab.job("ml/b")) == (60, 60, job)
    assert len(lab.series('accel_workload_info{owner="JobSet/llama"}')) == 3


def test_running_jobs_are_stored_in_batches(site):
    lab, writes = site().scrape(page(labels=POD)), 0
    for _ in range(60):
        lab.save().wait(10).scrape(page(labels=POD, UTIL=50))
        writes += sum(table is JOBS for table, _ in lab.unsaved)
    assert writes == 2


def test_ended_jobs_leave_memory_and_stay_on_disk(site):
    lab = site()
    for number in range(100):
        lab.scrape(page(labels={"a": f'pod="p{number}"'})).wait(300)
    recent = lab.scrape(page()).wait(1000).tracker._recent
    assert [each.id for each in lab.stored_history()] == [f"p{number}" for number in range(100)]
    assert (recent.jobs, recent._latest, recent._on_host, recent._seats) == ({}, {}, {}, {})
    assert len(recent._meter._peaks) == 64


def test_pods_still_show_when_their_owners_may_not_be_read(site):
    lab = site("kubernetes:")
    lab.hear(SchedulerSnapshot(error="grant get on jobs", scheduler="kubernetes"))
    assert lab.scrape(page(labels=POD)).job()["id"] == "ml/train"
    assert lab.problems() == ["pods' owners are not all known: grant get on jobs"]
    assert lab.tracker.schedulers() == {"kubernetes": False}
