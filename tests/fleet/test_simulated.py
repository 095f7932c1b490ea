"""Each fault of the simulated fleet, and its repair, on a clock that the test turns."""

from collections import Counter
from dataclasses import replace

import pytest

from federator.config.check_files import builtin_checks
from federator.lab.fleet import Fleet, FleetSpec
from federator.lab.kinds import KINDS
from tests.support.simulated import Simulation

SLOW = (
    "starved",
    "overheating",
    "poor_cooling",
    "exporter_frozen",
    "throttled",
    "config_drift",
    "straggler",
    "stalled",
)
QUICK = f"fleet: {{findings: {{{', '.join(f'{name}: {{for: 45s}}' for name in SLOW)}}}}}"
PLAIN = FleetSpec(vipu=1, dcgm=2, mlu=2, gaudi=1, all_counters=False, job_seconds=0)
HEALTH = replace(PLAIN, health=True, bmc=True)
# What a fault rightly raises beside its own finding.
ALSO = {"repeat_offender": {"error_code"}, "overheating": {"throttled"}, "throttled": {"straggler"}}
ALSO |= {"host_down": {"exporter_down"}, "stalled": {"starved"}}
ALSO["power_brake"] = ALSO["throttled"]
ALSO |= {"error_code": {"device_lost"}, "all_off_bus": {"device_lost"}, "poor_cooling": {"overheating"}}
ALSO["overheating"] |= {"poor_cooling"}
# How long a fault takes to show, where that is longer than usual.
SECONDS = {("gaudi", "exporter_down"): 450} | {
    ("gpu", each): 390 for each in ("fabric_stuck", "link_flapping", "repeat_offender", "port_gone")
}


def possible(spec, hosts):
    return [(host, kind) for host in hosts for kind in sorted(Fleet(spec).hosts[host].faults_possible)]


def test_every_finding_of_one_host_has_a_fault_and_every_fault_has_a_host():
    others = {"widespread", "host_rebooted", "return_check_failed"}  # no fault of one host raises these
    assert {kind.raises for kind in KINDS.values()} - {""} == builtin_checks().keys() - others
    hosts = Fleet(HEALTH).hosts.values()
    assert {kind for each in hosts for kind in each.faults_possible | each.quiet_faults} == KINDS.keys()


def begun(site, spec, host, kind):
    simulation = Simulation(site(QUICK), spec).only(host).play(10).begin(f"{kind}/{host}/1")
    return simulation.play(SECONDS.get((host.split("-")[0], kind), 165), 15)


@pytest.mark.parametrize(("host", "kind"), possible(PLAIN, ["ipum-01", "gpu-01", "mlu-01", "mlu-02", "gaudi-01"]))
def test_each_fault_raises_its_own_finding_and_no_other(site, host, kind):
    found = {each["finding"] for each in begun(site, PLAIN, host, kind).site.host()["findings"]}
    assert found - ALSO.get(kind, set()) == {KINDS[kind].raises}


@pytest.mark.parametrize(
    ("host", "kind"),
    [
        *possible(HEALTH, ["gpu-02"]),
        *(each for each in possible(HEALTH, ["gpu-01"]) if each not in possible(PLAIN, ["gpu-01"])),
        *((host, "ecc_uncorrectable") for host in ("mlu-02", "gaudi-01")),
        ("ipum-01", "device_disabled"),
    ],
)
def test_each_fault_ends_with_its_repair(site, host, kind):
    simulation = begun(site, HEALTH, host, kind)
    assert {each["finding"] for each in simulation.site.host()["findings"]} - ALSO.get(kind, set()) == {
        KINDS[kind].raises
    }
    if repair := KINDS[kind].mended_by:
        simulation.begin(f"{repair}/{host}/1")
    else:
        simulation.end(f"{kind}/{host}/1")
    before = simulation.raised()
    simulation.play(1080, 90) if "flapping" in kind or "ambiguous" in kind else simulation.play(150, 15)
    assert simulation.open() == []
    # An exporter that has long shown nothing is called down at its first failed scrape.
    later = [each[1] for each in simulation.raised()[len(before) :]]
    is_uncalled_for = repair == "reboot" and (kind.startswith("exporter_") or KINDS[kind].raises == "link_degraded")
    assert later == ["exporter_down"] * (kind == "exporter_empty") + ["host_rebooted"] * is_uncalled_for


