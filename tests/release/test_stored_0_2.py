"""A data directory that release 0.2.0 wrote opens whole. story_0_2.py says what happened to each host."""

import pytest

from tests.release import story_0_1, story_0_2
from tests.release.answers import NUMBER, TEXT, TIME, missing, recorded
from tests.release.clock import Clock
from tests.release.harness import eventually, fits, only, samples, types
from tests.release.receiver import receiving
from tests.release.story_0_2 import UPGRADED, seconds

ANSWERS = story_0_2.answers()
STOPPED = ANSWERS["stopped"]
HOUR = 3600
WORDING = dict.fromkeys(("summary", "evidence", "advice", "verdict"), TEXT)


def loosened(value, free):
    """With those keys' values replaced, at any depth."""
    if isinstance(value, dict):
        return {key: free[key] if key in free else loosened(each, free) for key, each in value.items()}
    return [loosened(each, free) for each in value] if isinstance(value, list) else value


def new_events(service, **fields):
    last = max(event["id"] for event in ANSWERS["events"])
    return [event for event in service.events() if event["id"] > last and fits(event, **fields)]


def report(service, name):
    return service.json(f"/api/v1/report/{name}")


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return story_0_2.restore(tmp_path_factory.mktemp("upgrade"))


@pytest.fixture(scope="module")
def receiver():
    with receiving() as receiver:
        yield receiver


@pytest.fixture(scope="module", params=[1, 20 * 24], ids=["first start", "second start"])
def hours(request):
    """Since the release stopped. The second start reads whatever the first made of the directory."""
    return request.param


@pytest.fixture(scope="module")
def service(directory, receiver, hours):
    clock = Clock(directory, STOPPED + hours * HOUR)
    with story_0_2.watching(directory, story_0_2.pages(UPGRADED), receiver, clock) as service:
        assert seconds(service.json("/api/v1/fleet")["time"]) == pytest.approx(clock.now(), abs=60), "no shifted clock"
        service.push(story_0_1.gaudi("gaudi-01", story_0_1.FAULTY))

        def is_settled():
            assert [each["__value__"] for each in service.series("up")] == [1] * len(ANSWERS["hosts"])
            assert not only(service.json("/api/v1/jobs", job="104")["jobs"])["old"]
            assert {row["state"] for row in report(service, "assets")["by_card"]} >= {"ok", "disabled"}

        eventually(is_settled)
        yield service


def test_the_inventory_opens_and_can_be_written(service):
    only(samples(service.text("/metrics")), __name__="federator_inventory_up", __value__=1)


def test_every_host_keeps_its_labels_and_its_cards(service):
    assert [host["host"] for host in service.json("/api/v1/fleet")["hosts"]] == [e["host"] for e in ANSWERS["hosts"]]
    for old in ANSWERS["hosts"]:
        host = service.host(old["host"])
        kept = {name: old[name] for name in ("vendor", "cluster", "labels", "present", "expected", "devices", "links")}
        if host["state"] != "in_service":  # no job can start there, so none of its cards is free
            kept = loosened(kept, {"free": False})
        assert not missing(loosened(kept, {"readings": {}, "state": TEXT}), host)
        assert len(host["devices"]) == len(old["devices"])
    assert not [each for each in new_events(service) if each["event"] in ("added", "replaced", "moved", "retired")]


@pytest.mark.parametrize(
    ("host", "kind", "state"),
    [
        ("gpu-01", "error_code", "degraded"),
        ("gpu-03", "device_lost", "lost"),
        ("gpu-06", "fan_stopped", "degraded"),
        ("gaudi-01", "device_disabled", "disabled"),
        ("gaudi-01", "link_down", "degraded"),
    ],
)
def test_an_open_finding_stays_open_with_its_id_and_its_start(service, host, kind, state):
    old = only(only(ANSWERS["hosts"], host=host)["findings"], finding=kind, state="open")
    assert not missing(loosened(old, WORDING | {"last": TIME}), only(service.findings(host), finding=kind))
    assert service.states(host)[old["device"]] == state
    assert service.value(f'accel_finding{{host="{host}",finding="{kind}"}}') == 1
    assert not new_events(service, host=host, finding=kind)


def test_a_repaired_fault_and_a_code_that_has_ended_do_not_open_again(service):
    assert service.findings("gpu-02") == service.findings("gpu-05") == []  # the page of gpu-05 still has its code
    assert service.request("GET", "/api/v1/gate?host=gpu-02")[0] == 200


def test_a_rise_over_a_stored_count_is_a_finding_and_an_equal_count_is_none(service):
    """The first page after the upgrade has the higher count, so only the stored one can show the rise."""
    service.finding("gpu-06", "ecc_uncorrectable", device="1", state="open", count=1)


def test_old_events_are_listed_whole_and_in_order(service):
    ids = [old["id"] for old in ANSWERS["events"]]
    listed = [event for event in service.events() if event["id"] in ids]
    assert [event["id"] for event in listed] == ids
    for old, event in zip(ANSWERS["events"], listed, strict=True):
        assert not missing(old, event)
    assert "reseated" in only(service.events(host="gpu-02"), event="closed")["message"]
    only(service.events(job="101"), event="opened", code="79")
    only(service.events(serial="1650000000401"), event="unwatched", finding="device_lost")


@pytest.mark.parametrize(("job", "blame"), [("101", "hardware"), ("102", "none"), ("103", "application")])
def test_a_job_that_has_ended_keeps_its_verdict_and_its_usage(service, job, blame):
    """Slurm no longer lists it."""
    found = only(service.json("/api/v1/jobs", job=job)["jobs"], blame=blame)
    assert not missing(loosened(ANSWERS["jobs"][job], WORDING | {"unseen": []}), found)
    assert len(found["findings"]) == len(ANSWERS["jobs"][job]["findings"])


