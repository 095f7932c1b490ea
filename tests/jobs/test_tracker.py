"""What the tracker promises to whatever drives it."""

from collections import defaultdict
from dataclasses import replace
from itertools import islice

from federator.core.jobs.tracker import JobTracker
from federator.model.matching import NodeMatcher
from federator.steps import finish
from tests.support.jobs import page


def test_only_the_placements_that_changed_are_returned(site):
    lab = site("slurm:").scrape(page()).scrape(page("efgh"), "n2:9400").submit(7, n1=[0]).refresh()
    hosts, now, before = list(lab.fleet.served()), lab.clock.time, lab.snapshot
    finish(lab.tracker.placements(hosts, now))
    assert finish(lab.tracker.placements(hosts, now)) == {}
    lab.tracker.hear(replace(before, running={}))
    assert list(finish(lab.tracker.placements(hosts, now))) == [hosts[0].id]


def test_a_scheduler_that_is_removed_at_any_pause_leaves_no_job_running(site):
    lab = site("slurm:").scrape(page()).submit(7, n1=[0]).submit(8, n1=[1]).refresh()
    hosts, now, config = list(lab.fleet.served()), lab.clock.time, lab.config.fleet
    pauses = 0
    while True:
        tracker = JobTracker([], defaultdict(NodeMatcher), now)
        tracker.configure(config)
        tracker.hear(lab.snapshot)
        steps = tracker.placements(hosts, now)
        if len(list(islice(steps, pauses))) < pauses:
            break
        tracker.configure(replace(config, schedulers={}))
        placed = finish(steps) | finish(tracker.placements(hosts, now))
        assert not any(each.runs for each in placed.values())
        assert finish(tracker.find(lambda job: job.end is None)) == []
        pauses += 1
    assert pauses > 3


def test_changes_that_were_being_taken_are_not_lost_when_that_is_cut_short(site):
    lab = site("slurm:").scrape(page()).submit(7, n1=[0]).submit(8, n1=[1]).refresh()
    next(lab.tracker.take_changes(lab.clock.time, everything=True))
    assert sorted(each.record.id for each in finish(lab.tracker.take_changes(lab.clock.time))) == ["7", "8"]


def test_a_schedulers_times_are_put_on_our_time_base_after_the_clock_was_set_back(site):
    lab = site("slurm:").scrape(page()).refresh().submit(7, n1=[0], ago=3600)
    lab.hear(replace(lab.snapshot, running=dict(lab.queue), clock_ahead=3600)).wait(10)
    assert lab.job()["usage"]["allocated_seconds"] == 10


def test_the_core_comes_to_rest_on_a_clock_that_always_moves(site):
    lab = site("slurm:").scrape(page())
    for number in range(200):
        lab.submit(number, n2=[0])  # nobody scrapes that node
    core = lab.refresh().fleet
    assert not all(core.step(core.now + 0.001).more for _ in range(100))
