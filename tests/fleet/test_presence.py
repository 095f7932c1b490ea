"""Which devices are there."""

import pytest

from federator.steps import finish
from tests.support.site import ADMIN, gpus

ABC, AC = gpus(*"abc"), gpus(*"ac")
ALL_OK = dict.fromkeys("abc", "ok")


def test_a_host_is_remembered_for_thirty_days_only(site):
    fleet = site().scrape(ABC).remove().wait(900).wait(30 * 86400)
    fleet.restart()
    assert (finish(fleet.fleet.retired()) + fleet.hosts(), fleet.keep(60, AC).findings()) == ([], [])


def test_learning_a_uuid_later_is_no_replacement_and_placeholders_identify_nothing(site):
    fleet = site().scrape(ABC.replace("GPU-1a", "N/A").replace("GPU-1b", "N/A").replace("GPU-1c", "")).keep(60, ABC)
    assert (fleet.states(), fleet.events()) == (ALL_OK, ["added"])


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


async def test_a_forgotten_pushed_card_stays_forgotten(site):
    fleet = site().push(gaudi(0, 1))
    for _ in range(4):
        fleet.wait(10).push(gaudi(0))
    (host,) = fleet.fleet.served()
    await fleet.receiver.forget_device(host, host.devices[1], ADMIN)
    for _ in range(5):
        fleet.wait(10).push(gaudi(0))
    assert (fleet.states(), fleet.findings()) == ({"0": "ok"}, [])


def test_a_restart_changes_no_finding_while_an_exporter_hangs(site):
    page = gpus(*"ac", TEMP=95, XID={"a": 79}, DEV_ROW_REMAP_PENDING={"c": 1})
    fleet = site().scrape(gpus("z"), "n2:1").scrape(None, "n2:1").scrape(ABC).keep(310, page)
    before = fleet.series("accel_finding_info")
    assert len(before) == 6
    assert fleet.restart().wait(60).series("accel_finding_info") == before
    assert fleet.scrape(None, "n2:1").keep(600, page).series("accel_finding_info") == before
    assert not [each for each in fleet.events() if "closed" in each]
