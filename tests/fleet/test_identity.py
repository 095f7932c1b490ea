"""Hosts and findings follow the cards."""

from tests.support.site import gpus

ABC, XYZ = gpus(*"abc"), gpus(*"xyz")


def test_two_machines_that_only_their_uuids_tell_apart_are_named(site):
    (host,) = site().scrape(ABC, "e:1", host="n").scrape(XYZ, "w:1", host="n").fleet.served()
    assert "two machines seem to share the name n" in host.warnings[0]


def test_hosts_that_go_by_their_addresses_have_no_short_name_in_common(site):
    (host,) = site().scrape(ABC, "10.0.0.1:1").scrape(ABC, "10.0.0.2:1").fleet.served()
    assert "shows the cards of 10.0.0.1" in host.warnings[0]


def test_a_target_that_shows_another_hosts_cards_is_named(site):
    (host,) = site().scrape(ABC).scrape(ABC, "n2:9400").fleet.served()
    assert host.warnings == ("n2:9400 of job j shows the cards of n1, so they are counted once, under that name",)
