"""One incident is one page, one reason and one row, and a fault that most hosts have empties no cluster."""

import pytest

from tests.support.actions import Rig
from tests.support.exposition import labels_of
from tests.support.reports import Books
from tests.support.site import case, gpus


def pages(site):
    """The findings that the alert rules take."""
    found = labels_of(site.federate("accel_finding_info"), "accel_finding_info")
    ended = {each.id for host in site.fleet.served() for each in host.findings if not each.is_open}
    return sorted(each["finding"] for each in found if "follows" not in each and each["incident"] not in ended)


def answers(site):
    return [each.fitness.answer for each in sorted(site.wait(0).fleet.served(), key=lambda each: int(each.name[1:]))]


def test_the_gravest_action_is_the_incidents(site):
    site = site().scrape(case("xid64-remap-failed.1.prom")).scrape(case("xid64-remap-failed.2.prom"))
    assert next(site.fleet.served()).fitness.why.endswith("action replace")
    assert (len(site.open()), len({each["incident"] for each in site.open()}), pages(site)) == (
        2,
        1,
        ["device_disabled"],
    )
    assert [(row["finding"], row["faults"]) for row in Books(site).faults()["card"]] == [("device_disabled", 1)]


def test_a_whole_host_is_one_page_one_reason_and_one_row(site):
    site = site().scrape(case("frozen-host.1.prom")).keep(60, case("frozen-host.2.prom"))
    assert (pages(site), next(site.fleet.served()).fitness.why) == (
        ["error_code"],
        "error_code 79 on devices 0, 1, 2, 3, action reboot_host",
    )
    assert [(row["device"], row["faults"]) for row in Books(site).faults()["card"]] == [("0,1,2,3", 1)]


def test_cards_that_fail_an_hour_apart_are_two_incidents(site):
    site = site().scrape(gpus("a", "b", XID=0)).keep(3600, gpus("a", "b", XID={"a": 79, "b": 0}))
    assert pages(site.scrape(gpus("a", "b", XID=79))) == ["error_code"] * 2
    assert next(site.fleet.served()).fitness.why.endswith(", and 1 more")


def scrape_all(site, codes):
    for number, code in enumerate(codes):
        site.scrape(gpus(f"a{number}", XID=code), f"n{number}:9400")
    return site


@pytest.mark.parametrize(("faulty", "hosts", "answer"), [(10, 19, "unknown"), (10, 20, "unfit"), (9, 9, "unfit")])
def test_a_fault_is_widespread_on_over_half_of_the_hosts_and_at_least_ten(site, faulty, hosts, answer):
    site = scrape_all(scrape_all(site(), [0] * hosts), [119] * faulty)
    assert answers(site) == [answer] * faulty + ["fit"] * (hosts - faulty)
    assert set(pages(site)) == {"widespread" if answer == "unknown" else "error_code"}


def test_another_fault_still_counts_and_all_do_once_few_are_left(site):
    site = scrape_all(scrape_all(scrape_all(site(), [0] * 11), [119] * 11), [48])
    events = site.events()
    assert answers(scrape_all(site.restart(), [48] + [119] * 10)) == ["unfit"] + ["unknown"] * 10
    assert site.events() == events
    for number in (9, 10):
        site.scrape(gpus(f"aA{number}", XID=0), f"n{number}:9400").keep(60, gpus(f"aA{number}"), f"n{number}:9400")
    assert answers(site) == ["unfit"] * 9 + ["fit"] * 2


def test_a_bad_driver_may_give_several_codes_and_makes_no_repeat_offenders(site):
    site = scrape_all(site(), [0] * 12)
    for _ in range(3):
        assert set(answers(scrape_all(site.wait(600), [119, 120] * 6))) == {"unknown"}
        scrape_all(site.wait(600), [0] * 12)
    assert set(answers(site)) == {"fit"}


async def test_no_more_hosts_are_taken_out_and_those_that_were_stay_out(site):
    rig = Rig(site("actions: {slurm: {}, dry_run: false, for: 30s, max_hosts: 12}"), hosts=12)
    rig.set("n1", xid=119)
    assert await rig.run(40) == ["n1"]
    rig.set(*rig.pages, xid=119)
    assert await rig.run(120) == ["n1"]
    assert "most hosts have its fault" in rig.events("refused")[-1]
