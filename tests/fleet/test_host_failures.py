"""The faults of a machine itself, and the jobs that they hit."""

import pytest

from federator.model.nodes import Outage
from tests.support.jobs import JobSite, page
from tests.support.reports import Books
from tests.support.site import node

BESIDE, BMC = ("n1:9100", "k"), ("n1:9290", "k")
SILENT = Outage("failure", "Not responding")
START = 1_800_000_000


@pytest.fixture
def site_class():
    return JobSite


@pytest.fixture
def lab(site):
    return site("slurm:").submit(7, n1=range(4)).refresh().keep(100, page(UTIL=90))


def play(lab, seconds, *pages):
    """Each page comes with its target."""
    for _ in range(seconds // 10):
        lab.wait(10)
        for each in pages:
            lab.scrape(*each)
    return lab


def paging(lab):
    return [(each["finding"], each["workloads"]) for each in lab.open() if not each["follows"]]


def ipmi(power=1, **states):
    sensors = (
        f'ipmi_sensor_state{{id="{n}",name="Status",type="{k.replace("_", " ")}"}} {v}\n'
        for n, (k, v) in enumerate(states.items())
    )
    return f'ipmi_up{{collector="ipmi"}} 1\nipmi_chassis_power_state {power}\n' + "".join(sensors)


@pytest.mark.parametrize("second", ["scheduler", "bmc"])
def test_a_host_is_down_when_a_second_source_says_so(lab, second):
    others = {"scheduler": [], "bmc": [(ipmi(0, Fan=2), *BMC)]}[second]
    play(lab.node(unresponsive=second == "scheduler"), 130, (None,), *others)
    assert (paging(lab), lab.host()["state"]) == ([("host_down", ["job 7"])], "faulty")
    assert next(lab.fleet.served()).fitness.answer == "unknown"  # a node that asks the gate is evidently up
    assert "though Slurm says that the job still runs" in lab.job()["verdict"]
    assert (
        lab.finish(7, "NODE_FAIL").refresh().job()["verdict"] == "Hardware is to blame: n1 is down. Have it inspected."
    )
    assert [each["finding"] for each in Books(lab).faults()["card"]] == ["host_down"]
    assert paging(play(lab.restart(), 200, (None,))) == [("host_down", ["job 7"])]
    play(lab.node(unresponsive=False), 20, (page(),), (node(boot=lab.clock.time - 30), *BESIDE))
    assert (lab.open(), lab.job()["verdict"].split(". ")[0]) == ([], "Hardware is to blame: n1 was down")


def test_a_second_source_that_speaks_late_makes_no_second_page(lab):
    lab.keep(130, None).node(outage=SILENT, unresponsive=True)
    assert (sorted(each["finding"] for each in lab.open()), paging(lab)) == (
        ["exporter_down", "host_down"],
        [("exporter_down", [])],
    )


@pytest.mark.parametrize("others", [[(None, *BMC)], [('ipmi_up{collector="chassis"} 0\n', *BMC)], [(node(), *BESIDE)]])
def test_a_silent_bmc_says_nothing_and_an_answering_node_exporter_proves_life(lab, others):
    lab.scrape(ipmi(), *BMC).node(unresponsive=others[0][1:] == BESIDE)
    assert play(lab, 300, (page(),), *others).open() == []
    assert paging(play(lab, 300, (None,), *others)) == [("exporter_down", [])]


def test_a_bmc_that_is_heard_first_after_a_total_outage_does_not_make_its_host_down(site):
    lab, pages = site(), [(ipmi(), *BMC), (page(), "n1:9400"), (node(), *BESIDE)]
    for turn in (pages, [(None, *each[1:]) for each in pages], pages):
        play(lab, 300, *turn)
    assert "opened host_down" not in lab.events()


TARGETS = [("n1:9400", "j"), BESIDE, ("n2:9400", "j"), ("n2:9100", "k")]
UP = [(text, *at) for text, at in zip((page(), node(), page("efgh"), node()), TARGETS, strict=True)]
DOWN = [(None, *at) for at in TARGETS]


@pytest.mark.parametrize(("config", "found"), [("", "host_down"), ("slurm:", "exporter_down")])
def test_two_silent_exporters_mean_a_dead_host_unless_its_scheduler_still_hears_it(site, config, found):
    lab = play(site(config), 10, *UP)
    play(lab.refresh() if config else lab, 130, *DOWN[:2], *UP[2:])
    assert paging(lab) == [(found, [])]


def test_when_no_host_at_all_answers_none_is_called_down_nor_while_they_come_back_one_by_one(site):
    lab = play(play(site(), 10, *UP), 600, *DOWN)
    assert [each["finding"] for each in lab.open()] == ["exporter_down"] * 2
    assert "opened host_down" not in play(lab, 60, *UP[2:], *DOWN[:2]).events()
    assert "opened host_down" in play(lab, 80, *UP[2:], *DOWN[:2]).events()


def test_a_job_that_outlives_its_hosts_silence_was_not_killed_by_it(lab):
    lab.node(unresponsive=True).keep(200, None).node(unresponsive=False).keep(900, page())
    assert "n1 was down, though the job ran on afterwards" in lab.finish(7, "TIMEOUT").refresh().job()["verdict"]


@pytest.mark.parametrize(("cordoned_for", "found"), [(900, [("host_down", ["ml/p"])]), (60, [])])
def test_a_cordoned_host_that_dies_under_a_pod_is_down_unless_it_was_just_drained(site, cordoned_for, found):
    lab = site("slurm:").refresh().scrape(held := page(labels={"a": 'pod="p",namespace="ml"'}))
    lab.node(outage=Outage("person", "it is cordoned", since=lab.clock.time)).keep(cordoned_for, held)
    assert paging(lab.node(unresponsive=True).keep(300, None)) == found


def test_a_host_whose_clock_is_set_has_not_rebooted(lab):
    play(play(lab, 60, *UP[:2]), 60, UP[0], (node(boot=1_700_000_300), *BESIDE))
    assert "opened host_rebooted" not in lab.events()


def test_a_failed_supply_does_not_hide_the_applications_error(lab):
    play(lab, 120, UP[0], (ipmi(Power_Supply=2), *BMC)).scrape(page(XID=31))
    assert lab.finish(7).refresh().job()["blame"] == "application"


@pytest.mark.parametrize("sources", ["node_exporter", "slurm", "node_exporter slurm"])
def test_a_quick_reboot_is_one_finding_with_the_job_that_it_ended(lab, sources):
    lab.scrape(node(), *BESIDE).node(booted=1_700_000_000).keep(100, None)
    lab.finish(7, "NODE_FAIL").submit(8, n1=range(4)).scrape(page())
    if "node_exporter" in sources:
        lab.scrape(node(boot=lab.clock.time - 40), *BESIDE)
    lab.wait(20).node(booted=lab.clock.time - 61 if "slurm" in sources else 1_700_000_000).keep(600, page())
    assert [each.workloads[0].hpc_job for each in lab.history() if each.event == "opened"] == ["7"]
    assert lab.job("7")["verdict"] == "Hardware may be to blame: n1 rebooted without being drained."
    assert [(each["finding"], each["workloads"]) for each in Books(lab).faults()["card"]] == [
        ("host_rebooted", "job 7")
    ]


@pytest.mark.parametrize("excuse", ["drained", "resumed already", "maintenance", "fault"])
def test_a_reboot_that_was_called_for_is_no_finding(lab, excuse):
    lab.finish(7, "COMPLETED").refresh().scrape(node(), *BESIDE).wait(100)
    if excuse == "fault":
        lab.scrape(page(XID={"a": 79}))
    elif excuse == "maintenance":
        lab.plan(90)
    else:
        lab.node(outage=Outage("person", "new kernel"))
    lab.keep(100, None).node(**{"outage": None} if excuse == "resumed already" else {})
    lab.keep(20, page()).scrape(node(boot=START + 250), *BESIDE).keep(300, page())
    assert "opened host_rebooted" not in lab.events()


IDRAC = {
    "Fan": 'idrac_sensors_fan_health{id="0",name="Fan 1",status="x"}',
    "Power_Supply": 'idrac_power_supply_health{id="1",status="x"}',
    "Memory": 'idrac_memory_module_health{id="DIMM.Socket.A1",status="x"}',
    "Processor": 'idrac_cpu_health{id="CPU.Socket.1",status="x"}',
}


@pytest.mark.parametrize("exporter", ["ipmi", "idrac"])
@pytest.mark.parametrize(
    ("part", "state", "verdict"),
    [
        ("Fan", 2, "fit"),
        ("Power_Supply", 2, "fit"),
        ("Memory", 1, "fit"),
        ("Memory", 2, "unfit"),
        ("Processor", 2, "unfit"),
    ],
)
def test_a_failed_part_is_as_grave_as_its_cause_and_outlasts_a_silent_bmc(lab, exporter, part, state, verdict):
    def bmc(value):
        return ipmi(**{part: value}) if exporter == "ipmi" else f"{IDRAC[part]} {value}\n", *BMC

    play(lab, 70, (page(),), bmc(state))
    for _ in range(2):
        assert (paging(lab), next(lab.fleet.served()).fitness.answer) == ([("host_hardware", ["job 7"])], verdict)
        play(lab, 600, (page(),), (None, *BMC))
    assert play(lab, 20, (page(),), bmc(0)).open() == []


@pytest.mark.parametrize("text", [ipmi(Fan="NaN"), f"{IDRAC['Memory']} 10\n"])
def test_a_part_with_no_known_state_is_no_fault(lab, text):
    assert play(lab, 120, (page(),), (text, *BMC)).open() == []


def test_an_uncorrectable_error_in_the_hosts_memory_stays_until_a_reboot(lab):
    def kernel(errors, boot=1_700_000_000):
        return node(boot) + f'node_edac_uncorrectable_errors_total{{controller="0"}} {errors}\n', *BESIDE

    assert play(lab, 20, (page(),), kernel(3)).open() == []
    assert play(lab, 900, (page(),), kernel(4)).finding()["severity"] == "critical"
    assert play(lab.finish(7).refresh(), 30, (page(),), kernel(0, lab.clock.time + 5)).open() == []


def ports(*names):
    return "".join(f'node_infiniband_state_id{{device="{each}",port="1"}} 4\n' for each in names), *BESIDE


def test_a_port_that_leaves_the_page_is_a_warning_until_it_is_back_or_cleared(lab):
    play(lab, 10, (page(),), ports("a", "b"))
    found = play(lab.restart(), 320, (page(),), ports("a")).finding()
    assert (found["severity"], found["summary"]) == ("warning", "has lost its network port b/1")
    assert play(lab, 140, (page(),), ports("a", "b")).open() == []
    play(lab, 320, (page(),), ports("b")).clear()
    assert play(lab, 600, (page(),), ports("b")).open() == []


@pytest.mark.parametrize("later", [ports("x", "y"), (node(), *BESIDE), (None, *BESIDE)], ids=["renamed", "off", "down"])
def test_ports_that_all_go_at_once_are_not_lost(lab, later):
    assert play(play(lab, 10, (page(),), ports("a", "b")), 900, (page(),), later).open() == []


def adapters(**types):
    listed = "".join(f'node_infiniband_info{{device="{name}",hca_type="MT{kind}"}} 1\n' for name, kind in types.items())
    return listed + ports(*types)[0], *BESIDE


@pytest.mark.parametrize(("first", "lost"), [(4129, 0), (4126, 1)], ids=["bare metal", "virtual machine"])
def test_a_virtual_function_that_a_pod_takes_is_not_lost(lab, first, lost):
    play(lab, 10, (page(),), adapters(a=first, b=4126, c=4126))
    assert len(play(lab, 900, (page(),), adapters(a=first, b=4126)).open()) == lost
