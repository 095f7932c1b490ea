"""A data directory that release 0.1.0 wrote opens whole, and what it holds still acts."""

import json
import shutil
from datetime import datetime

import pytest

from tests.release import story_0_1
from tests.release.harness import HERE, eventually, fits, only, samples

ANSWERS = json.loads((HERE / "stored/0.1.0/answers.json").read_text())
IDENTITY = ("device", "uuid", "serial", "bus_id", "model")


def seconds(time):
    return datetime.fromisoformat(time).timestamp()


def recorded(host):
    return only(ANSWERS["hosts"], host=host)


def new_events(service, host, **fields):
    last = max(event["id"] for event in ANSWERS["events"])
    return [event for event in service.events(host=host) if event["id"] > last and fits(event, **fields)]


def await_value(service, selector, value):
    def check():
        assert service.value(selector) == value

    eventually(check)


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("upgrade")
    shutil.copytree(HERE / "stored/0.1.0/data", directory / "data")
    return directory


@pytest.fixture(scope="module", params=["first start", "second start"])
def service(directory):
    """The second start reads whatever the first made of the directory. gaudi-02 never pushes again."""
    with story_0_1.watching(directory, story_0_1.pages(story_0_1.UPGRADED)) as service:
        service.push(story_0_1.gaudi("gaudi-01", story_0_1.UPGRADED))
        # A lost card takes several scrapes, so by then every host's page has been checked.
        service.finding("gpu-06", "device_lost", device="2")
        for host in ("gpu-01", "gpu-02", "gpu-03", "gpu-06", "mlu-01", "inf-01", "gaudi-01"):
            await_value(service, f'up{{host="{host}"}}', 1)
        yield service


def test_the_inventory_opens_and_can_be_written(service):
    assert only(samples(service.text("/metrics")), __name__="federator_inventory_up")["__value__"] == 1


def test_every_host_keeps_its_labels_and_its_cards(service):
    for old in ANSWERS["hosts"]:
        host = service.host(old["host"])
        assert fits(host, vendor=old["vendor"], expected=old["expected"])
        assert fits(host["labels"], **old["labels"])
        assert len(host["devices"]) == len(old["devices"])
        for device in old["devices"]:
            only(host["devices"], **{name: device[name] for name in (*IDENTITY, "driver")})
        assert not new_events(service, old["host"], event="added")
        assert not new_events(service, old["host"], event="replaced")


@pytest.mark.parametrize(
    ("host", "kind"),
    [
        ("gpu-01", "device_lost"),
        ("gaudi-01", "device_disabled"),
        ("gaudi-01", "link_down"),
        ("gpu-04", "exporter_down"),
        ("gpu-05", "host_gone"),
    ],
)
def test_an_open_finding_stays_open_and_keeps_its_start(service, host, kind):
    old = only(recorded(host)["findings"], finding=kind)
    kept = {name: old[name] for name in (*IDENTITY, "severity", "link", "workloads")}
    finding = service.finding(host, kind, ended=None, **kept)
    assert seconds(finding["since"]) == pytest.approx(seconds(old["since"]), abs=0.5)
    assert service.value(f'accel_finding{{host="{host}",finding="{kind}"}}') == 1
    assert not new_events(service, host, finding=kind)


@pytest.mark.parametrize(
    ("kind", "device"), [("error_code", "0"), ("ecc_uncorrectable", "1"), ("power_over_limit", "2")]
)
def test_a_held_finding_is_still_listed_with_its_workload(service, kind, device):
    old = only(recorded("gpu-02")["findings"], finding=kind, device=device)
    kept = {name: old[name] for name in (*IDENTITY, "severity", "code", "workloads")}
    finding = service.finding("gpu-02", kind, **kept)
    assert seconds(finding["since"]) == pytest.approx(seconds(old["since"]), abs=0.5)
    if kind == "power_over_limit":  # the others are hardware faults, which may count as open until repaired
        assert seconds(finding["ended"]) == pytest.approx(seconds(old["ended"]), abs=0.5)


