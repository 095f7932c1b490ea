"""Which devices are there."""

import pytest

from federator.steps import finish
from tests.support.exposition import labels_of
from tests.support.site import ADMIN, gpus

ABC, AC = gpus(*"abc"), gpus(*"ac")
ALL_OK = dict.fromkeys("abc", "ok")
ALL_UNKNOWN = dict.fromkeys("abc", "unknown")
B_LOST = ALL_OK | {"b": "lost"}


def counts(fleet):
    return fleet.values("host_devices")[""], fleet.values("host_devices_expected")[""]


@pytest.mark.parametrize("bus", [True, False])
def test_v6_the_missing_card_is_named_and_stays_lost_through_a_restart(site, bus):
    whole, short = gpus(*"abc", bus=bus), gpus(*"ac", bus=bus)  # c is renumbered
    fleet = site().scrape(whole).keep(29, short)
    assert (fleet.states(), fleet.findings(), counts(fleet)) == (ALL_OK | {"b": "unknown"}, [], (2, 3))
    assert (fleet.wait(1).states(), fleet.findings()) == (B_LOST, ["device_lost b"])
    since = fleet.host()["findings"][0]["since"]
    fleet.wait(100).restart()
    assert (fleet.states()["b"], fleet.scrape(short).states(), fleet.findings()) == ("lost", B_LOST, ["device_lost b"])
    assert fleet.host()["findings"][0]["since"] == since
    assert "GPU-1b" in [each["uuid"] for each in labels_of(fleet.federate(), "accel_device_info")]
    assert fleet.events() == ["added", "opened device_lost"]


def test_a_card_that_went_while_federator_was_stopped_is_lost(site):
    fleet = site().scrape(ABC)
    fleet.restart()
    assert fleet.keep(30, AC).states() == B_LOST


def test_a_lost_card_that_returns_is_ok_and_its_finding_is_held(site):
    fleet = site().scrape(ABC).keep(60, AC).scrape(ABC)
    assert (fleet.states()["b"], fleet.findings()) == ("ok", ["device_lost b"])
    assert (fleet.keep(300, ABC).states(), fleet.findings()) == (ALL_OK, [])


def test_a_lost_card_names_the_workload_that_it_had(site):
    fleet = site().scrape(ABC.replace('"GPU-1b"', '"GPU-1b",pod="train",namespace="ml"')).keep(30, AC)
    assert fleet.host()["findings"][0]["workloads"] == ["ml/train"]


@pytest.mark.parametrize(
    ("page", "finding"), [(None, "exporter_down"), ("", "exporter_empty"), ("go_threads 5\n", "exporter_empty")]
)
def test_v7_with_no_good_reading_devices_are_unknown_not_lost(site, page, finding):
    fleet = site().scrape(ABC).keep(119, page)
    assert (fleet.states(), fleet.findings(), fleet.values("temperature_celsius")) == (ALL_UNKNOWN, [], {})
    assert (fleet.wait(1).findings(), fleet.keep(3600, page).states()) == ([finding], ALL_UNKNOWN)
    assert fleet.scrape(ABC).states() == ALL_OK


@pytest.mark.parametrize("address", ["n1:9400", "n1:9401"])
def test_down_after_counts_from_start_up_at_the_earliest(site, address):
    fleet = site().scrape(ABC).keep(100, None).remove()
    fleet.restart()
    assert "exporter_down" not in fleet.keep(110, None, address).findings()
    assert "exporter_down" in fleet.keep(10, None, address).findings()


def test_a_target_that_never_had_devices_raises_nothing(site):
    fleet = site().scrape(ABC).scrape("node_load1 1\n", "n1:9100").keep(600, None, "n1:9100").keep(600, None, "n2:1")
    assert (fleet.findings(), fleet.states()) == ([], ALL_OK)


def test_a_card_is_lost_only_when_every_target_is_good_and_lacks_it(site):
    fleet = site().scrape(ABC).scrape(ABC, job="k").keep(60, AC)
    assert fleet.states() == ALL_OK
    assert fleet.keep(60, None, job="k").states() == ALL_OK | {"b": "unknown"}
    assert fleet.keep(30, AC, job="k").states() == B_LOST


@pytest.mark.parametrize("bus", [True, False])
def test_v8_a_new_card_in_the_lost_ones_place_replaces_it(site, bus):
    fleet = site().scrape(gpus(*"abc", bus=bus)).keep(60, gpus(*"ac", bus=bus)).keep(300, gpus(*"aBc", bus=bus))
    assert (fleet.states(), fleet.findings(), counts(fleet)) == (dict.fromkeys("aBc", "ok"), [], (3, 3))
    assert fleet.events() == ["added", "opened device_lost", "replaced", "closed device_lost"]


