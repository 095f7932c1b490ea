"""When the verdict is short of time, pages wait and are skipped. The series and critical faults are not."""

import random

import pytest

from federator.core.waiting import LONGEST_WAIT
from federator.inputs.allowance import Allowance, BatchSize
from federator.model.inputs import Resume
from tests.support.service import becomes, eventually, one_job
from tests.support.site import gpus, node, with_job


@pytest.fixture
def no_time(monkeypatch):
    monkeypatch.setattr(Allowance, "is_spent", True)


def overloaded(site):
    """From now on its pages may wait, as those of the service do once the allowance is spent."""
    intake = site.intake
    intake.take_in = lambda keys: (intake._release(keys, may_wait=True), intake._step())
    return site


def fitness(site):
    (host,) = site.fleet.served()
    return host.fitness


def test_raw_series_stay_fresh_while_the_lag_and_the_skipped_pages_are_counted(site, no_time):
    fleet = overloaded(site().scrape(gpus("a", TEMP=50)))
    for degrees in (51, 52, 53):
        fleet.scrape(gpus("a", TEMP=degrees)).wait(10)
    assert (list(fleet.series("DCGM_FI_DEV_GPU_TEMP").values()), fleet.values("temperature_celsius")) == (
        ["53"],
        {"0": 50},
    )
    assert fleet.fleet.lag == (1, 0, 30, 2)
    assert (fleet.tell(Resume(1)).values("temperature_celsius"), fleet.fleet.lag) == ({"0": 53}, (0, 0, 0, 2))


def test_past_the_longest_wait_the_gate_cannot_tell_and_no_old_reading_is_served(site, no_time):
    fleet = overloaded(site().scrape(gpus("a"))).scrape(gpus("a", TEMP=51)).wait(LONGEST_WAIT - 1)
    assert fitness(fleet).answer == "fit"
    assert (fitness(fleet.wait(2)).answer, "overloaded" in fitness(fleet).why) == ("unknown", True)
    assert fleet.values("temperature_celsius") == {}
    assert (fitness(fleet.tell(Resume(1))).answer, fleet.values("temperature_celsius")) == ("fit", {"0": 51})


def test_a_known_fault_stands_however_long_the_wait(site, no_time):
    fleet = overloaded(site().scrape(gpus("a", XID=0))).scrape(gpus("a", XID=119)).scrape(gpus("a", XID=119, TEMP=51))
    assert (fitness(fleet.wait(2 * LONGEST_WAIT)).answer, fleet.findings()) == ("unfit", ["error_code a 119"])


@pytest.mark.parametrize(
    ("well", "sick", "finding"),
    [
        ({"XID": 0}, {"XID": {"a": 0, "b": 119}}, "error_code b 119"),
        ({}, {"XID": {"b": 119}}, "error_code b 119"),
        ({"ECC": 0}, {"ECC": {"a": 0, "b": 1}}, "ecc_uncorrectable b"),
        ({"DEV_ROW_REMAP_FAILURE": 0}, {"DEV_ROW_REMAP_FAILURE": {"a": 0, "b": 1}}, "device_disabled b"),
    ],
)
def test_a_critical_fault_on_a_single_page_opens_at_once(site, no_time, well, sick, finding):
    fleet = overloaded(site().scrape(gpus("a", "b", **well)))
    for fields in (well | {"TEMP": 51}, sick, well, well | {"TEMP": 52}):
        fleet.wait(5).scrape(gpus("a", "b", **fields))
    assert finding in fleet.findings()


def test_a_job_that_has_long_left_is_not_blamed_because_the_news_of_that_waited(site, no_time):
    fleet = overloaded(site().scrape(with_job(gpus("a", XID=0), 1)))
    fleet.keep(100, with_job(gpus("a", XID=0), 2)).scrape(with_job(gpus("a", XID=119), 2))
    ((finding,),) = (each.findings for each in fleet.fleet.served())
    assert [each.hpc_job for each in finding.workloads] == ["2"]


