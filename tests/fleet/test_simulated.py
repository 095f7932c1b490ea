"""The simulated fleet, on a clock that the test turns."""

import re

import pytest

from federator.config.check_files import builtin_checks
from federator.lab.faults import Fault
from federator.lab.fleet import Fleet, FleetSpec
from federator.lab.gaudi import COLLECTORS, GaudiHost


def play(site, fleet, start, end, edit=lambda exporter, now, page: page):
    """Every exporter is scraped, and every Telegraf flushes, each 10 s."""
    for now in range(start, end, 10):
        for name, exporter in fleet.hosts.items():
            if isinstance(exporter, GaudiHost):
                due = [each for each, every in COLLECTORS.items() if now % every == 0]
                site.push("\n".join(line for each in due for line in exporter.collect(each, now)))
            elif "host_gone" in exporter.faults:
                site.remove(f"{name}:1")
            else:
                site.scrape(
                    None if "exporter_down" in exporter.faults else edit(exporter, now, exporter.reply(now)),
                    f"{name}:1",
                )
        site.wait(10)


def test_a_healthy_hour_raises_no_finding_about_a_device(site):
    def edit(exporter, now, page):
        if now % 700 < 30:  # the exporter restarts: refused, then empty
            return None if now % 700 < 20 else ""
        if now // 900 % 2:  # MIG is repartitioned: other slices, then none
            page = re.sub(r'GPU_I_ID="(\d)"', r'GPU_I_ID="1\1"', page)
        elif now > 1800:
            page = re.sub(r'(?m)^.*GPU_I_ID="[35]".*\n', "", page).replace(',GPU_I_PROFILE="3g.40gb",GPU_I_ID="2"', "")
        return page

    running, fleet = site(), Fleet(FleetSpec(vipu=2, gaudi=1, all_counters=False, job_seconds=420))
    cards = [card for each in fleet.hosts.values() for card in getattr(each, "cards", ())]
    for card in cards:
        card.ecc_errors, card.link_errors, card.error_code = 3, 50, 43
    play(running, fleet, 0, 1200, edit)
    for card in cards:
        card.ecc_errors = card.link_errors = 0
    play(running, fleet, 1200, 2000, edit)
    running.restart()
    play(running, fleet, 2000, 3600, edit)
    assert set(running.events()) == {"added"}
    assert running.totals()["states"]["ok"] == len(cards) == 72


FLEET = FleetSpec(vipu=1, dcgm=2, mlu=2, gaudi=1, all_counters=False, job_seconds=0)
POSSIBLE = [(name, kind) for name, each in Fleet(FLEET).hosts.items() for kind in sorted(each.faults_possible)]


def test_every_finding_has_a_fault():
    assert {kind for _, kind in POSSIBLE} == builtin_checks().keys()


@pytest.mark.parametrize(
    ("host", "kind"), [each for each in POSSIBLE if each[0] != "vipu-server" and each != ("gaudi-01", "exporter_down")]
)
def test_each_fault_raises_its_own_finding_and_no_other(site, host, kind):
    running, fleet = (
        site("fleet: {findings: {starved: {for: 1m}, overheating: {for: 1m}, exporter_frozen: {for: 1m}}}"),
        Fleet(FLEET),
    )
    fleet.hosts = {host: fleet.hosts[host]}
    play(running, fleet, 0, 10)
    Fault(kind, host, 1).place(fleet.hosts).add(kind)
    play(running, fleet, 10, 150)
    assert {each["finding"] for each in running.host()["findings"]} == {kind}


@pytest.mark.parametrize(("host", "bus"), [("gpu-01", "00000000:3A:00.0"), ("ipum-01", ""), ("mlu-02", "0000:1c:00.0")])
def test_a_lost_card_is_named_within_lost_after_and_one_interval_and_after_a_restart(site, host, bus):
    running, fleet = site(), Fleet(FLEET)
    fleet.hosts = {host: fleet.hosts[host]}
    play(running, fleet, 0, 10)
    before = running.host()["devices"][2]
    Fault("device_lost", host, 2).place(fleet.hosts).add("device_lost")
    play(running, fleet, 10, 40)
    for _ in range(2):
        (finding,) = running.host()["findings"]
        assert (finding["host"], finding["device"], finding["bus_id"]) == (host, "2", bus)
        assert finding["serial"] + finding["uuid"] == before["serial"] + before["uuid"] != ""
        running.restart()
        play(running, fleet, 40, 50)
