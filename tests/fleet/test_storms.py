"""Storms of faults, and federator's own troubles, stay within bounds."""

import asyncio
import logging
import time

from federator.core import events, stages
from federator.model.inputs import Observation, Observed
from federator.outputs import event_log
from federator.system import overload
from tests.support.service import becomes, one_job
from tests.support.site import gpus


def test_a_card_that_reports_one_code_after_another_has_few_findings_and_all_are_counted(site):
    fleet = site().scrape(gpus("a"))
    for code in (*range(1000, 1050), 79):
        fleet.wait(1).scrape(gpus("a", XID=code))
    assert [(each["code"], each["count"]) for each in fleet.open()] == [
        ("79", 1),
        ("1000", 1),
        ("1001", 1),
        ("1002", 48),
    ]
    assert (fleet.values("error_events_total"), fleet.fleet.folded_occurrences) == ({"0": 51}, 47)


def test_noise_evicts_neither_critical_events_nor_those_of_an_open_finding(site, monkeypatch):
    monkeypatch.setattr(events, "EVENTS_KEPT", 5)
    hot = {"a": 95, "b": 50}
    fleet = site().scrape(gpus(*"abc", TEMP=hot | {"c": 50})).keep(300, gpus(*"ab", TEMP=hot))
    for code in [13, 31] * 10:
        fleet.wait(1).scrape(gpus(*"ab", TEMP=hot, XID={"b": code}))
    kept = ["added", "opened device_lost", "opened overheating", *["opened error_code"] * 7]
    assert (fleet.events(), fleet.fleet.evicted_events) == (kept, 13)
    assert fleet.restart().events() == kept


async def test_the_log_leaves_lines_out_and_says_how_many(site, caplog, monkeypatch):
    monkeypatch.setattr(event_log, "_BURST", 5)
    monkeypatch.setattr(event_log, "_LINES_A_SECOND", 0)
    monkeypatch.setattr(event_log, "_SUMMARY_SECONDS", 0.01)
    fleet = site().scrape(gpus("a"))
    fleet.on_changes = log = event_log.EventLog()
    for code in (*[13, 31] * 10, 79):
        fleet.scrape(gpus("a", XID=code))
    summing_up = asyncio.create_task(log.run())
    await becomes(lambda: len(caplog.records), 7)
    summing_up.cancel()
    assert "critical error_code opened: XID 79" in caplog.messages[5]
    assert caplog.messages[6].startswith("15 events were left out of this log, 0 of them critical")


def test_timeouts_while_overloaded_blame_no_host_and_end_no_finding(site):
    fleet = site().scrape(gpus("a")).scrape(gpus("b"), "n2:1").keep(120, None, "n2:1")
    late = [Observed(each.target.key, Observation(error="late", excused=True)) for each in fleet.targets.values()]
    for _ in range(30):
        fleet.wait(10).tell(*late)
    assert [each["host"] for each in fleet.open()] == ["n2"]
    assert [each["host"] for each in fleet.keep(100, None).open()] == ["n2"]
    assert [each["host"] for each in fleet.keep(20, None).open()] == ["n1", "n2"]


async def test_a_loop_that_is_late_is_named_in_status_and_in_the_scrapes_error(exporter, federator, monkeypatch):
    async def hang(_):
        await asyncio.sleep(30)

    monkeypatch.setattr(overload, "_WINDOW_SECONDS", 0.4)
    service = await federator(one_job((await exporter(hang)).address, scrape_timeout="100ms"))
    assert "check the exporter" in await service.error()
    watching = asyncio.create_task(service.service.state.overload.run())
    await asyncio.sleep(0)
    time.sleep(0.5)
    await service.scrape_again()
    watching.cancel()
    assert ("federator is overloaded" in await service.error(), await service.metric("federator_overloaded")) == (
        True,
        1,
    )
    assert overload.NOTICE in (await service.json("/api/v1/fleet"))["problems"]


def test_a_host_on_which_federator_fails_is_unknown_and_holds_up_no_other(site, monkeypatch, caplog):
    fleet, real = site().scrape(gpus("a")).scrape(gpus("b"), "n2:1"), stages.bind_rows
    with monkeypatch.context() as patch:
        fleet.on_changes = event_log.EventLog()
        patch.setattr(
            stages, "bind_rows", lambda host, *rest: real(host, *rest) if host.record.key.name == "n2" else 1 / 0
        )
        fleet.reload("fleet: {hold: 1m}").scrape(gpus("a")).scrape(gpus("b", TEMP=60), "n2:1")
        assert (fleet.states(), fleet.values("temperature_celsius")) == ({"a": "unknown", "b": "ok"}, {"0": 60})
    assert [each.levelno for each in caplog.records] == [logging.ERROR]
    assert (fleet.scrape(gpus("a")).states(), {each.place for each in fleet.failures}) == (
        {"a": "ok", "b": "ok"},
        {"n1"},
    )
    fleet.failures.clear()