def test_a_check_that_the_config_makes_critical_is_not_skipped(site, no_time):
    fleet = overloaded(site("fleet: {findings: {overheating: {severity: critical, for: 0s}}}").scrape(gpus("a")))
    assert fleet.scrape(gpus("a", TEMP=99)).scrape(gpus("a")).events()[1] == "opened overheating"


def test_a_passing_state_does_not_seem_to_last_because_its_end_waits(site, no_time):
    fleet = overloaded(site().scrape(gpus("a", TEMP=99))).keep(600, gpus("a", TEMP=50))
    assert fleet.tell(Resume(1)).events() == ["added"]


def test_an_exporter_that_fails_or_recovers_and_a_card_that_leaves_do_not_wait(site, no_time):
    fleet = overloaded(site().scrape(gpus("a", "b")))
    for page in (None, gpus("a", "b"), gpus("a")):
        assert fleet.scrape(page).fleet.lag.targets == 0


def test_a_first_page_waits_and_is_never_skipped(site, no_time):
    fleet = overloaded(site().wait(0))
    for degrees in (50, 51, 52):
        fleet.scrape(gpus("a", TEMP=degrees, XID=119 * (degrees == 50)))
    assert (fleet.events(), fleet.tell(Resume(1)).events()[:2]) == ([], ["added", "opened error_code"])
    other = fleet.scrape(gpus("b"), "n2:1").scrape(gpus("b", TEMP=51), "n2:1").fleet
    assert (other.lag.unseen_targets, len(fleet.states())) == (1, 1)
    assert (len(fleet.tell(Resume(5)).states()), other.lag.targets) == (2, 0)


