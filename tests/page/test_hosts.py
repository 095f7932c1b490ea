"""Hosts by state, a host that is not known, and a host's links."""

import re

import pytest
from playwright.async_api import expect

from federator.model.nodes import Outage
from federator.model.schedulers import SchedulerNode
from tests.support.commands import ME
from tests.support.page import Stage, Tab, card, pod

pytestmark = pytest.mark.asyncio(loop_scope="module")


def cards(letter: str, *, idle: int, busy: int = 0) -> str:
    own = (card(f"{letter}{n}", n, GPU_UTIL=0) for n in range(idle))
    held = (card(f"{letter}{n}", n, labels=pod(letter), GPU_UTIL=90) for n in range(idle, idle + busy))
    return "".join((*own, *held))


async def test_hosts_that_can_take_a_job_are_listed_with_the_wholly_free_first(stage: Stage, tab: Tab) -> None:
    pages = {"n1": cards("a", idle=3, busy=1), "n2": cards("b", idle=0, busy=2), "n3": cards("c", idle=2)}
    await stage.start(pages | {"n4": cards("d", idle=2), "n5": card("e", 0)})
    await stage.schedule(SchedulerNode("n4", outage=Outage("person", "new fans")))
    await tab.open(stage.address)
    await tab.choice("5 free").click()
    await expect(tab(".host .name")).to_have_text(["n3", "n1"])
    await tab.choice("As a list").click()
    await expect(tab("#free tbody tr")).to_have_text(["n3all 2H100", "n13 of 4H100"])
    await tab.choice("All").click()
    for part, host in (("#full", "n2"), ("#out_of_use", "n4"), ("#untold", "n5")):
        await expect(tab(f"{part} tbody a")).to_have_text([host])


async def test_hosts_that_are_out_say_who_why_and_how_to_return_them(stage: Stage, tab: Tab) -> None:
    await stage.start({f"n{n}": cards(letter, idle=1) for n, letter in enumerate("abcd", 1)})
    await stage.show(n4=card("d0", 0, GPU_UTIL=0, XID_ERRORS=79))
    await stage.maintain("n1", "new fans")
    await stage.schedule(
        SchedulerNode("n2", outage=Outage("person", "driver upgrade", "ada", stage.now() - 7230)),
        SchedulerNode("n3", outage=Outage("prolog", "Prolog error", remedy="scontrol resume n3")),
    )
    await tab.open(stage.address)
    await expect(tab(".host .remark")).to_have_text(["maintenance", "out of use", "still out", "1 incident"])
    await tab.choice("Hosts").click()
    planned = rf"under maintenance until .* UTC\+05:30: new fans\..*{ME}"
    await expect(tab("#out_of_use tbody tr")).to_have_text(
        [re.compile(f"^n1.*{planned}"), re.compile(r"^n2Driver upgrade\.ada.*for 2 h")]
    )
    await expect(tab("#faulty tbody tr")).to_contain_text("n4Device 0 reported XID 79")
    await expect(tab("#still_out tbody tr")).to_contain_text(re.compile("^n3Prolog error.*Slurm"))
    assert await tab.copy(tab("#still_out button")) == "scontrol resume n3"
    await tab("#search").fill("fans")
    await tab("#search").press("Enter")
    await expect(tab(".status")).to_contain_text("new fans")
    await expect(tab("#maintenance pre")).to_contain_text("federator maintenance end --host n1")


async def test_an_unknown_host_gets_the_nearest_name_the_rule_or_the_right_cluster(stage: Stage, tab: Tab) -> None:
    pages = {"gpu-02": card("a", 0), "spare": card("b", 0), "twin@east": card("c", 0), "other@west": card("d", 0)}
    await stage.start(pages, relabel="[{source_labels: [host], regex: 'spa.*', action: drop}]")
    await tab.open(stage.address, "host=spare")
    await expect(tab(".notice")).to_contain_text(re.compile(r"is not scraped: .*relabel_configs\[0\].*spa\.\*"))
    for query, offered, meant in (
        ("host=gpu-2", "gpu-02", "gpu-02"),
        ("host=twin&cluster=west", "in east", "twin (east)"),
    ):
        await tab.open(stage.address, query)
        await tab(".notice").get_by_role("link", name=offered).click()
        await expect(tab("#seen")).to_contain_text("1 of 1")
        await expect(tab("h1")).to_have_text(meant)


async def test_an_uncabled_port_is_unused_and_one_that_was_up_is_down(stage: Stage, tab: Tab) -> None:
    def page(*states: int) -> str:
        ports = (
            f'DCGM_FI_DEV_NVLINK_GET_STATE{{gpu="0",UUID="GPU-1a",nvlink="{n}"}} {up}\n' for n, up in enumerate(states)
        )
        return card("a", 0) + "".join(ports)

    await stage.start({"n1": page(1, 1, 0)})
    await stage.wait(120)
    await tab.open(stage.address, "host=n1")
    await expect(tab("#links h2")).to_have_text("Links 3 in all · 1 unused")
    await expect(tab("#content .bad")).to_have_count(0)
    await stage.show(n1=page(1, 0, 0))
    await stage.wait(120)
    await tab.refresh()
    await expect(tab("#links .badge")).to_have_text(["✕down", "✓up", "unused"])


async def test_maintenance_that_does_not_drain_hides_no_other_reason(stage: Stage, tab: Tab) -> None:
    await stage.start({f"n{n}": cards(letter, idle=1) for n, letter in enumerate("abc", 1)})
    await stage.show(n2=card("b0", 0, GPU_UTIL=0, XID_ERRORS=79))
    await stage.schedule(SchedulerNode("n3", outage=Outage("person", "NHC: check_fs_mount failed")))
    for host in stage.pages:
        asked = {"host": host, "for": "1h", "reason": "new fans", "drain": False}
        await stage.federator.change("/api/v1/maintenance/start", asked)
    await tab.open(stage.address, "view=hosts")
    await expect(tab("#faulty tbody tr")).to_contain_text(re.compile("XID 79.*new fans"))
    await expect(tab("#out_of_use tbody tr")).to_contain_text(re.compile("NHC: check_fs_mount failed.*new fans"))
    await expect(tab("tbody tr").filter(has_text="Jobs still start there").get_by_role("link")).to_have_text(["n1"])
