"""A host whose name is not its node's, or whose name changes while it is out."""

from dataclasses import replace

import pytest

from federator.model.changes import INTENTS
from federator.model.schedulers import SchedulerNode
from tests.support.actions import page


async def test_a_host_that_its_exporter_names_is_matched_by_its_host_label(rig):
    rig = rig(more="scrape_configs: [{job_name: j, honor_labels: true}]", hosts=1)
    rig.pages = {}
    rig.site.remove("n1:9400")
    for xid in (0, 79):
        lines = page("x", xid=xid).replace("} ", ',host="box-7"} ')
        rig.site.scrape(lines, "10.0.0.7:9400", host="n9")
    rig.scheduler.held = {"n9": SchedulerNode("n9")}
    assert (await rig.run(30), rig.site.hosts()[0]["host"]) == (["n9"], "box-7")


@pytest.mark.parametrize("stored_by_0_2", [False, True])
@pytest.mark.parametrize("labels", [{"cluster": "east"}, {"host": "n1.example.org"}], ids=["cluster", "full name"])
async def test_a_drained_host_that_is_renamed_is_returned_and_frees_the_cap(rig, labels, stored_by_0_2):
    rig = rig("dry_run: false, for: 30s, max_hosts: 1")
    rig.set("n1", xid=79)
    assert await rig.run(30) == ["n1"]
    if stored_by_0_2:
        ((key, intent),) = rig.site.stored()[INTENTS].items()
        rig.site.database.save([INTENTS.put(key, replace(intent, host_id=""))])
        rig.kill()
    rig.site.remove("n1:9400")
    rig.labels["n1"] = labels
    await rig.run(30)
    (out,) = (each for each in rig.site.hosts() if each["out_of_service"])
    assert labels.items() <= out.items()
    rig.set("n1", energy=5)
    rig.set("n2", xid=79)
    assert await rig.run(60) == ["n2"]


async def test_a_drained_host_is_followed_to_a_name_that_is_no_nodes(rig):
    rig = rig()
    rig.set("n1", xid=79)
    assert await rig.run(30) == ["n1"]
    rig.kill()
    rig.site.remove("n1:9400")
    rig.pages["rack-7"] = rig.pages.pop("n1")
    await rig.run(30)
    rig.pages["rack-7"] = page("n1", energy=5)
    assert await rig.run(60) == []