@pytest.mark.parametrize("seed", range(6))
def test_whatever_is_skipped_the_same_critical_faults_open(site, no_time, seed):
    def opened(fleet):
        rng = random.Random(seed)
        for turn in range(60):
            cards = [f"{each}{turn % 2}" for each in "ab"]
            codes = {each: rng.choice([0] * 6 + [13, 31, 43, 48, 74, 119]) if turn > 1 else 0 for each in cards}
            flags = {each: int(turn > 1 and rng.random() < 0.03) for each in cards}
            page = gpus(*cards, TEMP=rng.randint(40, 70), XID=codes, DEV_ROW_REMAP_FAILURE=flags)
            fleet.wait(3).scrape(with_job(page, turn // 20), f"n{turn % 2}:1")
            fleet.tell(*[Resume(1)] * (rng.random() < 0.1))
        events = (each for each in fleet.history() if (each.event, each.severity) == ("opened", "critical"))
        return {(each.card, each.finding, each.code) for each in events}

    short = overloaded(site())
    assert opened(short) == opened(site()) != set()
    assert short.fleet.lag.skipped_pages > 10


def test_the_verdict_earns_half_of_what_the_rest_takes_within_a_tenth_of_a_core_and_what_is_spare():
    def earned(rest, hurried=False):
        allowance = Allowance(0, 0)
        allowance.spend(3)
        allowance.earn(1, 3 + rest, hurried=hurried)
        return round(allowance._left, 2)

    assert [earned(0.01), earned(0.4), earned(0.7), earned(1), earned(0.2, hurried=True)] == [0.1, 0.2, 0.2, 0.1, 0.7]


def test_batches_grow_while_steps_are_quick_and_shrink_at_once_when_one_is_slow():
    batch = BatchSize()
    for _ in range(5):
        batch.learn(batch.pages, batch.pages * 5e-5)
    grown = batch.pages
    batch.learn(100, 0.2)
    assert (grown, batch.pages) == (128, 10)


async def test_the_service_says_that_it_lags_and_catches_up(exporter, federator, monkeypatch):
    node = await exporter(gpus("a"))
    service = await federator(one_job(node.address))
    with monkeypatch.context() as patch:
        patch.setattr(Allowance, "is_spent", True)
        patch.setattr("federator.web.problems._LAG_SHOWN", 0.1)
        node.page = gpus("a", TEMP=61)
        await service.scrape_again()
        await service.scrape_again()
        assert await service.metric("federator_pages_skipped_total") == 1

        async def temperatures():
            page = await service.text("/federate?match[]={__name__=~'.*TEMP|accel_temperature_celsius'}")
            return [line.split()[-1] for line in page.splitlines() if line[0] != "#"]

        await becomes(temperatures, ["61", "50"])

        async def says_so():
            return "findings and accel_* are up to" in str((await service.json("/api/v1/fleet"))["problems"])

        await eventually(says_so)
    await becomes(temperatures, ["61", "61"])
    await becomes(lambda: service.metric("federator_verdict_lag_seconds"), 0)


def test_a_cleared_code_that_comes_again_is_seen_although_the_page_between_waited(site, no_time):
    fleet = overloaded(site().scrape(gpus("a", XID=0))).wait(10).scrape(gpus("a", XID=119)).clear()
    fleet.wait(600).scrape(gpus("a", XID=13)).wait(10).scrape(gpus("a", XID=119))
    assert fitness(fleet.tell(Resume(1))).answer == "unfit"


def test_a_fault_does_not_wait_because_its_target_has_new_settings(site, no_time):
    fleet = overloaded(site().scrape(gpus("a", XID=0)))
    (target,) = fleet.targets.values()
    target.set_job(target.job)
    assert fitness(fleet.scrape(gpus("a", XID=119))).answer == "unfit"


def test_a_host_is_not_fit_by_a_first_page_while_the_next_is_overdue(site, no_time):
    fleet = site().scrape(gpus("a"), "n1:1", "k").restart().scrape(gpus("a"))
    overloaded(fleet).scrape(gpus("a"), "n1:1", "k").scrape(gpus("a", TEMP=51), "n1:1", "k").wait(LONGEST_WAIT + 1)
    assert fitness(fleet.scrape(with_job(gpus("a"), 1)).wait(1)).answer == "unknown"


def test_a_page_of_many_hosts_does_not_make_old_readings_of_one_of_them_count_again(site, no_time):
    def boots(time):
        return "".join(f'node_boot_time_seconds{{host="{each}"}} {time}\n' for each in ("n1", "n2"))

    fleet = site().scrape(gpus("a", XID=0)).scrape(gpus("b"), "n2:1").scrape(boots(17e8), "all:1", "k")
    overloaded(fleet).scrape(gpus("b", TEMP=51), "n2:1").scrape(boots(17e8), "all:1", "k").wait(LONGEST_WAIT + 1)
    fleet.scrape(gpus("a", XID=119))
    assert list(fleet.series("accel_temperature_celsius{host='n2'}").values()) == ["51"]


def test_errors_from_before_a_clear_do_not_open_the_finding_again(site, no_time):
    fleet = overloaded(site().scrape(gpus("a", ECC=0))).wait(10).scrape(gpus("a", ECC=1))
    fleet.wait(10).scrape(gpus("a", ECC=2)).wait(10).clear()
    assert fitness(fleet.tell(Resume(1))).answer == "fit"


def test_a_reboot_is_no_repair_if_the_fault_came_back_on_a_page_that_would_be_skipped(site, no_time):
    fleet = site().scrape(gpus("a", XID=0)).scrape(node(), "n1:9100", "k").wait(10).scrape(gpus("a", XID=119))
    overloaded(fleet).wait(300).scrape(node(fleet.clock.time - 60), "n1:9100", "k")
    for code in (0, 119, 43, 43, 43):
        fleet.wait(10).scrape(gpus("a", XID=code))
    assert fitness(fleet.tell(Resume(2)).wait(10).scrape(gpus("a", XID=43)).tell(Resume(2))).answer == "unfit"


async def test_with_no_allowance_at_all_a_first_page_is_still_judged(exporter, federator, no_time):
    node = await exporter(gpus("a"))
    service = await federator(one_job(node.address))
    await becomes(lambda: service.status("/-/ready?warm=true"), 200)
    assert (await service.json("/api/v1/fleet"))["totals"]["devices"] == 1
