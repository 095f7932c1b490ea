"""Jobs that hang, and jobs that only look as if they did."""

import re

import pytest

from tests.support.jobs import page

CARDS = "abcdefgh"
NOT_FROZEN = "fleet: {findings: {exporter_frozen: {enabled: false}}}"


def cards(use, power, memory=70_000, labels=None, **odd):
    """`odd` gives some cards their own (use, power, memory)."""
    fields = zip(("UTIL", "DEV_POWER_USAGE", "DEV_FB_USED"), (use, power, memory), strict=True)
    values = {name: {c: odd[c][n] if c in odd else usual for c in CARDS} for n, (name, usual) in enumerate(fields)}
    return page(CARDS, labels or dict.fromkeys(CARDS, 'hpc_job="7"'), **values)


WORKING, HUNG = cards(98, 650), cards(100, 115, d=(0, 70, 70_000))


@pytest.fixture
def lab(site):
    return site(NOT_FROZEN)


def test_a_hung_job_names_its_odd_card_and_its_time_counts_as_idle(lab):
    assert lab.keep(600, WORKING).keep(470, HUNG).open() == []
    found = lab.keep(130, HUNG).finding()
    assert (found["finding"], found["device"], found["workloads"], set(lab.states().values())) == (
        "stalled",
        "3",
        ["job 7"],
        {"ok"},
    )
    job = lab.job()
    assert "7 of 8 devices show full use at about 115 W, where they drew 650 W; n1 device 3 is idle" in job["verdict"]
    assert [job["usage"][each] for each in ("busy_seconds", "idle_seconds")] == pytest.approx([4800, 4800], abs=100)
    assert (job["blame"], lab.keep(20, WORKING).open()) == ("unknown", [])


def test_a_job_whose_cards_all_wait_has_stalled_too(lab):
    assert lab.keep(300, WORKING).keep(500, cards(100, 115)).finding()["summary"] == "belongs to a job that has stalled"


def test_readings_that_are_not_renewed_show_no_stall(lab):
    assert lab.keep(300, WORKING).keep(20, HUNG).wait(600).wait(10).open() == []


def test_a_hang_is_seen_with_no_past_by_its_odd_card(lab):
    assert lab.keep(500, HUNG).finding()["device"] == "3"


@pytest.mark.parametrize("hung", [HUNG, cards(100, 115)], ids=["odd card", "all wait"])
@pytest.mark.parametrize("how", ["restart", "reload"])
def test_a_stall_stays_one_finding_through_a_restart_or_a_reload(lab, how, hung):
    getattr(lab.keep(600, WORKING).keep(600, hung), how)(NOT_FROZEN)
    assert [each for each in lab.wait(20).keep(1800, hung).events() if "stalled" in each] == ["opened stalled"]
    assert lab.job()["usage"]["busy_seconds"] == pytest.approx(4800, abs=300)
    assert lab.keep(20, WORKING).open() == []


def test_a_job_of_two_hosts_has_one_finding(lab):
    for first, second, steps in ((WORKING, WORKING, 30), (cards(100, 115), HUNG, 50)):
        for _ in range(steps):
            lab.scrape(first).scrape(second.replace("GPU-1", "GPU-2"), "n2:9400").wait(10)
    assert (lab.finding()["host"], lab.finding()["spread"]) == ("n2", 16)


def test_cards_of_another_model_that_go_on_working_stay_busy(lab):
    labels = {card: f'hpc_job="7",modelName="{"H100" if card < "e" else "A100"}"' for card in CARDS}
    lab.keep(300, cards(98, 650, labels=labels))
    lab.keep(900, cards(98, 650, labels=labels, **dict.fromkeys("abcd", (100, 115, 70_000))))
    assert lab.job()["usage"]["idle_seconds"] == pytest.approx(4 * 900, abs=100)


NEXT_JOB = dict.fromkeys(CARDS, 'hpc_job="8"')


@pytest.mark.parametrize(
    "pages",
    [
        [cards(100, 115)] * 3,
        [cards(100, 115, d=(0, 70, 0))] * 3,
        [cards(100, 115, 800, d=(0, 70, 450))] * 3,
        [cards(100, 115, 5000, d=(0, 70, 30_000))] * 3,
        [re.sub(".*FB_USED.*\n", "", cards(100, 115, d=(0, 70, 0)))] * 3,
        [WORKING, cards(100, 115, labels=NEXT_JOB), cards(100, 115, labels=NEXT_JOB)],
        [WORKING, cards(100, 115, memory=9000), cards(100, 115, memory=9000)],
        [WORKING, cards(100, 115, d=(100, 650, 70_000)), cards(100, 115, d=(100, 650, 70_000))],
        [WORKING, cards(100, 115), cards(100, 200), cards(100, 115)],
        [WORKING, cards(0, 80), cards(0, 80)],
    ],
    ids=[
        "light",
        "an unused card",
        "a light coordinator",
        "strangers",
        "no reading of memory",
        "a light successor",
        "a new process",
        "one card works",
        "it varies",
        "idle",
    ],
)
def test_these_are_no_stall(lab, pages):
    for each in pages:
        lab.keep(400, each)
    assert "opened stalled" not in lab.events()