@pytest.mark.parametrize("spec", [PLAIN, HEALTH])
def test_a_card_that_fell_off_the_bus_stays_faulty_until_a_reboot(site, spec):
    simulation = begun(site, spec, "gpu-01", "error_code").end("error_code/gpu-01/1").play(600, 60)
    simulation.begin("reset/gpu-01/1").play(120)
    assert sorted((each.kind, each.code, each.action) for each in simulation.open()) == [
        ("device_lost", "", "reboot_host"),
        ("error_code", "79", "reboot_host"),
    ]
    assert len({each.incident for each in simulation.open()}) == 1
    assert simulation.begin("reboot/gpu-01").play(90).open() == []


@pytest.mark.parametrize("host", ["gpu-01", "gpu-02", "gpu-04"])
@pytest.mark.parametrize("seen_alive", [True, False])
def test_cards_that_fall_off_the_bus_together_are_one_incident(site, host, seen_alive):
    simulation = Simulation(site(), replace(HEALTH, dcgm=4)).only(host).play(60 * seen_alive)
    found = simulation.begin(f"all_off_bus/{host}").play(90).open()
    assert Counter((each.kind, each.severity) for each in found) == {
        ("error_code", "critical"): 8,
        ("device_lost", "critical"): 8,
    }
    assert (len({each.incident for each in found}), sum(not each.follows for each in found)) == (1, 1)
    assert simulation.begin(f"reboot/{host}").play(120).open() == []


@pytest.mark.parametrize(("hosts", "faulty", "is_raised"), [(12, 10, True), (12, 9, False), (20, 10, False)])
def test_a_fault_is_widespread_on_over_half_of_the_hosts_and_at_least_ten(site, hosts, faulty, is_raised):
    simulation = Simulation(site(), FleetSpec(vipu=0, dcgm=hosts, mlu=0, job_seconds=0)).play(30, 30)
    names = list(simulation.fleet.hosts)[:faulty]
    simulation.begin(*(f"gsp_timeout/{name}/1" for name in names)).play(60, 30)
    assert {each.host.name for each in simulation.open() if each.kind == "widespread"} == set(names * is_raised)
    assert simulation.begin(*(f"reset/{name}/1" for name in names)).play(120, 30).open() == []


@pytest.mark.parametrize(("card", "also"), [(7, set()), (1, {"overheating"})], ids=["idle", "busy"])
def test_poor_cooling_is_found_with_the_default_waits(site, card, also):
    simulation = Simulation(site(), PLAIN).only("gpu-01").play(30, 15).begin(f"poor_cooling/gpu-01/{card}")
    assert {each.kind for each in simulation.play(1200, 15).open()} == {"poor_cooling", *also}


def test_a_slow_pcie_link_stays_a_fault_while_its_card_is_idle(site):
    simulation = begun(site, HEALTH, "gpu-02", "pcie_slow").begin("job_stalled/gpu-02/1").play(600, 60)
    assert [(each.kind, each.count) for each in simulation.open()] == [("link_degraded", 1)]
    assert simulation.end("pcie_slow/gpu-02/1").play(20).open() == []


def test_a_replacement_is_another_card_in_the_same_slot(site):
    simulation = begun(site, HEALTH, "gpu-01", "device_disabled")
    before = simulation.site.host()["devices"][1]
    assert simulation.begin("reset/gpu-01/1", "reboot/gpu-01").play(60).open()
    after = simulation.begin("replace/gpu-01/1").play(20).site.host()["devices"][1]
    assert [after[name] == before[name] for name in ("bus_id", "uuid", "serial")] == [True, False, False]
    assert "replaced" in simulation.site.events()


@pytest.mark.parametrize(("host", "bus"), [("gpu-01", "00000000:3A:00.0"), ("ipum-01", ""), ("mlu-02", "0000:1c:00.0")])
def test_a_lost_card_is_named_within_lost_after_and_one_interval_and_after_a_restart(site, host, bus):
    running = site()
    simulation = Simulation(running, replace(PLAIN, collect_seconds=0)).only(host).play(10)
    before = running.host()["devices"][2]
    simulation.begin(f"device_lost/{host}/2").play(30)
    for _ in range(2):
        (finding,) = running.host()["findings"]
        assert (finding["host"], finding["device"], finding["bus_id"]) == (host, "2", bus)
        assert finding["serial"] + finding["uuid"] == before["serial"] + before["uuid"] != ""
        running.restart()
        simulation.play(10)
