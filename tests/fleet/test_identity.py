"""Hosts and findings follow the cards."""

import pytest

from tests.support.exposition import labels_of
from tests.support.site import gpus

ABC, AC, XYZ = gpus(*"abc"), gpus(*"ac"), gpus(*"xyz")


def summary(fleet):
    """Each host, with its present and expected cards and its open findings."""
    return {
        (host["cluster"] and host["cluster"] + "/") + host["host"]: (
            host["present"],
            host["expected"],
            *(each["finding"] for each in host["findings"] if not each["ended"]),
        )
        for host in fleet.hosts()
    }


def test_one_name_in_two_clusters_is_two_hosts(site):
    fleet = site().scrape(ABC, "e:1", host="n", cluster="east").scrape(XYZ, "w:1", host="n", cluster="west").restart()
    fleet.scrape(XYZ, "w:1", host="n", cluster="west").keep(30, AC, "e:1", host="n", cluster="east")
    assert summary(fleet) == {"east/n": (2, 3, "device_lost"), "west/n": (3, 3)}
    assert [each["cluster"] for each in labels_of(fleet.federate(), "accel_finding")] == ["east"]


def test_two_machines_that_only_their_uuids_tell_apart_are_named(site):
    (host,) = site().scrape(ABC, "e:1", host="n").scrape(XYZ, "w:1", host="n").fleet.served()
    assert "two machines seem to share the name n" in host.warnings[0]


@pytest.mark.parametrize("labels", [{"host": "new"}, {"cluster": "east"}], ids=str)
@pytest.mark.parametrize("restart", [False, True])
def test_a_renamed_host_keeps_its_lost_card(site, labels, restart):
    fleet = site().scrape(ABC).keep(30, AC)
    lost = fleet.finding()["id"]
    fleet.remove()
    (fleet.restart() if restart else fleet).scrape(AC, **labels)
    assert summary(fleet) == {"new" if "host" in labels else "east/n1": (2, 3, "device_lost")}
    assert (fleet.restart().keep(1000, AC, **labels).finding()["id"], "closed device_lost" in fleet.events()) == (
        lost,
        False,
    )


def test_a_host_that_has_lost_most_of_its_cards_is_still_known_by_the_rest(site):
    fleet = site().scrape(ABC).keep(30, gpus("a")).remove().scrape(gpus("a"), host="new")
    assert summary(fleet) == {"new": (1, 3, "device_lost", "device_lost")}


def test_a_host_with_no_uuids_survives_a_new_cluster_label(site):
    def page(*indexes):
        return "".join(f'ipu_attached{{device_id="{index}"}} 0\n' for index in indexes)

    fleet = site().scrape(page(0, 1)).keep(30, page(0)).remove().scrape(page(0), cluster="east")
    assert summary(fleet) == {"east/n1": (1, 2, "device_lost")}


def test_two_hosts_that_swap_addresses_keep_their_own_findings(site):
    fleet = site().scrape(XYZ, "n2:9400").scrape(ABC).keep(30, AC)
    for _ in range(8):
        fleet.wait(10).scrape(XYZ).scrape(AC, "n2:9400")
    assert summary(fleet) == summary(fleet.restart().scrape(XYZ).scrape(AC, "n2:9400"))
    assert summary(fleet) == {"n1": (3, 3), "n2": (2, 3, "device_lost")}


def test_a_name_that_is_given_to_a_new_machine_first_does_not_erase_the_old_ones_loss(site):
    fleet = site().scrape(ABC).keep(30, AC).keep(60, XYZ)
    assert summary(fleet) == {"n1": (3, 3)}
    assert summary(fleet.restart().scrape(XYZ).scrape(AC, "n2:9400")) == {"n1": (3, 3), "n2": (2, 3, "device_lost")}


def test_a_target_that_shows_another_hosts_cards_is_named(site):
    (host,) = site().scrape(ABC).scrape(ABC, "n2:9400").fleet.served()
    assert host.warnings == ("n2:9400 of job j shows the cards of n1, so they are counted once, under that name",)


def test_a_machine_listed_by_its_short_and_its_full_name_counts_once(site):
    fleet = site()
    for _ in range(2):
        fleet.scrape(ABC).scrape(ABC, "n1.example.org:9400")
        assert summary(fleet) == {"n1": (3, 3)}
        fleet.restart()
    assert summary(fleet.remove().scrape(ABC, "n1.example.org:9400")) == {"n1.example.org": (3, 3)}


@pytest.mark.parametrize("order", ["old host first", "new host first", "lost meanwhile"])
def test_a_card_that_moves_is_one_event_and_takes_its_fault_along(site, order):
    fleet = site().scrape(XYZ, "n2:9400").scrape(ABC).scrape(gpus(*"abc", XID={"b": 79}, DEV_GPU_RECOVERY_ACTION=0))
    fault = fleet.finding()["id"]
    if order != "new host first":
        fleet.keep(60 * (order == "lost meanwhile"), AC)
    fleet.scrape(gpus(*"bxyz", DEV_GPU_RECOVERY_ACTION=0), "n2:9400").keep(60, AC)
    assert (summary(fleet), fleet.finding()["id"]) == ({"n1": (2, 2), "n2": (4, 4, "error_code")}, fault)
    story = [each.event for each in fleet.history() if each.card == "GPU-1b" and each.finding != "device_lost"]
    assert story == ["opened", "moved"]


def test_a_lost_card_whose_host_leaves_is_no_longer_watched_and_never_recovered(site):
    fleet = site().scrape(ABC).keep(30, AC).remove().wait(1000)
    assert (fleet.federate(), "closed device_lost" in fleet.events()) == ("", False)
    assert [each.event for each in fleet.history() if "no longer watched" in each.message] == ["unwatched"]
    assert summary(fleet.restart().scrape(AC)) == {"n1": (2, 3, "device_lost")}
