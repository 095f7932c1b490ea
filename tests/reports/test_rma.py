"""The cards to return."""

from tests.support.reports import Books
from tests.support.site import gpus

FAILED = {"DEV_ROW_REMAP_FAILURE": {"a": 1, "b": 0}}


def test_a_card_is_listed_with_its_history_until_and_after_it_is_taken_out(site):
    books = Books(site().scrape(gpus("a", "b", XID=0)).wait(60).scrape(gpus("a", "b", XID={"a": 48, "b": 119})))
    assert books.rma() == []
    (row,) = Books(books.site.wait(600).scrape(gpus("a", "b", **FAILED))).rma()
    assert [row[each] for each in ("uuid", "state", "codes", "incidents")] == ["GPU-1a", "installed", "48", 1]
    assert row["history"].startswith("2027-01-15T08:01:00Z XID 48: ")
    assert row["history"].endswith("2027-01-15T08:11:00Z row remapping has failed, which no reset mends")
    books.site.scrape(gpus("a-new", "b"))
    assert [(each["uuid"], each["state"]) for each in books.wait(3600).rma()] == [("GPU-1a", "removed")]
    assert (books.rma(ago=60), books.rma(until_ago=3700)) == ([], [])


def test_a_card_that_a_person_has_cleared_is_not_returned_when_it_later_leaves(site):
    books = Books(site().scrape(gpus("a", "b", **FAILED)).scrape(gpus("a", "b", DEV_ROW_REMAP_FAILURE=0)).clear())
    assert books.rma() == []
    books.site.scrape(gpus("a-new", "b"))
    assert books.wait(3600).rma() == []