@pytest.mark.parametrize("job", ["104", "ml/train-0"])
def test_a_running_job_is_the_same_run_and_its_usage_goes_on(service, job):
    old, found = ANSWERS["jobs"][job], only(service.json("/api/v1/jobs", job=job)["jobs"])
    free = WORDING | {"usage": {}, "unseen": [], "blame": TEXT, "last": TIME}
    assert not missing(loosened(old, free), found)
    for figure in ("busy_seconds", "energy_joules"):
        assert old["usage"][figure] <= found["usage"][figure] < 2 * old["usage"][figure]


def test_maintenance_goes_on(service):
    assert not missing(
        [only(ANSWERS["maintenance"], host="gpu-03")], service.json("/api/v1/maintenance")["maintenance"]
    )
    assert not missing(only(ANSWERS["hosts"], host="gpu-03")["maintenance"], service.host("gpu-03")["maintenance"])
    only(service.series("accel_host_maintenance"), host="gpu-03", __value__=1)


def test_a_drained_node_stays_out_and_only_the_node_under_maintenance_joins_it(service):
    old = only(ANSWERS["hosts"], host="gpu-01")["out_of_service"]

    def check():
        assert not missing(old, service.host("gpu-01")["out_of_service"])
        only(samples(service.text("/metrics")), __name__="federator_hosts_out_of_service", __value__=2)
        assert story_0_2.updates(service.directory) == ["gpu-03 DRAIN"]

    eventually(check)


def test_stored_charts_are_shown(service):
    assert len(ANSWERS["charts"]) == 8
    for number, old in ANSWERS["charts"].items():
        event = only(ANSWERS["events"], id=int(number))
        chart = story_0_2.chart(service, event["card"], event["time"])
        assert chart, event
        assert (chart["start"], chart["step"], chart["jobs"]) == (old["start"], old["step"], old["jobs"])
        assert {name: chart["readings"].get(name) for name in old["readings"]} == old["readings"]


def test_the_assets_report_keeps_every_card(service):
    rows = report(service, "assets")["by_card"]
    old = ANSWERS["reports"]["assets"]["by_card"]
    gone = [row for row in old if row["state"] in ("removed", "retired", "lost")]
    assert (len(rows), len(gone)) == (len(old), 6)
    assert not missing(gone + loosened(old, {"last_seen": TIME, "state": TEXT}), rows)


def test_the_faults_report_keeps_open_and_repaired_faults(service):
    old, found = ANSWERS["reports"]["faults"], report(service, "faults")
    assert not missing(loosened(old, WORDING | {"until": TIME, "last": TIME}), found)
    assert only(found["by_card"], code="119", open=0)["mean_repair_hours"] > 0


def test_the_availability_report_keeps_its_hours_and_counts_the_gap_as_unseen(service, hours):
    old, found = ANSWERS["reports"]["availability"], report(service, "availability")
    growing = ("unseen_hours", "host_down_hours", "availability")
    states = ("healthy_hours", "faulty_hours", "maintenance_hours")
    assert not missing(loosened(old, dict.fromkeys((*growing, *states), NUMBER) | {"until": TIME}), found)
    for before in old["by_host"]:
        row = only(found["by_host"], host=before["host"])
        for state in states:
            # The recorded reply counts up to its own moment, which may be a second after the last that was stored.
            assert before[state] - 0.003 <= row[state] <= before[state] + 0.2, row
        gap = 0 if row["host"] == "gpu-04" else 4 * hours  # a host that has retired is no longer counted
        assert row["unseen_hours"] == pytest.approx(before["unseen_hours"] + gap, abs=0.3)


def test_the_usage_report_keeps_the_hours_of_jobs_that_have_ended(service):
    old, found = ANSWERS["reports"]["usage"], report(service, "usage")
    assert not missing([only(old["by_user"], user="ada")], found["by_user"])
    assert not missing([only(old["by_account"], account="physics")], found["by_account"])
    assert not missing([only(old["by_job"])], found["by_job"])
    only(found["by_namespace"], namespace="ml", jobs=1)


def test_the_queue_is_delivered_once_whole_and_in_order(service, receiver):
    """The release had sent the queue's first batches, and marked them so."""
    receiver.await_newer_than(STOPPED * 1000)
    queue = ANSWERS["queue"]
    assert receiver.until(STOPPED * 1000) == queue["unsent"]
    assert queue["sent"]
    repaired = queue["unsent"]["__name__=accel_finding,code=119,device=1,finding=error_code,host=gpu-02,site=oslo"]
    assert (repaired[0][1], repaired[-1][1]) == (1, "stale")
    writing = service.json("/api/v1/targets")["data"]["remoteWrite"]
    figures = dict.fromkeys(("lagSeconds", "pendingSamples", "sentSamples"), NUMBER)
    old = {"name": "store", "health": "up", "droppedSamples": {}, "problems": [], **figures}
    assert not missing({"receivers": [old], "problems": []}, writing)
    assert not any(only(writing["receivers"])["droppedSamples"].values())


def test_the_stored_list_is_used_while_its_source_is_down(service):
    listed = {entry["labels"]["host"]: entry["targets"] for entry in service.json("/sd")}
    assert listed == {host: [address] for host, address in story_0_2.ADDRESSES.items() if host != "gpu-04"}


def test_the_metrics_of_slurm_actions_and_remote_write_keep_their_labels_and_types(service):
    old = recorded("cluster-metrics")

    def check():
        own = service.text("/metrics")
        assert not missing(old["types"], types(service.text("/federate") + own))
        served = samples(own)
        for name, labels in old["labels"].items():
            assert any(each["__name__"] == name and each.keys() >= set(labels) for each in served), name

    eventually(check)
