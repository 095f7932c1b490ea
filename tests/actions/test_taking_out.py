"""When a host is taken out of service, and each guard against it."""

import pytest

from federator.config.load import load_config
from federator.config.problems import ConfigError
from tests.support.actions import LIVE, page
from tests.support.site import gpus


async def test_a_fault_drains_its_host_after_the_wait_and_names_the_card(rig):
    rig = rig()
    rig.set("n2", xid=79)
    assert (await rig.run(20), await rig.run(10)) == ([], ["n2"])
    reason = "error_code 79 on device 0 UUID GPU-1an2, action reboot_host"
    assert rig.events("taken_out") == [f"drained slurm node n2: {reason}"]
    out = {"scheduler": "slurm", "reason": reason, "since": "2027-01-15T08:00:30.000Z", "dry_run": False}
    out |= {"waiting": "", "needs_person": False, "planned": False}
    assert [each["out_of_service"] for each in rig.site.hosts()] == [None, out, None, None]
    await rig.run(300)
    assert len(rig.scheduler.calls) == 1


async def test_a_dry_run_is_the_default_and_goes_through_the_same_cap(rig):
    rig = rig("max_hosts: 1")
    rig.set("n1", "n2", xid=79)
    await rig.run(120)
    assert (rig.events(), rig.site.hosts()[0]["out_of_service"]["dry_run"]) == (["refused", "dry_run"], True)
    assert (len(rig.reconciler.plan.held_back), rig.reconciler.plan.out) == (1, 0)
    rig.set("n1", energy=5)
    await rig.run(120)
    assert [each.split(":")[0] for each in rig.events("dry_run")] == [
        "would drain slurm node n1",
        "would undrain slurm node n1",
        "would drain slurm node n2",
    ]
    assert (rig.scheduler.calls, rig.scheduler.announced) == ([], [])
    rig.configure(f"actions: {{slurm: {{}}, {LIVE}}}")
    assert await rig.run(0) == ["n2"]


@pytest.mark.parametrize("text", [None, "", "other_metric 1\n"], ids=["down", "blank", "empty"])
async def test_nothing_is_drained_when_every_exporter_fails(rig, text):
    rig = rig()
    rig.pages = dict.fromkeys(rig.pages, text)
    assert (await rig.run(600), rig.events()) == ([], [])
    assert {each["severity"] for each in rig.site.open()} == {"critical"}


async def test_a_known_fault_is_acted_on_though_its_exporter_then_hangs(rig):
    rig = rig()
    rig.set("n1", xid=79)
    await rig.run(0)
    rig.pages["n1"] = None
    assert await rig.run(30) == ["n1"]


async def test_hosts_that_are_down_are_not_drained(rig):
    rig = rig()
    for name in rig.pages:
        rig.scheduler.change(name, unresponsive=True)
    rig.pages = dict.fromkeys(rig.pages)
    assert (await rig.run(600), rig.events()) == ([], [])
    assert [each["finding"] for each in rig.site.open() if not each["follows"]] == ["host_down"] * 4


async def test_an_applications_fault_or_a_warning_drains_nothing(rig):
    rig = rig(more="fleet: {findings: {error_code: {severity: critical}}}")
    rig.set("n1", xid=13)
    rig.set("n2", TEMP=99)
    await rig.run(40)
    assert [(each["severity"], each["action"]) for each in rig.site.open()] == [("critical", "restart_workload")]
    assert await rig.run(400) == []
    assert "warning" in [each["severity"] for each in rig.site.open()]


async def test_half_of_the_fleet_failing_takes_out_no_more_than_the_cap(rig):
    rig = rig("dry_run: false, for: 0s, max_hosts: 25%", hosts=9)
    rig.set("n1", "n3", "n5", "n7", "n9", xid=79)
    assert await rig.run(100) == ["n1", "n3"]
    assert list(rig.reconciler.problems()) == [
        "actions are capped: max_hosts allows 2 out at once, so these stay in service with a fault: n5, n7, n9"
    ]
    assert len(rig.events("refused")) == 3
    rig.set("n1", energy=5)
    assert await rig.run(10) == ["n3", "n5"]


async def test_a_share_counts_only_hosts_that_match_and_have_a_node(rig):
    rig = rig("""dry_run: false, for: 0s, max_hosts: 50%, match: '{pool!="dev"}'""", hosts=6)
    del rig.scheduler.held["n5"], rig.scheduler.held["n6"]
    rig.set(*rig.pages, xid=79)
    assert await rig.run(30) == ["n1"]
    assert rig.events("refused")[2:] == [
        "slurm node n4 is not taken out: actions.match leaves it out",
        *["it is not taken out: no node in slurm is clearly this host"] * 2,
    ]


