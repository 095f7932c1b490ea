"""Which host a name means, and whether it is fit for a job."""

import pytest

from federator.model.fitness import fitness
from federator.model.names import UnknownHostError, resolve
from tests.support.site import gpus

NAMES = ["gpu-01", "gpu-03.dc.example", "gpu-04.east.example", "gpu-04.west.example", "Big", "big", "127.0.0.5"]


@pytest.mark.parametrize(
    ("asked", "meant"),
    [
        ("GPU-01", "gpu-01"),
        ("gpu-01.dc.example", "gpu-01"),
        ("gpu-03", "gpu-03.dc.example"),
        ("GPU-03.DC.example.", "gpu-03.dc.example"),
        ("gpu-04.west.example", "gpu-04.west.example"),
        ("Big", "Big"),
    ],
)
def test_a_name_is_resolved_if_that_is_unambiguous(asked, meant):
    assert resolve(asked, NAMES) == meant


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ("gpu-04", "may be any of gpu-04.east.example, gpu-04.west.example"),
        ("BIG", "may be any of Big, big"),
        ("gpu-03.other.example", "is not known; did you mean gpu-03.dc.example"),
        ("gup-01", "did you mean gpu-01"),
        ("gpu03", "did you mean gpu-03.dc.example"),
        ("127", "127 is not known"),
        ("zzz", "zzz is not known$"),
    ],
)
def test_otherwise_the_nearest_is_offered(asked, message):
    with pytest.raises(UnknownHostError, match=message):
        resolve(asked, NAMES)


def answer(site, name="n1"):
    return fitness(site.wait(0).fleet.directory.find(name)).answer


def test_the_directory_follows_a_new_name_and_a_retirement(site):
    site = site("fleet: {retire_after: 1m}").scrape(gpus("a", "b"))
    site.remove().scrape(gpus("a", "b"), "n2:9400")
    assert answer(site, "N2.dc.example") == "fit"
    with pytest.raises(UnknownHostError, match="did you mean n2"):
        answer(site, "n1")
    assert answer(site.remove("n2:9400"), "n2") == "unknown"
    with pytest.raises(UnknownHostError, match=r"n2 is not known$"):
        answer(site.wait(61), "n2")


@pytest.mark.parametrize(
    ("seconds", "page", "expected"),
    [
        (0, gpus("a", "b", XID=79), "unfit"),
        (100, gpus("a"), "unfit"),
        (0, gpus("a"), "unknown"),
        (0, None, "unknown"),
        (600, None, "unknown"),
        (600, "", "unknown"),
        (0, gpus("a", "b", XID=13), "fit"),
        (600, gpus("a", "b", TEMP=99), "fit"),
    ],
    ids=["xid 79", "lost", "just missing", "just down", "down", "blank", "application", "warning"],
)
def test_only_a_hardware_fault_is_unfit_and_a_blind_host_never_passes(site, seconds, page, expected):
    site = site().scrape(gpus("a", "b", XID=0))
    assert (answer(site), answer(site.keep(seconds, page))) == ("fit", expected)


def test_a_fault_stands_while_the_exporter_is_down_and_not_once_it_is_only_held(site):
    site = site().scrape(gpus("a", XID=0)).scrape(gpus("a", XID=79))
    assert answer(site.keep(200, None)) == "unfit"
    assert answer(site.scrape(gpus("a", XID=79)).clear()) == "fit"
    assert site.host()["findings"]


def test_too_few_cards_is_a_fault_of_no_one_card(site):
    site = site("scrape_configs: [{job_name: j, expected_devices: 4}]").scrape(gpus("a", "b"))
    assert (answer(site), answer(site.keep(100, gpus("a", "b")))) == ("unknown", "unfit")
