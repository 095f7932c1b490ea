"""Device time by state."""

from random import Random

import pytest

from federator.model.changes import JOBS, PROGRESS, Table
from federator.model.timeline import ByState, Timeline
from federator.store.rows import decode, encode
from tests.support.reports import Books
from tests.support.site import gpus

HOUR, DAY = 3600, 86400
STATES = ("healthy", "faulty", "maintenance", "unseen", "host_down")
WELL = gpus("a", "b", XID=0)


@pytest.fixture
def books(site):
    return Books(site("fleet: {lost_after: 0s, retire_after: 1h}").scrape(WELL)).wait(HOUR)


def hours(books, ago=None):
    (row,) = books.availability(ago)["host"]
    return [row[f"{state}_hours"] for state in STATES]


def test_time_is_healthy_faulty_or_unseen(books):
    books.site.scrape(gpus("a", "b", XID={"a": 79, "b": 0}))
    books.wait(2 * HOUR).site.scrape(None)
    books.wait(HOUR)
    assert hours(books) == [4, 3, 0, 1, 3]  # a fault that nobody has seen repaired goes on while unseen
    assert hours(books, 1.5 * HOUR) == [0.5, 1.5, 0, 1, 1.5]
    assert books.availability()["model"][0]["availability"] == 0.5


def test_an_applications_error_leaves_a_card_healthy(books):
    books.site.scrape(gpus("a", "b", XID=31))
    assert books.site.states() == {"a": "degraded", "b": "degraded"}
    assert hours(books.wait(HOUR)) == [4, 0, 0, 0, 0]


def test_a_port_that_is_down_counts_for_every_card_of_its_host(books):
    for state in (4, 1):
        books.site.scrape(f'node_infiniband_state_id{{device="mlx5_0",port="1"}} {state}\n', "n1:9100", "k")
    assert hours(books.wait(HOUR)) == [2, 2, 0, 0, 0]


def test_a_card_that_was_expected_and_never_seen_is_faulty_alone(site):
    books = Books(site("scrape_configs: [{job_name: j, expected_devices: 3}]").keep(60, WELL)).wait(HOUR)
    assert hours(books, HOUR) == [2, 1, 0, 0, 1]


def test_maintenance_comes_before_every_other_state(books):
    books.site.scrape(gpus("a", "b", XID={"a": 79, "b": 0})).plan(2 * HOUR)
    assert hours(books.wait(0).wait(HOUR)) == [2, 0, 2, 0, 1]


def test_time_when_federator_was_not_running_is_unseen(books):
    books.restart(after=2 * HOUR).restart(after=HOUR).site.scrape(WELL)
    assert hours(books.wait(HOUR)) == [4, 0, 0, 6, 0]
    books.restart(after=0).site.scrape(WELL)
    assert hours(books.wait(0)) == [4, 0, 0, 6, 0]


def test_a_host_that_stays_unseen_from_one_restart_to_the_next_is_never_healthy(books):
    assert hours(books.restart(after=0).wait(HOUR / 2).restart(after=0)) == [2, 0, 0, 1, 0]


def test_a_clock_that_was_set_back_counts_no_time_twice(books):
    books.restart(after=-HOUR / 2).site.scrape(WELL)
    assert hours(books.wait(HOUR)) == [3, 0, 0, 0, 0]


def test_a_retired_host_keeps_its_time_and_gains_no_more(books):
    books.site.remove()
    books.wait(HOUR).wait(40 * DAY)
    assert (hours(books), books.site.fleet.accounts, books.availability(DAY)["host"]) == ([2, 0, 0, 2, 0], [], [])
    books.site.scrape(WELL)
    assert hours(books.wait(HOUR)) == [4, 0, 0, 2, 0]


def test_a_host_whose_states_stay_the_same_is_not_written_again(books):
    for pod in "pq":
        books.site.save().scrape(WELL.replace("UUID=", f'pod="{pod}",UUID='))
        books.wait(HOUR)
    assert {table for table, _ in books.site.unsaved} == {JOBS, PROGRESS}


def test_a_year_of_changes_stays_small_with_exact_totals():
    random, timeline, spans, now = Random(1), Timeline.starting(ByState(), 0), [], 0
    while now < 365 * DAY:  # a fault every day or so
        for devices, mean in ((ByState(8), DAY), (ByState(7, 1, 0, 0, 1, 0, 8), HOUR)):
            timeline = timeline.changed(devices, now)
            spans.append((now, now := now + 1 + int(random.expovariate(1 / mean)), devices))
    timeline = decode(Table("timelines", Timeline), text := encode(timeline))
    assert len(text) < 4000

    def error(ago):
        faulty = sum(max(0, end - max(start, now - ago)) * devices.faulty for start, end, devices in spans)
        return abs(ByState(*timeline.seconds(now - ago, now)).faulty - faulty) / faulty

    assert error(now) == 0
    assert max(error(days * DAY) for days in range(1, 365)) < 0.1


@pytest.mark.parametrize("points", ["[]", "[1,2]", '["a",0,0,0,0,0]', "null"])
def test_a_damaged_timeline_is_passed_over(points):
    assert decode(Table("timelines", Timeline), f'{{"points":{points},"devices":[1,0,0,0,0]}}') is None
