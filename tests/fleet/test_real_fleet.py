"""GWDG's telemetry of three real nodes, through the core. The data is by Bidollahkhani, Nordsiek and Kunkel."""

import re
from contextlib import closing
from typing import NamedTuple

import pytest

from federator.model.incidents import incidents
from tests.support import gwdg
from tests.support.audits import audited, seconds
from tests.support.gwdg import STEP
from tests.support.site import FakeClock, Site
from tools import stores

pytestmark = pytest.mark.replays
DAY = 86400
SICK = gwdg.NODES[:2]


class Replay(NamedTuple):
    views: dict  # by the sample's time
    findings: list  # each as it last was

    def hardware_incidents(self):
        return incidents(each for each in self.findings if each.is_hardware_fault and each.severity == "critical")


def play(directory, samples, xid=True):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(FakeClock, "time", samples[0].time)
        site, views, findings = Site(directory), {}, {}
        patch.setattr(site.intake, "take_in", lambda _: None)  # one step takes the three pages
        with closing(site.database):
            for time, cards, node, bmc in samples:
                site.clock.time = time
                site.scrape((cards if xid else re.sub(".*XID.*\n", "", cards)) or None)
                site.scrape(node or None, "n1:9100", "k").scrape(bmc or None, "n1:9290", "k")
                (views[time],) = site.wait(0).fleet.served()
                findings |= {each.id: each for each in views[time].findings}
    assert site.failures == []
    return Replay(views, list(findings.values()))


def samples_of(node):
    return [sample for period in gwdg.periods(node) for sample in period]


@pytest.fixture(scope="module")
def replays(tmp_path_factory):
    return {node: play(tmp_path_factory.mktemp(node), samples_of(node)) for node in gwdg.NODES}


def lost(view):
    return [each.identity.device for each in view.devices if each.state == "lost"]


def assert_lost_throughout(replay, episode, start):
    during = [view for time, view in replay.views.items() if start <= time <= episode.last]
    assert {(*lost(view), view.fitness.answer) for view in during} == {(*episode.devices, "unfit")}


@pytest.mark.parametrize("node", SICK)
def test_each_episode_is_one_critical_incident_that_ends_with_its_repair(replays, node):
    found, episodes = replays[node].hardware_incidents(), gwdg.episodes(node)
    assert [(each.since, list(each.devices)) for each in found] == [(each.first, each.devices) for each in episodes]
    for incident, episode in zip(found, episodes, strict=True):
        later = (each for each in samples_of(node) if each.time > episode.last)
        back = next((each.time for each in later if re.search(r'FB_USED\{gpu="3"', each.cards)), None)
        ended = incident.as_one().ended
        assert back <= ended <= back + STEP if back else (ended, incident.gravest.action) == (None, "replace")


@pytest.mark.parametrize("node", SICK)
def test_a_dead_card_reads_lost_in_every_sample(replays, node):
    for episode in gwdg.episodes(node):
        assert_lost_throughout(replays[node], episode, episode.first)


@pytest.mark.parametrize("node", SICK)
@pytest.mark.parametrize(("xid", "begins", "late"), [(False, -6, 1), (True, 2, 2)], ids=["no XID", "started late"])
def test_it_does_with_less_to_go_by(tmp_path_factory, node, xid, begins, late):
    for episode in gwdg.episodes(node):
        some = [each for each in samples_of(node) if episode.first + begins * STEP <= each.time <= episode.last]
        replay = play(tmp_path_factory.mktemp("episode"), some[:150], xid)
        assert_lost_throughout(replay, episode, episode.first + late * STEP)
        assert len(replay.hardware_incidents()) == 1


def test_with_neither_a_past_nor_a_code_one_dead_card_shows_against_its_siblings(tmp_path_factory):
    for episode in gwdg.episodes("ggpu129"):
        some = [each for each in samples_of("ggpu129") if episode.first < each.time <= episode.last]
        assert_lost_throughout(play(tmp_path_factory.mktemp("episode"), some[:50], xid=False), episode, some[1].time)


def test_the_node_whose_cards_fail_together_is_blamed_and_not_its_cards(replays):
    findings = replays["ggpu142"].findings
    assert {(each.card, each.action) for each in findings if each.kind == "repeat_offender"} == {("", "inspect")}
    assert "replace" not in {each.action for each in findings}


def test_poor_cooling_shows_a_day_before_the_first_code(replays):
    view = replays["ggpu129"].views[gwdg.episodes("ggpu129")[0].first - DAY]
    assert sorted(each.identity.device for each in view.open_findings if each.kind == "poor_cooling") == ["2", "3"]


def test_the_slow_card_is_one_finding_with_a_count(replays):
    (slow,) = (each for each in replays["ggpu129"].findings if (each.kind, each.identity.device) == ("straggler", "3"))
    assert slow.count > 10


@pytest.mark.parametrize("node", gwdg.NODES)
def test_no_working_card_is_lost_and_no_answering_exporter_is_blamed(replays, node):
    for time, cards, *_ in samples_of(node):
        view = replays[node].views[time]
        assert not set(lost(view)).intersection(re.findall(r'(?:FB_USED|ENERGY_CONSUMPTION)\{gpu="(\d)"', cards))
        assert not cards or "monitoring" not in {each.subject for each in view.open_findings}


def test_healthy_cards_raise_nothing(replays):
    assert "unfit" not in {view.fitness.answer for view in replays["ggpu143"].views.values()}
    warnings = {
        (node, each.identity.device)
        for node, replay in replays.items()
        for each in replay.findings
        if each.severity == "warning" and each.kind not in ("repeat_offender", "host_rebooted")
    }
    assert warnings == {("ggpu129", "2"), ("ggpu129", "3")}


def test_no_host_is_taken_for_a_stalled_job(replays):
    assert [each for replay in replays.values() for each in replay.findings if each.kind == "stalled"] == []


def test_a_host_is_down_where_its_bmc_still_answers_and_not_in_a_hole_of_all_the_data(replays):
    down = [(node, each.since) for node, own in replays.items() for each in own.findings if each.kind == "host_down"]
    samples = {(node, each.time): each for node in gwdg.NODES for each in samples_of(node)}
    assert [(samples[each].cards, samples[each].node, bool(samples[each].bmc)) for each in down] == [("", "", True)] * 5


@pytest.mark.parametrize("program", ["prometheus", "victoria-metrics"])
def test_an_audit_of_a_real_store_lists_the_same_incidents(replays, peer, tmp_path, program):
    peer(program)
    with stores.running(program, tmp_path) as store:
        store.write(each for node in gwdg.NODES for each in gwdg.series(node))
        report = audited(store.url, "--since=2025-01-01")
    expected = [
        (node, list(each.devices), each.since, each.as_one().ended, each.gravest.action)
        for node in gwdg.NODES
        for each in replays[node].hardware_incidents()
    ]
    found = (each for each in report["incidents"] if each["severity"] == "critical")
    times = [
        (each["host"], each["devices"], seconds(each["began"]), seconds(each["ended"]), each["action"])
        for each in found
    ]
    assert (sorted(times), len(times), report["hosts"], report["devices"]) == (expected, 10, 3, 12)
    assert [(each["host"], each["device"]) for each in report["replace"]] == [("ggpu129", "3")]
    assert [(each["host"], each["device"]) for each in report["repeat_offenders"]] == [
        ("ggpu142", ""),
        ("ggpu129", "3"),
    ]
    assert {each["host"] for each in report["incidents"] if each["severity"] == "warning" and each["devices"]} == {
        "ggpu129"
    }
