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
