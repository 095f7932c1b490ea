"""Slurm's jobs on the fleet's devices."""

from dataclasses import replace

import pytest

from federator.model.schedulers import Allocation, SchedulerNode
from tests.support.jobs import page

SLURM = "slurm:"


def test_a_job_shows_on_its_cards_with_its_user_and_account(site):
    lab = site(SLURM).scrape(page()).scrape(page("efgh"), "n2:9400").submit(7, n1=[0, 2], n2=range(4)).refresh()
    assert lab.holders() == ["job 7", "", "job 7", "", *["job 7"] * 4]
    assert "accel_workload_info{account=lab,device=2,hpc_job=7,user=ada}" in lab.series(
        'accel_workload_info{host="n1"}'
    )
    assert (lab.totals()["free"], lab.totals()["allocation_unknown"]) == (2, 0)
    assert [each["assumed"] for each in lab.job("7")["devices"]] == [True] * 2 + [False] * 4
    assert "It held part of n1, so its cards there are assumed from Slurm's indexes." in lab.job("7")["unseen"]
    assert lab.finish(7, "COMPLETED").refresh().totals()["free"] == 8


@pytest.mark.parametrize(("config", "more"), [("", ""), (SLURM, ",user=ada")])
def test_the_series_has_a_user_only_where_the_config_names_a_scheduler(site, config, more):
    lab = site(config).scrape('gpu_edge_temperature{gpu_id="0",job_id="7",job_user="ada"} 40\n')
    assert list(lab.series("accel_workload_info")) == [f"accel_workload_info{{device=0,hpc_job=7{more}}}"]


def test_the_exporters_label_beats_slurms_indexes(site):
    lab = site(SLURM).scrape(page()).submit(7, n1=[0]).refresh().scrape(page(labels={"d": 'hpc_job="7"'}))
    assert lab.holders() == ["", "", "", "job 7"]
    assert lab.host()["devices"][3]["workloads"][0]["account"] == "lab"
    assert [(each["device"], each["assumed"]) for each in lab.job()["devices"]] == [("3", False)]
    assert lab.scrape(page()).holders() == [""] * 4  # the epilog ran before Slurm was asked again


def test_a_label_that_comes_before_slurms_word_is_the_same_job(site):
    lab = site(SLURM).refresh().submit(7, n1=[0]).keep(20, page(labels={"a": 'hpc_job="7"'}, UTIL=100)).refresh()
    assert (lab.job()["kind"], lab.job()["usage"]["busy_seconds"]) == ("slurm", 20)


def test_a_label_that_outlasts_its_job_makes_no_second_one(site):
    labelled = page(labels={"a": 'hpc_job="7"'})
    lab = site(SLURM).submit(7, n1=[0]).refresh().scrape(labelled).wait(10).finish(7).refresh().wait(700).refresh()
    assert lab.scrape(labelled).job()["state"] == "FAILED"


def test_shards_share_a_card_and_its_energy(site):
    lab = site(SLURM).submit(7, shared=True, n1=[1]).submit(8, shared=True, n1=[1]).refresh()
    assert lab.keep(10, page(DEV_POWER_USAGE=300)).holders() == ["", "job 7,job 8", "", ""]
    assert [each["usage"]["energy_joules"] for each in lab.jobs()] == [1500, 1500]


def test_a_job_whose_cards_slurm_does_not_name_is_not_cleared_of_hardware(site):
    lab = site(SLURM).submit(7, n1=[0])
    (key,) = lab.queue
    lab.queue[key] = replace(lab.queue[key], allocations=(Allocation("n1", (), 1),))
    job = lab.refresh().keep(30, page(UTIL=100)).job()
    assert (job["devices"], job["blame"], lab.totals()["allocation_unknown"]) == ([], "unknown", 4)
    assert "It is not known which cards it held on n1." in job["unseen"]


def test_a_job_with_no_accelerator_is_left_out(site):
    assert site(SLURM).scrape(page()).submit(7, n1=[]).refresh().jobs() == []


def test_busy_cards_that_contradict_the_indexes_are_reported(site):
    lab = site(SLURM).scrape(page("efgh"), "n2:9400").submit(7, n1=[0]).refresh()
    assert lab.keep(100, page(UTIL={"a": 0, "d": 99})).problems() == []
    (problem,) = lab.keep(60, page(UTIL={"a": 0, "d": 99})).problems()
    assert "contradict Slurm's indexes on n1 (allocated and idle: 0; busy with no job: 3)" in problem
    assert lab.job()["blame"] == "unknown"
    assert lab.scrape(page(UTIL={"a": 99, "d": 0})).problems() == []


def test_nodes_are_matched_by_short_name_or_address_and_the_rest_are_listed(site):
    lab = site(SLURM)
    lab.nodes |= {"n2": SchedulerNode("n2", address="127.0.0.2", devices=4), "n3": SchedulerNode("n3", devices=4)}
    lab.nodes |= {"cpu": SchedulerNode("cpu"), "off": SchedulerNode("off", devices=4, offline=True)}
    lab.scrape(page(), "n1.example.org:9400").scrape(page("efgh"), "127.0.0.2:9400", host="rack-2")
    assert lab.submit(7, n1=[0], n2=[0], n3=[0]).refresh().job()["hosts"] == ["n1.example.org", "rack-2", "n3"]
    assert lab.holders().count("job 7") == 2
    assert "nodes that match no host, or several: n3;" in lab.problems()[0]


def test_no_card_turns_free_while_slurm_cannot_be_read_even_after_a_restart(site):
    lab = site(SLURM).scrape(page()).scrape(page("efgh"), "n2:9400")
    assert lab.slurm_fails().totals()["free"] == 0
    lab.submit(7, n1=[0, 1]).refresh().wait(90).slurm_fails()
    assert (lab.totals()["free"], lab.job()["old"], lab.tracker.schedulers()) == (6, True, {"slurm": False})
    assert lab.problems() == ["Slurm cannot be read, and its jobs are 1m30s old: squeue failed"]
    lab.restart().scrape(page()).slurm_fails()
    assert (lab.holders()[:4], lab.totals()["free"], lab.job()["old"]) == (["job 7", "job 7", "", ""], 0, True)


def test_a_job_that_slurm_forgot_during_a_restart_ends_when_it_was_last_known(site):
    lab = site(SLURM).submit(7, n1=[0]).refresh().keep(30, page()).restart().wait(3600)
    lab.queue.clear()
    job = lab.refresh().job()
    assert (job["state"], job["usage"]["allocated_seconds"]) == ("UNKNOWN", 30)


def test_the_runs_of_a_requeued_job_are_told_apart(site):
    lab = site(SLURM).scrape(page()).submit(7, n1=[0]).refresh().wait(100).scrape(page(XID={"a": 79}))
    lab.wait(5).finish(7, "REQUEUED").submit(7, restarts=1, n1=[1]).refresh()
    first, second = lab.keep(100, page(XID={"a": 79})).jobs("7")
    assert (first["state"], first["blame"], second["state"], second["blame"]) == (
        "REQUEUED",
        "hardware",
        "RUNNING",
        "maybe",  # its card is a guess
    )
    assert lab.finding()["workloads"] == ["job 7"]
