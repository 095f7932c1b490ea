"""The simulated exporters against real pages."""

import asyncio
from itertools import pairwise

import pytest

from federator import parse
from federator.lab.dcgm import DcgmNode
from federator.lab.faults import Fault
from federator.lab.fleet import Fleet, FleetSpec
from federator.lab.mlu import MluExporterNode, OpenINode
from federator.lab.server import Lab
from federator.lab.vipu import Agent, Controller
from federator.system.listening import Endpoint
from tests.support import gwdg
from tests.support.exposition import labels_of
from tests.support.service import becomes
from tests.support.shared import ROOT, corpus_page

WORKLOAD = {"pod", "namespace", "container"}


def dcgm(version, collect=0):
    return DcgmNode("gpu-01", version, 6, 600, collect)


def values(page, name):
    return [float(each.value) for each in parse(page.encode()).samples if each.name == name]


@pytest.mark.parametrize(
    ("exporter", "real", "turned_on"),
    [
        (Agent("h", "ag1", 600), "graphcore-agent-2112.prom", 0),
        (Controller("h", [Agent("h", "ag1", 600)]), "graphcore-controller-2113.prom", 0),
        (OpenINode("h", 600), "cambricon-openi-pod-exporter.prom", 0),
        (MluExporterNode("h", "mlu_", 600), "cambricon-mlu-exporter-2.0.22.reconstructed.prom", 0),
        (dcgm("4.8"), "dcgm-4.x-l4.prom", 3),  # SM activity, ECC and NVLink
        (dcgm("4.9"), "dcgm-4.9-renamed.reconstructed.prom", 3),
    ],
)
def test_names_types_and_labels_are_the_real_exporters(exporter, real, turned_on):
    theirs = {}
    for each in parse(corpus_page(real)).samples:
        theirs.setdefault((each.name, each.type), set()).update(each.labels)
    ours = parse(exporter.page(0).encode()).samples
    assert len({(each.name, each.type) for each in ours} - theirs.keys()) == turned_on
    for each in ours:
        assert each.labels.keys() - WORKLOAD <= theirs.get((each.name, each.type), each.labels.keys()), each


def test_the_default_pages_keep_the_sizes_that_the_benchmark_states():
    assert [len(parse(each.page(0).encode()).samples) for each in (dcgm("4.8"), Agent("h", "ag1", 600))] == [200, 100]


@pytest.mark.parametrize(("version", "counters"), [("4.8", "dcgm-counters.csv"), ("4.9", "dcgm-counters-4.9.csv")])
def test_the_health_fields_are_those_of_the_example_counters_files(version, counters):
    plain, full = (
        {each.name for each in parse(DcgmNode("h", version, 8, 0, 0, health=health).page(0).encode()).samples}
        for health in (False, True)
    )
    listed = {line.split(",")[0] for line in (ROOT / "examples" / counters).read_text().splitlines()}
    own = {"DCGM_FI_DEV_NVSWITCH_FATAL_ERRORS", "DCGM_FI_DEV_SXID_FATAL_ERROR"}  # as a user with one switch may add
    assert set() < full - plain - own <= listed


def test_old_dcgm_has_its_quirks():
    page = dcgm("3.3").page(0)
    assert [line.reason[:10] for line in parse(page.encode()).skipped] == ["'ERROR - F"]
    assert 'pod=""' in page
    assert len(values(page, "DCGM_FI_DEV_POWER_USAGE")) == 10  # three MIG slices repeat one card
    assert len(values(page, "DCGM_FI_DEV_GPU_UTIL")) == 7
    assert "XID" not in dcgm("4.8").page(0)


def test_dcgm_repeats_its_page_between_collections():
    node = dcgm("4.8", collect=30)
    assert node.page(0) == node.page(29) != node.page(40) != node.page(60)  # on its own timer, whenever it is asked
    assert FleetSpec().collect_seconds == 30


def rows(page, card):
    return {(each.name, each.labels.get("GPU_I_ID")): each.value for each in of_card(page, card)}


def of_card(page, card):
    return [each for each in parse(page.encode()).samples if each.labels.get("gpu") == str(card)]


def test_a_dead_card_keeps_and_loses_the_fields_that_a_real_one_does():
    episode, samples = gwdg.episodes("ggpu129")[0], [each for period in gwdg.periods("ggpu129") for each in period]
    real = {sample.time: sample.cards for sample in samples}
    alive, dead = ({each.name for each in of_card(real[episode.first + delay], 3)} for delay in (-3600, 3600))
    node = dcgm("3.3")
    before = {each.name for each in of_card(node.page(0), 3)}
    Fault("error_code", "gpu-01", 3).begin({"gpu-01": node}, 0)
    after = {each.name for each in of_card(node.page(10), 3)}
    assert (after, (before - after) & alive) == (before & dead, alive - dead)


