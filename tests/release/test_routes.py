"""Released routes keep their parameters, statuses and JSON fields. The fleet page's own routes are free."""

import gzip
import json
import time
from urllib.parse import urlencode

import pytest

from tests.release import answers, story_0_1
from tests.release.answers import NUMBER, TIME, missing
from tests.release.harness import eventually, only, samples

FORM = {"Content-Type": "application/x-www-form-urlencoded"}


def names(reply):
    return [host["host"] for host in reply["hosts"]]


def expected(name):
    """The recorded reply, with the changelog's one change to it: a faulty host has no free card."""
    reply = answers.recorded(name)
    if name == "fleet":
        faulty = only(reply["hosts"], host="gaudi-01")
        reply["totals"]["free"] -= faulty["free"]
        faulty |= {"free": 0, "devices": [each | {"free": False} for each in faulty["devices"]]}
    return reply


@pytest.mark.parametrize("name", answers.QUESTIONS)
def test_a_reply_says_all_that_it_said(mixed, name):
    def check():
        assert not missing(expected(name), answers.ask(mixed, name))

    eventually(check)


@pytest.mark.parametrize(
    ("method", "path", "status"),
    [
        ("GET", "/", 200),
        ("GET", "/?host=lost&device=1", 200),
        ("GET", "/-/healthy", 200),
        ("GET", "/-/ready", 200),
        ("POST", "/-/reload", 200),
        ("PUT", "/-/reload", 200),
        ("GET", "/ping", 204),
        ("GET", "/ping?verbose=true", 200),
        ("GET", "/query?q=SHOW+DATABASES", 200),
        ("POST", "/query?q=CREATE+DATABASE+telegraf", 200),
        ("POST", "/write", 400),
        ("POST", "/api/v2/write", 400),
        ("GET", "/federate?match[]=%7Bhost", 400),
        ("GET", "/sd?match[]=%7Bhost", 400),
        ("GET", "/api/v1/fleet?match[]=%7Bhost", 400),
        ("GET", "/api/v1/gate", 400),
        ("GET", "/-/ready?warm=perhaps", 400),
        ("GET", "/federate?warm=perhaps", 400),
    ],
)
def test_a_route_answers(mixed, method, path, status):
    assert mixed.request(method, path)[0] == status


def test_federate_takes_a_form_and_gives_the_union_as_gzipped_text(mixed):
    form = urlencode({"match[]": ['up{host="amd"}', 'up{host="tpu"}']}, doseq=True).encode()
    status, headers, body = mixed.request("POST", "/federate", form, FORM | {"Accept-Encoding": "gzip"})
    assert (status, headers.get_content_type(), headers.get_param("version")) == (200, "text/plain", "0.0.4")
    assert sorted(each["host"] for each in samples(gzip.decompress(body).decode())) == ["amd", "tpu"]
    assert mixed.request("POST", "/federate", form, FORM | {"Accept-Encoding": "zstd"})[1]["Content-Encoding"] == "zstd"


def test_federate_stamps_samples_in_milliseconds_only_when_asked(mixed):
    def tail(**query):
        return mixed.text("/federate", {"match[]": 'up{host="amd"}', **query}).rpartition("}")[2].split()

    assert len(tail()) == 1
    assert int(tail(timestamps="true")[1]) / 1000 == pytest.approx(time.time(), abs=120)


def test_hosts_are_chosen_by_name_label_and_trouble(mixed):
    assert names(mixed.json("/api/v1/fleet", host=["amd", "tpu"])) == ["amd", "tpu"]
    assert names(mixed.json("/api/v1/fleet", **{"match[]": '{vendor="cambricon"}'})) == ["mlu", "openi"]

    def check():
        assert names(mixed.json("/api/v1/fleet", host=["amd", "lost"], trouble="true")) == ["lost"]

    eventually(check)


def test_hosts_come_in_pages(mixed):
    first = mixed.json("/api/v1/fleet", limit=3)
    rest = mixed.json("/api/v1/fleet", after=first["next"])
    assert (len(first["hosts"]), rest["next"]) == (3, None)
    assert names(first) + names(rest) == names(mixed.json("/api/v1/fleet"))


