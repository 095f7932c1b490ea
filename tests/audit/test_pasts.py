"""A day of a made-up fleet in real stores. Each host has one thing about it that a coarse read could get wrong."""

import numpy as np
import pytest

from federator.reports.period import stamp
from tests.support.audits import END, audited, run_audit, scrapes, seconds
from tools import stores
from tools.past import PastHost

TIMES = scrapes(20)
AT = 1003  # a scrape in the middle of a step


def host(name, times=TIMES, **labels):
    made = PastHost(name, times, **labels)
    made.pods = 1 + np.arange(len(times)) // 97
    return made


def dying(name, times=TIMES, **labels):
    made = host(name, times, **labels)
    made.fall_off_the_bus(2, AT, AT + 240)
    return made


def blips():
    """A code for one scrape: under a label of its own as in new exporters, and in the same series as in old ones."""
    new, old = host("blip"), host("blip-old")
    new.fields["XID_ERRORS"][1, AT] = old.fields["XID_ERRORS"][1, AT] = 48
    old.labels_its_codes = False
    return [*new.series(), *old.series()]


def operator():
    """The exporter's pod moves to a new address and renames `Hostname`, before the card dies under a workload."""
    made = dying("operator", job="gpu-operator", namespace="gpu-operator", container="exporter")
    made.pod_labels, made.pods[:600] = ("exported_pod", "exported_namespace"), 0
    made.boot_time[:] = np.nan
    made.labels |= {"instance": "10.244.0.7:9400", "pod": "metrics-aaa"}
    yield from made.series(slice(500))
    made.labels |= {"instance": "10.244.0.9:9400", "pod": "metrics-bbb"}
    made.own_labels["hostname"] = made.own_labels.pop("Hostname")
    yield from made.series(slice(502, None))
    heir = host("heir", job="gpu-operator", instance="10.244.0.7:9400", pod="metrics-ccc")
    heir.pods[:] = 0
    yield from heir.series(slice(700, None))


def replicated():
    """The second replica scrapes 11 s later, and loses the target for a while."""
    yield from dying("replicated", prometheus_replica="a").series()
    second = dying("replicated", TIMES + 11, prometheus_replica="b")
    second.fail(300, 340)
    yield from second.series(slice(-1))


def written_twice():
    """Prometheus scrapes the exporter, and federator too, which names the host by its address."""
    yield from dying("twice", instance="10.0.0.5:9400").series()
    copy = dying("twice", TIMES + 5, instance="10.0.0.5:9400", host="10.0.0.5")
    copy.boot_time[:] = np.nan
    yield from copy.series(slice(-1))
    yield stores.Series({"__name__": "accel_device_state", "host": "10.0.0.5", "state": "ok"}, TIMES, TIMES * 0 + 1)


def others():
    made = {name: host(name) for name in ("healthy", "away", "down", "hole", "no-up", "idle", "doomed", "left")}
    for values in made["away"].fields.values():
        values[0, AT : AT + 3] = np.nan
    made["down"].fail(AT - 2, AT + 4)
    made["hole"].fail(AT, AT + 120, up=np.nan)
    made["no-up"].up = None
    made["no-up"].fail(AT, AT + 120)
    made["idle"].fields["GPU_UTIL"][:2] = 0
    made["doomed"].fields["ROW_REMAP_FAILURE"][3, AT:] = 1
    made["left"].fail(2000, len(TIMES), up=np.nan)
    (never := host("never")).fail(0, len(TIMES))
    (blank := host("blank")).fail(0, len(TIMES), up=1)
    (slow := host("slow", TIMES[::10])).fall_off_the_bus(2, 100, 124)
    between_jobs = host("between-jobs")
    between_jobs.pods[::10] = 0
    between_jobs.fields["GPU_UTIL"][:, ::10] = 0
    for values in between_jobs.fields.values():
        values[0, AT - 2 : AT + 7] = np.nan
    made |= {each.name: each for each in (blank, slow, between_jobs)}
    frozen = dying("frozen")
    frozen.fields["XID_ERRORS"][:] = np.nan
    return [each for one in (*made.values(), never, frozen, dying("dead")) for each in one.series()]


@pytest.fixture(scope="module")
def fleet():
    return [*blips(), *operator(), *replicated(), *written_twice(), *others()]


@pytest.fixture(scope="module", params=["prometheus", "victoria-metrics"])
def store(request, peer, fleet, tmp_path_factory):
    peer(request.param)
    with stores.running(request.param, tmp_path_factory.mktemp("store")) as running:
        running.write(fleet)
        yield running


@pytest.fixture(scope="module")
def report(store):
    return audited(store.url)


def rows_of(report, name):
    return [each for each in report["incidents"] if each["host"] in (name, {"twice": "10.0.0.5"}.get(name))]


