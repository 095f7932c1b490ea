"""The series, the JSON, the page's data and `status` say the same, here and at a central federator."""

import asyncio
from collections import Counter

import click
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from federator.cli import status_text
from federator.formats.readings import READINGS
from federator.outputs import fleet_json
from federator.outputs.accel_series import AccelSeries
from federator.steps import finish
from tests.support.exposition import samples
from tests.support.pipeline import rendered
from tests.support.service import eventually, one_job
from tests.support.site import Site, gpus, with_job

CONFIG = "fleet: {down_after: 20s, hold: 40s, retire_after: 60s, findings: {overheating: {for: 10s}}}"
NAMES = {(each.family.name, each.labels.get("kind", "")): name for name, each in READINGS.items() if each.family}
FIELDS = {
    "TEMP": [50, 51, 95, None, "NaN"],
    "UTIL": [0, 0, 90, None, 8896],
    "PROF_SM_ACTIVE": [0, 0.7, None],
    "DEV_POWER_USAGE": [100, 1900, None],
    "DEV_ENFORCED_POWER_LIMIT": [600],
    "ECC": [0, 0, 0, 1, None],
    "XID": [None, None, 0, 31, 79],
    "DEV_PCIE_REPLAY_COUNTER": [0, 900],
    "DEV_ROW_REMAP_FAILURE": [0, 0, 0, 1],
}


@st.composite
def pages(draw):
    cards = draw(st.sampled_from(["abc", "abc", "ac", "aBc", "xy", "xyb"]))
    fields = {name: {card: draw(st.sampled_from(values)) for card in cards} for name, values in FIELDS.items()}
    page = gpus(*cards, **fields)
    return draw(st.sampled_from([page, page, with_job(page, 7), None, ""]))


PUSHES = st.lists(st.tuples(st.sampled_from("01"), st.sampled_from([100, 1900])), min_size=1, max_size=2).map(
    lambda cards: "".join(f"GaudiMon,host=g,oam_id={card} pwr={watts},pwr_max=600,util=0\n" for card, watts in cards)
)
PLACES = st.sampled_from([("n1:9400", "j"), ("n1:9400", "j"), ("n1:9400", "k"), ("n2:9400", "j")])
STEPS = st.one_of(
    *[st.tuples(st.just("scrape"), pages(), PLACES).map(lambda step: (*step[:2], *step[2]))] * 3,
    st.tuples(st.just("push"), PUSHES),
    st.tuples(st.just("wait"), st.sampled_from([10, 35, 200])),
    st.sampled_from([("restart",), ("remove",), ("clear",)]),
)


def by_series(text):
    facts = Counter()
    for name, labels, value, *_ in samples(text):
        host, device = labels.get("host"), (labels.get("device", ""), labels.get("uuid", ""))
        if name == "accel_device_state":
            facts[host, device, labels["state"]] += 1
        elif name in ("accel_finding", "accel_finding_ended"):
            facts[host, device, labels["finding"], labels["severity"], labels.get("code", "")] += (
                1 if name == "accel_finding" else -1
            )
        elif name in ("accel_host_devices", "accel_host_devices_expected"):
            facts[host, name, float(value)] += 1
        elif (reading := NAMES.get((name, labels.get("kind", "")))) and "link" not in labels:
            facts[host, device, reading, float(value)] += 1
    return +facts


def by_json(hosts):
    facts = Counter()
    for host in hosts:
        name = host["host"]
        for each in host["devices"]:
            device = (each["device"], each["uuid"])
            facts.update([(name, device, each["state"]), *((name, device, *pair) for pair in each["readings"].items())])
        for each in (each for each in host["findings"] if not each["ended"]):
            facts[name, (each["device"], each["uuid"]), each["finding"], each["severity"], each["code"]] += 1
        if host["expected"]:
            facts.update([(name, "accel_host_devices", host["present"])])
            facts.update([(name, "accel_host_devices_expected", host["expected"])])
    return facts


def drawn(hosts):
    return [
        [(each["state"], each["free"], each["readings"].get("power")) for each in host["devices"]]
        for host in hosts
        if host["devices"]
    ]