def test_a_lost_card_is_still_lost(service):
    await_value(service, 'accel_device_state{host="gpu-01",device="2",state="lost"}', 1)
    await_value(service, 'accel_device_info{host="gpu-01",device="2",serial="1650000000102"}', 1)
    await_value(service, 'accel_host_devices{host="gpu-01"}', 3)
    await_value(service, 'accel_host_devices_expected{host="gpu-01"}', 4)


def test_a_lost_card_that_returns_ends_its_finding(service):
    eventually(lambda: only(new_events(service, "gpu-06"), event="closed", finding="device_lost", device="1"))
    assert not service.findings("gpu-06", finding="device_lost", device="1", ended=None)


def test_a_card_that_went_during_the_upgrade_is_lost(service):
    await_value(service, 'accel_device_state{host="gpu-06",device="2",state="lost"}', 1)


def test_a_disabled_card_is_still_disabled(service):
    await_value(service, 'accel_device_state{host="gaudi-01",device="0",state="disabled"}', 1)


@pytest.mark.parametrize("host", ["gpu-04", "gpu-05", "gaudi-02"])
def test_cards_that_cannot_be_seen_are_unknown(service, host):
    assert set(service.states(host).values()) == {"unknown"}


@pytest.mark.parametrize(
    ("host", "kind", "risen"),
    [
        ("gpu-03", "ecc_uncorrectable", "1"),
        ("inf-01", "ecc_uncorrectable", "1"),
        ("mlu-01", "link_errors", "1"),
        ("gaudi-01", "link_errors", "2"),
    ],
)
def test_a_rise_over_a_stored_count_is_a_finding_and_an_equal_count_is_none(service, host, kind, risen):
    """The first page after the upgrade has the higher count, so only the stored one can show the rise."""
    service.finding(host, kind, device=risen)
    assert [each["device"] for each in service.findings(host, finding=kind)] == [risen]


def test_a_latched_code_is_no_new_event(service):
    service.finding("gpu-02", "error_code", device="3", code="119")  # from the same page
    assert not new_events(service, "gpu-02", event="opened", finding="error_code", device="0")
    await_value(service, 'accel_error_events_total{host="gpu-02",device="0"}', 1)


def test_a_code_other_than_the_stored_one_is_one_new_event(service):
    service.finding("gpu-02", "error_code", device="3", code="119")
    only(new_events(service, "gpu-02"), event="opened", finding="error_code", device="3")
    await_value(service, 'accel_error_events_total{host="gpu-02",device="3"}', 2)


def test_a_link_that_is_down_keeps_its_neighbour(service):
    """The pushed line of a link that is down names none."""
    only(service.host("gaudi-01")["links"], device="1", link="eth1", up=0, peer="leaf-1", peer_port="Ethernet1/1")
    assert service.value('accel_link_up{host="gaudi-01",link="eth1",peer="leaf-1",peer_port="Ethernet1/1"}') == 0


def test_old_events_are_listed_whole_and_in_order(service):
    ids = [old["id"] for old in ANSWERS["events"]]
    listed = [event for event in service.events() if event["id"] in ids]
    assert len(listed) == len(ids)
    for old in ANSWERS["events"]:
        assert {name: only(listed, id=old["id"]).get(name) for name in old} == old
        only(service.events(host=old["host"]), id=old["id"])
    times = [seconds(event["time"]) for event in listed]
    assert [event["id"] for event in listed] == ids or times == sorted(times, reverse=True)


def test_a_host_that_pushed_is_up_until_its_ttl_has_passed_again(service):
    assert service.value('up{job="gaudi",instance="gaudi-02"}') == 1


def test_the_stored_list_is_used_while_its_source_is_down(service):
    listed = {entry["labels"]["host"]: (entry["targets"], entry["labels"]["rack"]) for entry in service.json("/sd")}
    assert listed == {host: ([address], "r7") for host, address in story_0_1.ADDRESSES.items() if host != "gpu-05"}
    eventually(lambda: only(samples(service.text("/metrics")), __name__="federator_discovery_source_up", __value__=0))
