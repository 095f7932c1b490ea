"""federator is down for five days, and a card's job changes meanwhile."""

import pytest

from tests.support.jobs import page

FIVE_DAYS = 5 * 86400


def stop_for_five_days(lab):
    lab.restart()
    lab.clock.time += FIVE_DAYS
    return lab.restart()


def named(lab):
    return lab.finding()["workloads"]


@pytest.mark.parametrize("labelled", [False, True])
def test_only_the_schedulers_new_job_is_blamed(site, labelled):
    old, new = ({"a": f'hpc_job="{number}"'} if labelled else None for number in (7, 8))
    lab = stop_for_five_days(site("slurm:").submit(7, n1=[0]).refresh().keep(100, page(labels=old)))
    lab.queue.clear()
    lab.submit(8, n1=[0], ago=600).scrape(page(labels=new, XID={"a": 79}))
    assert lab.job("7")["findings"] == []
    lab.refresh().finish(8).refresh()
    assert (lab.job("7")["findings"], lab.job("8")["blame"], named(lab)) == ([], "hardware", ["job 8"])


def test_a_job_that_ran_throughout_is_blamed_once_its_scheduler_is_heard(site):
    lab = stop_for_five_days(site("slurm:").submit(7, n1=[0]).refresh().keep(100, page()))
    lab.scrape(page(XID={"a": 79})).refresh().finish(7).refresh()
    assert (lab.job("7")["blame"], named(lab)) == ("hardware", ["job 7"])


def test_only_the_job_that_the_label_now_names_is_blamed(site):
    lab = stop_for_five_days(site().keep(100, page(labels={"a": 'hpc_job="7"'})))
    lab.scrape(page(labels={"a": 'hpc_job="8"'}, XID={"a": 79}))
    assert (lab.job("7")["findings"], lab.job("8")["blame"], named(lab)) == ([], "hardware", ["job 8"])