async def test_a_name_that_two_clusters_have_is_no_node(rig):
    rig = rig(hosts=1)
    rig.pages = {}
    rig.site.remove("n1:9400")
    for cluster in ("east", "west"):
        rig.site.scrape(page(cluster), f"{cluster}:9400", host="n1", cluster=cluster)
    rig.site.scrape(page("west", xid=79), "west:9400", host="n1", cluster="west")
    assert (await rig.run(40), rig.events()) == ([], ["refused"])


async def test_nothing_is_done_while_federator_is_overloaded(rig):
    rig = rig()
    rig.set("n1", xid=79)
    await rig.run(30)
    rig.paused = "federator is overloaded"
    rig.set("n1", energy=5)
    rig.set("n2", xid=79)
    assert await rig.run(200) == ["n1"]
    assert "slurm node n2 is not taken out: federator is overloaded" in rig.events("refused")
    rig.paused = ""
    assert (await rig.run(0), await rig.run(30)) == (["n1", "n2"], ["n2"])


async def test_a_node_that_someone_else_has_out_is_left_alone_and_uses_none_of_the_cap(rig):
    rig = rig("dry_run: false, for: 0s, max_hosts: 1")
    rig.scheduler.change("n1", barred={"drain"}, why_barred="it is theirs")
    rig.set("n1", "n2", xid=79)
    assert (await rig.run(30), rig.events("refused")) == (["n2"], ["slurm node n1 is left as it is: it is theirs"])
    rig.set("n1", energy=5)
    await rig.run(30)
    assert rig.scheduler.calls == [("n2", "drain", True)]


async def test_the_node_is_read_again_just_before_the_call(rig):
    rig = rig()
    plain = rig.scheduler.nodes

    async def drained_a_moment_ago(*, fresh):
        if fresh:
            rig.scheduler.change("n1", barred={"drain"})
        return await plain(fresh=fresh)

    rig.scheduler.nodes = drained_a_moment_ago
    rig.set("n1", xid=79)
    await rig.run(60)
    assert (rig.scheduler.calls, rig.events()) == ([], ["refused"])


async def test_a_refused_call_backs_off_is_shown_and_holds_its_place_under_the_cap(rig):
    rig = rig("dry_run: false, for: 0s, max_hosts: 1")
    rig.scheduler.refusal = "access denied"
    rig.set("n2", xid=79)
    await rig.run(0)
    rig.set("n1", xid=79)
    await rig.run(300)
    assert rig.scheduler.calls == [("n2", "drain", True)] * 8
    assert rig.events("failed") == ["cannot drain slurm node n2: access denied"]
    assert "cannot drain slurm node n2: access denied; it is tried again" in rig.reconciler.problems()
    assert rig.reconciler.is_failing("slurm")
    rig.scheduler.refusal = ""
    assert (await rig.run(300), rig.reconciler.is_failing("slurm")) == (["n2"], False)
    (drained,) = (each.time for each in rig.site.history() if each.event == "action_taken_out")
    assert next(each.out_of_service.since for each in rig.site.fleet.served() if each.name == "n2") == drained


@pytest.mark.parametrize(
    ("section", "message"),
    [
        ("", "actions need a scheduler"),
        ("{slurm: {}, max_hosts: 0}", "write a count of at least 1"),
        ("{slurm: {}, max_hosts: 0%}", "write a count of at least 1"),
        ("{slurm: {}, max_hosts: 101%}", "up to 100%"),
        ("{slurm: {}, max_hosts: 0.1}", "a share such as 10%"),
        ("{slurm: {}, match: }", "actions.match"),
        ("{slurm: {}, dryrun: false}", "did you mean 'dry_run'"),
        ("{slurm: {drian: true}}", "did you mean 'drain'"),
        ("{kubernetes: {condition: Ready}}", "belongs to Kubernetes itself"),
        ("{kubernetes: {condition: GPU bad}}", "write one word"),
    ],
)
def test_a_bad_section_is_refused(tmp_path, section, message):
    (tmp_path / "f.yml").write_text(f"actions: {section}\n")
    with pytest.raises(ConfigError, match=message):
        load_config(tmp_path / "f.yml")


def test_a_bare_key_turns_a_scheduler_on_as_a_dry_run(tmp_path):
    (tmp_path / "f.yml").write_text("actions:\n  kubernetes:\n")
    actions = load_config(tmp_path / "f.yml").actions
    assert (actions.dry_run, actions.kubernetes.cordon, actions.slurm) == (True, False, None)
    assert [actions.max_hosts.of(hosts) for hosts in (0, 9, 29, 30)] == [1, 1, 2, 3]


async def test_a_host_whose_cards_all_freeze_is_taken_out(rig):
    rig = rig()
    rig.set("n1", xid=79, energy=None)
    assert (await rig.run(30), rig.site.states()["an1"]) == (["n1"], "lost")
    rig.pages["n2"] = gpus("an2", "bn2", XID=79)
    assert await rig.run(30) == ["n1", "n2"]
