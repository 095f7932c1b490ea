"""Hosts and findings follow the cards."""

from tests.support.site import gpus

ABC, XYZ = gpus(*"abc"), gpus(*"xyz")


def test_two_machines_that_only_their_uuids_tell_apart_are_named(site):
    (host,) = site().scrape(ABC, "e:1", host="n").scrape(XYZ, "w:1", host="n").fleet.served()
    assert "two machines seem to share the name n" in host.warnings[0]


def test_a_target_that_shows_another_hosts_cards_is_named(site):
    (host,) = site().scrape(ABC).scrape(ABC, "n2:9400").fleet.served()
    assert host.warnings == ("n2:9400 of job j shows the cards of n1, so they are counted once, under that name",)
