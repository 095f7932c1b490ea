"""Planned work."""

import pytest

from tests.support.site import gpus


def test_it_is_served_survives_a_restart_and_runs_out(site):
    site = site().scrape(gpus("a"), rack="r7")
    assert (site.values("host_maintenance"), site.host()["maintenance"]) == ({}, None)
    site.plan(3600).restart().scrape(gpus("a"), rack="r7")
    devices, planned = (site.series(name, without=()) for name in ("accel_host_devices", "accel_host_maintenance"))
    assert planned == {key.replace("devices", "maintenance"): "1" for key in devices}
    assert site.host()["maintenance"] == {
        "reason": "new fans",
        "author": "ana",
        "claimed_author": "",
        "since": "2027-01-15T08:00:00.000Z",
        "until": "2027-01-15T09:00:00.000Z",
        "drains": True,
    }
    assert (site.wait(3600).values("host_maintenance"), site.host()["maintenance"]) == ({}, None)
    assert site.restart().events() == ["added", "maintenance_started", "maintenance_ended"]


def test_findings_are_recorded_and_only_those_still_open_outlast_it(site):
    site = site("fleet: {hold: 1h}").scrape(gpus("a", "b", XID=0)).plan(600)
    site.keep(200, None).keep(20, gpus("a", "b", XID={"a": 79, "b": 0}))
    assert site.findings() == ["error_code a 79", "exporter_down"]
    assert site.wait(400).findings() == ["error_code a 79"]


@pytest.mark.parametrize("planned", [True, False])
def test_faults_during_it_make_no_repeat_offender(site, planned):
    site = site().scrape(gpus("a", XID=0))
    site = site.plan(3600) if planned else site
    for _ in range(5):
        site.keep(10, gpus("a", XID=79)).clear().keep(100, gpus("a", XID=0))
    assert site.wait(3600).findings() == ([] if planned else ["repeat_offender a"])


@pytest.mark.parametrize("new", ["b2", "z"], ids=["same slot", "another slot"])
def test_a_lost_card_that_is_swapped_is_a_replacement(site, new):
    site = site().scrape(gpus("a", "b")).keep(100, gpus("a")).plan(3600)
    assert site.finding()["finding"] == "device_lost"
    site.keep(100, None).keep(100, gpus("a", new))
    assert (site.states(), site.open(), site.events().count("replaced")) == ({"a": "ok", new: "ok"}, [], 1)


@pytest.mark.parametrize("off_for", [100, 1000], ids=["back during it", "back after it"])
def test_all_cards_swapped_at_once_are_replacements_and_not_another_machine(site, off_for):
    site = site().scrape(gpus("a", "b", XID=0)).scrape(gpus("a", "b", XID={"a": 79, "b": 0}))
    site.plan(600).keep(off_for, None).restart().keep(100, gpus("a2", "b2"))
    assert (site.states(), site.open()) == ({"a2": "ok", "b2": "ok"}, [])
    assert (site.events().count("replaced"), "retired" in site.events()) == (2, False)
    assert "closed error_code" in site.events()
    site.keep(1000, gpus("a2", "b2")).keep(100, gpus("a3", "b3"))
    assert "retired" in site.events()


def test_a_central_federator_agrees(site, tmp_path):
    edge = site().scrape(gpus("a")).plan(3600)
    (tmp_path / "centre").mkdir()
    centre = type(edge)(tmp_path / "centre", "scrape_configs: [{job_name: j, honor_labels: true}]")
    centre.scrape(edge.federate('{__name__=~"accel_.+"}'), "edge:9470")
    assert (list(centre.values("host_maintenance").values()), centre.host()["maintenance"]["until"]) == ([1], None)
    assert centre.fleet.directory.find("N1")[0].maintenance
    centre.scrape(edge.wait(3600).federate('{__name__=~"accel_.+"}'), "edge:9470")
    assert (centre.values("host_maintenance"), centre.host()["maintenance"]) == ({}, None)
    centre.database.close()
