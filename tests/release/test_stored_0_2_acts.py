"""What release 0.2.0 stored can be worked on with its commands. Each test changes only a host of its own."""

import csv
import json
import re

import pytest

from tests.release import story_0_2
from tests.release.answers import missing
from tests.release.clock import Clock
from tests.release.harness import eventually, only
from tests.release.receiver import receiving
from tests.release.story_0_2 import RETURNED, UPGRADED, updates

ANSWERS = story_0_2.answers()


@pytest.fixture(scope="module")
def served():
    """gpu-01 was rebooted while federator was stopped: its code has gone, and its energy counts from 0 again."""
    pages, url = story_0_2.pages(UPGRADED), f"http://{story_0_2.ADDRESSES['gpu-01']}/metrics"
    return pages | {url: re.sub(r"(?m)^(DCGM_FI_DEV_(XID_ERRORS|TOTAL_ENERGY).*) \d+$", r"\1 0", pages[url])}


@pytest.fixture(scope="module")
def service(tmp_path_factory, served):
    directory = story_0_2.restore(tmp_path_factory.mktemp("upgrade"))
    clock = Clock(directory, ANSWERS["stopped"] + 3600)
    with receiving() as receiver, story_0_2.watching(directory, served, receiver, clock) as service:
        yield service


def printed(service, *arguments):
    result = service.command(*arguments)
    assert result.returncode == 0, result
    return result.stdout


def test_a_node_that_the_release_drained_is_returned_after_its_repair(service):
    """The fault ends with the first page, so only the stored record says that the drain is federator's to undo."""
    eventually(lambda: only(service.events(host="gpu-01"), event="action_returned"))
    only(service.events(host="gpu-01"), event="closed", code="79")
    assert [each for each in updates(service.directory) if "gpu-01" in each] == ["gpu-01 UNDRAIN"]


def test_clear_records_a_repair_with_its_note(service):
    service.finding("gpu-06", "ecc_uncorrectable", state="open")
    which = ("--host", "gpu-06", "--device", "1", "--finding", "ecc_uncorrectable")
    printed(service, "clear", *which, "--note", "new riser")
    assert not service.findings("gpu-06", finding="ecc_uncorrectable", state="open")
    assert "new riser" in json.dumps(service.events(host="gpu-06"))
    assert service.command("clear", *which).returncode == 1


def test_a_departed_host_returns_with_its_cards_and_its_fault(service, served):
    old = only(ANSWERS["events"], host="gpu-04", event="opened", finding="device_lost")
    assert service.json("/api/v1/fleet", host="gpu-04")["hosts"] == []
    served[story_0_2.INVENTORY] = story_0_2.pages(RETURNED)[story_0_2.INVENTORY]
    service.finding("gpu-04", "device_lost", id=old["finding_id"], serial="1650000000401", state="open")

    def check():
        assert service.states("gpu-04") == {"0": "ok", "1": "lost", "2": "ok", "3": "ok"}

    eventually(check)
    only(service.events(host="gpu-04"), event="added")


def test_maintenance_is_listed_given_a_new_end_and_ended(service):
    (old,) = ANSWERS["maintenance"]
    assert not missing({"maintenance": [old]}, json.loads(printed(service, "maintenance", "list", "--json")))
    printed(service, "maintenance", "start", "--match", '{host="gpu-03"}', "--for", "2h", "--reason", "new fans")
    window = only(service.json("/api/v1/maintenance")["maintenance"], reason="new fans", since=old["since"])
    assert story_0_2.seconds(window["until"]) == pytest.approx(ANSWERS["stopped"] + 3 * 3600, abs=600)
    assert "device_lost" in printed(service, "maintenance", "end", "--host", "gpu-03", "--author", "ada")
    only(service.events(host="gpu-03"), event="maintenance_ended")
    assert service.host("gpu-03")["maintenance"] is None


def test_jobs_says_whether_hardware_is_to_blame(service):
    only(json.loads(printed(service, "jobs", "102", "--json"))["jobs"], blame="none", user="grace")
    assert service.command("jobs", "999").returncode == 1


def test_events_prints_a_cards_history(service):
    listed = json.loads(printed(service, "events", "--serial", "1650000000201", "--since", "7d", "--json"))["events"]
    assert not missing([each for each in ANSWERS["events"] if each.get("code") == "119"], listed)
    assert {each["host"] for each in listed} == {"gpu-02"}


def test_report_prints_one_table_as_csv(service):
    rows = list(csv.DictReader(printed(service, "report", "usage", "--by", "account", "--format", "csv").splitlines()))
    old = only(ANSWERS["reports"]["usage"]["by_account"], account="physics")
    row = only(rows, account="physics", jobs="2")
    assert row.keys() >= old.keys()
    assert float(row["busy_hours"]) == old["busy_hours"]
