"""`accel_target_down`, by which the alert rules tell federator's targets from the site's own."""

from tests.support.site import gpus


def test_it_appears_with_the_first_failure_and_then_follows_the_target(site):
    site = site()
    seen = [site.scrape(page).values("target_down") for page in ("a 1\n", None, "a 1\naccel_target_down 7\n", None)]
    assert seen == [{}, {"": 1}, {"": 0}, {"": 1}]


def test_a_central_federator_passes_it_on_and_takes_it_for_no_host(site):
    page = site().scrape(gpus("a")).scrape(None, "controller:2113").federate()
    centre = site("scrape_configs: [{job_name: j, honor_labels: true, profile: federator}]").scrape(page, "site:9470")
    assert ([each["host"] for each in centre.hosts()], centre.values("target_down")) == (["n1"], {"": 1})