def assert_agreement(fleet):
    hosts, totals, view = fleet.hosts(), fleet.totals(), fleet.fleet.view()
    assert not fleet.failures
    assert by_series(page := fleet.federate()) == by_json(hosts)
    assert rendered(finish(fleet.view.cut(AccelSeries().snapshots(view))).snapshots) == page  # with nothing cached
    in_order = sorted(view.hosts, key=lambda host: host.key)
    assert drawn(fleet_json.describe_host(view, host, brief={"power"}) for host in in_order) == drawn(hosts)
    devices = [each for host in hosts for each in host["devices"]]
    assert (totals["free"], +Counter(totals["states"]), +Counter(totals["findings"])) == (
        sum(each["free"] for each in devices),
        Counter(each["state"] for each in devices),
        Counter(each["severity"] for each in fleet.open()),
    )
    assert not [each for each in devices if each["free"] and (each["state"] != "ok" or each["workloads"])]
    reply = {"time": fleet_json.timestamp(view.time), "totals": totals, "problems": [], "hosts": hosts}
    shown = status_text.Shown(chosen=True, devices=True, idle=False, blind=False, width=200)
    text = click.unstyle("\n".join(status_text.describe(reply, shown)))
    assert text.startswith(f"{sum(host['present'] for host in hosts)} of {sum(h['expected'] for h in hosts)} devices")
    assert text.count("(free)") == totals["free"]


@settings(max_examples=60)
@given(st.lists(STEPS, min_size=4, max_size=14))
def test_after_any_pages_pushes_failures_and_restarts(tmp_path_factory, steps):
    fleet, centre = Site(tmp_path_factory.mktemp("site"), CONFIG), Site(tmp_path_factory.mktemp("centre"))
    try:
        for method, *arguments in steps:
            getattr(fleet, method)(*arguments).wait(5)
            assert_agreement(fleet)
        if by_json(fleet.hosts()):
            centre.restart("scrape_configs: [{job_name: j, honor_labels: true}]").scrape(fleet.federate(), "site:1")
            assert (by_json(centre.hosts()), drawn(centre.hosts())) == (by_json(fleet.hosts()), drawn(fleet.hosts()))
            assert_agreement(centre)
            assert_agreement(centre.keep(120, None, "site:1"))
    finally:
        fleet.database.close()
        centre.database.close()


@pytest.mark.parametrize("counting", "jk")
def test_two_targets_of_one_host_merge_reading_by_reading(site, counting):
    fleet, other = site(), "j" if counting == "k" else "k"
    for count in (0, 1):
        fleet.scrape(gpus("a", UTIL=0, DEV_ROW_REMAP_FAILURE=0), job=other).scrape(gpus("a", ECC=count), job=counting)
    assert (fleet.findings(), fleet.values("utilization_ratio")) == (["ecc_uncorrectable a"], {"0": 0})
    assert fleet.scrape(gpus("a", DEV_ROW_REMAP_FAILURE=1), job=counting).states() == {"a": "disabled"}


def test_a_scrape_that_lands_during_a_pull_is_in_none_of_it(site):
    fleet = site().scrape(gpus("a", TEMP=50))
    pull = fleet.view.cut(fleet.accel.snapshots(fleet.fleet.view()))
    next(pull)
    fleet.scrape(gpus("a", TEMP=99))
    heat = {name: value for name, _, value, *_ in samples(rendered(finish(pull).snapshots)) if "temp" in name.lower()}
    assert list(map(float, heat.values())) == [50, 50]


async def test_a_get_changes_nothing(exporter, federator, monkeypatch):
    service = await federator(one_job((await exporter(gpus("a"))).address))
    fleet, callers = service.service.state.fleet, set()
    real = fleet.step
    monkeypatch.setattr(fleet, "step", lambda *given: callers.add(asyncio.current_task()) or real(*given))
    for path in ("/federate", "/metrics", "/api/v1/fleet", "/api/v1/heatmap", "/api/v1/events", "/api/v1/targets"):
        await service.text(path)
    await eventually(lambda: callers)
    assert {task.get_coro().__qualname__ for task in callers} <= {"Intake.run", "Service._become_ready"}
