"""Each change has its author, and maintenance that silences much is itself shown."""

import pytest

from federator.config.web import load_web_config
from federator.core import events
from federator.model import maintenance
from tests.support.commands import ME
from tests.support.site import gpus

START = ("maintenance", "start", "--reason", "fans", "--for")
DAY = 24 * 3600


@pytest.mark.parametrize(("token", "author"), [("s3cret", "ada"), ("", ME)])
async def test_each_change_is_an_event_with_its_proven_author(on_call, tmp_path, caplog, token, author):
    caplog.set_level("INFO", "federator")
    (tmp_path / "web.yml").write_text("bearer_tokens: [{name: ada, token: s3cret}]\nroles: {admin: [ada]}")
    service, ada = await on_call(web=load_web_config(tmp_path / "web.yml")), {"Authorization": "Bearer s3cret"}
    for change in [
        (*START, "1h", "--host", "gpu-02"),
        ("maintenance", "end", "--host", "gpu-02"),
        ("clear", "--host", "gpu-01"),
        ("forget", "--host", "gpu-01", "--device", "1"),
        ("forget", "--host", "gpu-02", "--dry-run"),
        ("forget", "--host", "gpu-02"),
    ]:
        await service.ask(*change, "--author", "bob", FEDERATOR_TOKEN=token)
    changes = [each for each in (await service.json("/api/v1/events", headers=ada))["events"][::-1] if "author" in each]
    assert [
        each["event"] for each in changes
    ] == "maintenance_started maintenance_ended closed forgotten forgotten".split()
    assert {(each["author"], each["claimed_author"]) for each in changes} == {(author, "bob")}
    listed, said = (await service.ask("events"))[1], f"by {author} (for 'bob', unverified)"
    assert (listed.count(said), caplog.text.count(said)) == (5, 5)
    assert "s3cret" not in listed + caplog.text


async def test_forgetting_a_host_that_only_pushes_is_an_event_too(federator):
    service = await federator("influx:")
    await service.status("/write?db=t", method="POST", data="cpu,host=a idle=1")
    await service.change("/api/v1/forget", {"host": "a"})
    (event,) = (await service.json("/api/v1/events"))["events"]
    assert (event["host"], event["event"], event["author"]) == ("a", "forgotten", ME)


def test_an_author_outlasts_a_restart_and_a_flood_of_other_events(site, monkeypatch):
    monkeypatch.setattr(events, "EVENTS_KEPT", 5)
    site = site().scrape(gpus("a", XID=0)).scrape(gpus("a", XID=79)).clear()
    for number in range(10):
        site.scrape(gpus(f"b{number}"), f"m{number}:9400")
    oldest = site.restart().history()[0]
    assert (oldest.event, oldest.author.name) == ("closed", "root")


async def test_broad_and_long_maintenance_show_in_status_and_in_metrics(on_call):
    service = await on_call()

    async def shown():
        lines = (await service.ask("status"))[1].splitlines()
        counts = [await service.metric(f"federator_{kind}_maintenance_hosts") for kind in ("broad", "long")]
        return [line.partition(";")[0] for line in lines if line.startswith("federator: ")], counts

    await service.ask(*START, "7d", "--host", "gpu-01")
    assert await shown() == ([], [0, 0])
    await service.ask(*START, "10y", "--host", "gpu-02")
    assert await shown() == (
        [
            "federator: maintenance covers 2 of 3 hosts of the fleet, which raise no alert",
            "federator: maintenance lasts more than a week on gpu-02",
        ],
        [2, 1],
    )
    await service.ask("maintenance", "end", "--host", "gpu-02")
    assert await shown() == ([], [0, 0])


def test_short_spells_in_a_row_are_long_maintenance(site):
    site = site().scrape(gpus("a")).plan(5 * DAY).wait(4 * DAY)
    assert maintenance.long(site.fleet.maintenance) == []
    assert [each.host.name for each in maintenance.long(site.plan(5 * DAY).fleet.maintenance)] == ["n1"]


@pytest.mark.parametrize(
    ("clusters", "planned", "expected"),
    [
        ("aaaaaaaa", "01", []),
        ("aaaaaaaa", "012", [("a", 3, 8)]),
        ("aabbbbbbbb", "01", [("a", 2, 2)]),
        ("abcd", "012", [(None, 3, 4)]),
    ],
)
def test_maintenance_is_broad_past_a_quarter_of_a_cluster_or_of_the_fleet(site, clusters, planned, expected):
    site = site()
    for number, cluster in enumerate(clusters):
        site.scrape(gpus(f"c{number}"), f"n{number}:9400", cluster=cluster)
    site.plan(60, *(f"n{number}" for number in planned))
    assert maintenance.broad(site.fleet.served()) == expected