def incidents_of(report, name):
    found = rows_of(report, name)
    return [(each["devices"], sorted(each["findings"]), seconds(each["began"]), each["workloads"]) for each in found]


def test_the_read_is_coarse_and_each_card_counts_once(report):
    assert (report["step_seconds"], report["hosts"], report["devices"], report["complete"]) == (300, 18, 72, True)
    assert (seconds(report["since"]), seconds(report["until"])) == pytest.approx((TIMES[0], END), abs=11)


@pytest.mark.parametrize("name", ["dead", "operator", "replicated", "twice"])
def test_a_dead_card_is_one_incident_from_its_very_scrape_with_its_workload(report, name):
    ((devices, findings, began, workloads),) = incidents_of(report, name)
    assert (devices, findings, workloads) == (["2"], ["device_lost", "error_code"], [f"ml/train-{name}-11"])
    assert 0 <= began - TIMES[AT] <= 11
    (incident,) = rows_of(report, name)
    assert incident["seen_hours"] == incident["device_hours_lost"] == pytest.approx(2, abs=0.02)


@pytest.mark.parametrize("name", ["blip", "blip-old"])
def test_a_code_that_showed_for_one_scrape_is_found(report, name):
    ((devices, findings, began, _),) = incidents_of(report, name)
    assert (devices, findings, began) == (["1"], ["error_code"], pytest.approx(TIMES[AT], abs=11))


def test_faults_with_no_code_that_fit_within_one_step_are_found(report):
    assert [each[:2] for each in incidents_of(report, "away")] == [(["0"], ["device_lost"])]
    assert [each[:2] for each in incidents_of(report, "between-jobs")] == [(["0"], ["device_lost"])]
    assert [each[:2] for each in incidents_of(report, "down")] == [([], ["exporter_down"])]
    assert [each[:2] for each in incidents_of(report, "frozen")] == [(["2"], ["device_lost"])]


@pytest.mark.parametrize("name", ["healthy", "hole", "no-up", "idle", "heir", "left"])
def test_a_hole_or_a_new_address_is_no_fault(report, name):
    assert incidents_of(report, name) == []


def test_a_host_that_is_scraped_far_less_often_than_the_others_is_judged_by_its_own_interval(report):
    assert [round(each["seen_hours"], 1) for each in rows_of(report, "slow")] == [2.1]


def test_a_match_follows_a_host_through_the_renaming_of_its_label(store):
    report = audited(store.url, '--match=Hostname="operator"')
    assert [sorted(each["findings"]) for each in report["incidents"]] == [["device_lost", "error_code"]]
    assert (report["covered_hours"], report["never_shown"]) == (pytest.approx(20, abs=0.1), [])


def test_unseen_time_is_listed_by_host(report):
    unseen = {each["host"]: round(each["hours"], 1) for each in report["unseen"] if each["host"]}
    assert unseen == {"hole": 1, "no-up": 1, "left": 3.3, "heir": 5.8}
    assert report["never_shown"] == ["blank:9400", "never:9400"]


def test_what_matters_now_is_listed(report):
    assert [(each["host"], each["device"]) for each in report["replace"]] == [("doomed", "3")]
    assert [(each["host"], each["device"]) for each in report["idle"]] == [("idle", "0"), ("idle", "1")]
    assert "DCGM_FI_DEV_ECC_SBE_VOL_TOTAL" in " ".join(each["remedy"] for each in report["blind"])


def test_the_workloads_hit_are_the_one_that_ran_and_those_that_came_to_a_card_that_showed_life(report):
    def hit(name):
        return [(each["workload"], each["started_on_it"]) for each in report["workloads"] if each["host"] == name]

    assert hit("doomed")[:2] == [("ml/train-doomed-11", False), ("ml/train-doomed-12", True)]
    assert hit("operator") == [("ml/train-operator-11", False)]


def test_reading_every_sample_gives_the_same_incidents(store, report):
    period = f"--since={stamp(TIMES[AT - 40])}", f"--until={stamp(TIMES[AT + 280])}"
    exact = audited(store.url, "--step=0", *period)
    names = sorted({each["host"] for each in (*exact["incidents"], *report["incidents"])})
    assert exact["step_seconds"] == 30
    assert [incidents_of(exact, each) for each in names] == [incidents_of(report, each) for each in names]


def test_match_narrows_the_fleet_and_the_table_fits_the_terminal(store):
    status, output, _ = run_audit(store.url + "/graph?g0.expr=up", '--match={Hostname=~"dead|doomed"}', COLUMNS="80")
    assert (status, output.partition(",")[0]) == (0, "8 devices on 2 hosts")
    assert max(map(len, output.splitlines())) <= 80
    assert output.index("doomed") < output.index("Cards to replace") < output.index("XID 79")
