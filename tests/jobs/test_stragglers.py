"""A busy card whose clock stays below its peers'."""

import csv
from collections import defaultdict
from statistics import median

import pytest

from tests.support.jobs import page
from tests.support.shared import shared
from tests.support.site import Site

SLOW = {"a": 1980, "b": 1600, "c": 1965, "d": 1950}


def after_six_minutes(lab, *pages):
    for _ in range(8):
        for number, text in enumerate(pages, 1):
            lab.scrape(text, f"n{number}:9400")
        lab.wait(55)
    return [each for each in lab.open() if each["finding"] == "straggler"]


def but_b(value, usual):
    return dict.fromkeys("abcd", usual) | {"b": value}


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({}, ""),
        ({"DEV_CLOCKS_EVENT_REASONS": but_b(0x20, 0)}, " because of heat"),
        ({"TEMP": but_b(86, 60)}, ", probably because of heat"),
        ({"DEV_POWER_MGMT_LIMIT": but_b(400, 700)}, " because of a lower power cap"),
        ({"DEV_CLOCKS_EVENT_REASONS": but_b(0x80, 4)}, " because of a hardware slowdown"),
        ({"DEV_CLOCKS_EVENT_REASONS": but_b(0x2, 0)}, " because of a clock setting"),
    ],
)
def test_the_slow_card_is_found_with_its_cause(site, fields, cause):
    (found,) = after_six_minutes(site(), page(UTIL=99, DEV_SM_CLOCK=SLOW, **fields))
    assert (found["uuid"], found["summary"]) == ("GPU-1b", "runs slower than its peers" + cause)
    assert found["evidence"].startswith("its clock is 1600 MHz, against 1965 MHz on its peers")


@pytest.mark.parametrize(
    "fields",
    [
        {"UTIL": but_b(30, 99), "DEV_SM_CLOCK": 1980},
        {"UTIL": 99, "DEV_SM_CLOCK": 1980, "TEMP": but_b(85, 55)},
        {"UTIL": but_b(0, 99), "DEV_SM_CLOCK": but_b(345, 1980)},
        {"UTIL": but_b(99, 0), "DEV_SM_CLOCK": but_b(1600, 1980)},
    ],
)
def test_less_use_more_heat_or_idle_cards_are_no_finding(site, fields):
    assert after_six_minutes(site(), page(**fields)) == []


@pytest.mark.parametrize(
    ("jobs", "clocks", "powers", "stragglers"),
    [
        pytest.param("1234", (1980, 1600), (400, 700), 0, id="heavy"),
        pytest.param("1234", (1980, 1600), (580, 700), 0, id="a little heavier"),
        pytest.param("1234", (1600, 1600), (700, 700), 0, id="two heavy"),
        pytest.param("1234", (1980, 1600), (400, 400), 1, id="light"),
        pytest.param("1234", (1980, 700), (400, 700), 1, id="too slow for any load"),
        pytest.param("1134", (1980, 1600), (700, 700), 1, id="beside its mate"),
        pytest.param("1111", (1980, 1600), (400, 700), 1, id="its job waits for it"),
    ],
)
def test_a_small_jobs_load_is_allowed_for(site, jobs, clocks, powers, stragglers):
    labels = {card: f'hpc_job="{job}"' for card, job in zip("abcd", jobs, strict=True)}
    clock, power = (dict(zip("abcd", each, strict=True)) for each in ((*clocks, 1980, 1980), (*powers, 400, 400)))
    shown = page(labels=labels, UTIL=99, TEMP=but_b(84, 60), DEV_SM_CLOCK=clock, DEV_POWER_USAGE=power)
    assert len(after_six_minutes(site(), shown)) == stragglers


@pytest.mark.parametrize(("second_job", "stragglers"), [(7, 4), (8, 0)])
def test_a_slow_host_is_found_against_the_rest_of_its_job(site, second_job, stragglers):
    lab = site("slurm:")
    if second_job == 7:
        lab.submit(7, n1=range(4), n2=range(4))
    else:
        lab.submit(7, n1=range(4)).submit(8, n2=range(4))
    found = after_six_minutes(lab.refresh(), page(UTIL=99, DEV_SM_CLOCK=1980), page("efgh", UTIL=99, DEV_SM_CLOCK=1500))
    assert [(each["host"], each["workloads"]) for each in found] == [("n2", ["job 7"])] * stragglers
    assert lab.job("7")["blame"] == ("maybe" if stragglers else "none")


def longhorn_nodes():
    """For each node that has four cards, their median clocks in MHz."""
    clocks = defaultdict(lambda: defaultdict(list))
    with shared("corpus/traces/longhorn-sgemm.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            clocks[row["cabinet"], row["node"]][row["uuid"]].append(float(row["freq"]))
    return [list(map(median, cards.values())) for cards in clocks.values() if len(cards) == 4]


def stragglers_among(lab, nodes, job):
    def text(node, clocks):
        labels = f'UUID="GPU-{node}-{{0}}",gpu="{{0}}"{job}'
        line = "DCGM_FI_DEV_SM_CLOCK{{" + labels + "}} {1}\nDCGM_FI_DEV_GPU_UTIL{{" + labels + "}} 100\n"
        return "".join(line.format(*each) for each in enumerate(clocks))

    for wait in (5, 5, 310):
        for node, clocks in enumerate(nodes):
            Site.scrape(lab, text(node, clocks), f"n{node}:9400")
        lab.wait(wait)
    return {(int(each["host"][1:]), int(each["device"])) for each in lab.open() if each["finding"] == "straggler"}


@pytest.mark.parametrize("job", ["", ',hpc_job="1"'], ids=["by host", "as one job"])
def test_real_cards_in_service_are_not_stragglers_until_their_clock_is_cut(site, job):
    nodes = longhorn_nodes()
    cards, lab = 4 * len(nodes), site()
    false, found = len(stragglers_among(lab, nodes, job)), 0
    for index in range(
        4
    ):  # as one job, this slows a quarter of the cards at once, which only makes them harder to find
        cut = [[clock * (0.85 if at == index else 1) for at, clock in enumerate(clocks)] for clocks in nodes]
        found += sum(device == index for _, device in stragglers_among(lab, cut, job))
    figures = f"{false} false and {found} found, of {cards}"
    assert cards >= 300
    assert false <= 0.01 * cards, figures
    assert found >= 0.95 * cards, figures
