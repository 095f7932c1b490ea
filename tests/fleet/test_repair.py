"""A hardware fault stays open until it is repaired."""

from tests.support.site import case


def kinds(fleet):
    return sorted(each["finding"] for each in fleet.open())


def test_the_driver_taking_back_its_request_ends_only_that_request(site):
    asking = case("needs-reset.2.prom")
    fleet = site().scrape(case("needs-reset.1.prom")).keep(600, asking)
    assert (kinds(fleet), fleet.totals()["free"]) == (["error_code", "reset_required"], 0)
    assert kinds(fleet.keep(600, asking.replace('"} 1\n', '"} 0\n'))) == ["error_code"]
