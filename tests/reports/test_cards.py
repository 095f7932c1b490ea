"""The reports of assets and of faults."""

import pytest

from federator.steps import finish
from tests.support.reports import Books
from tests.support.site import gpus

HOUR = 3600


@pytest.fixture
def books(site):
    """It starts at 08:00."""
    return Books(site("fleet: {retire_after: 1h}").scrape(gpus("a", "b", XID=0))).wait(HOUR)


def cards(books, ago=None):
    rows = books.assets(ago)
    return [(r["host"], r["uuid"][5:], r["state"], r["first_seen"][11:16], r["last_seen"][11:16]) for r in rows]


def test_a_lost_card_was_last_seen_when_it_went_and_stays_listed_once_replaced(books):
    books.site.scrape(gpus("a"))
    books.wait(HOUR).site.scrape(gpus("a"))
    assert cards(books.wait(0)) == [("n1", "a", "ok", "08:00", "10:00"), ("n1", "b", "lost", "08:00", "09:00")]
    books.site.scrape(gpus("a", "B"))
    assert cards(books.wait(HOUR))[1:] == [
        ("n1", "b", "removed", "08:00", "09:00"),
        ("n1", "B", "ok", "10:00", "11:00"),
    ]
    assert [each[1] for each in cards(books, 1.5 * HOUR)] == ["a", "B"]


def test_a_card_that_was_replaced_while_federator_was_stopped_is_listed(books):
    books.restart(after=HOUR).site.scrape(gpus("a", "B"))
    assert cards(books.wait(0)) == [
        ("n1", "a", "ok", "08:00", "10:00"),
        ("n1", "b", "removed", "08:00", "09:00"),
        ("n1", "B", "ok", "10:00", "10:00"),
    ]


def test_the_cards_of_a_retired_host_outlast_its_record(books):
    books.site.remove()
    books.wait(HOUR).wait(60 * 86400).restart(after=0)
    assert finish(books.site.fleet.retired()) == []
    assert cards(books) == [("n1", card, "retired", "08:00", "09:00") for card in "ab"]


def test_a_card_that_has_moved_is_one_card_with_all_of_its_faults(books):
    books.site.scrape(gpus("x", "y", "z"), "n2:9400").scrape(gpus("a", "b", XID={"a": 0, "b": 48}))
    books.wait(2 * HOUR).site.clear().scrape(gpus("a", XID=0)).scrape(gpus("x", "y", "z", "b", XID=0), "n2:9400")
    books.wait(HOUR).site.scrape(gpus("x", "y", "z", "b", XID={"b": 48}), "n2:9400")
    assert [each for each in cards(books.wait(0)) if each[1] == "b"] == [("n2", "b", "degraded", "08:00", "12:00")]
    (row,) = books.faults()["card"]
    assert [row[name] for name in ("host", "uuid", "code", "faults", "open")] == ["n2", "GPU-1b", "48", 2, 1]
    assert (row["mean_repair_hours"], row["first"][11:16], row["last"][11:16]) == (2, "09:00", "12:00")
    assert (row["evidence"], row["bus_id"]) == ("XID 48: a double-bit ECC error", "0000:62:00.0")
    assert [each["faults"] for each in books.faults(HOUR / 2)["card"]] == [1]


def test_faults_leave_out_applications_and_exporters(books):
    books.site.scrape(gpus("a", "b", XID=31)).keep(200, None)
    assert sorted(books.site.findings()) == ["error_code a 31", "error_code b 31", "exporter_down"]
    assert books.faults() == {"card": [], "kind": []}


def test_a_fault_that_was_only_forgotten_has_no_time_to_repair(books):
    books.site.scrape(gpus("a", "b", XID={"a": 79})).wait(HOUR).scrape(gpus("a", "b", XID=79)).forget()
    (row,) = books.faults()["kind"]
    assert [row[name] for name in ("hosts", "cards", "faults", "open", "mean_repair_hours")] == [1, 2, 2, 0, None]