def test_a_new_card_in_another_place_is_an_addition(site):
    fleet = site().scrape(ABC).keep(60, gpus(*"acd"))
    assert (fleet.states(), counts(fleet)) == (B_LOST | {"d": "ok"}, (3, 4))


def test_v8_an_exporter_at_a_new_address_is_the_same_host(site):
    fleet = (
        site()
        .scrape(ABC, "127.0.0.2:9400", host="n1")
        .remove("127.0.0.2:9400")
        .keep(30, AC, "127.0.0.3:9400", host="n1")
    )
    assert fleet.states() == B_LOST


@pytest.mark.parametrize("address", ["n1:9400", "n1:9500"])
def test_v8_a_host_leaves_retires_and_is_checked_when_it_returns(site, address):
    fleet = site().scrape(ABC).remove()
    assert (fleet.wait(899).states(), fleet.findings()) == (ALL_UNKNOWN, ["host_gone"])
    assert fleet.wait(1).federate() == ""
    fleet.wait(29 * 86400).restart()
    assert fleet.federate() == ""
    assert fleet.keep(30, AC, address).states() == B_LOST


def test_a_host_is_remembered_for_thirty_days_only(site):
    fleet = site().scrape(ABC).remove().wait(900).wait(30 * 86400)
    fleet.restart()
    assert (finish(fleet.fleet.retired()) + fleet.hosts(), fleet.keep(60, AC).findings()) == ([], [])


def test_a_host_that_returns_with_none_of_its_cards_is_a_new_machine(site):
    fleet = site().scrape(ABC).remove().wait(1000).keep(60, gpus(*"Ax"))
    assert (fleet.states(), fleet.findings()) == ({"A": "ok", "x": "ok"}, [])


def test_a_machine_swapped_behind_its_address_is_believed_once_it_stays(site):
    fleet = site().scrape(ABC).keep(20, gpus(*"AB"))
    assert (fleet.states(), fleet.values("temperature_celsius")) == (ALL_UNKNOWN, {})
    assert (fleet.keep(60, gpus(*"AB")).states(), fleet.findings()) == ({"A": "ok", "B": "ok"}, [])


@pytest.mark.parametrize("seconds", [0, 20])
def test_v12_an_address_that_alternates_gives_one_finding_and_no_stream(site, seconds):
    fleet = site()
    for _ in range(40):
        fleet.keep(seconds, ABC).wait(5).keep(seconds, gpus(*"ABC")).wait(5)
    assert (fleet.findings(), fleet.events()) == (["exporter_ambiguous"], ["added", "opened exporter_ambiguous"])
    assert "Scrape each pod" in fleet.host()["findings"][0]["advice"]
    assert (fleet.keep(1000, ABC).states(), fleet.findings()) == (ALL_OK, [])


def test_v13_with_dra_unlisted_cards_are_unknown_and_the_cause_is_named(site):
    fleet = site().scrape(ABC)
    for card in "aca":
        fleet.keep(600, gpus(card).replace("} ", ',dra_claim_name="c"} '))
        assert (fleet.states(), fleet.findings()) == (ALL_UNKNOWN | {card: "ok"}, [])
    assert "DRA" in fleet.host()["note"]


def test_v15_a_failed_pod_whose_address_is_reused_counts_no_device(site):
    def pod(node, phase):
        return {"__meta_kubernetes_pod_node_name": node, "__meta_kubernetes_pod_phase": phase}

    fleet = site().scrape(ABC, **pod("old", "Failed")).scrape(ABC, **pod("new", "Running"))
    assert [each["host"] for each in labels_of(fleet.federate(), "accel_device_info")] == ["new"] * 3


def test_two_exporters_with_their_own_cards_on_one_host_add_up(site):
    fleet = site().scrape(ABC).scrape(gpus(*"ABC"), "n1:9401")
    fleet.restart()
    fleet.scrape(gpus(*"ABC"), "n1:9401").keep(60, ABC)
    assert (counts(fleet), fleet.events()[-1]) == ((6, 6), "added")
    assert fleet.remove("n1:9401").keep(60, ABC).findings() == []


def test_learning_a_uuid_later_is_no_replacement_and_placeholders_identify_nothing(site):
    fleet = site().scrape(ABC.replace("GPU-1a", "N/A").replace("GPU-1b", "N/A").replace("GPU-1c", "")).keep(60, ABC)
    assert (fleet.states(), fleet.events()) == (ALL_OK, ["added"])


