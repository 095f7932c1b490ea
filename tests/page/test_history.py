"""The history behind the charts. No browser is needed."""

import numpy as np
import pytest

from federator.core.history.recorder import CHARTS_A_CARD, CHARTS_AT_ONCE
from federator.core.history.ring import SCALES, Ring
from federator.lab.faults import Fault
from federator.lab.fleet import Fleet, FleetSpec
from federator.model.changes import CHARTS
from federator.model.charts import STEPS
from federator.model.views import Readings
from federator.store.rows import decode
from tests.support.page import card, pod
from tests.support.site import Site


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


def charts(site):
    return {
        each.card: each for host in site.fleet.served() for each in site.fleet.history.charts(host, site.clock.time)
    }


def stored(site):
    return [each.record for each in site.unsaved.values() if each.table is CHARTS]


def test_each_step_keeps_its_lowest_and_highest_value_and_a_gap_stays_empty(site):
    for watts in (500, 1900, 90, 510):
        site.scrape(card("a", 0, POWER_USAGE=watts)).wait(5)
    site.scrape(None).wait(100).scrape(card("a", 0, POWER_USAGE=400.4))
    power = charts(site)["GPU-1a"].readings["power"]
    assert (power.low, power.high) == ((90, None, 400), (1900, None, 400))


def test_a_spike_in_one_collection_of_a_push_survives(site):
    fleet = Fleet(FleetSpec(vipu=0, dcgm=0, mlu=0, gaudi=1, all_counters=False))
    (host,), now = fleet.pushers, site.clock.time
    faults = Fault("power_over_limit", "gaudi-01", 7).place(fleet.hosts)
    before = host.page(now - 10)
    faults.add("power_over_limit")
    during = host.page(now - 5)
    faults.clear()
    site.push((before + during + host.page(now)).encode())
    (peak,) = site.fleet.history.peaks(list(site.fleet.served()), "power", 1, now)
    assert (peak.device.identity.device, peak.value) == ("7", 1900)
    assert site.host()["devices"][7]["readings"]["power"] < 700
    assert [each.readings["power"].high for each in stored(site)] == [(1900,)]


@pytest.mark.parametrize("pause", [0, 59, 60, 61, 500])
def test_nothing_older_than_an_hour_comes_back(site, pause):
    site.scrape(card("a", 0, GPU_TEMP=80)).wait(60)
    for _ in range(0 if pause else STEPS):
        site.scrape(card("a", 0)).wait(60)
    site.scrape(None).wait(60 * pause).scrape(card("a", 0))
    high = charts(site)["GPU-1a"].readings["temperature"].high
    assert (len(high), set(high) - {None}) == (STEPS, {50})


def test_a_new_card_does_not_inherit_the_history_of_its_row(site):
    site.scrape(card("a", 0, GPU_TEMP=80)).wait(60).scrape(card("a", 0, GPU_TEMP=80))
    (old,) = site.fleet.served()
    site.remove().forget()
    site.scrape(card("b", 0), "n2:9400")
    (new,) = site.fleet.served()
    assert new.rows["device"].tolist() == old.rows["device"].tolist()
    assert charts(site)["GPU-1b"].readings["temperature"].high == (None, 50)


def test_a_change_of_job_is_marked_and_an_outage_is_not(site):
    for page in (card("a", 0, labels=pod("x")), None, card("a", 0, labels=pod("x")), card("a", 0, labels=pod("y"))):
        site.wait(5).scrape(page)
    site.wait(5).scrape(card("a", 0))
    assert [each.workloads for each in charts(site)["GPU-1a"].jobs] == [("ml/y",), ()]


def test_a_reload_keeps_the_history_or_turns_it_off_and_on(site):
    def reloaded(config):
        site.reload(config)
        return site.scrape(card("a", 0)).fleet.history and charts(site)["GPU-1a"].readings["temperature"].high

    site.scrape(card("a", 0, GPU_TEMP=80))
    assert reloaded("fleet: {hold: 1m}") == (80,)
    assert reloaded("fleet: {history: false}") is None
    assert reloaded("") == (50,)


def test_a_storm_of_warnings_stores_a_bounded_number_of_charts_and_leaves_room_for_a_critical_one(site):
    def page(watts, xid=0):
        many = "".join(card(f"a{n}", n, POWER_USAGE=watts, POWER_MGMT_LIMIT=600) for n in range(150))
        return many + card("b", 150, XID_ERRORS=xid)

    site.scrape(page(500)).scrape(page(1900)).scrape(page(1900, 79))
    assert len(stored(site)) == CHARTS_AT_ONCE + 1
    assert stored(site)[-1].card == "GPU-1b"


def test_one_noisy_card_stores_few_charts(site):
    site.scrape(card("a", 0))
    for minute in range(20):
        site.wait(60).scrape(card("a", 0, XID_ERRORS=(31, 13)[minute % 2]))
    assert 0 < len(stored(site)) <= CHARTS_A_CARD + 1


def test_the_first_stored_format_is_still_read():
    text = (
        '{"version":1,"card":"c","start":60,"end":130,"step":60,"jobs":[{"time":70,"workloads":["job 1"]}],'
        '"readings":{"power":{"low":[null,90],"high":[null,1900]}}}'
    )
    assert decode(CHARTS, text.replace('"version":1', '"version":2')) is None
    assert decode(CHARTS, text).readings["power"].high == (None, 1900)


def test_twelve_thousand_devices_take_under_13_megabytes():
    ring, table = Ring(0), Readings(tuple(SCALES), np.ones((12_001, len(SCALES))))
    for rows in np.arange(1, 12_001, dtype=np.int32).reshape(-1, 600):
        ring.record(table, rows)
        ring.move_to(ring.step + 1)
    assert 11e6 < ring.nbytes < 13e6