def test_events_come_newest_first_in_pages(mixed):
    first = mixed.json("/api/v1/events", host="lost", limit=1)
    rest = mixed.json("/api/v1/events", host="lost", before=first["next"])
    assert first["events"] + rest["events"] == mixed.events(host="lost")
    assert (len(first["events"]), rest["events"][-1]["event"], rest["next"]) == (1, "added", None)
    assert {event["finding"] for event in mixed.events(finding="link_down")} == {"link_down"}


def test_a_finding_that_has_ended_is_held(mixed):
    old = {"finding": "power_over_limit", "severity": "warning", "device": "0", "since": TIME, "ended": TIME}
    assert not missing([old], mixed.findings("spike"))
    assert mixed.value('accel_finding{host="spike",device="0",finding="power_over_limit"}') == 1


def test_a_closed_event_has_its_duration(mixed):
    mixed.push(story_0_1.gaudi("gaudi-02", story_0_1.HEALTHY))
    mixed.push(story_0_1.gaudi("gaudi-02", story_0_1.FAULTY))
    mixed.finding("gaudi-02", "link_down")
    mixed.push(story_0_1.gaudi("gaudi-02", story_0_1.HEALTHY))
    event = eventually(lambda: only(mixed.events(host="gaudi-02"), event="closed", finding="link_down"))
    assert not missing({"time": TIME, "duration": NUMBER, "device": "1", "link": "eth1"}, event)


def test_targets_are_chosen_by_state_and_job(mixed):
    dropped = mixed.json("/api/v1/targets", state="dropped")["data"]
    assert (len(dropped["activeTargets"]), len(dropped["droppedTargets"])) == (0, 1)
    pushed = mixed.json("/api/v1/targets", state="active", scrapePool="pushed")["data"]
    assert {each["scrapePool"] for each in pushed["activeTargets"]} == {"pushed"}


def test_the_file_sd_output_is_what_sd_serves(mixed):
    written = eventually(lambda: json.loads((mixed.directory / "out/sick.json").read_text()))
    assert written == mixed.json("/sd", **{"match[]": '{rack="sick"}'})
    only([entry["labels"] for entry in written], host="lost")


@pytest.mark.parametrize(("path", "host"), [("/write?db=any", "fan-1"), ("/api/v2/write?bucket=any", "fan-2")])
def test_a_write_keeps_its_good_lines_and_is_served(mixed, path, host):
    body = gzip.compress(f"fan,host={host} rpm=9000 {time.time():.0f}\n".encode())
    assert mixed.request("POST", path + "&precision=s", body, {"Content-Encoding": "gzip"})[0] == 204
    assert mixed.request("POST", path, f"bad line\nfan,host={host} value=1\n".encode())[0] == 400
    assert eventually(lambda: mixed.value(f'fan_rpm{{instance="{host}"}}')) == 9000
    assert eventually(lambda: mixed.value(f'fan{{instance="{host}"}}')) == 1


@pytest.mark.parametrize(
    ("query", "status", "answer"),
    [
        ("host=AMD.dc.example", 200, "fit"),
        ("host=lost", 409, "unfit"),
        ("host=down", 503, "unknown"),
        ("host=down&unknown=pass", 200, "unknown"),
        ("host=down&unknown=fail", 409, "unknown"),
        ("host=amd&cluster=elsewhere", 503, "unknown"),
    ],
)
def test_the_gate_answers_with_its_status_and_its_header(mixed, query, status, answer):
    def check():
        reply = mixed.request("GET", "/api/v1/gate?" + query)
        assert (reply[0], reply[1]["Federator-Gate"]) == (status, answer)

    eventually(check)


def test_events_are_chosen_by_card_kind_and_time(mixed):
    (event,) = mixed.events(serial="GPU-lost-1", event="opened", since="1d")
    assert event["finding"] == "device_lost"
    assert event in mixed.events(card=event["card"])
    assert not mixed.events(serial="GPU-lost-1", until="2020-01-01")