def test_expected_devices_catches_a_card_missing_from_the_start(site):
    fleet = site("scrape_configs: [{job_name: j, expected_devices: 3}]").scrape("node_load1 1\n", "n2:1").keep(29, AC)
    assert (fleet.findings(), counts(fleet)) == ([], (2, 3))
    assert fleet.wait(1).findings() == ["device_lost"]
    assert fleet.keep(300, ABC).findings() == []


def test_discovery_can_say_how_many_devices_to_expect(site):
    assert site().keep(30, AC, __expected_devices__="4").values("host_devices_expected") == {"": 4}


@pytest.mark.parametrize(
    "job",
    [
        "expected_devices: 3, metric_relabel_configs: [{source_labels: [gpu], regex: '1', action: drop}]",
        "metric_relabel_configs: [{action: labeldrop, regex: 'UUID|pci_bus_id'}]",
        "metric_relabel_configs: [{source_labels: [gpu], regex: '.+', action: drop}]",
        "profile: none",
    ],
)
def test_a_change_of_config_never_makes_a_device_lost(site, job):
    fleet = site().scrape(ABC)
    fleet.restart(f"scrape_configs: [{{job_name: j, {job}}}]")
    fleet.keep(2000, ABC)
    assert set(fleet.states().values()) <= {"ok"}
    assert {each for each in fleet.events() if "opened" in each} <= {"opened host_gone"}


def gaudi(*cards, fields="pwr=100"):
    return "".join(f"GaudiMon,host=g,oam_id={card},bus_id=0000:{card}1:00.0 {fields}\n" for card in cards)


@pytest.mark.parametrize("ttl", ["15s", "180s", "1h"])
def test_a_pushed_card_is_lost_when_its_siblings_go_on_without_it_whatever_the_ttl(site, ttl):
    fleet = site(f"scrape_configs:\ninflux: {{ttl: {ttl}}}").push(gaudi(0, 1))
    for _ in range(3):
        assert fleet.findings() == []
        fleet.wait(10).push(gaudi(0) + gaudi(0, 1, fields="clock=1"))  # its other collectors prove nothing
    assert (fleet.states(), fleet.values("power_watts")) == ({"0": "ok", "1": "lost"}, {"0": 100})
    fleet.restart()
    assert fleet.push(gaudi(0) + gaudi(1, fields="clock=1")).states() == {"0": "ok", "1": "lost"}


def test_a_batch_sent_in_parts_or_a_silent_host_loses_no_card(site):
    fleet = site().push(gaudi(0, 1)).wait(10).push(gaudi(0))
    assert fleet.wait(170).states()["1"] != "lost"
    assert (fleet.wait(11).states(), fleet.wait(120).findings()) == (
        {"0": "unknown", "1": "unknown"},
        ["exporter_down"],
    )
    assert fleet.push(gaudi(0)).push(gaudi(1)).states() == {"0": "ok", "1": "ok"}


def test_after_a_pause_the_first_part_of_a_batch_loses_no_card(site):
    fleet = site().push(gaudi(0, 1)).wait(100).push(gaudi(0)).push(gaudi(1))
    assert fleet.events() == ["added"]


def test_interface_lines_under_another_host_name_add_no_devices(site):
    fleet = site().push(gaudi(0) + "GaudiIntIntf,host=g.example,oam_id=0,intf=1,oper_state=UP x=1")
    assert (fleet.totals()["expected"], fleet.values("link_up")) == (1, {"0,link=1": 1})


UNRELATED = "scrape_configs: [{job_name: j, metric_relabel_configs: [{regex: foo, action: labeldrop}]}]"


def test_a_rule_that_hides_nothing_excuses_no_loss(site):
    fleet = site().scrape(ABC)
    fleet.restart(UNRELATED)
    assert fleet.keep(30, AC).states() == B_LOST


def test_a_rule_that_hides_nothing_excuses_no_empty_exporter(site):
    fleet = site().scrape(ABC).keep(200, "go_threads 5\n")
    fleet.restart(UNRELATED)
    assert fleet.keep(1000, "go_threads 5\n").findings() == ["exporter_empty"]


def test_a_device_that_a_rule_hides_takes_its_findings_with_it(site):
    page = gpus("a", "b", DEV_ROW_REMAP_FAILURE={"a": 0, "b": 1})
    fleet = site().scrape(page)
    fleet.restart(
        "scrape_configs: [{job_name: j, metric_relabel_configs: [{source_labels: [gpu], regex: '1', action: drop}]}]"
    )
    assert fleet.keep(1300, page).findings() == []


