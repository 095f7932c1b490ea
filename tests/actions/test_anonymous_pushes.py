"""Anyone may have sent a push that had no credential, so it takes no node out and returns none."""

import re

import pytest

from federator.config.web import load_web_config
from tests.support.actions import page
from tests.support.service import becomes

TTL = 180


def push(rig, host, text, *, anonymous):
    """The samples of a page, as line protocol."""
    lines = []
    for name, labels, value in re.findall(r"(\w+)(?:\{(.*)\})? (\S+)", text):
        tags = labels and "," + labels.replace('"', "")
        lines.append(f"{name},host={host}{tags} {'gauge' if name.startswith('DCGM') else 'value'}={value}")
    rig.site.push("\n".join(lines), anonymous=anonymous)


async def keep_pushing(rig, seconds, *, anonymous, **state):
    for _ in range(seconds // 10):
        push(rig, "n1", page("n1", **state), anonymous=anonymous)
        await rig.run(10)
    return rig.scheduler.out


@pytest.fixture
def pushed(rig):
    """n1 is not scraped, and only pushes."""
    rig = rig(hosts=0)
    rig.scheduler = type(rig.scheduler)(("drain",), ["n1", "n2"], lambda: None)
    rig.configure()
    return rig


@pytest.mark.parametrize(("anonymous", "out"), [(False, ["n1"]), (True, [])])
async def test_a_pushed_fault_takes_a_node_out_only_with_a_credential(pushed, anonymous, out):
    await keep_pushing(pushed, 10, anonymous=anonymous)
    assert await keep_pushing(pushed, 60, anonymous=anonymous, xid=79) == out
    said = [*pushed.events("refused"), *pushed.reconciler.problems()]
    assert [("no credential" in each, "the role push" in each) for each in said] == [(True, True)] * 2 * anonymous


async def test_a_fault_stays_unproven_through_a_restart_with_credentials_but_a_new_one_counts(pushed):
    await keep_pushing(pushed, 10, anonymous=True)
    await keep_pushing(pushed, 20, anonymous=True, xid=79)
    pushed.kill()
    assert await keep_pushing(pushed, 2 * TTL, anonymous=False) == []
    assert pushed.site.findings() == ["error_code an1 79"]
    assert await keep_pushing(pushed, 60, anonymous=False, xid=48) == ["n1"]
    assert "error_code 48" in pushed.events("taken_out")[0]


@pytest.mark.parametrize(("anonymous", "out"), [(False, []), (True, ["n1"])])
async def test_a_pushed_reset_returns_a_node_only_with_a_credential(pushed, anonymous, out):
    await keep_pushing(pushed, 10, anonymous=False)
    assert await keep_pushing(pushed, 60, anonymous=False, xid=79) == ["n1"]
    await keep_pushing(pushed, 10, anonymous=anonymous, energy=5)
    assert await keep_pushing(pushed, 2 * TTL, anonymous=False, energy=5) == out
    assert any("may have feigned its repair" in each for each in pushed.events("refused")) == anonymous


@pytest.mark.parametrize(("anonymous", "out"), [(False, []), (True, ["n1"])])
async def test_a_pushed_reboot_returns_a_scraped_node_only_with_a_credential(rig, anonymous, out):
    rig = rig()
    rig.set("n1", xid=79)
    assert await rig.run(30) == ["n1"]
    rig.set("n1")
    for booted in (1_700_000_000, 1_800_000_000):
        push(rig, "n1", f"node_boot_time_seconds {booted}", anonymous=anonymous)
        await rig.run(10)
    assert await rig.run(2 * TTL) == out


@pytest.mark.parametrize(("anonymous", "out"), [(False, []), (True, ["n1"])])
async def test_claiming_a_lost_card_for_another_host_returns_its_node_only_with_a_credential(rig, anonymous, out):
    rig = rig()
    rig.set("n1", lost=True)
    assert await rig.run(120) == ["n1"]
    push(rig, "elsewhere", page("x").replace("GPU-1ax", "GPU-1an1"), anonymous=anonymous)
    assert await rig.run(2 * TTL) == out


async def test_a_scraped_fault_is_acted_on_beside_anonymous_pushes_that_show_none_of_its_cards(rig):
    rig = rig()
    rig.site.push("cpu,host=n1 usage_idle=3", anonymous=True)
    push(rig, "n2", page("n2"), anonymous=True)
    rig.set("n1", xid=79)
    assert await rig.run(30) == ["n1"]
    rig.set("n1", energy=5)
    assert await rig.run(60) == []


@pytest.mark.parametrize(("web", "anonymous"), [("", True), ("bearer_tokens: [t]", False)])
async def test_a_token_counts_only_where_it_is_checked(federator, tmp_path, web, anonymous):
    (tmp_path / "web.yml").write_text(web)
    service = await federator("influx:", web=load_web_config(tmp_path / "web.yml"))
    point = "DCGM_FI_DEV_GPU_TEMP,host=n1,gpu=0,UUID=GPU-1 gauge=50"
    assert await service.status("/write?db=t", method="POST", data=point, headers={"Authorization": "Token t"}) == 204
    await becomes(lambda: [each.anonymous_until > 0 for each in service.service.state.fleet.served()], [anonymous])


async def test_a_push_that_has_expired_does_not_keep_a_later_scraped_fault_from_being_acted_on(rig):
    rig = rig()
    push(rig, "n1", page("n1"), anonymous=True)
    await rig.run(2 * TTL)
    rig.set("n1", xid=79)
    assert await rig.run(30) == ["n1"]


async def test_a_forged_card_never_takes_a_node_out(rig):
    rig = rig()
    push(rig, "n1", 'DCGM_FI_DEV_GPU_TEMP{gpu="7",UUID="GPU-1forged"} 50', anonymous=True)
    assert await rig.run(3 * TTL) == []
    rig.site.clear()
    assert await rig.run(3 * TTL) == []


@pytest.mark.parametrize(
    ("state", "finding"), [({"xid": 79}, "error_code an1 79"), ({"lost": True}, "device_lost an1")], ids=str
)
async def test_pushes_of_healthy_values_hide_no_scraped_fault(rig, state, finding):
    rig = rig()
    push(rig, "n1", page("n1"), anonymous=True)
    rig.set("n1", **state)
    await keep_pushing(rig, 120, anonymous=True)
    assert rig.site.findings() == [finding]