@pytest.mark.parametrize("version", ["3.3", "4.8", "4.9"])
@pytest.mark.parametrize(("kind", "codes"), [("error_code", {79}), ("all_off_bus", {79}), ("sensors_frozen", set())])
def test_a_dead_card_repeats_its_last_readings_until_a_reboot(version, kind, codes):
    hosts = {"gpu-01": (node := DcgmNode("gpu-01", version, 8, 600, 0, health=True))}
    alive = rows(node.page(0), 0)
    fault = Fault(kind, "gpu-01")
    fault.begin(hosts, 1)
    fault.end(hosts)  # before any page has shown it
    dead = rows(node.page(10), 0)
    assert {float(value) for (name, _), value in dead.items() if "XID" in name} - {0} == codes
    assert all(value == alive[key] for key, value in dead.items() if "XID" not in key[0] and "POWER" not in key[0])
    Fault("reset", "gpu-01").begin(hosts, 11)
    assert all(rows(node.page(now), 0) == dead for now in range(20, 700, 40))  # through the end of its job
    assert (rows(node.page(700), 1) == rows(node.page(710), 1)) == (kind == "all_off_bus")
    Fault("reboot", "gpu-01").begin(hosts, 720)
    assert rows(node.page(800), 0).keys() == alive.keys()


def test_openi_doubles_help_and_resumes_families():
    lines = OpenINode("h", 600).page(0).splitlines()
    assert lines[0].startswith("# HELP HELP cnmon_mlu_temp")
    assert lines[-6].startswith('cnmon_mlu_temp{mlu="3"')


def test_values_move_as_a_training_job_does():
    node = dcgm("4.8")
    pages = [node.page(now) for now in range(0, 1200, 10)]
    use, heat, energy = (
        [values(page, "DCGM_FI_DEV_" + name)[0] for page in pages]
        for name in ("GPU_UTIL", "GPU_TEMP", "TOTAL_ENERGY_CONSUMPTION")
    )
    assert (min(use), max(use) > 90, sorted(use)[len(use) // 2] > 80) == (0, True, True)
    assert 30 < min(heat) < 45 < 65 < max(heat) < 80
    assert all(before < after for before, after in pairwise(energy))
    assert len({parse(page.encode()).samples[0].labels.get("pod") for page in pages}) == 4  # three jobs, and idle


async def test_federator_follows_the_simulated_fleet_as_agents_come_and_go(federator, stack, tmp_path):
    lab = await stack.enter_async_context(Lab(Fleet(FleetSpec()), tmp_path, Endpoint("127.0.0.1", 0)))
    running = await federator(lab.config_path.read_text())
    assert list((await running.series("up", without=("instance",))).values()) == ["1"] * 13
    assert len({labels["host"] for labels in labels_of(await running.federate("up"), "up")}) == 13

    async def agents():
        return sorted(each["agent_id"] for each in labels_of(await running.federate(), "ipum_hardware_info"))

    await lab.churn(0)
    await becomes(agents, ["ag01", "ag02", "ag03"])
    await lab.churn(1)
    await becomes(agents, ["ag01", "ag02", "ag03", "ag04"])


async def test_faults_and_repairs_are_set_off_over_http(federator, stack, tmp_path):
    spec = FleetSpec(vipu=0, dcgm=1, mlu=0, collect_seconds=0, health=True)
    lab = await stack.enter_async_context(Lab(Fleet(spec), tmp_path, Endpoint("127.0.0.1", 0)))
    stack.callback(asyncio.create_task(lab.run()).cancel)
    running = await federator(lab.config_path.read_text())

    async def put(fault):
        async with running.session.put(f"http://{lab.control}/{fault}") as reply:
            return reply.status, await reply.text()

    async def findings():
        await running.scrape_again()
        (host,) = (await running.json("/api/v1/fleet"))["hosts"]
        return sorted(f"{each['finding']} {each['link']}".strip() for each in host["findings"] if not each["ended"])

    await running.scrape_again()
    for fault in ("gsp_timeout/gpu-01/3", "port_down/gpu-01/2"):
        assert await put(fault) == (204, "")
    await becomes(findings, ["error_code", "link_down mlx5_2/1"])
    await put("reset/gpu-01/3")
    await becomes(findings, ["link_down mlx5_2/1"])
    assert await put("port_down/gpu-01/8") == (400, "gpu-01 has devices 0 to 7\n")


def test_a_fault_that_the_pages_cannot_show_names_the_flag():
    with pytest.raises(ValueError, match=r"gpu-01 cannot show 'remap_pending'; .* with --health"):
        Fault.parse("remap_pending/gpu-01/1").place(Fleet(FleetSpec()).hosts)