def test_two_exporters_with_one_job_port_and_host_keep_their_own_cards(site):
    fleet = site()
    for _ in range(6):
        fleet.scrape(gpus(*"ab"), "127.0.0.2:9400", host="n1").scrape(gpus(*"AB"), "127.0.0.3:9400", host="n1").wait(10)
    assert fleet.states() == dict.fromkeys("abAB", "ok")


def test_a_lost_card_with_no_uuid_stays_apart_from_the_sibling_that_took_its_index(site):
    def page(cards):
        return "".join(f'gpu_gfx_activity{{gpu_id="{n}",serial_number="S{card}"}} 0\n' for n, card in enumerate(cards))

    fleet = site().scrape(page("abc")).keep(30, page("ac"))
    assert fleet.states() == {"0": "ok", "1": "ok", "Sb": "lost"}
    assert [each["uuid"] for each in labels_of(fleet.federate(), "accel_finding")] == ["Sb"]


def test_only_the_proving_reading_brings_a_lost_card_back(site):
    fleet = site().push(gaudi(0, 1))
    for _ in range(4):
        fleet.wait(10).push(gaudi(0))
    fleet.restart()
    for _ in range(5):
        assert fleet.wait(60).push(gaudi(0, 1, fields="clock=1")).states() == {"0": "ok", "1": "lost"}
    assert fleet.push(gaudi(0, 1)).states()["1"] == "ok"


def test_rules_that_renumber_pushed_cards_lose_none(site):
    rule = "{source_labels: [oam_id], target_label: oam_id, replacement: oam$1}"
    fleet = site(f"scrape_configs:\ninflux: {{metric_relabel_configs: [{rule}]}}")
    for _ in range(6):
        fleet.wait(10).push(gaudi(0, 1))
    assert fleet.states() == {"oam0": "ok", "oam1": "ok"}


def test_one_point_from_the_future_loses_no_card(site):
    fleet = site().push(gaudi(1, fields="pwr=1 9000"))
    for time in range(10, 100, 10):
        fleet.wait(10).push(gaudi(0, 1, fields=f"pwr=1 {time}"))
    assert fleet.findings() == []


async def test_a_forgotten_pushed_card_stays_forgotten(site):
    fleet = site().push(gaudi(0, 1))
    for _ in range(4):
        fleet.wait(10).push(gaudi(0))
    (host,) = fleet.fleet.served()
    await fleet.receiver.forget_device(host, host.devices[1], ADMIN)
    for _ in range(5):
        fleet.wait(10).push(gaudi(0))
    assert (fleet.states(), fleet.findings()) == ({"0": "ok"}, [])


def test_one_short_page_loses_no_card_however_long_the_interval(site):
    fleet = site().scrape(ABC).wait(60).scrape(AC).wait(59)
    assert fleet.findings() == []
    assert fleet.wait(1).scrape(AC).findings() == ["device_lost b"]


@pytest.mark.parametrize(("pattern", "flaky"), [([AC, None], False), ([AC, AC, None], False), ([AC, None, None], True)])
def test_failed_scrapes_do_not_restart_a_lost_cards_clock(site, pattern, flaky):
    fleet = site().scrape(ABC)
    for page in pattern * 6:
        fleet.wait(10).scrape(page)
    assert fleet.findings() == ["device_lost b", *["exporter_flaky"] * flaky]
    assert fleet.restart().scrape(AC).findings() == ["device_lost b", *["exporter_flaky"] * flaky]


def test_a_host_that_is_down_from_the_start_still_counts(site):
    fleet = site("scrape_configs: [{job_name: j, expected_devices: 3}]").scrape(ABC).keep(120, None, "n2:1")
    assert (fleet.totals()["devices"], fleet.totals()["expected"], fleet.finding()["host"]) == (3, 6, "n2")
    assert fleet.finding()["evidence"] == "n2:1 of job j is down: it is off"
    fleet.restart().scrape(ABC).scrape(gpus(*"xyz"), "n2:1")
    assert (fleet.totals()["devices"], fleet.totals()["expected"], fleet.findings()) == (6, 6, [])


def test_a_restart_changes_no_finding_while_an_exporter_hangs(site):
    page = gpus(*"ac", TEMP=95, XID={"a": 79}, DEV_ROW_REMAP_PENDING={"c": 1})
    fleet = site().scrape(gpus("z"), "n2:1").scrape(None, "n2:1").scrape(ABC).keep(310, page)
    before = fleet.series("accel_finding_info")
    assert len(before) == 6
    assert fleet.restart().wait(60).series("accel_finding_info") == before
    assert fleet.scrape(None, "n2:1").keep(600, page).series("accel_finding_info") == before
    assert not [each for each in fleet.events() if "closed" in each]
